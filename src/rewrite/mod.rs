//! Replaces each schema that breaks a limit with a wider one that keeps it.
//!
//! `plan` chooses the passes for one schema from the fixes of the rules that it breaks.

mod bytes;
mod fixes;
mod outcome;
mod plan;
mod reduce;
mod self_check;

pub(crate) use crate::widen::widen_output;
pub use outcome::{Change, Presentation, Rewritten, Size, ToolRewrite, Unmended};

use std::ops::Range;

use crate::catalog::{Catalog, Tool};
use crate::json::splice;
use crate::limits::Limits;
use crate::rule_set::{RuleSet, ToolRules};
use crate::schema::{Count, Schema};
use crate::widen::Cut;
use plan::Plan;

/// How [`rewrite`] goes about it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RewriteOptions {
    /// What becomes of a subschema that cannot be kept whole.
    pub cut: Cut,
    /// The most bytes for the sketch that a cut subschema's description gains. By default 160; 0 means none.
    pub hint_bytes: usize,
    /// Whether each changed schema is put through [`verify`](crate::verify).
    pub prove: bool,
}

impl Default for RewriteOptions {
    fn default() -> Self {
        Self { cut: Cut::default(), hint_bytes: 160, prove: false }
    }
}

/// Widens each input schema of `catalog` that breaks `limits`.
///
/// Every call that a schema accepted, its replacement accepts. All other text stays byte for byte.
pub fn rewrite(catalog: &Catalog, limits: &Limits, options: &RewriteOptions) -> Rewritten {
    let rules = RuleSet::new(limits);
    let rewritten = catalog.map_tools(|tool| {
        ToolRewriter { catalog, tool, rules: rules.for_tool(tool), count: limits.count, options, edits: Vec::new() }
            .run()
    });
    let (mut tools, edits): (Vec<_>, Vec<_>) = rewritten.into_iter().unzip();
    let mut edits: Vec<Edit> = edits.into_iter().flatten().collect();
    edits.sort_by_key(|(span, _)| span.start);
    let mut errors = Vec::new();
    for (index, diagnostic) in rules.check_catalog(catalog) {
        let tool = index.and_then(|index| tools.get_mut(index));
        tool.map_or(&mut errors, |tool| &mut tool.errors).extend(Unmended::of(diagnostic));
    }
    Rewritten { text: splice(catalog.text(), &edits), encoding: catalog.encoding(), tools, errors }
}

/// A span of the catalog's text, and what replaces it.
type Edit = (Range<usize>, String);

struct ToolRewriter<'r> {
    catalog: &'r Catalog,
    tool: &'r Tool,
    rules: ToolRules<'r>,
    count: Count,
    options: &'r RewriteOptions,
    edits: Vec<Edit>,
}

impl ToolRewriter<'_> {
    fn run(mut self) -> (ToolRewrite, Vec<Edit>) {
        let mut outcome = self.input_schema(self.tool.schema_span.as_ref());
        for (_, span) in &self.tool.other_schemas {
            outcome.absorb(self.input_schema(Some(span)));
        }
        (outcome, self.edits)
    }

    fn input_schema(&mut self, span: Option<&Range<usize>>) -> ToolRewrite {
        let original = Schema::new(self.catalog.value_at(span));
        let mut outcome = ToolRewrite::unchanged(self.catalog.name(), &self.tool.name, Size::of(&original, self.count));
        let plan = Plan::new(&self.rules, self.options);
        let mut diagnostics = self.rules.check(&original);
        if let Some(span) = span
            && diagnostics.iter().any(|diagnostic| diagnostic.fix_flags.is_some())
            && let Some(widened) = plan.widen(&original)
            && let Some(widened) =
                self_check::confirm(&original, widened, || plan.reduced(&original), self.options.prove, &mut outcome)
        {
            diagnostics = self.rules.check(&widened.schema);
            outcome.record(&original, &widened, self.count);
            self.edits.push((span.clone(), self.catalog.render(span.clone(), &widened.schema.source)));
        }
        outcome.errors.extend(diagnostics.into_iter().map(|left| plan.explain(left)).filter_map(Unmended::of));
        outcome
    }
}
