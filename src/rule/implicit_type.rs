use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::schema::Types;
use crate::widen::Draft;

pub(super) const RULE: Rule = Rule {
    id: "implicit-type",
    summary: "A subschema does not list its types",
    why: "The provider wants a type on every subschema, and takes a list of several. The rewrite lists those that \
        the subschema allows.",
    before: r#"{"a": {}}"#,
    after: r#"{"a": {"type": ["object", "array", "string", "number", "boolean", "null"]}}"#,
    configure: lint::node::<ImplicitType>,
};

#[derive(Debug, Deserialize)]
struct ImplicitType {}

impl NodeLint for ImplicitType {
    fn check(&self, Site { node, is_root, .. }: Site<'_, '_>) -> Option<Violation> {
        let says_types = ["type", "anyOf", "oneOf", "allOf", "$ref"].iter().any(|name| node.has(name));
        (node.is_object() && !is_root && !says_types).then(|| Violation::at("", "a subschema has no `type`"))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn fix<'a>(draft: &mut Draft<'a>, _: At<'_>, _: &Context<'_, 'a>) {
    let allowed = Some(Types::allowed(&draft.node, draft.dialect)).filter(|&types| types != Types::NONE);
    draft.note("type", "added");
    draft.set("type", allowed.unwrap_or(Types::ALL).to_json());
}
