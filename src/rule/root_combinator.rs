use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::parameters::Keywords;
use super::{Rule, Violation};
use crate::schema::keyword;
use crate::widen::root::flatten_root;
use crate::widen::{Draft, respell};

pub(super) const RULE: Rule = Rule {
    id: "root-combinator",
    summary: "The root has a union or a like keyword",
    why: "The provider wants one plain object. The rewrite merges the branches into one that has the arguments of \
        all, and requires what all require.",
    before: r#"{"type": "object", "anyOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]}"#,
    after: r#"{"type": "object", "properties": {"a": {}, "b": {}}}"#,
    configure: lint::node::<RootCombinator>,
};

#[derive(Debug, Deserialize)]
struct RootCombinator {
    keywords: Keywords,
}

impl NodeLint for RootCombinator {
    fn check(&self, Site { node, is_root, .. }: Site<'_, '_>) -> Option<Violation> {
        let name = node.keys().find(|name| is_root && self.keywords.contains(name))?;
        Some(Violation::on(name, format!("`{name}` is not allowed at the root")))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn fix<'a>(draft: &mut Draft<'a>, At { keyword: name, .. }: At<'_>, context: &Context<'_, 'a>) {
    if keyword::lookup(name).evaluates() {
        flatten_root(context.schema, draft, context.hints);
    } else {
        respell::into_description(draft, name, context.hints);
    }
}
