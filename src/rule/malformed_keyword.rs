use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::Json;

pub(super) const RULE: Rule = Rule {
    id: "malformed-keyword",
    summary: "`required` is no list, or `properties` is no object",
    why: "Some serializers write `null`, or the wrong kind of empty value, where there is nothing to say. The \
        rewrite drops the stand-in.",
    before: r#"{"type": "object", "required": null}"#,
    after: r#"{"type": "object"}"#,
    configure: lint::node::<MalformedKeyword>,
};

#[derive(Debug, Deserialize)]
struct MalformedKeyword {}

impl NodeLint for MalformedKeyword {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let malformed =
            |name: &str, is_right: fn(&Json<'_>) -> bool| node.get(name).is_some_and(|value| !is_right(value));
        if malformed("required", |value| value.is_array()) {
            return Some(Violation::on("required", "`required` must be a list"));
        }
        malformed("properties", |value| value.is_object())
            .then(|| Violation::on("properties", "`properties` must be an object"))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(lint::repair)
    }
}
