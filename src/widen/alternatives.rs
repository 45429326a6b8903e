//! One schema without a union that accepts whatever any of several alternatives accepts.

use std::collections::HashSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::conjoin::conjoin;
use super::draft::Draft;
use super::salvage;
use crate::json::{Json, Member, Text};
use crate::schema::keyword::{self, Group, Role};
use crate::schema::{Dialect, Schema, Types, listed_values};

/// How far references and nested unions are opened, and how many nodes in all.
const MAX_NESTING: usize = 12;
const MAX_OPENED: usize = 1024;
/// Up to so many schemas are compared each with each.
const FEW: usize = 64;

/// Alternatives without references, `allOf` or unions of their own.
pub(crate) struct Alternatives<'s, 'a> {
    schema: &'s Schema<'a>,
    pub nodes: Vec<Json<'a>>,
    /// Whether their union means exactly what the given one does.
    pub exact: bool,
    /// The targets that a branch has led to with nothing beside the reference, and whether one was met again.
    targets: FxHashSet<usize>,
    has_repeats: bool,
    fuel: usize,
}

impl<'s, 'a> Alternatives<'s, 'a> {
    pub fn of(schema: &'s Schema<'a>, branches: &[Json<'a>]) -> Self {
        let fuel = MAX_OPENED + branches.len();
        let mut all =
            Self { schema, nodes: Vec::new(), exact: true, targets: FxHashSet::default(), has_repeats: false, fuel };
        for branch in branches.iter().filter(|branch| !matches!(branch, Json::Bool(false))) {
            if !all.is_repeat(branch) {
                let draft = all.open(branch, 0);
                all.add(draft, 0);
            }
        }
        all
    }

    /// Unions of unions lead to the same targets again and again, and one copy of each says it all.
    fn is_repeat(&mut self, branch: &Json<'a>) -> bool {
        let is_repeat = self.bare_target(branch).is_some_and(|target| !self.targets.insert(target.id()));
        self.has_repeats |= is_repeat;
        is_repeat
    }

    /// The object that `node` leads to, if it is a reference and nothing else.
    fn bare_target(&self, node: &Json<'a>) -> Option<&'s Json<'a>> {
        let target = &self.schema.target(node)?.node;
        (node.members().len() == 1 && target.is_object()).then_some(target)
    }

    /// `node` with its target and its `allOf` merged in.
    pub fn opened(schema: &'s Schema<'a>, draft: &mut Draft<'a>) {
        Self::of(schema, &[]).merge_parts(draft, 0);
    }

    fn open(&mut self, node: &Json<'a>, nesting: usize) -> Draft<'a> {
        let dialect = self.schema.dialect;
        if !node.is_object() || nesting > MAX_NESTING || self.fuel == 0 {
            let mut any = Draft::new(&Json::empty(), dialect);
            if !matches!(node, Json::Bool(true)) {
                any.facts = super::draft::Facts::ALL;
            }
            return any;
        }
        self.fuel -= 1;
        if let Some(target) = self.bare_target(node) {
            return self.open(target, nesting + 1);
        }
        let mut draft = Draft::new(
            &node.retain(|name, _| !matches!(keyword::lookup(name).role, Role::Table | Role::Identity)),
            dialect,
        );
        draft.drop_where(|name, _| keyword::lookup(name).asserts() && !keyword::lookup(name).exists_in(dialect));
        self.merge_parts(&mut draft, nesting);
        draft
    }

    fn merge_parts(&mut self, draft: &mut Draft<'a>, nesting: usize) {
        draft.drop_hidden_siblings();
        let target = self.schema.target(&draft.node).map(|target| target.node.clone());
        if target.is_some() {
            draft.take("$ref");
        }
        draft.drop("$ref");
        let all_of = draft.take("allOf");
        for part in target.iter().chain(all_of.iter().flat_map(Json::items)) {
            let part = self.open(part, nesting + 1);
            draft.facts |= part.facts;
            conjoin(draft, &part.node);
        }
        draft.settle();
    }

    fn add(&mut self, mut draft: Draft<'a>, nesting: usize) {
        let Some(name) = ["anyOf", "oneOf"].into_iter().find(|name| !draft.node.get_items(name).is_empty()) else {
            draft.drop_where(|name, _| {
                let keyword = keyword::lookup(name);
                keyword.asserts() && keyword.judges == Types::ALL && !matches!(name, "type" | "enum" | "const")
            });
            draft.settle();
            self.exact &= !draft.facts.wider;
            return self.nodes.push(draft.node);
        };
        self.exact &= name == "anyOf";
        // These see what all the branches evaluate, so they cannot go into each.
        draft.drop_where(|name, _| keyword::lookup(name).group == Group::Unevaluated);
        let branches = draft.take(name);
        for branch in branches.iter().flat_map(Json::items) {
            if is_any(&draft.node) && self.is_repeat(branch) {
                // What was lost on the way here must not be forgotten with the branch.
                self.exact &= !draft.facts.wider;
                continue;
            }
            if self.fuel == 0 {
                // One alternative for any value stands for all the rest.
                self.exact = false;
                return self.nodes.push(Json::empty());
            }
            let mut inner = self.open(branch, nesting + 1);
            inner.facts |= draft.facts;
            if nesting < MAX_NESTING && self.fuel > 0 {
                conjoin(&mut inner, &draft.node);
            } else {
                inner.facts.wider = true;
            }
            inner.settle();
            self.add(inner, nesting + 1);
        }
    }

    /// Whether no value can match two of them, going by types alone.
    pub fn have_distinct_types(&self) -> bool {
        let mut types = self.nodes.iter().map(|node| Types::allowed(node, self.schema.dialect));
        !self.has_repeats
            && types.try_fold(Types::NONE, |seen, next| (!seen.overlaps(next)).then_some(seen | next)).is_some()
    }

    /// One schema for them all, if it accepts nothing more than their union does.
    pub fn merged_exactly(&self) -> Option<Json<'a>> {
        let may_be_exact = self.exact && (self.have_distinct_types() || self.all_values().is_some());
        may_be_exact.then(|| self.merged()).and_then(|(joined, is_exact)| is_exact.then_some(joined))
    }

    /// One schema for them all, and whether it accepts nothing more than their union does.
    pub fn merged(&self) -> (Json<'a>, bool) {
        let dialect = self.schema.dialect;
        let types = self.nodes.iter().fold(Types::NONE, |all, node| all | Types::allowed(node, dialect));
        if types == Types::NONE {
            return (Json::empty(), false);
        }
        let mut members: Vec<Member<'a>> = Vec::new();
        if types != Types::ALL {
            members.push((Text::Plain("type"), types.to_json()));
            members.extend(
                self.nodes.iter().find_map(|node| member(node, "nullable").filter(|(_, on)| *on == Json::Bool(true))),
            );
        }
        let exact = match self.all_values() {
            Some((values, exact)) => {
                members.push((Text::Plain("enum"), Json::array(values)));
                exact
            }
            None => {
                let relaxed: Vec<Json<'a>> =
                    self.nodes.iter().map(|node| salvage::with_values_as_bounds(node, dialect)).collect();
                for class in [Types::OBJECT, Types::ARRAY, Types::STRING, Types::NUMBER] {
                    let in_class = relaxed
                        .iter()
                        .zip(&self.nodes)
                        .filter(|(_, node)| Types::allowed(node, dialect).overlaps(class));
                    members.extend(merge_class(
                        &in_class.map(|(relaxed, _)| relaxed).collect::<Vec<_>>(),
                        class,
                        dialect,
                    ));
                }
                self.have_distinct_types() && self.nodes.iter().all(|node| listed_values(node, dialect).is_none())
            }
        };
        // What the only real alternative says of itself holds for the whole.
        let mut described = self.nodes.iter().filter(|node| Types::allowed(node, dialect) != Types::NULL);
        if let (Some(only), None) = (described.next(), described.next()) {
            members.extend(
                ["title", "description", "format", "default"].into_iter().filter_map(|name| member(only, name)),
            );
        }
        (Json::object(members), exact && self.exact)
    }

    /// Every value that they accept, if each has a list, and whether each of those is accepted.
    fn all_values(&self) -> Option<(Vec<Json<'a>>, bool)> {
        let (mut all, mut exact, mut any_list) = (Vec::new(), true, false);
        for node in &self.nodes {
            let types = Types::declared(node).unwrap_or(Types::ALL);
            let listed = listed_values(node, self.schema.dialect);
            any_list |= listed.is_some();
            let few = [Json::Bool(true), Json::Bool(false), Json::Null];
            let values = listed.or((Types::BOOLEAN | Types::NULL).contains(types).then_some(&few[..]))?;
            let of_its_type = |value: &&Json<'a>| types.overlaps(Types::of_value(value));
            exact &= node.keys().filter(|&name| name != "type" && keyword::lookup(name).asserts()).count() <= 1
                && values.iter().filter(of_its_type).all(|value| types.contains(Types::of_value(value)));
            all.extend(values.iter().filter(of_its_type).cloned());
        }
        (any_list && !all.is_empty()).then(|| (distinct(all), exact))
    }
}

fn member<'a>(node: &Json<'a>, name: &str) -> Option<Member<'a>> {
    node.members().iter().find(|(key, _)| key.as_str() == name).cloned()
}

fn distinct(mut values: Vec<Json<'_>>) -> Vec<Json<'_>> {
    if values.len() > FEW {
        let mut spellings = HashSet::new();
        values.retain(|value| spellings.insert(value.compact()));
    }
    // The same value may be spelled in two ways.
    let (mut texts, mut numbers, mut others) = (HashSet::new(), HashSet::new(), Vec::new());
    values.retain(|value| {
        let text = value.as_str().or(value.get_str("$ref").filter(|_| value.members().len() == 1));
        // Up to 15 digits, equal floats mean equal decimals.
        match (text, value.as_f64().filter(|number| value.bytes() <= 15 && number.is_normal())) {
            (Some(text), _) => texts.insert((value.is_object(), text.to_owned())),
            (_, Some(number)) => numbers.insert(number.to_bits()),
            _ if others.contains(value) => false,
            _ => {
                others.extend((others.len() < FEW).then(|| value.clone()));
                true
            }
        }
    });
    values
}

/// A schema for what any of `variants` accepts.
pub(crate) fn any_of<'a>(variants: Vec<Json<'a>>) -> Json<'a> {
    let mut variants = distinct(variants);
    let is_bare_union = |variant: &Json<'a>| variant.members().len() == 1 && !variant.get_items("anyOf").is_empty();
    if variants.len() > 1 && variants.iter().any(is_bare_union) {
        let opened = variants.iter().flat_map(|variant| {
            if is_bare_union(variant) { variant.get_items("anyOf") } else { std::slice::from_ref(variant) }
        });
        variants = distinct(opened.cloned().collect());
    }
    variants.retain(|variant| !matches!(variant, Json::Bool(false)));
    match variants.as_slice() {
        [] => Json::Bool(false),
        _ if variants.iter().any(is_any) => Json::empty(),
        [only] => only.clone(),
        _ => Json::fields([("anyOf", Json::array(variants))]),
    }
}

pub(crate) fn is_any(node: &Json<'_>) -> bool {
    !matches!(node, Json::Bool(false)) && !node.keys().any(|name| keyword::lookup(name).asserts())
}

/// The keywords for one type that hold for each of `nodes`.
fn merge_class<'a>(nodes: &[&Json<'a>], class: Types, dialect: Dialect) -> Vec<Member<'a>> {
    let Some((first, rest)) = nodes.split_first() else { return Vec::new() };
    let own = first.members().iter().filter(|(name, _)| keyword::lookup(name.as_str()).judges == class);
    if rest.is_empty() {
        return own.cloned().collect();
    }
    let mut members = match class {
        Types::OBJECT => merge_properties(nodes),
        Types::ARRAY => {
            let items = any_of(nodes.iter().map(|node| any_item(node, dialect)).collect());
            let has_items = nodes.iter().any(|node| node.has("items") || node.has("prefixItems"));
            has_items
                .then(|| (Text::Plain("items"), if items.is_object() { items } else { Json::empty() }))
                .into_iter()
                .collect()
        }
        _ => Vec::new(),
    };
    for (key, value) in own {
        let name = key.as_str();
        let Some(all) = nodes.iter().map(|node| node.get(name)).collect::<Option<Vec<_>>>() else { continue };
        let by_number =
            |a: &&&Json<'a>, b: &&&Json<'a>| a.as_f64().partial_cmp(&b.as_f64()).unwrap_or(std::cmp::Ordering::Equal);
        let group = keyword::lookup(name).group;
        let is_bound = matches!(group, Group::Alone | Group::Minimum | Group::Maximum)
            && all.iter().all(|value| value.as_f64().is_some());
        let merged = match name {
            "required" => {
                let everywhere = |name: &&Json<'a>| all.iter().all(|names| names.items().contains(name));
                Some(Json::array(value.items().iter().filter(everywhere).cloned())).filter(|names| names.bytes() > 2)
            }
            _ if is_bound && (name.starts_with("min") || name == "exclusiveMinimum") => {
                all.iter().min_by(by_number).map(|&least| least.clone())
            }
            _ if is_bound && (name.starts_with("max") || name == "exclusiveMaximum") => {
                all.iter().max_by(by_number).map(|&most| most.clone())
            }
            _ => (group == Group::Alone && all.iter().all(|other| *other == value)).then(|| value.clone()),
        };
        members.extend(merged.map(|merged| (key.clone(), merged)));
    }
    members
}

/// A name that one alternative leaves open is open in the whole.
fn merge_properties<'a>(nodes: &[&Json<'a>]) -> Vec<Member<'a>> {
    let others: Vec<Json<'a>> = nodes.iter().map(|node| any_other_property(node)).collect();
    let mut names: Vec<(&Text<'a>, Vec<(usize, &Json<'a>)>)> = Vec::new();
    let mut places = FxHashMap::default();
    for (index, node) in nodes.iter().enumerate() {
        for (name, schema) in node.get_members("properties") {
            let place = *places.entry(name.as_str()).or_insert(names.len());
            if place == names.len() {
                names.push((name, Vec::new()));
            }
            names[place].1.push((index, schema));
        }
    }
    // Alternatives that say the same of other names are taken together, since there may be thousands.
    let mut kinds: Vec<(&Json<'a>, Vec<usize>)> = Vec::new();
    let any = Json::empty();
    for (index, other) in others.iter().enumerate().filter(|(_, other)| !matches!(other, Json::Bool(false))) {
        let other = if kinds.len() < FEW { other } else { &any };
        match kinds.iter_mut().find(|(kind, _)| *kind == other) {
            Some((_, alike)) => alike.push(index),
            None => kinds.push((other, vec![index])),
        }
    }
    let property = |(name, declared): &(&Text<'a>, Vec<(usize, &Json<'a>)>)| {
        let is_silent = |index: &usize| declared.binary_search_by_key(index, |&(at, _)| at).is_err();
        let open = kinds.iter().filter(|(_, alike)| alike.iter().any(is_silent)).map(|&(kind, _)| kind);
        ((*name).clone(), any_of(declared.iter().map(|&(_, schema)| schema).chain(open).cloned().collect()))
    };
    let properties = (!names.is_empty()).then(|| (Text::Plain("properties"), Json::object(names.iter().map(property))));
    let other = Some(any_of(others.clone())).filter(|other| !is_any(other));
    properties.into_iter().chain(other.map(|other| (Text::Plain("additionalProperties"), other))).collect()
}

/// A schema for the value of any property that `node` does not name.
pub(crate) fn any_other_property<'a>(node: &Json<'a>) -> Json<'a> {
    let additional = node.get("additionalProperties").cloned().unwrap_or_else(Json::empty);
    any_of(node.get_members("patternProperties").iter().map(|(_, schema)| schema.clone()).chain([additional]).collect())
}

/// A schema for any item that `node` accepts.
pub(crate) fn any_item<'a>(node: &Json<'a>, dialect: Dialect) -> Json<'a> {
    let (tuple, rest) = dialect.items_of(node);
    let bounded = node.get("maxItems").and_then(Json::as_f64).is_some_and(|most| most <= tuple.len() as f64);
    let rest = (!bounded || tuple.is_empty()).then(|| rest.cloned().unwrap_or_else(Json::empty));
    any_of(tuple.iter().cloned().chain(rest).collect())
}
