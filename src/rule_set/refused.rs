//! The tools over which a provider would refuse a whole request.

use std::collections::BTreeMap;

use super::enabled::{EnabledBy, EnabledRule};
use super::finding::Diagnostic;
use super::set::RuleSet;
use crate::catalog::{Catalog, Tool};
use crate::diagnostic::{Field, Severity};
use crate::profile::Profile;
use crate::rule::lint::{Lint, ToolList};
use crate::rule::{self, Violation};
use crate::schema::Schema;

/// The fatal rules that one tool breaks.
type Broken<'r> = Vec<(&'r EnabledRule<'r>, Violation)>;

impl RuleSet<'_> {
    /// The index of each tool that would fail the whole request, with one of its errors.
    ///
    /// `catalog` is what the provider is to get, so all that can be fixed has been. Names are judged by
    /// [`refuses_name`](Self::refuses_name) instead, and too many tools is no one tool's fault.
    pub fn refused_tools(&self, catalog: &Catalog) -> Vec<(usize, Diagnostic)> {
        if self.limits.profiles.is_empty() {
            return Vec::new();
        }
        let names: Vec<&str> = catalog.tools.iter().map(|tool| tool.name.as_str()).collect();
        let mut in_list = BTreeMap::<usize, Broken<'_>>::new();
        for enabled in self.rules.iter().filter(|enabled| is_fatal(enabled) && enabled.rule.id != rule::TOOL_NAME.id) {
            let Lint::Catalog(lint) = &*enabled.lint else { continue };
            for (index, violation) in lint.check(ToolList { names: &names, ..ToolList::EMPTY }) {
                let index = index.filter(|&index| !self.limits.exempts(names[index], enabled.rule.id));
                index.inspect(|&index| in_list.entry(index).or_default().push((enabled, violation)));
            }
        }
        let judge = |(index, tool): (usize, &Tool)| {
            let mut broken = in_list.remove(&index).unwrap_or_default();
            broken.extend(self.broken_by(catalog, tool));
            let is_refused = self.limits.profiles.iter().any(|named| refuses(named, &broken));
            broken.into_iter().next().filter(|_| is_refused).map(|(enabled, found)| (index, enabled.diagnostic(found)))
        };
        catalog.tools.iter().enumerate().filter_map(judge).collect()
    }

    fn broken_by<'r>(&'r self, catalog: &Catalog, tool: &'r Tool) -> Broken<'r> {
        let (schema, rules) = (Schema::new(catalog.schema_of(tool)), self.for_tool(tool, Field::InputSchema));
        let fatal = rules.rules.iter().copied().filter(|enabled| is_fatal(enabled));
        fatal
            .filter_map(|enabled| Some((enabled, rules.violation(enabled, &schema).filter(|found| !found.is_warning)?)))
            .collect()
    }
}

fn is_fatal(enabled: &EnabledRule<'_>) -> bool {
    let EnabledBy::Profile { provider, entry, .. } = enabled.origin else { return false };
    // A profile that can only be checked gets no fixes, so it would leave out tools that could have been saved.
    enabled.severity == Severity::Error && entry.is_fatal() && (provider.is_rewritable() || provider.is_strict())
}

/// Whether the provider that `named` stands for is sure to refuse a tool that breaks these rules.
fn refuses(named: &Profile, broken: &Broken<'_>) -> bool {
    let refuses = |provider: &Profile| {
        let mut owners = broken.iter().filter_map(|(enabled, _)| enabled.profile());
        owners.any(|owner| [provider.name(), "mcp"].contains(&owner.name()))
    };
    if named.is_guess() { named.providers().all(refuses) } else { named.providers().any(refuses) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    fn refused(profile: &str, schema: &str) -> bool {
        let limits = Limits::default().with_profile(Profile::builtin(profile).unwrap());
        let catalog = Catalog::parse("c", format!(r#"[{{"name": "a.b", "inputSchema": {schema}}}]"#)).unwrap();
        !RuleSet::new(&limits).refused_tools(&catalog).is_empty()
    }

    #[test]
    fn a_group_leaves_out_only_what_all_its_members_refuse() {
        let bracket = r#"{"type": "object", "properties": {"ids[]": {"type": "string"}}}"#;
        assert_eq!(
            ["anthropic", "openai", "common", "all"].map(|it| refused(it, bracket)),
            [true, false, false, false]
        );
        assert!(refused("common", r#"{"type": "string"}"#));
        // Codex mangles such a tool, and goes on with the request.
        assert!(!refused("codex", r#"{"type": "object", "properties": {"a": {"type": "array"}}}"#));
    }
}
