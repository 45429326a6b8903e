use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::Types;

pub(super) const RULE: Rule = Rule {
    id: "nullable-type",
    summary: "`nullable` has no `type` that it agrees with",
    why: "The validator of the official TypeScript client refuses to compile it. The rewrite drops `nullable`.",
    before: r#"{"a": {"nullable": true}}"#,
    after: r#"{"a": {}}"#,
    configure: lint::node::<NullableType>,
};

#[derive(Debug, Deserialize)]
struct NullableType {}

impl NodeLint for NullableType {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let nullable = node.get("nullable")?;
        let message = match Types::declared(node) {
            None => "`nullable` needs a `type` beside it",
            Some(types) if types.contains(Types::NULL) && *nullable == Json::Bool(false) => {
                "`nullable` contradicts `type`"
            }
            Some(_) if !matches!(nullable, Json::Bool(_)) => "`nullable` must be a boolean",
            Some(_) => return None,
        };
        Some(Violation::on("nullable", message))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(lint::describe_instead)
    }
}
