use serde::Deserialize;

use super::lint::{self, Fix, SchemaLint, Subject};
use super::parameters::TextPattern;
use super::{Rule, Violation};
use crate::json::pointer;

pub(super) const RULE: Rule = Rule {
    id: "property-name",
    summary: "The name of an argument is not allowed",
    why: "Renaming an argument is no widening, since the server would not know the new name.",
    before: r#"{"ids[]": {}}"#,
    after: r#"{"ids": {}}"#,
    configure: lint::schema::<PropertyName>,
};

#[derive(Debug, Deserialize)]
struct PropertyName {
    pattern: TextPattern,
}

impl SchemaLint for PropertyName {
    fn check(&self, Subject { schema, .. }: Subject<'_, '_>) -> Option<Violation> {
        let pattern = &*self.pattern;
        let mut refused = schema.source.get("properties")?.keys().filter(|name| !pattern.is_match(name));
        let first = refused.next()?;
        let message = format!("the argument `{first}` must match {pattern}");
        Some(Violation { more: refused.count(), ..Violation::at(pointer::join("/properties", first), message) })
    }

    fn fix(&self) -> Fix {
        Fix::Manual
    }
}
