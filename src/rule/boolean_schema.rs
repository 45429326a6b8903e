use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};
use crate::json::Json;
use crate::schema::walk;

pub(super) const RULE: Rule = Rule {
    id: "boolean-schema",
    summary: "A subschema is `true` or `false`",
    why: "The official TypeScript client loses all tools over a boolean among the arguments, and some providers \
        refuse one elsewhere. `additionalProperties` is exempt.",
    before: r#"{"a": true}"#,
    after: r#"{"a": {}}"#,
    test: Test::Node(inspect),
    needs: Needs::Nothing,
    mend: Mend::Widening,
};

fn inspect(Site { node, is_root }: Site<'_, '_>, terms: &Terms) -> Option<Breach> {
    let mut found = None;
    walk::subschemas(node, |step, child| {
        let counts =
            if terms.keywords.is_empty() { is_root && step.keyword == "properties" } else { terms.lists(step.keyword) };
        if counts && found.is_none() && matches!(child, Json::Bool(_)) {
            found = Some(Breach::at(walk::pointer_of(&[step]), format!("a schema in `{}` is a boolean", step.keyword)));
        }
    });
    found
}
