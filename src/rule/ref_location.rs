use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::pointer;

pub(super) const RULE: Rule = Rule {
    id: "ref-location",
    summary: "A reference leads elsewhere than `$defs`",
    why: "The rewrite puts the target in `$defs`, under a plain name.",
    before: r##"{"a": {"type": "string"}, "b": {"$ref": "#/properties/a"}}"##,
    after: r##"{"a": {"type": "string"}, "b": {"$ref": "#/$defs/a"}}"##,
    configure: lint::node::<RefLocation>,
};

#[derive(Debug, Deserialize)]
struct RefLocation {}

impl NodeLint for RefLocation {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        if let Some(name) = node.get("$defs").and_then(|all| all.keys().find(|name| name.contains('/'))) {
            return Some(Violation::at(pointer::join("/$defs", name), "the name of a definition has a `/`"));
        }
        let reference = node.get_str("$ref").filter(|reference| *reference != "#")?;
        let message = match reference.strip_prefix("#/$defs/") {
            None => "must be `#` or start with `#/$defs/`",
            Some(rest) if rest.split('/').skip(1).any(|token| token.parse::<usize>().is_ok()) => {
                "must not lead into a list"
            }
            Some(_) => return None,
        };
        Some(Violation::on("$ref", format!("the reference `{reference}` {message}")))
    }

    fn fix(&self) -> Fix {
        Fix::GatherTargets
    }
}
