//! Measures each tool and reports the rules that it breaks.

use std::ops::Range;

use serde::Serialize;

use crate::catalog::{Catalog, Tool};
use crate::diagnostic::{Finding, Severity};
use crate::inspect::{self, Demands, Fault};
use crate::json::{Cursor, pointer};
use crate::limits::Limits;
use crate::rule::Breach;
use crate::schema::{Count, Schema};

/// The outcome of [`check`].
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// Every tool, in the catalog's order.
    pub tools: Vec<Measurement>,
    /// In the order of their places in the catalog.
    pub findings: Vec<Finding>,
}

/// The size of one tool's input schema.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Measurement {
    /// The name of the catalog.
    pub source: String,
    /// The name of the tool.
    pub name: String,
    /// By the count in the limits; `None` if the schema is recursive.
    pub depth: Option<usize>,
    /// As compact JSON.
    pub bytes: usize,
    /// By each count.
    pub depths: Depths,
}

/// A depth by each [`Count`]; `None` where recursion makes it unbounded.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Depths {
    /// By [`Count::Json`].
    pub json: Option<usize>,
    /// By [`Count::Written`].
    pub written: Option<usize>,
    /// By [`Count::Containers`].
    pub containers: Option<usize>,
}

impl Checked {
    /// Whether any finding is an error.
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }

    /// Adds the outcome for a further catalog.
    pub fn extend(&mut self, other: Self) {
        self.tools.extend(other.tools);
        self.findings.extend(other.findings);
    }
}

/// Measures each tool of `catalog` and holds it to `limits`.
pub fn check(catalog: &Catalog, limits: &Limits) -> Checked {
    let mut checked = Checked::default();
    catalog.map_tools(|tool| check_tool(catalog, tool, limits)).into_iter().for_each(|one| checked.extend(one));
    for (index, fault) in inspect::catalog_faults(catalog, limits) {
        let tool = index.and_then(|index| catalog.tools.get(index));
        checked.findings.push(finding(catalog, tool, fault, tool.map_or(0..1, |tool| tool.name_span.clone())));
    }

    checked.findings.sort_by_key(|finding| finding.span.start);
    let mut cursor = Cursor::new(catalog.text());
    for finding in &mut checked.findings {
        let position = cursor.advance_to(finding.span.start);
        (finding.line, finding.column) = (position.line, position.column);
    }
    checked
}

fn check_tool(catalog: &Catalog, tool: &Tool, limits: &Limits) -> Checked {
    let mut checked = Checked::default();
    let schema = Schema::new(catalog.schema_of(tool));
    checked.tools.push(Measurement {
        source: catalog.name().to_owned(),
        name: tool.name.clone(),
        depth: schema.depth(limits.count),
        bytes: tool.schema_span.as_ref().map_or(0, |_| schema.source.bytes()),
        depths: Depths {
            json: schema.depth(Count::Json),
            written: schema.depth(Count::Written),
            containers: schema.depth(Count::Containers),
        },
    });
    for fault in Demands::on(tool, limits).faults(&schema) {
        let span = match &tool.schema_span {
            Some(whole) if schema.source.levels() > 0 => {
                let inside = pointer::locate(&schema.source, &fault.breach.pointer, catalog.syntax);
                whole.start + inside.start..whole.start + inside.end
            }
            other => other.clone().unwrap_or(tool.name_span.clone()),
        };
        checked.findings.push(finding(catalog, Some(tool), fault, span));
    }
    checked
}

fn finding(catalog: &Catalog, tool: Option<&Tool>, fault: Fault, span: Range<usize>) -> Finding {
    let Fault { rule, severity, breach: Breach { pointer, message, more, .. }, mend, profiles, provider_error } = fault;
    let (source, tool) = (catalog.name().to_owned(), tool.map(|tool| tool.name.clone()));
    Finding {
        rule,
        severity,
        source,
        tool,
        pointer,
        line: 0,
        column: 0,
        message,
        more,
        mend,
        profiles,
        provider_error,
        span,
    }
}
