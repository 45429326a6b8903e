use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};

pub(super) const RULE: Rule = Rule {
    id: "required-alone",
    summary: "The root has `required` and no properties",
    why: "The provider refuses even an empty list on a tool without arguments. The rewrite drops the list, and moves \
        any names in it into the description.",
    before: r#"{"type": "object", "properties": {}, "required": []}"#,
    after: r#"{"type": "object", "properties": {}}"#,
    configure: lint::node::<RequiredAlone>,
};

#[derive(Debug, Deserialize)]
struct RequiredAlone {}

impl NodeLint for RequiredAlone {
    fn check(&self, Site { node, is_root, .. }: Site<'_, '_>) -> Option<Violation> {
        (is_root && node.has("required") && node.get_members("properties").is_empty())
            .then(|| Violation::on("required", "`required` stands at a root without properties"))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(lint::describe_instead)
    }
}
