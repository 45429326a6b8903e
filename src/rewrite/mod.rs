//! Replaces each schema that breaks a limit with a wider one that keeps it.
//!
//! `plan` chooses the passes for one schema from the fixes of the rules that it breaks.

mod bytes;
mod fixes;
mod outcome;
mod plan;
mod priority;
mod reduce;
mod self_check;
mod tool;

pub(crate) use crate::widen::widen_output;
pub use outcome::{Change, Presentation, Rewritten, Size, ToolRewrite, Unmended};

use crate::catalog::Catalog;
use crate::json::splice;
use crate::limits::Limits;
use crate::rule_set::RuleSet;
use crate::widen::Cut;
use tool::{Edit, ToolRewriter};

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

/// Widens each input schema of `catalog` that breaks `limits`. A profile may change output schemas and descriptions too.
///
/// Every call that a schema accepted, its replacement accepts. All other text stays byte for byte.
pub fn rewrite(catalog: &Catalog, limits: &Limits, options: &RewriteOptions) -> Rewritten {
    let rules = RuleSet::new(limits);
    let rewritten =
        catalog.map_tools(|tool| ToolRewriter { catalog, tool, rules: &rules, count: limits.count, options }.run());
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
