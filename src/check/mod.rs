//! Measures each tool and reports the rules that it breaks.

use std::cell::OnceCell;
use std::ops::Range;

use serde::Serialize;

use crate::catalog::{Catalog, Tool};
use crate::diagnostic::{Field, Finding, Severity};
use crate::json::{Cursor, pointer};
use crate::limits::Limits;
use crate::rule_set::{Diagnostic, RuleSet};
use crate::schema::depth::{DepthMeter, deeper};
use crate::schema::path::{Link, ShortestRoutes, path_of};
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

impl Measurement {
    /// A tool with several input schemas is as deep and as large as the worst of them.
    fn raise_to(&mut self, other: &Self) {
        self.depth = deeper(self.depth, other.depth);
        self.bytes = self.bytes.max(other.bytes);
        self.depths = Depths {
            json: deeper(self.depths.json, other.depths.json),
            written: deeper(self.depths.written, other.depths.written),
            containers: deeper(self.depths.containers, other.depths.containers),
        };
    }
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
    let (rules, catalog) = (RuleSet::new(limits), &*catalog.showing(|name| !limits.hides(name)));
    let outcomes = catalog.map_tools(|tool| check_tool(catalog, tool, &rules, limits.count));
    outcomes.into_iter().for_each(|one| checked.extend(one));
    for (index, diagnostic) in rules.check_catalog(catalog) {
        let tool = index.and_then(|index| catalog.tools.get(index));
        checked.findings.push(finding(catalog, tool, diagnostic, tool.map_or(0..1, |tool| tool.name_span.clone())));
    }

    checked.findings.sort_by_key(|finding| finding.span.start);
    let mut cursor = Cursor::new(catalog.text());
    for finding in &mut checked.findings {
        let position = cursor.advance_to(finding.span.start);
        (finding.line, finding.column) = (position.line, position.column);
    }
    // Places nest, so their ends come in another order.
    let mut by_end: Vec<&mut Finding> = checked.findings.iter_mut().collect();
    by_end.sort_by_key(|finding| finding.span.end);
    for finding in by_end {
        let position = cursor.advance_to(finding.span.end);
        finding.end = (position.line, position.column);
    }
    checked
}

fn check_tool(catalog: &Catalog, tool: &Tool, rules: &RuleSet<'_>, count: Count) -> Checked {
    let mut findings = Vec::new();
    let mut check_schema = |field: Field, span: Option<&Range<usize>>| {
        let schema = Schema::new(catalog.value_at(span));
        let routes = OnceCell::new();
        for diagnostic in rules.for_tool(tool, field).check(&schema) {
            let place = match span {
                Some(whole) if schema.source.levels() > 0 => {
                    let inside = pointer::locate(&schema.source, &diagnostic.violation.pointer, catalog.syntax);
                    whole.start + inside.start..whole.start + inside.end
                }
                other => other.unwrap_or(&tool.name_span).clone(),
            };
            let at = &diagnostic.violation.pointer;
            let path = match deepest_route(&schema, diagnostic.rule, diagnostic.violation.depth_limit, at) {
                _ if !field.is_input_schema() || span.is_none() => None,
                Some(route) => Some(path_of(&schema, &route)),
                None if at.is_empty() => Some(String::new()),
                None => routes.get_or_init(|| ShortestRoutes::new(&schema)).path_to(at),
            };
            findings.push(Finding {
                path,
                schema_span: span.cloned(),
                ..finding(catalog, Some(tool), diagnostic, place)
            });
        }
        drop(routes);
        schema
    };
    let mut measure = |span: Option<&Range<usize>>| {
        let schema = check_schema(Field::InputSchema, span);
        Measurement {
            source: catalog.name().to_owned(),
            name: tool.name.clone(),
            depth: schema.depth(count),
            bytes: span.map_or(0, |_| schema.source.bytes()),
            depths: Depths {
                json: schema.depth(Count::Json),
                written: schema.depth(Count::Written),
                containers: schema.depth(Count::Containers),
            },
        }
    };
    let mut measurement = measure(tool.schema_span.as_ref());
    tool.other_schemas.iter().for_each(|(_, span)| measurement.raise_to(&measure(Some(span))));
    if let Some(output) = tool.output_schema.as_ref().filter(|_| !rules.for_tool(tool, Field::OutputSchema).is_empty())
    {
        check_schema(Field::OutputSchema, Some(&output.value));
    }
    let description_rules = rules.for_tool(tool, Field::Description);
    if let Some(span) = tool.description_span.as_ref().filter(|_| !description_rules.is_empty()) {
        let found = catalog
            .value_at(Some(span))
            .as_str()
            .map(|text| description_rules.check_description(text))
            .unwrap_or_default();
        findings.extend(found.into_iter().map(|diagnostic| finding(catalog, Some(tool), diagnostic, span.clone())));
    }
    Checked { tools: vec![measurement], findings }
}

/// For a finding about depth or recursion, the route from the root to its place `at`.
pub(crate) fn deepest_route<'s, 'a>(
    schema: &'s Schema<'a>,
    rule: &str,
    depth_limit: Option<(usize, Count)>,
    at: &str,
) -> Option<Vec<Link<'s, 'a>>> {
    let count = depth_limit.map(|(_, count)| count).or((rule == "recursion").then_some(Count::Json))?;
    let (deepest, route) = DepthMeter::new(schema, count).deepest_route();
    route.filter(|_| deepest == at)
}

fn finding(catalog: &Catalog, tool: Option<&Tool>, diagnostic: Diagnostic, span: Range<usize>) -> Finding {
    Finding {
        message: diagnostic.message(),
        rule: diagnostic.rule,
        severity: diagnostic.severity,
        source: catalog.name().to_owned(),
        tool: tool.map(|tool| tool.name.clone()),
        pointer: diagnostic.violation.pointer,
        path: None,
        schema_span: None,
        depth_limit: diagnostic.violation.depth_limit,
        line: 0,
        column: 0,
        more: diagnostic.violation.more,
        fix: diagnostic.fix_flags,
        profiles: diagnostic.profiles,
        provider_error: diagnostic.provider_error,
        field: diagnostic.field,
        span,
        end: (0, 0),
    }
}
