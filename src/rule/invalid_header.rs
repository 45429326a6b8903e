use serde::Deserialize;

use super::lint::{self, Context, Fix, SchemaLint, Subject};
use super::{Rule, Violation};
use crate::json::pointer;
use crate::schema::header::{KEYWORD, invalid_headers};
use crate::widen::Draft;

pub(super) const RULE: Rule = Rule {
    id: "invalid-header",
    summary: "An `x-mcp-header` annotation is not valid",
    why: "A client over HTTP drops the whole tool. The annotation needs a unique header name, on a string, integer \
        or boolean that `properties` alone lead to. The rewrite drops it.",
    before: r#"{"a": {"type": "number", "x-mcp-header": "A"}}"#,
    after: r#"{"a": {"type": "number"}}"#,
    configure: lint::schema::<InvalidHeader>,
};

#[derive(Debug, Deserialize)]
struct InvalidHeader {}

impl SchemaLint for InvalidHeader {
    fn check(&self, Subject { schema, .. }: Subject<'_, '_>) -> Option<Violation> {
        let found = invalid_headers(&schema.source);
        let first = found.first()?;
        let violation = Violation::at(pointer::join(&first.pointer, KEYWORD), format!("`{KEYWORD}` {}", first.cause));
        Some(Violation { more: found.len() - 1, ..violation })
    }

    fn fix(&self) -> Fix {
        Fix::EachNode(fix)
    }
}

fn fix<'a>(draft: &mut Draft<'a>, context: &Context<'_, 'a>) {
    if draft.has(KEYWORD) && invalid_headers(&context.schema.root).iter().any(|found| found.id == draft.id) {
        draft.drop(KEYWORD);
    }
}
