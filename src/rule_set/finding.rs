//! `Diagnostic`: what a rule set reports.

use crate::diagnostic::{Field, Severity};
use crate::rule::Violation;

/// A violation, with the rule and the profiles that it breaks. It becomes a `Finding` once it has a place in the text.
#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub rule: &'static str,
    pub severity: Severity,
    pub field: Field,
    pub violation: Violation,
    /// What happens instead of a plain refusal.
    pub effect: Option<String>,
    /// The flags with which `rewrite` fixes it.
    pub fix_flags: Option<String>,
    pub profiles: Vec<String>,
    pub provider_error: Option<String>,
}

impl Diagnostic {
    pub fn message(&self) -> String {
        let field = if self.field.is_input_schema() { String::new() } else { format!("{}: ", self.field.name()) };
        let effect = self.effect.as_ref().map(|effect| format!(". {effect}")).unwrap_or_default();
        format!("{field}{}{effect}", self.violation.message)
    }
}

/// Adds `new`, unless another flag or profile has found the same violation.
pub(super) fn merge(diagnostics: &mut Vec<Diagnostic>, new: Diagnostic) {
    let is_same = |known: &&mut Diagnostic| {
        (known.rule, known.severity, &known.violation) == (new.rule, new.severity, &new.violation)
    };
    let Some(known) = diagnostics.iter_mut().find(is_same) else { return diagnostics.push(new) };
    known.fix_flags = match (known.fix_flags.take(), new.fix_flags) {
        (Some(known), Some(more)) if known != more => Some(format!("{known} {more}")),
        (known, more) => known.or(more),
    };
    // A rule that holds without a profile holds for all of them.
    if !known.profiles.is_empty() && !new.profiles.iter().all(|profile| known.profiles.contains(profile)) {
        known.profiles.extend(new.profiles);
    }
}
