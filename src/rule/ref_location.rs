use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};

pub(super) const RULE: Rule = Rule {
    id: "ref-location",
    summary: "A reference leads elsewhere than `$defs`",
    why: "The rewrite puts the target in `$defs`.",
    before: r##"{"a": {"type": "string"}, "b": {"$ref": "#/properties/a"}}"##,
    after: r##"{"a": {"type": "string"}, "b": {"$ref": "#/$defs/a"}}"##,
    configure: lint::node::<RefLocation>,
};

#[derive(Debug, Deserialize)]
struct RefLocation {}

impl NodeLint for RefLocation {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let reference =
            node.get_str("$ref").filter(|reference| *reference != "#" && !reference.starts_with("#/$defs/"))?;
        Some(Violation::on("$ref", format!("the reference `{reference}` must be `#` or start with `#/$defs/`")))
    }

    fn fix(&self) -> Fix {
        Fix::GatherTargets
    }
}
