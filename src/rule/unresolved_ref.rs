use super::Fault;
use crate::schema::Schema;

pub(super) fn inspect(schema: &Schema<'_>) -> Option<Fault> {
    let first = schema.unresolved.first()?;
    let pointer = format!("{}/$ref", first.pointer);
    let reference = crate::json::pointer::get(&schema.source, &pointer).and_then(|value| value.as_str());
    let message = match reference.unwrap_or(&first.reference) {
        local if local.starts_with('#') => format!("the reference `{local}` leads to no schema"),
        other => format!("the reference `{other}` leads outside the schema, and clients do not fetch it"),
    };
    Some(Fault { more: schema.unresolved.len() - 1, ..Fault::new("unresolved-ref", pointer, message) })
}
