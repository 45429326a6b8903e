use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::parameters::TextPattern;
use super::{Rule, Violation};

pub(super) const RULE: Rule = Rule {
    id: "pattern-syntax",
    summary: "A regular expression uses syntax that the provider lacks",
    why: "Look-around and Unicode classes are the usual causes. The rewrite moves that pattern into the \
        description.",
    before: r#"{"a": {"type": "string", "pattern": "^(?!-)"}}"#,
    after: r#"{"a": {"type": "string", "description": "Must match ^(?!-)"}}"#,
    configure: lint::node::<PatternSyntax>,
};

#[derive(Debug, Deserialize)]
struct PatternSyntax {
    /// What a pattern must not contain.
    pattern: TextPattern,
}

impl NodeLint for PatternSyntax {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let refused = |pattern: &str| self.pattern.find(pattern).map(|found| found.as_str().to_owned());
        let in_names = || Some(("patternProperties", node.get("patternProperties")?.keys().find_map(refused)?));
        let (name, syntax) =
            node.get_str("pattern").and_then(refused).map(|syntax| ("pattern", syntax)).or_else(in_names)?;
        Some(Violation::on(name, format!("`{name}` uses `{syntax}`")))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(lint::describe_instead)
    }
}
