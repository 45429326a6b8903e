//! Questions for the `jsonschema` crate. Its `canonical` module is experimental, and is used only here.

use jsonschema::Validator;
use jsonschema::canonical::{self, CanonicalSchema, Containment};
use rustc_hash::FxHashMap;

use crate::json::{Json, Text, with_stack_for};
use crate::schema::keyword;
use crate::schema::{Dialect, Schema, walk};

/// `covers` has no limit on time, so it only gets questions of up to this size.
const MAX_BYTES: usize = 24_000;
const MAX_LEVELS: usize = 40;

/// Whether the crate proves that `new` accepts whatever all of `old` accept.
pub(super) fn covers<'a>(new: (&Schema<'a>, &Json<'a>), old: (&Schema<'a>, &[Json<'a>])) -> bool {
    let canonical = |schema: &Schema<'a>, nodes: &[Json<'a>]| -> Option<CanonicalSchema> {
        let document = standalone(schema, nodes).filter(|document| document.levels() <= MAX_LEVELS)?;
        let options = canonical::options().offline().with_draft(schema.dialect.draft()).should_validate_formats(false);
        options.canonicalize(&document.to_value()).ok()
    };
    with_stack_for(MAX_LEVELS * 8, || {
        let both = || canonical(new.0, std::slice::from_ref(new.1))?.covers(&canonical(old.0, old.1)?).ok();
        matches!(both(), Some(Containment::Yes))
    })
}

/// A validator for what all of `nodes` accept.
pub(super) fn validator<'a>(schema: &Schema<'a>, nodes: &[Json<'a>]) -> Option<Validator> {
    Schema::new(standalone(schema, nodes)?.with("$schema", Json::string(&schema.dialect.uri()))).validator().ok()
}

/// Whether a value survives the way into the crate's numbers and strings.
pub(super) fn converts_exactly(value: &Json<'_>) -> bool {
    let is_whole = |text: &Text<'_>| !text.as_str().contains(char::REPLACEMENT_CHARACTER);
    match value {
        Json::Number(spelling) => {
            let spelling = spelling.as_str();
            let in_range = value.as_f64().is_some_and(|number| number.is_normal() || !spelling.contains(['e', 'E']));
            spelling.parse::<i64>().is_ok() || (spelling.len() <= 15 && in_range)
        }
        Json::String(text) => is_whole(text),
        _ => {
            value.members().iter().all(|(key, _)| is_whole(key))
                && value.children().all(|child| crate::json::recurse(|| converts_exactly(child)))
        }
    }
}

/// A document for `nodes` with copies of all that they refer to, and without annotations.
fn standalone<'a>(schema: &Schema<'a>, nodes: &[Json<'a>]) -> Option<Json<'a>> {
    let mut copier =
        Copier { schema, names: FxHashMap::default(), targets: Vec::new(), usable: true, fuel: MAX_BYTES / 12 };
    let parts: Vec<Json<'a>> = nodes.iter().map(|node| copier.copy(node)).chain([Json::empty()]).collect();
    let mut definitions = Vec::new();
    while let Some(target) = copier.targets.get(definitions.len()).cloned().filter(|_| copier.usable) {
        definitions.push((definitions.len().to_string().as_str().into(), copier.copy(&target)));
    }
    let document =
        Json::fields([("allOf", Json::array(parts)), (schema.dialect.table_keyword(), Json::object(definitions))]);
    (copier.usable && document.bytes() <= MAX_BYTES && converts_exactly(&document)).then_some(document)
}

struct Copier<'s, 'a> {
    schema: &'s Schema<'a>,
    names: FxHashMap<&'s str, usize>,
    targets: Vec<Json<'a>>,
    usable: bool,
    fuel: usize,
}

impl<'a> Copier<'_, 'a> {
    fn copy(&mut self, node: &Json<'a>) -> Json<'a> {
        self.fuel = self.fuel.saturating_sub(1);
        let foreign = Dialect::declared(node).is_some_and(|own| own != self.schema.dialect);
        self.usable &= self.fuel > 0 && !foreign && !node.has("$dynamicRef") && !node.has("$recursiveRef");
        if !self.usable {
            return Json::empty();
        }
        let asserting = node.retain(|name, _| keyword::lookup(name).asserts());
        let copy = walk::map_subschemas(&asserting, |child| self.copy(child));
        let Some(target) = self.schema.target(node) else {
            self.usable &= !node.has("$ref");
            return copy;
        };
        let name = *self.names.entry(&target.pointer).or_insert(self.targets.len());
        if name == self.targets.len() {
            self.targets.push(target.node.clone());
        }
        copy.with("$ref", Json::string(&format!("#/{}/{name}", self.schema.dialect.table_keyword())))
    }
}
