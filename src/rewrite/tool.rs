//! Rewrites the parts of one tool: its input schemas, its output schema and its description.

use std::ops::Range;

use super::options::RewriteOptions;
use super::outcome::{Change, Presentation, Size, ToolRewrite, Unfixed};
use super::priority::{self, Resolved};
use super::self_check;
use crate::catalog::{Catalog, OutputSpans, Tool};
use crate::diagnostic::{Field, Severity};
use crate::json::Json;
use crate::rule_set::{Diagnostic, RuleSet};
use crate::schema::{Count, Schema};
use crate::widen::Cut;

/// A span of the catalog's text, and what replaces it.
pub(super) type Edit = (Range<usize>, String);

#[derive(Clone, Copy)]
pub(super) struct ToolRewriter<'r> {
    pub catalog: &'r Catalog,
    pub tool: &'r Tool,
    pub rules: &'r RuleSet<'r>,
    pub count: Count,
    pub options: &'r RewriteOptions,
}

impl ToolRewriter<'_> {
    pub fn run(self) -> (ToolRewrite, Vec<Edit>) {
        let mut edits = Vec::new();
        let mut outcome = self.schema(Field::InputSchema, self.tool.schema_span.as_ref(), &mut edits);
        for (_, span) in &self.tool.other_schemas {
            let other = self.schema(Field::InputSchema, Some(span), &mut edits);
            (outcome.before, outcome.after) = (outcome.before.max(other.before), outcome.after.max(other.after));
            outcome.absorb(other);
        }
        if let Some(output) = &self.tool.output_schema {
            self.output_schema(output, &mut outcome, &mut edits);
        }
        edits.extend(self.description(&mut outcome));
        (outcome, edits)
    }

    fn schema(self, field: Field, span: Option<&Range<usize>>, edits: &mut Vec<Edit>) -> ToolRewrite {
        let rules = self.rules.for_tool(self.tool, field);
        let original = Schema::new(self.catalog.value_at(span));
        let mut outcome = ToolRewrite::unchanged(self.catalog.name(), &self.tool.name, Size::of(&original, self.count));
        let mut left = rules.check(&original);
        if let Some(span) = span
            && original.root.is_object()
            && left.iter().any(|diagnostic| diagnostic.fix_flags.is_some())
        {
            let Resolved { plan, widened, given_up } = priority::widen(&rules, self.options, &original);
            let is_out_of_bounds = widened.is_none();
            if let Some(widened) = widened.filter(|widened| widened.schema.source != original.source)
                && let Some(widened) = self_check::confirm(
                    &original,
                    widened,
                    || plan.reduced(&original).ok(),
                    self.options.prove,
                    &mut outcome,
                )
            {
                let found = std::mem::replace(&mut left, rules.check(&widened.schema));
                outcome.record(field, &original, &widened, self.count);
                outcome.record_fixed(&found, &left);
                edits.push((span.clone(), self.catalog.render(span.clone(), &widened.schema.source)));
            }
            left.iter_mut().for_each(|diagnostic| plan.explain(diagnostic, &given_up, is_out_of_bounds));
        }
        outcome.errors.extend(left.into_iter().filter_map(Unfixed::of));
        outcome
    }

    /// One bad output schema costs a client every tool, and a tool works without one.
    fn output_schema(self, output: &OutputSpans, outcome: &mut ToolRewrite, edits: &mut Vec<Edit>) {
        let rules = self.rules.for_tool(self.tool, Field::OutputSchema);
        if rules.is_empty() {
            return;
        }
        let found = rules.check(&Schema::new(self.catalog.value_at(Some(&output.value))));
        let errors: Vec<Diagnostic> = found.into_iter().filter(|found| found.severity == Severity::Error).collect();
        if errors.iter().all(|error| error.fix_flags.is_none()) {
            return outcome.errors.extend(errors.into_iter().filter_map(Unfixed::of));
        }
        if errors.iter().all(|error| error.violation.is_fixable()) {
            // No model writes to this schema, so it needs no portable spellings.
            let options = RewriteOptions { cut: Cut::Keep, ..self.options.clone() };
            let mut trial = Vec::new();
            let widened =
                ToolRewriter { options: &options, ..self }.schema(Field::OutputSchema, Some(&output.value), &mut trial);
            if widened.presentation == Presentation::Capped && widened.errors.is_empty() {
                edits.append(&mut trial);
                return outcome.absorb(widened);
            }
        }
        outcome.record_whole(Change::of_field(Field::OutputSchema, "dropped"), &errors);
        edits.push((output.member.clone(), String::new()));
    }

    fn description(self, outcome: &mut ToolRewrite) -> Option<Edit> {
        let rules = self.rules.for_tool(self.tool, Field::Description);
        let span = self.tool.description_span.clone().filter(|_| !rules.is_empty())?;
        let original = self.catalog.description_of(self.tool)?;
        let original = original.as_str()?;
        let fixed = rules.fix_description(original);
        outcome.errors.extend(rules.check_description(&fixed).into_iter().filter_map(Unfixed::of));
        (fixed != original).then(|| {
            let action = if fixed.len() < original.len() { "shortened" } else { "added" };
            outcome.record_whole(Change::of_field(Field::Description, action), &rules.check_description(original));
            (span, Json::string(&fixed).compact())
        })
    }
}
