use super::Fault;
use crate::limits::DepthLimit;
use crate::schema::depth::Depths;
use crate::schema::{Count, Schema};

pub(super) fn inspect(schema: &Schema<'_>, DepthLimit { levels, count }: DepthLimit) -> Option<Fault> {
    let message = match schema.depth(count) {
        Some(depth) if depth <= levels => return None,
        None => format!("recursive, so deeper than the limit of {levels} levels"),
        Some(depth) => format!("{depth} levels deep; the limit is {levels}"),
    };
    let count_flag = if count == Count::default() { String::new() } else { format!(" --count {}", count.name()) };
    let mend = Some(format!("--max-depth {levels}{count_flag}"));
    Some(Fault { mend, ..Fault::new("max-depth", Depths::new(schema, count).deepest(), message) })
}
