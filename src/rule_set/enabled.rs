//! `EnabledRule`: a rule's lint, with the flag or profile that asked for it.

use std::sync::{Arc, LazyLock};

use super::finding::Diagnostic;
use crate::diagnostic::{Field, Severity};
use crate::profile::{Profile, RuleEntry};
use crate::rule::lint::{Fix, Lint};
use crate::rule::{Rule, Violation};

/// Why a rule is enabled.
pub(super) enum EnabledBy<'l> {
    Always,
    /// The flag as it is typed.
    Flag(String),
    /// The profile that was named, the one of its providers that has the rule, and its entry.
    Profile {
        named: &'l Profile,
        provider: &'l Profile,
        entry: &'l RuleEntry,
    },
}

/// One rule as one profile or flag enables it.
pub(crate) struct EnabledRule<'l> {
    pub rule: &'static Rule,
    pub lint: Arc<Lint>,
    pub(super) origin: EnabledBy<'l>,
    pub(super) severity: Severity,
    pub(super) field: Field,
    /// In a conflict the lower rank wins. Flags and the first provider have 0.
    pub rank: usize,
}

impl<'l> EnabledRule<'l> {
    pub(super) fn own((rule, lint): (&'static Rule, Lint), origin: EnabledBy<'l>) -> Self {
        let field = if matches!(lint, Lint::Description(_)) { Field::Description } else { Field::InputSchema };
        Self { rule, lint: Arc::new(lint), origin, severity: Severity::Error, field, rank: 0 }
    }

    pub(super) fn of_provider(named: &'l Profile, provider: &'l Profile, rank: usize) -> impl Iterator<Item = Self> {
        provider.rules().map(move |(rule, lint, entry)| Self {
            rule,
            lint: Arc::clone(lint),
            origin: EnabledBy::Profile { named, provider, entry },
            severity: entry.severity.unwrap_or(Severity::Error),
            field: entry.field,
            rank,
        })
    }

    pub fn profile(&self) -> Option<&Profile> {
        if let EnabledBy::Profile { provider, .. } = self.origin { Some(provider) } else { None }
    }

    /// The rule and its profile, as a message names them.
    pub fn title(&self) -> String {
        let profile = self.profile().map(|profile| format!(" of {}", profile.name()));
        format!("`{}`{}", self.rule.id, profile.unwrap_or_default())
    }

    /// Whether `rewrite` acts on the rule. Without a profile, it acts on depth and size alone.
    pub(super) fn is_fixed(&self) -> bool {
        self.is_asked_for() && !matches!(self.lint.fix(), Fix::Manual)
    }

    fn is_asked_for(&self) -> bool {
        let is_asked_for = match self.origin {
            EnabledBy::Always => false,
            EnabledBy::Flag(_) => true,
            EnabledBy::Profile { provider, .. } => provider.is_rewritable(),
        };
        is_asked_for && self.severity == Severity::Error
    }

    pub(super) fn diagnostic(&self, violation: Violation) -> Diagnostic {
        let (flags, entry) = match &self.origin {
            EnabledBy::Always => (None, None),
            EnabledBy::Flag(flag) => (Some(flag.clone()), None),
            EnabledBy::Profile { named, entry, .. } => (Some(format!("--profile {}", named.0.argument)), Some(entry)),
        };
        // An output schema can always be left out.
        let is_fixable = if self.field == Field::OutputSchema {
            self.is_asked_for()
        } else {
            self.is_fixed() && violation.is_fixable()
        };
        Diagnostic {
            rule: self.rule.id,
            field: self.field,
            severity: if violation.is_warning { Severity::Warning } else { self.severity },
            fix_flags: flags.filter(|_| is_fixable),
            violation,
            effect: entry.and_then(|entry| entry.effect.clone()),
            profiles: self.profile().map(|profile| profile.name().to_owned()).into_iter().collect(),
            provider_error: entry.and_then(|entry| entry.errors.first().cloned()),
        }
    }
}

/// The providers' rules on single nodes that a portable cut must not break, unless the original broke them too.
pub(crate) fn portability_rules() -> &'static [EnabledRule<'static>] {
    static PROVIDERS: LazyLock<Vec<Profile>> = LazyLock::new(|| {
        ["mcp", "moonshot", "local", "openai", "anthropic", "xai"].into_iter().filter_map(Profile::builtin).collect()
    });
    static RULES: LazyLock<Vec<EnabledRule<'static>>> = LazyLock::new(|| {
        let all = PROVIDERS.iter().flat_map(|profile| EnabledRule::of_provider(profile, profile, 0));
        all.filter(|enabled| {
            enabled.is_fixed() && enabled.field.is_input_schema() && matches!(*enabled.lint, Lint::Node(_))
        })
        .collect()
    });
    &RULES
}
