use serde::Deserialize;

use super::lint::{self, Fix, SchemaLint, Subject};
use super::{Rule, Violation};
use crate::json::{Json, pointer};
use crate::widen::portable;

pub(super) const RULE: Rule = Rule {
    id: "untyped-argument",
    summary: "An argument has no type",
    why: "Claude Code sends its value as a string, so a number or an object arrives mangled. Only the author knows \
        which types are meant.",
    before: r#"{"a": {}}"#,
    after: r#"{"a": {"type": "integer"}}"#,
    configure: lint::schema::<UntypedArgument>,
};

#[derive(Debug, Deserialize)]
struct UntypedArgument {}

impl SchemaLint for UntypedArgument {
    fn check(&self, Subject { schema, .. }: Subject<'_, '_>) -> Option<Violation> {
        let is_untyped = |node: &Json<'_>| !node.has("enum") && !node.has("const") && !portable::is_typed(schema, node);
        let mut untyped = schema.root.get_members("properties").iter().filter(|(_, argument)| is_untyped(argument));
        let first = untyped.next()?.0.as_str();
        let violation =
            Violation::at(pointer::join("/properties", first), format!("the argument `{first}` has no type"));
        Some(Violation { more: untyped.count(), ..violation })
    }

    fn fix(&self) -> Fix {
        Fix::Manual
    }
}
