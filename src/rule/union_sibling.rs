use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::widen::root::flatten_root;
use crate::widen::{Draft, respell};

pub(super) const RULE: Rule = Rule {
    id: "union-sibling",
    summary: "A keyword stands beside `anyOf`",
    why: "The rewrite moves each assertion into every branch, and the description into the first branch that is \
        not null.",
    before: r#"{"a": {"description": "Id", "anyOf": [{"type": "string"}, {"type": "integer"}]}}"#,
    after: r#"{"a": {"anyOf": [{"type": "string", "description": "Id"}, {"type": "integer"}]}}"#,
    configure: lint::node::<UnionSibling>,
};

#[derive(Debug, Deserialize)]
struct UnionSibling {}

impl NodeLint for UnionSibling {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        node.get("anyOf")?;
        let name = node.keys().find(|name| *name != "anyOf")?;
        Some(Violation::on(name, format!("`{name}` stands beside `anyOf`")))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn fix<'a>(draft: &mut Draft<'a>, _: At<'_>, context: &Context<'_, 'a>) {
    if draft.is_root {
        return flatten_root(context.schema, draft, context.hints);
    }
    respell::move_into_branches(draft, context.hints, |_| true);
}
