use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::parameters::TextPattern;
use super::{Rule, Violation};
use crate::json::pointer;
use crate::schema::header::has_header;
use crate::widen::respell;

pub(super) const RULE: Rule = Rule {
    id: "reserved-property",
    summary: "The provider takes the name of a property for syntax",
    why: "Below the root, the rewrite opens the object and moves the property into its description. An argument is \
        reported and left.",
    before: r#"{"a": {"type": "object", "properties": {"required": {"type": "boolean"}}}}"#,
    after: r#"{"a": {"type": "object", "additionalProperties": true, "description": "`required`: …"}}"#,
    configure: lint::node::<ReservedProperty>,
};

#[derive(Debug, Deserialize)]
struct ReservedProperty {
    /// What a name must not contain.
    pattern: TextPattern,
}

impl NodeLint for ReservedProperty {
    fn check(&self, Site { node, is_root, .. }: Site<'_, '_>) -> Option<Violation> {
        let (name, property) =
            node.get_members("properties").iter().find(|(name, _)| self.pattern.is_match(name.as_str()))?;
        let violation = Violation::at(
            pointer::join("/properties", name.as_str()),
            format!("no property may be named `{}`", name.as_str()),
        );
        Some(Violation { is_unfixable: is_root || has_header(property), ..violation })
    }

    fn fix(&self) -> Fix {
        Fix::Edit(|draft, at, context| respell::property_into_description(draft, at.entry, context.hints))
    }
}
