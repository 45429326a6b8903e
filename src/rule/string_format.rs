use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::schema::Types;

pub(super) const RULE: Rule = Rule {
    id: "string-format",
    summary: "The provider does not know the `format` of a string",
    why: "The rewrite moves it into the description.",
    before: r#"{"a": {"type": "string", "format": "uri"}}"#,
    after: r#"{"a": {"type": "string", "description": "Format: uri."}}"#,
    configure: lint::node::<StringFormat>,
};

#[derive(Debug, Deserialize)]
struct StringFormat {
    /// The ones that are allowed.
    formats: Vec<String>,
}

impl NodeLint for StringFormat {
    fn check(&self, Site { node, schema, .. }: Site<'_, '_>) -> Option<Violation> {
        let format = node.get_str("format").filter(|format| !self.formats.iter().any(|known| known == format))?;
        Types::possible(schema, node)
            .contains(Types::STRING)
            .then(|| Violation::on("format", format!("the format `{format}` is not supported")))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(lint::describe_instead)
    }
}
