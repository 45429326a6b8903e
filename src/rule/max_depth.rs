use super::{Breach, Mend, Needs, Rule, Subject, Terms, Test};
use crate::schema::Count;
use crate::schema::depth::Depths;

pub(super) const RULE: Rule = Rule {
    id: "max-depth",
    summary: "The schema nests too deep",
    why: "Providers refuse the whole request when one schema has too many levels, and differ on what a level is. \
        The rewrite keeps what fits and lets deeper parts accept any value.",
    before: r#"{"a": {"type": "object", "properties": {"b": {"type": "string"}}}}"#,
    after: r#"{"a": {"type": "object", "description": "Shape: {b?: string}"}}"#,
    test: Test::Schema(inspect),
    needs: Needs::Limit,
    mend: Mend::Widening,
};

fn inspect(Subject { schema, .. }: Subject<'_, '_>, terms: &Terms) -> Option<Breach> {
    let (limit, count) = (terms.limit?, terms.count.unwrap_or_default());
    let mut depths = Depths::new(schema, count);
    // A provider's view of recursion is a rule of its own.
    let depth = match schema.depth(count) {
        None if !terms.is_flag => Some(depths.without_references().total()),
        depth => depth,
    };
    let levels =
        if count == Count::default() { "levels".to_owned() } else { format!("levels (counted as `{}`)", count.name()) };
    let message = match depth {
        None => format!("recursive, so deeper than the limit of {limit} {levels}"),
        Some(depth) if depth > limit => format!("{depth} {levels} deep; the limit is {limit}"),
        Some(depth) if depth > limit.saturating_sub(terms.margin) => {
            let message = format!("{depth} {levels} deep, which may or may not pass the limit of {limit}");
            return Some(Breach { is_doubtful: true, ..Breach::at(depths.deepest(), message) });
        }
        Some(_) => return None,
    };
    Some(Breach::at(depths.deepest(), message))
}
