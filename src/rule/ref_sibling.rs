use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::keyword::{self, Role};
use crate::widen::root::flatten_root;
use crate::widen::{Draft, respell};

pub(super) const RULE: Rule = Rule {
    id: "ref-sibling",
    summary: "A keyword stands beside `$ref`",
    why: "The provider wants the reference alone. The rewrite makes it the only branch of a union.",
    before: r##"{"a": {"type": "string"}, "b": {"$ref": "#/properties/a", "default": "x"}}"##,
    after: r##"{"a": {"type": "string"}, "b": {"default": "x", "anyOf": [{"$ref": "#/properties/a"}]}}"##,
    configure: lint::node::<RefSibling>,
};

#[derive(Debug, Deserialize)]
struct RefSibling {
    /// The keywords that must not stand there. With none, no keyword may.
    #[serde(default)]
    keywords: Vec<String>,
}

impl NodeLint for RefSibling {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        node.get("$ref")?;
        let is_refused = |name: &&str| match self.keywords.is_empty() {
            true => *name != "$ref" && !matches!(keyword::lookup(name).role, Role::Table | Role::Identity),
            false => self.keywords.iter().any(|listed| listed == name),
        };
        let name = node.keys().find(is_refused)?;
        Some(Violation::on(name, format!("`{name}` stands beside `$ref`")))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn fix<'a>(draft: &mut Draft<'a>, _: At<'_>, context: &Context<'_, 'a>) {
    if draft.is_root {
        return flatten_root(context.schema, draft, context.hints);
    }
    draft.drop_hidden_siblings();
    if context.stays_shallow || draft.has("anyOf") {
        return respell::into_description(draft, "$ref", context.hints);
    }
    draft.note("$ref", "moved");
    let reference = draft.take("$ref").map(|reference| Json::fields([("$ref", reference)]));
    draft.set("anyOf", Json::array(reference));
}
