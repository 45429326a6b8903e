//! Writes the strict schema, and with each part of it the shape by which that part is read.
//!
//! It need not accept exactly what the original does, since the server still validates. It must only have
//! a spelling for the calls that matter, and no spelling with two meanings.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ambiguity::is_ambiguous;
use super::shape::{EXPLICIT_NULL, StrictField, StrictShape, StrictShapes};
use crate::json::{Json, Text, pointer, recurse};
use crate::schema::pattern::{self, Plainness, RegexEngine};
use crate::schema::{Count, Schema, Target, Types, keyword, listed_values};
use crate::widen::alternatives::{Alternatives, any_item, any_of, any_other_property};
use crate::widen::root::declarations;
use crate::widen::{Cut, Draft, Hints};

const JSON_TEXT: &str = "JSON text:";
const SKETCH_BYTES: usize = 400;
/// Past so many subschemas, or so deep, the rest is JSON text.
const MAX_NODES: usize = 20_000;
const MAX_NESTING: usize = 64;
const BOUNDS: [&str; 9] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
];
const FORMATS: [&str; 9] = ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    /// The most levels of objects.
    pub levels: usize,
    /// The most values in one `enum`.
    pub enum_values: usize,
    /// Whether to leave out sketches and defaults, and to write an optional scalar as a list of types.
    pub is_terse: bool,
}

pub(super) struct Strict<'a> {
    pub root: Json<'a>,
    pub shapes: StrictShapes,
}

#[derive(Clone)]
struct StrictPart<'a> {
    node: Json<'a>,
    shape: StrictShape,
    /// The levels of objects in it, recursion aside.
    levels: usize,
}

struct Builder<'s, 'a> {
    schema: &'s Schema<'a>,
    bounds: Bounds,
    /// Whether a definition that is still being written may be any shape. If not, it is taken to accept nothing.
    is_cautious: bool,
    /// Every union that was written.
    unions: Vec<StrictShape>,
    shapes: StrictShapes,
    /// By index: the name, and the node with its levels once it is done.
    definitions: Vec<(String, Option<(Json<'a>, usize)>)>,
    /// By the id of a target, its definitions and the levels that each was allowed.
    versions: FxHashMap<usize, Vec<(usize, usize)>>,
    explicit_null: Option<usize>,
    nodes: usize,
    nesting: usize,
}

pub(super) fn strict<'a>(schema: &Schema<'a>, bounds: Bounds) -> Strict<'a> {
    // A union inside a recursive definition can be judged only once that definition is whole.
    let (strict, unions) = build(schema, bounds, false);
    let is_recursive = schema.depth(Count::Json).is_none();
    if is_recursive && unions.iter().any(|union| is_ambiguous(&strict.shapes, union, &[])) {
        return build(schema, bounds, true).0;
    }
    strict
}

fn build<'a>(schema: &Schema<'a>, bounds: Bounds, is_cautious: bool) -> (Strict<'a>, Vec<StrictShape>) {
    let shapes = StrictShapes { root: StrictShape::JsonText, definitions: Vec::new() };
    let mut builder = Builder {
        schema,
        bounds,
        is_cautious,
        unions: Vec::new(),
        shapes,
        definitions: Vec::new(),
        versions: FxHashMap::default(),
        explicit_null: None,
        nodes: 0,
        nesting: 0,
    };
    // The root can be no union, so it has the arguments of all branches, and requires what all require.
    let branches = Alternatives::of(schema, std::slice::from_ref(&schema.root)).nodes;
    let everywhere = |name: &&Json<'a>| branches.iter().all(|branch| branch.get_items("required").contains(name));
    let required = Json::array(
        branches.first().map_or(&[][..], |first| first.get_items("required")).iter().filter(everywhere).cloned(),
    );
    let properties = Json::object(
        declarations(schema, &schema.root)
            .into_iter()
            .map(|(name, mut all)| (name, if all.len() == 1 { all.remove(0) } else { any_of(all) })),
    );
    let merged = schema
        .root
        .retain(|name, _| name == "additionalProperties")
        .with("properties", properties)
        .with("required", required);
    let root = builder.object(&merged, bounds.levels);
    let mut draft = Draft::new(&described(root.node, &schema.root), schema.dialect);
    builder.hints().add_cases(&mut draft, &branches);

    let definitions =
        builder.definitions.into_iter().filter_map(|(name, done)| Some((Text::from(name.as_str()), done?.0)));
    let definitions = Json::object(definitions);
    if !definitions.members().is_empty() {
        draft.set("$defs", definitions);
    }
    (Strict { root: draft.node, shapes: StrictShapes { root: root.shape, ..builder.shapes } }, builder.unions)
}

fn typed<'a>(types: Types) -> Json<'a> {
    Json::fields([("type", types.to_json())])
}

/// `node` with the description and the default of `original`. Strict mode has no `default`.
fn described<'a>(node: Json<'a>, original: &Json<'a>) -> Json<'a> {
    let default = original.get("default").filter(|value| **value != Json::Null && value.bytes() <= SKETCH_BYTES);
    let default = default.map(|value| format!("Default: {}.", value.compact()));
    let outer = original
        .get_str("description")
        .filter(|outer| !node.get_str("description").is_some_and(|own| own.contains(outer)));
    let added: Vec<&str> = outer.into_iter().chain(default.as_deref()).filter(|text| !text.is_empty()).collect();
    if added.is_empty() {
        return node;
    }
    let added = added.join(" ");
    let text = match node.get_str("description").map(|own| (own, own.strip_prefix(JSON_TEXT))) {
        Some((_, Some(rest))) => format!("{JSON_TEXT} {added}{rest}"),
        // Only our own marker may stand at the start.
        own => format!(
            "{}{added}{}",
            if added.starts_with(JSON_TEXT) { " " } else { "" },
            own.map_or(String::new(), |(own, _)| format!(" {own}"))
        ),
    };
    // Nothing may stand beside a reference.
    let node = if node.has("$ref") { Json::fields([("anyOf", Json::array([node]))]) } else { node };
    node.with("description", Json::string(&text))
}

impl<'a> Builder<'_, 'a> {
    fn hints(&self) -> Hints<'_, 'a> {
        Hints::new(self.schema, Cut::Portable, if self.bounds.is_terse { 0 } else { SKETCH_BYTES })
    }

    fn part(&mut self, node: &Json<'a>, levels: usize) -> StrictPart<'a> {
        (self.nodes, self.nesting) = (self.nodes + 1, self.nesting + 1);
        let is_affordable = self.nodes <= MAX_NODES && self.nesting <= MAX_NESTING;
        let part = (is_affordable && node.is_object()).then(|| recurse(|| self.expressed(node, levels))).flatten();
        self.nesting -= 1;
        let part = part.unwrap_or_else(|| self.json_text(node));
        let prose = node.retain(|name, _| name == "description" || (name == "default" && !self.bounds.is_terse));
        StrictPart { node: described(part.node, &prose), ..part }
    }

    /// The strict form of `node`; `None` if only JSON text can express it.
    fn expressed(&mut self, node: &Json<'a>, levels: usize) -> Option<StrictPart<'a>> {
        let asserting: Vec<&str> = node.keys().filter(|name| keyword::lookup(name).asserts()).collect();
        let is_typed = |branch: &Json<'a>| branch.has("type") || branch.has("$ref") || !node.has("type");
        let parts: Vec<StrictPart<'a>> = match (
            self.schema.target(node),
            asserting.iter().filter(|name| **name != "type").copied().collect::<Vec<_>>().as_slice(),
        ) {
            (Some(target), only) if only.len() == 1 || self.schema.dialect.ref_hides_siblings() => {
                return self.reference(target, levels);
            }
            // Each branch by itself, so that references stay references.
            (_, [name @ ("anyOf" | "oneOf")]) if node.get_items(name).iter().all(is_typed) => {
                let branches = node.get_items(name).iter().filter(|branch| **branch != Json::Bool(false));
                branches.map(|branch| self.part(branch, levels)).collect()
            }
            (_, ["allOf"]) if node.get_items("allOf").len() == 1 => {
                return Some(self.part(node.get_items("allOf").first()?, levels));
            }
            _ => {
                let alternatives = Alternatives::of(self.schema, std::slice::from_ref(node)).nodes;
                alternatives.iter().flat_map(|plain| self.by_type(plain, levels)).collect()
            }
        };
        self.union(parts)
    }

    fn union(&mut self, mut parts: Vec<StrictPart<'a>>) -> Option<StrictPart<'a>> {
        if parts.len() <= 1 {
            return parts.pop();
        }
        let levels = parts.iter().map(|part| part.levels).max().unwrap_or(0);
        let is_bare_union = |node: &Json<'a>| node.members().len() == 1 && node.has("anyOf");
        let branches = parts.iter().flat_map(|part| {
            if is_bare_union(&part.node) { part.node.get_items("anyOf") } else { std::slice::from_ref(&part.node) }
        });
        let node = Json::fields([("anyOf", Json::array(branches.cloned()))]);
        let shape = StrictShape::Union(parts.into_iter().map(|part| part.shape).collect());
        let unfinished =
            self.definitions.iter().enumerate().filter(|(_, (_, done))| self.is_cautious && done.is_none());
        if is_ambiguous(&self.shapes, &shape, &unfinished.map(|(index, _)| index).collect::<Vec<_>>()) {
            return None;
        }
        self.unions.push(shape.clone());
        Some(StrictPart { node, shape, levels })
    }

    fn reference(&mut self, target: &Target<'a>, levels: usize) -> Option<StrictPart<'a>> {
        let levels_of = |index: usize| {
            self.definitions.get(index).and_then(|(_, done)| done.as_ref()).map_or(0, |(_, levels)| *levels)
        };
        let mut versions = self.versions.get(&target.node.id()).into_iter().flatten();
        // A definition that is still being written means a cycle, which strict mode allows.
        let known = versions.find(|&&(index, allowed)| levels_of(index) <= levels && allowed >= levels);
        let index = known.map(|&(index, _)| index).unwrap_or_else(|| {
            let stem = pointer::tokens(&target.pointer)
                .last()
                .unwrap_or("root".into())
                .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let index = self.declare(&format!("{stem:.40}"));
            self.versions.entry(target.node.id()).or_default().push((index, levels));
            let part = self.part(&target.node, levels);
            self.define(index, part);
            index
        });
        self.refer_to(index)
    }

    fn declare(&mut self, stem: &str) -> usize {
        let index = self.definitions.len();
        // A stem has no hyphen, so this name is no other's.
        let is_taken = stem.is_empty() || self.definitions.iter().any(|(name, _)| name == stem);
        self.definitions.push((if is_taken { format!("{stem}-{index}") } else { stem.to_owned() }, None));
        self.shapes.definitions.push(StrictShape::Union(Vec::new()));
        index
    }

    fn define(&mut self, index: usize, part: StrictPart<'a>) {
        if let Some((shape, (_, done))) = self.shapes.definitions.get_mut(index).zip(self.definitions.get_mut(index)) {
            (*shape, *done) = (part.shape, Some((part.node, part.levels)));
        }
    }

    fn refer_to(&self, index: usize) -> Option<StrictPart<'a>> {
        let (name, done) = self.definitions.get(index)?;
        let node = Json::fields([("$ref", Json::string(&format!("#/$defs/{name}")))]);
        Some(StrictPart {
            node,
            shape: StrictShape::Definition(index),
            levels: done.as_ref().map_or(0, |(_, levels)| *levels),
        })
    }

    /// One part for each type of a node that has no reference or union.
    fn by_type(&mut self, node: &Json<'a>, levels: usize) -> Vec<StrictPart<'a>> {
        let types = match Types::allowed(node, self.schema.dialect) {
            Types::ALL if node.has("properties") => Types::OBJECT,
            Types::ALL if node.has("items") => Types::ARRAY,
            Types::ALL => return vec![self.json_text(node)],
            types => types,
        };
        let others = node.get("additionalProperties").is_some_and(|others| *others != Json::Bool(false))
            || node.has("patternProperties");
        let is_closed = node.get("additionalProperties") == Some(&Json::Bool(false));
        let mut parts = Vec::new();
        for (_, only) in types.each() {
            match only {
                Types::OBJECT => {
                    let has_fields = levels > 0 && (is_closed || !node.get_members("properties").is_empty());
                    parts.extend(has_fields.then(|| self.object(node, levels)));
                    parts.extend((others || !has_fields).then(|| self.json_text(node)));
                }
                Types::ARRAY => {
                    let item = self.part(&any_item(node, self.schema.dialect), levels);
                    let node = with_bounds(typed(only).with("items", item.node), node, only);
                    parts.push(StrictPart {
                        node,
                        shape: StrictShape::Array(Box::new(item.shape)),
                        levels: item.levels,
                    });
                }
                _ => parts.push(self.scalar(node, only)),
            }
        }
        parts
    }

    fn scalar(&self, original: &Json<'a>, only: Types) -> StrictPart<'a> {
        let listed = listed_values(original, self.schema.dialect).unwrap_or_default().iter();
        let choices: Vec<Json<'a>> =
            listed.filter(|value| only != Types::NULL && only.overlaps(Types::of_value(value))).cloned().collect();
        let mut draft = Draft::new(&with_bounds(typed(only), original, only), self.schema.dialect);
        if choices.len() > self.bounds.enum_values {
            self.hints().add(&mut draft, original);
        } else if !choices.is_empty() {
            draft.set("enum", Json::array(choices.iter().cloned()));
        }
        for (name, value) in original.members().iter().filter(|_| only == Types::STRING) {
            match (name.as_str(), value.as_str()) {
                ("format", Some(format)) if FORMATS.contains(&format) => draft.set("format", value.clone()),
                ("format", Some(format)) => draft.describe(&format!("Format: {format}.")),
                ("pattern", Some(written)) => {
                    let plain = pattern::respell(written, Plainness::Shared);
                    if RegexEngine::Python.fault(&plain).is_some() || pattern::has_look_around(&plain) {
                        draft.describe(&format!("Must match {written}"));
                    } else {
                        draft.set("pattern", Json::string(&plain));
                    }
                }
                _ => {}
            }
        }
        StrictPart {
            node: draft.node,
            shape: StrictShape::Scalar(only, choices.iter().map(Json::to_value).collect()),
            levels: 0,
        }
    }

    fn object(&mut self, node: &Json<'a>, levels: usize) -> StrictPart<'a> {
        let required: FxHashSet<&str> = node.get_items("required").iter().filter_map(Json::as_str).collect();
        let declared =
            node.get_members("properties").iter().filter(|(_, property)| *property != Json::Bool(false)).cloned();
        let mut names: FxHashSet<&str> = node.get("properties").into_iter().flat_map(Json::keys).collect();
        let undeclared = node.get_items("required").iter().filter_map(Json::as_str).filter(|name| names.insert(name));
        let all: Vec<_> = declared.chain(undeclared.map(|name| (name.into(), any_other_property(node)))).collect();

        let (mut properties, mut fields, mut below) = (Vec::new(), Vec::new(), 0);
        for (name, property) in all {
            let is_optional = !required.contains(name.as_str());
            let part = self.part(&property, levels - 1);
            let part = if is_optional { self.optional(part, &property, levels - 1) } else { part };
            below = below.max(part.levels);
            fields.push(StrictField { name: name.as_str().to_owned(), shape: part.shape, is_optional });
            properties.push((name, part.node));
        }
        StrictPart { node: closed(Json::object(properties)), shape: StrictShape::Object(fields), levels: below + 1 }
    }

    /// Adds null for "absent", and another spelling for null if the property may be that too.
    fn optional(&mut self, part: StrictPart<'a>, original: &Json<'a>, levels: usize) -> StrictPart<'a> {
        let is_text = self.shapes.any(&part.shape, |plain| matches!(plain, StrictShape::JsonText));
        let needs_null = !is_text && Types::possible(self.schema, original).contains(Types::NULL);
        let mut part = match needs_null {
            true if levels == 0 => {
                let text = self.json_text(original);
                StrictPart { node: described(text.node, original), ..text }
            }
            _ => part,
        };
        if self.bounds.is_terse
            && !needs_null
            && !part.node.has("enum")
            && let Some(types) = Types::declared(&part.node)
        {
            return StrictPart { node: part.node.with("type", (types | Types::NULL).to_json()), ..part };
        }
        let description = part.node.get("description").cloned();
        let bare = part.node.retain(|name, _| name != "description");
        let mut branches = if bare.has("anyOf") { bare.get_items("anyOf").to_vec() } else { vec![bare] };
        if let Some(null) = (needs_null && levels > 0).then(|| self.explicit_null()).flatten() {
            branches.push(null.node);
            (part.shape, part.levels) = (StrictShape::Union(vec![null.shape, part.shape]), part.levels.max(1));
        }
        if !branches.contains(&typed(Types::NULL)) {
            branches.push(typed(Types::NULL));
        }
        let node = Json::fields(
            [("anyOf", Json::array(branches))].into_iter().chain(description.map(|text| ("description", text))),
        );
        StrictPart { node, ..part }
    }

    fn explicit_null(&mut self) -> Option<StrictPart<'a>> {
        let index = self.explicit_null.unwrap_or_else(|| {
            let index = self.declare(EXPLICIT_NULL);
            let node = closed(Json::fields([(EXPLICIT_NULL, typed(Types::NULL))]));
            let node = node.with("description", Json::string("Sends null. A plain null leaves the property out."));
            self.define(index, StrictPart { node, shape: StrictShape::ExplicitNull, levels: 1 });
            index
        });
        self.explicit_null = Some(index);
        self.refer_to(index)
    }

    fn json_text(&self, original: &Json<'a>) -> StrictPart<'a> {
        let sketch = self.hints().sketch_of(original).unwrap_or_else(|| match Types::possible(self.schema, original) {
            Types::ALL | Types::NONE => "any value".to_owned(),
            types => types.each().map(|(name, _)| name).collect::<Vec<_>>().join("|"),
        });
        let node = typed(Types::STRING).with("description", Json::string(&format!("{JSON_TEXT} {sketch}")));
        StrictPart { node, shape: StrictShape::JsonText, levels: 0 }
    }
}

fn closed(properties: Json<'_>) -> Json<'_> {
    let required = Json::array(properties.members().iter().map(|(name, _)| Json::String(name.clone())));
    typed(Types::OBJECT)
        .with("properties", properties)
        .with("required", required)
        .with("additionalProperties", Json::Bool(false))
}

fn with_bounds<'a>(node: Json<'a>, original: &Json<'a>, only: Types) -> Json<'a> {
    let bounds = BOUNDS.into_iter().filter(|name| keyword::lookup(name).judges.overlaps(only));
    bounds.fold(node, |node, name| match original.get(name).filter(|bound| bound.as_f64().is_some()) {
        Some(bound) => node.with(name, bound.clone()),
        None => node,
    })
}
