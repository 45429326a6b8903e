//! `ToolRules`: the enabled rules that apply to one field of one tool.

use super::enabled::EnabledRule;
use super::finding::{Diagnostic, merge};
use crate::catalog::Tool;
use crate::diagnostic::Field;
use crate::rule::Violation;
use crate::rule::lint::{Lint, Subject};
use crate::schema::Schema;

/// The rules that apply to one tool.
pub(crate) struct ToolRules<'r> {
    pub(super) tool: &'r Tool,
    pub(super) rules: Vec<&'r EnabledRule<'r>>,
}

impl<'r> ToolRules<'r> {
    pub(super) fn violation(&self, enabled: &EnabledRule<'_>, schema: &Schema<'_>) -> Option<Violation> {
        let subject = Subject {
            schema,
            is_gemini: self.tool.gemini,
            is_missing: enabled.field.is_input_schema() && self.tool.schema_span.is_none(),
            is_output: enabled.field == Field::OutputSchema,
        };
        enabled.lint.check_schema(subject)
    }

    pub fn check(&self, schema: &Schema<'_>) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for enabled in &self.rules {
            if let Some(violation) = self.violation(enabled, schema) {
                merge(&mut diagnostics, enabled.diagnostic(violation));
            }
        }
        diagnostics
    }

    pub fn is_gemini(&self) -> bool {
        self.tool.gemini
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    pub fn check_description(&self, description: &str) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for enabled in &self.rules {
            if let Lint::Description(lint) = &*enabled.lint
                && let Some(violation) = lint.check(description)
            {
                merge(&mut diagnostics, enabled.diagnostic(violation));
            }
        }
        diagnostics
    }

    pub fn fix_description(&self, description: &str) -> String {
        self.fixed().fold(description.to_owned(), |text, enabled| match &*enabled.lint {
            Lint::Description(lint) if lint.check(&text).is_some() => lint.fix(&self.tool.name, &text),
            _ => text,
        })
    }

    /// The rules that `rewrite` acts on.
    pub fn fixed(&self) -> impl Iterator<Item = &'r EnabledRule<'r>> {
        self.rules.iter().copied().filter(|enabled| enabled.is_fixed())
    }

    pub fn needs_fix(&self, enabled: &EnabledRule<'_>, schema: &Schema<'_>) -> bool {
        self.violation(enabled, schema).is_some_and(|violation| violation.is_fixable())
    }
}
