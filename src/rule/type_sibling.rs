use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::parameters::Keywords;
use super::{Rule, Violation};
use crate::schema::keyword;
use crate::widen::root::flatten_root;
use crate::widen::{Draft, respell};

pub(super) const RULE: Rule = Rule {
    id: "type-sibling",
    summary: "`type` stands beside a union or a reference",
    why: "The rewrite moves the type into the branches, or leaves it to the target. At the root it merges the \
        branches.",
    before: r#"{"a": {"type": "string", "anyOf": [{"minLength": 2}, {"maxLength": 0}]}}"#,
    after: r#"{"a": {"anyOf": [{"minLength": 2, "type": "string"}, {"maxLength": 0, "type": "string"}]}}"#,
    configure: lint::node::<TypeSibling>,
};

#[derive(Debug, Deserialize)]
struct TypeSibling {
    keywords: Keywords,
}

impl NodeLint for TypeSibling {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let name = node.keys().find(|name| self.keywords.contains(name) && node.has("type"))?;
        Some(Violation::on(name, format!("`type` stands beside `{name}`")))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn fix<'a>(draft: &mut Draft<'a>, At { keyword: name, .. }: At<'_>, context: &Context<'_, 'a>) {
    if draft.is_root && keyword::lookup(name).evaluates() {
        return flatten_root(context.schema, draft, context.hints);
    }
    if !draft.is_only_reference() {
        respell::type_branches(draft);
    }
    draft.drop("type");
}
