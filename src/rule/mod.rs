//! The rules. `check` reports what they find, and `rewrite` asks them what is left to mend.

mod duplicate_tool;
mod invalid_schema;
mod max_bytes;
mod max_depth;
mod root_not_object;
mod unresolved_ref;

use crate::catalog::{Catalog, Tool};
use crate::diagnostic::Severity;
use crate::limits::Limits;
use crate::schema::Schema;

/// A broken rule, at a place that is still symbolic.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub rule: &'static str,
    pub severity: Severity,
    pub pointer: String,
    pub message: String,
    pub more: usize,
    /// The flags with which `rewrite` mends it.
    pub mend: Option<String>,
}

impl Fault {
    fn new(rule: &'static str, pointer: impl Into<String>, message: impl Into<String>) -> Self {
        Self { rule, severity: Severity::Error, pointer: pointer.into(), message: message.into(), more: 0, mend: None }
    }
}

/// The faults in one tool's schema: at most one for each rule.
pub(crate) fn in_schema(tool: &Tool, schema: &Schema<'_>, limits: &Limits) -> Vec<Fault> {
    let faults = [
        root_not_object::inspect(tool, schema),
        invalid_schema::inspect(tool, schema),
        unresolved_ref::inspect(schema),
        max_depth::inspect(schema, limits.depth()),
        limits.max_schema_bytes.and_then(|most| max_bytes::inspect(schema, most)),
    ];
    faults.into_iter().flatten().collect()
}

/// The faults that concern the names of tools, each with the index of its tool.
pub(crate) fn in_names(catalog: &Catalog) -> Vec<(usize, Fault)> {
    duplicate_tool::inspect(catalog)
}
