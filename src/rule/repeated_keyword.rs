use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::keyword;
use crate::widen::root::flatten_root;
use crate::widen::{Draft, respell};

/// References to references are followed this far.
const MAX_HOPS: usize = 8;

pub(super) const RULE: Rule = Rule {
    id: "repeated-keyword",
    summary: "A keyword stands both beside a reference or a union and inside it",
    why: "The rewrite moves it into the union's branches. A reference becomes the only branch of a union, so that \
        both descriptions stay.",
    before: r#"{"a": {"default": "x", "anyOf": [{"type": "string", "default": "x"}, {"type": "null"}]}}"#,
    after: r#"{"a": {"anyOf": [{"type": "string", "default": "x"}, {"type": "null"}]}}"#,
    configure: lint::node::<RepeatedKeyword>,
};

#[derive(Debug, Deserialize)]
struct RepeatedKeyword {}

impl NodeLint for RepeatedKeyword {
    fn check(&self, Site { node, schema, .. }: Site<'_, '_>) -> Option<Violation> {
        if node.has("$ref") && node.has("anyOf") {
            return Some(Violation::on("$ref", "`$ref` stands beside `anyOf`"));
        }
        let beside = || node.keys().filter(|name| !matches!(*name, "$ref" | "anyOf" | "$defs"));
        // A bare reference is done here, however wide the union that it leads to.
        beside().next()?;
        let targets = std::iter::successors(schema.target(node), |target| schema.target(&target.node)).take(MAX_HOPS);
        let targets = targets.flat_map(|target| [&target.node].into_iter().chain(target.node.get_items("anyOf")));
        let mut inner = node.get_items("anyOf").iter().chain(targets);
        let name = inner.find_map(|inner| beside().find(|name| inner.has(name)))?;
        let holder = if node.has("$ref") { "$ref" } else { "anyOf" };
        Some(Violation::on(name, format!("`{name}` stands both beside `{holder}` and inside it")))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn fix<'a>(draft: &mut Draft<'a>, At { keyword: name, .. }: At<'_>, context: &Context<'_, 'a>) {
    let asserts = |name: &str| keyword::lookup(name).asserts();
    let repeats_target =
        context.schema.target(&draft.node).is_some_and(|target| target.node.get(name) == draft.node.get(name));
    if draft.is_root {
        flatten_root(context.schema, draft, context.hints);
    } else if name == "title" || (repeats_target && !asserts(name)) {
        draft.drop(name);
    } else if !draft.has("$ref") {
        // Assertions lean on each other, so they move together.
        respell::move_into_branches(draft, context.hints, |other| other == name || (asserts(name) && asserts(other)));
    } else if draft.is_only_reference() && draft.node.keys().any(|other| other != "$ref" && asserts(other)) {
        draft.drop_hidden_siblings();
    } else if context.stays_shallow && name == "description" {
        draft.pass_description_up();
    } else if context.stays_shallow {
        respell::into_description(draft, if asserts(name) { "$ref" } else { name }, context.hints);
    } else {
        draft.note("$ref", "moved");
        let reference = draft.take("$ref").map(|reference| Json::fields([("$ref", reference)]));
        // Assertions beside an `anyOf` would be repeated in turn.
        let holder = if draft.node.keys().any(asserts) { "allOf" } else { "anyOf" };
        draft.set(holder, Json::array(draft.node.get_items(holder).iter().cloned().chain(reference)));
    }
}
