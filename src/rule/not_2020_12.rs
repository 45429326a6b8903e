use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};
use crate::json::Json;
use crate::schema::Dialect;
use crate::schema::validity::{self, Invalidity};

pub(super) const RULE: Rule = Rule {
    id: "not-2020-12",
    summary: "The schema is not valid as draft 2020-12",
    why: "The provider reads every schema as that draft, whatever `$schema` says. The rewrite drops the keywords \
        that are invalid there.",
    before: r#"{"a": {"minimum": 0, "exclusiveMinimum": true}}"#,
    after: r#"{"a": {"minimum": 0}}"#,
    test: Test::Node(inspect),
    needs: Needs::Nothing,
    mend: Mend::Widening,
};

fn inspect(Site { node, .. }: Site<'_, '_>, _: &Terms) -> Option<Breach> {
    let is_tuple = |found: &Invalidity| found.keyword == "items" && node.get("items").is_some_and(Json::is_array);
    let first = validity::in_node(node, Dialect::Draft2020).into_iter().find(|found| !is_tuple(found))?;
    Some(Breach::at(first.pointer, format!("not valid as draft 2020-12: {}", first.message)))
}
