use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::widen::{Draft, respell};

pub(super) const RULE: Rule = Rule {
    id: "type-list",
    summary: "`type` is a list",
    why: "The rewrite makes it a union of single types, each with its own keywords. A profile may allow lists that \
        stand without certain keywords.",
    before: r#"{"a": {"type": ["string", "null"], "minLength": 1}}"#,
    after: r#"{"a": {"anyOf": [{"type": "string", "minLength": 1}, {"type": "null"}]}}"#,
    configure: lint::node::<TypeList>,
};

#[derive(Debug, Deserialize)]
struct TypeList {
    /// The keywords that must not stand beside a list. With none, every list is refused.
    #[serde(default)]
    keywords: Vec<String>,
    /// Whether `keywords` are the only ones that may, rather than the ones that may not.
    #[serde(default)]
    only: bool,
}

impl NodeLint for TypeList {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        node.get("type").filter(|types| types.is_array())?;
        match node.keys().find(|name| *name != "type" && self.keywords.iter().any(|listed| listed == name) != self.only)
        {
            Some(name) => Some(Violation::on("type", format!("`{name}` stands beside a list of types"))),
            None => self.keywords.is_empty().then(|| Violation::on("type", "`type` is a list")),
        }
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn fix<'a>(draft: &mut Draft<'a>, At { keyword, .. }: At<'_>, context: &Context<'_, 'a>) {
    if context.stays_shallow && !draft.is_root {
        respell::into_description(draft, keyword, context.hints);
    } else {
        respell::one_type_each(draft, keyword);
    }
}
