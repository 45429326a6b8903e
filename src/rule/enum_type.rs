use serde::Deserialize;

use super::lint::{self, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::widen::{Draft, respell};

pub(super) const RULE: Rule = Rule {
    id: "enum-type",
    summary: "An `enum` does not have exactly one type",
    why: "The rewrite adds the type of the values, or splits them by type.",
    before: r#"{"a": {"enum": ["x"]}}"#,
    after: r#"{"a": {"enum": ["x"], "type": "string"}}"#,
    configure: lint::node::<EnumType>,
};

#[derive(Debug, Deserialize)]
struct EnumType {}

impl NodeLint for EnumType {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        (node.has("enum") && node.get_str("type").is_none())
            .then(|| Violation::on("enum", "`enum` needs one `type` beside it"))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn fix<'a>(draft: &mut Draft<'a>, keyword: &str, context: &Context<'_, 'a>) {
    if context.stays_shallow {
        respell::into_description(draft, keyword, context.hints);
    } else {
        respell::one_type_each(draft, keyword);
    }
}
