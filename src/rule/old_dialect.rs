use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::schema::Dialect;

pub(super) const RULE: Rule = Rule {
    id: "old-dialect",
    summary: "`$schema` names a draft before 2020-12",
    why: "The client knows no other draft. The rewrite drops `$schema`, and whatever would mean more without it.",
    before: r#"{"type": "object", "$schema": "http://json-schema.org/draft-07/schema#"}"#,
    after: r#"{"type": "object"}"#,
    configure: lint::node::<OldDialect>,
};

#[derive(Debug, Deserialize)]
struct OldDialect {}

impl NodeLint for OldDialect {
    fn check(&self, Site { node, is_root, .. }: Site<'_, '_>) -> Option<Violation> {
        let dialect = Dialect::declared(node).filter(|&dialect| is_root && dialect != Dialect::Draft2020)?;
        Some(Violation::on("$schema", format!("`$schema` declares {}", dialect.name())))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(lint::describe_instead)
    }

    fn rejects(&self, keyword: &str) -> bool {
        keyword == "$schema"
    }
}
