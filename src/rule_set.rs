//! Which rules are enabled, by which flag or profile, and which of them a tool breaks.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use crate::catalog::{Catalog, Tool};
use crate::diagnostic::{Field, Severity};
use crate::limits::Limits;
use crate::profile::{COMMON, Profile, RuleEntry};
use crate::rule::lint::{Fix, Lint, Subject, ToolList};
use crate::rule::{self, Rule, Violation};
use crate::schema::{Count, Schema};

const DEFAULT_MAX_DEPTH: usize = 10;

/// A violation, with who minds it. It becomes a `Finding` once it has a place in the text.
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

/// Why a rule is enabled.
enum Origin<'l> {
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
    origin: Origin<'l>,
    severity: Severity,
    field: Field,
    /// In a conflict the lower rank wins. Flags and the first provider have 0.
    pub rank: usize,
}

impl<'l> EnabledRule<'l> {
    fn own((rule, lint): (&'static Rule, Lint), origin: Origin<'l>) -> Self {
        let field = if matches!(lint, Lint::Description(_)) { Field::Description } else { Field::InputSchema };
        Self { rule, lint: Arc::new(lint), origin, severity: Severity::Error, field, rank: 0 }
    }

    fn of_provider(named: &'l Profile, provider: &'l Profile, rank: usize) -> impl Iterator<Item = Self> {
        provider.rules().map(move |(rule, lint, entry)| Self {
            rule,
            lint: Arc::clone(lint),
            origin: Origin::Profile { named, provider, entry },
            severity: entry.severity.unwrap_or(Severity::Error),
            field: entry.field,
            rank,
        })
    }

    pub fn profile(&self) -> Option<&Profile> {
        if let Origin::Profile { provider, .. } = self.origin { Some(provider) } else { None }
    }

    /// How a message names it.
    pub fn title(&self) -> String {
        let profile = self.profile().map(|profile| format!(" of {}", profile.name()));
        format!("`{}`{}", self.rule.id, profile.unwrap_or_default())
    }

    /// Without a profile, `rewrite` acts on depth and size alone.
    fn is_fixed(&self) -> bool {
        self.is_asked_for() && !matches!(self.lint.fix(), Fix::Manual)
    }

    fn is_asked_for(&self) -> bool {
        let is_asked_for = match self.origin {
            Origin::Always => false,
            Origin::Flag(_) => true,
            Origin::Profile { provider, .. } => provider.is_rewritable(),
        };
        is_asked_for && self.severity == Severity::Error
    }

    fn diagnostic(&self, violation: Violation) -> Diagnostic {
        let (flags, entry) = match &self.origin {
            Origin::Always => (None, None),
            Origin::Flag(flag) => (Some(flag.clone()), None),
            Origin::Profile { named, entry, .. } => (Some(format!("--profile {}", named.0.argument)), Some(entry)),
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
            provider_error: entry.and_then(|entry| entry.error.clone()),
        }
    }
}

/// The rules about spelling of the providers for whom a portable cut must make nothing worse.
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

/// Adds `new`, unless another flag or profile has found the very same.
fn merge(diagnostics: &mut Vec<Diagnostic>, new: Diagnostic) {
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

/// All the rules that some limits enable.
pub(crate) struct RuleSet<'l> {
    limits: &'l Limits,
    rules: Vec<EnabledRule<'l>>,
}

impl<'l> RuleSet<'l> {
    pub fn new(limits: &'l Limits) -> Self {
        let max_depth = limits.max_depth.or(limits.profiles.is_empty().then_some(DEFAULT_MAX_DEPTH));
        let count =
            if limits.count == Count::default() { String::new() } else { format!(" --count {}", limits.count.name()) };
        let depth = max_depth.map(|levels| {
            EnabledRule::own(
                rule::max_depth(levels, limits.count),
                Origin::Flag(format!("--max-depth {}{count}", levels.max(1))),
            )
        });
        let sizes = [
            (rule::MAX_BYTES, "--max-schema-bytes", limits.max_schema_bytes),
            (rule::MAX_DESCRIPTION_CHARS, "--max-description-chars", limits.max_description_chars),
            (rule::MAX_CATALOG_TOKENS, "--max-catalog-tokens", limits.max_catalog_tokens),
        ];
        let flags = depth.into_iter().chain(sizes.into_iter().filter_map(|(rule, flag, limit)| {
            let limit = limit?.max(1);
            Some(EnabledRule::own(rule::with_limit(rule, limit)?, Origin::Flag(format!("{flag} {limit}"))))
        }));
        let own = rule::baseline().map(|rule| EnabledRule::own(rule, Origin::Always)).chain(flags);

        let providers =
            limits.profiles.iter().flat_map(|named| named.providers().map(move |provider| (named, provider)));
        let provided =
            providers.enumerate().flat_map(|(rank, (named, provider))| EnabledRule::of_provider(named, provider, rank));
        let common = limits.profiles.first().and_then(|_| COMMON.as_ref());
        let common = common.into_iter().flat_map(|common| EnabledRule::of_provider(common, common, 0));
        let rules = own.chain(provided).chain(common).filter_map(|enabled| {
            let severity = limits.severities.get(enabled.rule.id).copied().unwrap_or(Some(enabled.severity))?;
            Some(EnabledRule { severity, ..enabled })
        });
        Self { limits, rules: rules.collect() }
    }

    pub fn token_budget(&self) -> Option<usize> {
        let fixes = self.rules.iter().filter(|enabled| enabled.is_fixed()).map(|enabled| enabled.lint.fix());
        fixes.filter_map(|fix| if let Fix::FitCatalog(tokens) = fix { Some(tokens) } else { None }).min()
    }

    /// Whether some provider refuses a list of so many tools.
    pub fn refuses_count(&self, count: usize) -> bool {
        let tools = ToolList { names: &vec![""; count], tokens: &|| 0 };
        let mut limits = self
            .rules
            .iter()
            .filter(|enabled| enabled.rule.id == rule::MAX_TOOLS.id && enabled.severity == Severity::Error);
        limits.any(|enabled| matches!(&*enabled.lint, Lint::Catalog(lint) if !lint.check(tools).is_empty()))
    }

    /// Whether a rule is about all tools together, so that no page of a list can be judged alone.
    pub fn needs_whole_list(&self) -> bool {
        self.token_budget().is_some() || self.rules.iter().any(|enabled| enabled.rule.id == rule::MAX_TOOLS.id)
    }

    pub fn is_exempt(&self, tool: &Tool, rule: &Rule) -> bool {
        self.limits.exempts(&tool.name, rule.id)
    }

    pub fn for_tool<'r>(&'r self, tool: &'r Tool, field: Field) -> ToolRules<'r> {
        ToolRules {
            tool,
            rules: self
                .rules
                .iter()
                .filter(|enabled| enabled.field == field && !self.is_exempt(tool, enabled.rule))
                .collect(),
        }
    }

    /// What is wrong with the names and the number of tools, each with the index of its tool if it has one.
    pub fn check_catalog(&self, catalog: &Catalog) -> Vec<(Option<usize>, Diagnostic)> {
        let named = catalog.tools.iter().filter(|_| !catalog.is_bare_schema());
        let names: Vec<&str> = named.map(|tool| tool.name.as_str()).collect();
        let mut by_tool = BTreeMap::<Option<usize>, Vec<Diagnostic>>::new();
        for enabled in &self.rules {
            let Lint::Catalog(lint) = &*enabled.lint else { continue };
            for (index, violation) in lint.check(ToolList { names: &names, tokens: &|| catalog.tokens() }) {
                let tool = index.and_then(|index| catalog.tools.get(index));
                if !tool.is_some_and(|tool| self.is_exempt(tool, enabled.rule)) {
                    merge(by_tool.entry(index).or_default(), enabled.diagnostic(violation));
                }
            }
        }
        by_tool
            .into_iter()
            .flat_map(|(index, all)| all.into_iter().map(move |diagnostic| (index, diagnostic)))
            .collect()
    }
}

/// The rules that apply to one tool.
pub(crate) struct ToolRules<'r> {
    tool: &'r Tool,
    rules: Vec<&'r EnabledRule<'r>>,
}

impl<'r> ToolRules<'r> {
    fn violation(&self, enabled: &EnabledRule<'_>, schema: &Schema<'_>) -> Option<Violation> {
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
