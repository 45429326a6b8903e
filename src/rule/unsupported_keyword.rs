use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::parameters::Keywords;
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::keyword;
use crate::widen::alternatives::Alternatives;
use crate::widen::{Draft, respell};

pub(super) const RULE: Rule = Rule {
    id: "unsupported-keyword",
    summary: "The provider does not know a keyword",
    why: "The rewrite respells it where it can: `const` as `enum`, `oneOf` as `anyOf`, a reference as its target. \
        Otherwise it drops the keyword and puts its meaning in the description. `x-mcp-header` is left and \
        reported, since calls fail without it.",
    before: r#"{"a": {"type": "string", "const": "x"}}"#,
    after: r#"{"a": {"type": "string", "enum": ["x"]}}"#,
    configure: lint::node::<UnsupportedKeyword>,
};

#[derive(Debug, Deserialize)]
struct UnsupportedKeyword {
    keywords: Keywords,
    /// Whether `keywords` are the only ones allowed, rather than the ones refused.
    #[serde(default)]
    only: bool,
}

impl NodeLint for UnsupportedKeyword {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let name = node.keys().filter(|name| self.rejects(name)).min_by_key(|name| *name == "x-mcp-header")?;
        Some(Violation {
            is_unfixable: name == "x-mcp-header",
            ..Violation::on(name, format!("`{name}` is not supported"))
        })
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }

    fn rejects(&self, keyword: &str) -> bool {
        self.keywords.contains(keyword) != self.only
    }
}

fn fix<'a>(draft: &mut Draft<'a>, At { keyword: first, .. }: At<'_>, context: &Context<'_, 'a>) {
    if context.stays_shallow && first == "const" {
        return respell::into_description(draft, first, context.hints);
    }
    let refused = draft.node.keys().filter(|name| context.rejects(name) && *name != "x-mcp-header");
    let mut refused: Vec<String> = refused.map(str::to_owned).collect();
    // Applicators first, since merging them brings in further keywords.
    refused.sort_by_key(|name| !matches!(name.as_str(), "$ref" | "allOf"));
    refused.iter().for_each(|name| replace(draft, name, context));
}

/// Removes a keyword, and says what it meant with other keywords or in words.
fn replace<'a>(draft: &mut Draft<'a>, name: &str, context: &Context<'_, 'a>) {
    let Some(value) = draft.node.get(name).cloned() else { return };
    let is_live = keyword::lookup(name).exists_in(draft.dialect) && (name == "$ref" || !draft.is_only_reference());
    let free = |other: &str| !context.rejects(other) && !draft.has(other);
    let bound = if name == "exclusiveMinimum" { "minimum" } else { "maximum" };
    match name {
        _ if !is_live => draft.drop(name),
        "$ref" | "allOf" => {
            draft.note(name, "expanded");
            Alternatives::opened(context.schema, draft);
        }
        "oneOf" if free("anyOf") => {
            draft.rename("oneOf", "anyOf");
            draft.facts.wider = true;
        }
        "const" if free("enum") => {
            draft.rename("const", "enum");
            draft.set("enum", Json::array([value]));
            respell::state_type(draft);
        }
        "prefixItems" if !context.rejects("items") => respell::tuple_as_list(draft, context.hints),
        "exclusiveMinimum" | "exclusiveMaximum" if value.as_f64().is_some() && free(bound) => {
            respell::into_description(draft, name, context.hints);
            draft.set(bound, value);
        }
        _ => respell::into_description(draft, name, context.hints),
    }
}
