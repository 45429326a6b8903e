//! `RuleSet`: the rules that some limits enable, and the checks of a whole catalog.

use std::collections::BTreeMap;

use super::enabled::{EnabledBy, EnabledRule};
use super::finding::{Diagnostic, merge};
use super::tool::ToolRules;
use crate::catalog::{Catalog, Tool};
use crate::diagnostic::{Field, Severity};
use crate::limits::Limits;
use crate::profile::MCP;
use crate::rule::lint::{Fix, Lint, ToolList};
use crate::rule::{self, Rule};
use crate::schema::{Count, Schema};

const DEFAULT_MAX_DEPTH: usize = 10;

/// All the rules that some limits enable.
pub(crate) struct RuleSet<'l> {
    pub(super) limits: &'l Limits,
    pub(super) rules: Vec<EnabledRule<'l>>,
}

impl<'l> RuleSet<'l> {
    pub fn new(limits: &'l Limits) -> Self {
        let max_depth = limits.max_depth.or(limits.profiles.is_empty().then_some(DEFAULT_MAX_DEPTH));
        let count =
            if limits.count == Count::default() { String::new() } else { format!(" --count {}", limits.count.name()) };
        let depth = max_depth.map(|levels| {
            EnabledRule::own(
                rule::max_depth(levels, limits.count),
                EnabledBy::Flag(format!("--max-depth {}{count}", levels.max(1))),
            )
        });
        let sizes = [
            (rule::MAX_BYTES, "--max-schema-bytes", limits.max_schema_bytes),
            (rule::MAX_DESCRIPTION_CHARS, "--max-description-chars", limits.max_description_chars),
            (rule::MAX_CATALOG_TOKENS, "--max-catalog-tokens", limits.max_catalog_tokens),
        ];
        let flags = depth.into_iter().chain(sizes.into_iter().filter_map(|(rule, flag, limit)| {
            let limit = limit?.max(1);
            Some(EnabledRule::own(rule::with_limit(rule, limit)?, EnabledBy::Flag(format!("{flag} {limit}"))))
        }));
        let own = rule::baseline().map(|rule| EnabledRule::own(rule, EnabledBy::Always)).chain(flags);

        let providers =
            limits.profiles.iter().flat_map(|named| named.providers().map(move |provider| (named, provider)));
        let provided =
            providers.enumerate().flat_map(|(rank, (named, provider))| EnabledRule::of_provider(named, provider, rank));
        let mcp = limits.profiles.first().and_then(|_| MCP.as_ref());
        let mcp = mcp.into_iter().flat_map(|mcp| EnabledRule::of_provider(mcp, mcp, 0));
        let is_lifted = |enabled: &EnabledRule<'_>| {
            limits.any_output && enabled.field == Field::OutputSchema && enabled.rule.id == rule::ROOT_NOT_OBJECT.id
        };
        let rules = own.chain(provided).chain(mcp).filter(|enabled| !is_lifted(enabled)).filter_map(|enabled| {
            let severity = limits.severities.get(enabled.rule.id).copied().unwrap_or(Some(enabled.severity))?;
            Some(EnabledRule { severity, ..enabled })
        });
        Self { limits, rules: rules.collect() }
    }

    pub fn token_budget(&self) -> Option<usize> {
        let fixes = self.rules.iter().filter(|enabled| enabled.is_fixed()).map(|enabled| enabled.lint.fix());
        fixes.filter_map(|fix| if let Fix::FitCatalog(tokens) = fix { Some(tokens) } else { None }).min()
    }

    /// The first limit on depth that applies, as a cut would meet it.
    pub fn depth_limit(&self) -> Option<(usize, Count)> {
        let mut errors = self.rules.iter().filter(|enabled| enabled.severity == Severity::Error);
        errors.find_map(
            |enabled| if let Fix::Cut(limit) = enabled.lint.fix() { Some((limit.levels, limit.count)) } else { None },
        )
    }

    /// Whether some provider refuses a list of so many tools.
    pub fn refuses_count(&self, count: usize) -> bool {
        let tools = ToolList { names: &vec![""; count], ..ToolList::EMPTY };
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
        let sum = |measure: fn(&Schema<'_>) -> usize| {
            catalog
                .tools
                .iter()
                .map(|tool| measure(&Schema::new(catalog.schema_of(tool))))
                .fold(0, usize::saturating_add)
        };
        let mut by_tool = BTreeMap::<Option<usize>, Vec<Diagnostic>>::new();
        for enabled in &self.rules {
            let Lint::Catalog(lint) = &*enabled.lint else { continue };
            for (index, violation) in lint.check(ToolList { names: &names, tokens: &|| catalog.tokens(), sum: &sum }) {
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
