use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::with_stack_for;

pub(super) const RULE: Rule = Rule {
    id: "javascript-pattern",
    summary: "JavaScript cannot compile a regular expression",
    why: "The official TypeScript client compiles each output schema, and loses every tool over one bad pattern. \
        Python's named groups are the usual cause. The rewrite respells the pattern, or else moves it into the \
        description.",
    before: r#"{"a": {"pattern": "(?P<id>x)"}}"#,
    after: r#"{"a": {"pattern": "(x)"}}"#,
    configure: lint::node::<JavascriptPattern>,
};

#[derive(Debug, Deserialize)]
struct JavascriptPattern {}

impl NodeLint for JavascriptPattern {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let in_names = || Some(("patternProperties", node.get("patternProperties")?.keys().find_map(error_in)?));
        let (name, cause) =
            node.get_str("pattern").and_then(error_in).map(|cause| ("pattern", cause)).or_else(in_names)?;
        Some(Violation::on(name, format!("JavaScript cannot compile `{name}`: {cause}")))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(super::pattern_syntax::fix)
    }
}

fn error_in(pattern: &str) -> Option<String> {
    // Validators set the flag for Unicode, under which stray escapes are errors too.
    let flags = regress::Flags { unicode: true, no_opt: true, ..regress::Flags::default() };
    let compile = || regress::Regex::with_flags(pattern, flags).err().map(|error| error.to_string().to_lowercase());
    with_stack_for(pattern.matches(['(', '|']).count(), compile)
}
