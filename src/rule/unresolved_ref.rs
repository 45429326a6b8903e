use super::{Breach, Mend, Needs, Rule, Subject, Terms, Test};
use crate::json::{Json, pointer};

pub(super) const RULE: Rule = Rule {
    id: "unresolved-ref",
    summary: "A reference leads to no schema within the tool",
    why: "Clients do not fetch references, so the schema cannot be compiled. The rewrite drops the reference only \
        for a profile that lists this rule.",
    before: r##"{"a": {"$ref": "#/$defs/gone"}}"##,
    after: r#"{"a": {}}"#,
    test: Test::Schema(inspect),
    needs: Needs::Nothing,
    mend: Mend::Widening,
};

fn inspect(Subject { schema, .. }: Subject<'_, '_>, _: &Terms) -> Option<Breach> {
    let first = schema.unresolved.first()?;
    let at = format!("{}/$ref", first.pointer);
    let written = pointer::get(&schema.source, &at).and_then(Json::as_str);
    let message = match written.unwrap_or(&first.reference) {
        local if local.starts_with('#') => format!("the reference `{local}` leads to no schema"),
        other => format!("the reference `{other}` leads outside the schema, and clients do not fetch it"),
    };
    Some(Breach { more: schema.unresolved.len() - 1, ..Breach::at(at, message) })
}
