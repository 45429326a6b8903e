use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::Json;
use crate::widen::respell;

pub(super) const RULE: Rule = Rule {
    id: "root-properties",
    summary: "The root has no `properties`",
    why: "The provider refuses a tool without them, even one that takes no arguments.",
    before: r#"{"type": "object"}"#,
    after: r#"{"type": "object", "properties": {}}"#,
    configure: lint::node::<RootProperties>,
};

#[derive(Debug, Deserialize)]
struct RootProperties {}

impl NodeLint for RootProperties {
    fn check(&self, Site { node, is_root, .. }: Site<'_, '_>) -> Option<Violation> {
        (is_root && node.is_object() && !node.has("properties"))
            .then(|| Violation::at("", "the root has no `properties`"))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(|draft, _, _| respell::add_open(draft, "properties", Json::empty()))
    }
}
