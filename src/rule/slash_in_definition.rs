use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::recurse;
use crate::json::{Json, pointer};
use crate::schema::walk;
use crate::widen::{Draft, respell};

pub(super) const RULE: Rule = Rule {
    id: "slash-in-definition",
    summary: "A key inside a definition has a `/`",
    why: "The rewrite moves such a property into the description of an open object, and drops any other keyword \
        that holds such a key.",
    before: r##"{"type": "object", "properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"properties": {"text/plain": {}}}}}"##,
    after: r##"{"type": "object", "properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"description": "`text/plain`: …"}}}"##,
    configure: lint::node::<SlashInDefinition>,
};

#[derive(Debug, Deserialize)]
struct SlashInDefinition {}

impl NodeLint for SlashInDefinition {
    fn check(&self, Site { node, is_in_definition, .. }: Site<'_, '_>) -> Option<Violation> {
        let at = node.members().iter().filter(|_| is_in_definition).find_map(|(name, value)| {
            let at = pointer::join("", name.as_str());
            match walk::Holding::of(name.as_str(), value) {
                Some(walk::Holding::One) => None,
                Some(walk::Holding::Many) => Some(pointer::join(&at, value.keys().find(|key| key.contains('/'))?)),
                None => (name.as_str().contains('/') || has_slash(value)).then_some(at),
            }
        })?;
        Some(Violation::at(at, "a key under `$defs` has a `/`"))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn has_slash(data: &Json<'_>) -> bool {
    data.keys().any(|key| key.contains('/')) || data.children().any(|inner| recurse(|| has_slash(inner)))
}

fn fix<'a>(draft: &mut Draft<'a>, At { keyword, entry }: At<'_>, context: &Context<'_, 'a>) {
    if keyword == "properties" {
        respell::property_into_description(draft, entry, context.hints)
    } else {
        respell::into_description(draft, keyword, context.hints)
    }
}
