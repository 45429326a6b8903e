use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::Json;

pub(super) const RULE: Rule = Rule {
    id: "property-count",
    summary: "A grammar cannot count the properties of an object",
    why: "Grammar engines refuse `minProperties` on an object that nothing can fill, and either bound beside \
        optional properties. The rewrite moves the bound into the description.",
    before: r#"{"a": {"type": "object", "minProperties": 1}}"#,
    after: r#"{"a": {"type": "object", "description": "minProperties: 1."}}"#,
    configure: lint::node::<PropertyCount>,
};

#[derive(Debug, Deserialize)]
struct PropertyCount {}

impl NodeLint for PropertyCount {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let needs_some = node.get("minProperties").and_then(Json::as_f64).is_some_and(|least| least > 0.0);
        let name = if needs_some { "minProperties" } else { node.keys().find(|name| *name == "maxProperties")? };
        let declared = node.get_members("properties");
        let takes_others = !node.get_members("patternProperties").is_empty()
            || node.get("additionalProperties").is_some_and(|others| *others != Json::Bool(false));
        if needs_some && declared.is_empty() && !takes_others {
            return Some(Violation::on(name, "`minProperties` stands on an object that nothing can fill"));
        }
        (declared.len() > node.get_items("required").len())
            .then(|| Violation::on(name, format!("`{name}` stands beside optional properties")))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(lint::describe_instead)
    }
}
