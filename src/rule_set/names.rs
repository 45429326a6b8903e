//! Whether the providers take a tool's name, and an alias for one that they refuse.

use sha2::{Digest, Sha256};

use super::set::RuleSet;
use crate::diagnostic::Severity;
use crate::rule;
use crate::rule::lint::{Lint, ToolList};

/// The most characters of the original name in an alias.
const MAX_STEM_CHARS: usize = 120;
/// How many hashes are tried when aliases collide.
const MAX_HASHES: usize = 16;

/// Whether `name` ends as every alias does, in `_` and six hex digits.
pub(crate) fn may_be_alias(name: &str) -> bool {
    name.rsplit_once('_').is_some_and(|(_, hash)| hash.len() == 6 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

impl RuleSet<'_> {
    /// Whether any provider has a rule for names.
    pub fn has_name_rule(&self) -> bool {
        self.name_rules().next().is_some()
    }

    fn name_rules(&self) -> impl Iterator<Item = &Lint> {
        let rules = self.rules.iter().filter(|enabled| enabled.severity == Severity::Error);
        rules.filter(|enabled| enabled.rule.id == rule::TOOL_NAME.id).map(|enabled| &*enabled.lint)
    }

    /// Whether a provider refuses `sent`, which is the name of `tool` as the client sends it.
    pub fn refuses_name(&self, tool: &str, sent: &str) -> bool {
        let list = ToolList { names: &[sent], ..ToolList::EMPTY };
        !self.limits.exempts(tool, rule::TOOL_NAME.id)
            && self.name_rules().any(|lint| matches!(lint, Lint::Catalog(lint) if !lint.check(list).is_empty()))
    }

    /// A name for `tool` that the providers take once `sent_as` has added the client's prefix. `None` if none fits.
    ///
    /// An alias is as much of the name as fits, and a hash of the whole name, as in `garden_addPlant_3f2a1c`. So it
    /// does not depend on the other tools, and stays the same when a server gains one or lists them in pages.
    pub fn alias(
        &self,
        tool: &str,
        sent_as: &dyn Fn(&str) -> String,
        is_taken: &dyn Fn(&str) -> bool,
    ) -> Option<String> {
        let words: Vec<&str> =
            tool.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let stem = match words.join("_") {
            stem if stem.starts_with(|c: char| c.is_ascii_alphabetic()) => stem,
            stem => format!("tool_{stem}"),
        };
        // A profile of the user's own may allow no capitals.
        let stems = [stem.clone(), stem.to_ascii_lowercase()];
        let fitting = |attempt: usize| {
            let hash = hash(tool, attempt);
            let lengths = (1..=stem.len().min(MAX_STEM_CHARS)).rev();
            let mut aliases = lengths.flat_map(|length| stems.iter().map(move |stem| shortened(stem, length)));
            aliases.find_map(|stem| {
                Some(format!("{stem}_{hash}")).filter(|alias| !self.refuses_name(tool, &sent_as(alias)))
            })
        };
        (0..MAX_HASHES).map_while(fitting).find(|alias| !is_taken(alias))
    }
}

impl RuleSet<'_> {
    /// Whether `name` is an alias that some rules would give to `tool`.
    pub fn is_alias(name: &str, tool: &str) -> bool {
        name.rsplit_once('_').is_some_and(|(_, end)| (0..MAX_HASHES).any(|attempt| end == hash(tool, attempt)))
    }
}

fn hash(tool: &str, attempt: usize) -> String {
    format!("{:.6x}", Sha256::digest(format!("{attempt}:{tool}")))
}

/// At most `length` characters of an ASCII `stem`. The last word stays if it can, since it often tells tools apart.
fn shortened(stem: &str, length: usize) -> String {
    let last =
        stem.rfind('_').and_then(|at| stem.get(at..)).filter(|last| stem.len() > length && last.len() <= length / 2);
    let last = last.unwrap_or_default();
    let start = stem.get(..length - last.len()).unwrap_or(stem);
    format!("{}{last}", start.trim_end_matches('_'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Limits, Profile};

    #[test]
    fn an_alias_is_readable_fits_with_its_prefix_and_avoids_taken_names() {
        let limits = Limits::default().with_profile(Profile::builtin("common").unwrap());
        let (rules, sent_as) = (RuleSet::new(&limits), |name: &str| format!("mcp__garden__{name}"));
        let long = format!("{}_report", "shelf_".repeat(20));
        for (name, start) in
            [("garden.addPlant", "garden_addPlant_"), ("3d", "tool_3d_"), ("一覧", "tool_"), (&long, "shelf_")]
        {
            let alias = rules.alias(name, &sent_as, &|_| false).unwrap();
            assert!(rules.refuses_name(name, name) && !rules.refuses_name(name, &sent_as(&alias)), "{alias}");
            assert!(
                alias.starts_with(start)
                    && rules.alias(name, &sent_as, &|it| it == alias).is_some_and(|it| it != alias)
            );
        }
        assert!(rules.alias(&long, &sent_as, &|_| false).unwrap().contains("_report_"));
        assert_eq!(rules.alias("a.b", &|name| format!("{}{name}", "x".repeat(64)), &|_| false), None);
    }
}
