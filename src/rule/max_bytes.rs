use super::Fault;
use crate::schema::Schema;

pub(super) fn inspect(schema: &Schema<'_>, most: usize) -> Option<Fault> {
    let bytes = schema.source.bytes();
    let fault = || Fault::new("max-bytes", "", format!("{bytes} bytes as compact JSON; the limit is {most}"));
    (bytes > most).then(|| Fault { mend: Some(format!("--max-schema-bytes {most}")), ..fault() })
}
