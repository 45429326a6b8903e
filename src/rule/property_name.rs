use super::{Breach, Mend, Needs, Rule, Subject, Terms, Test};
use crate::json::pointer;

pub(super) const RULE: Rule = Rule {
    id: "property-name",
    summary: "The name of an argument is not allowed",
    why: "Renaming an argument is no widening, since the server would not know the new name.",
    before: r#"{"ids[]": {}}"#,
    after: r#"{"ids": {}}"#,
    test: Test::Schema(inspect),
    needs: Needs::Pattern,
    mend: Mend::ByHand,
};

fn inspect(Subject { schema, .. }: Subject<'_, '_>, terms: &Terms) -> Option<Breach> {
    let pattern = terms.pattern.as_ref()?;
    let mut refused = schema.source.get("properties")?.keys().filter(|name| !pattern.is_match(name));
    let first = refused.next()?;
    let message = format!("the argument `{first}` must match {pattern}");
    Some(Breach { more: refused.count(), ..Breach::at(pointer::join("/properties", first), message) })
}
