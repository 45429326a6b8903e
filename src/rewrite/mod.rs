//! Replaces each schema that breaks a limit with a wider one that keeps it.
//!
//! `plan` chooses the passes for one schema from the fixes of the rules that it breaks.

mod budget;
mod bytes;
mod fixes;
mod growth;
mod outcome;
mod plan;
mod priority;
mod reduce;
mod rungs;
mod search;
mod self_check;
mod tool;
mod widened;

pub(crate) use crate::widen::widen_output;
pub use outcome::{Change, Presentation, Rewritten, Size, ToolRewrite, Unmended};

use crate::catalog::Catalog;
use crate::json::splice;
use crate::limits::Limits;
use crate::rule_set::RuleSet;
use crate::widen::Cut;
use tool::{Edit, ToolRewriter};

/// The choices that [`rewrite`] has in meeting the limits.
///
/// ```
/// use schemacap::{Cut, RewriteOptions};
///
/// let options = RewriteOptions::default().with_cut(Cut::Keep).with_proof(true);
/// assert!(options.prove);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RewriteOptions {
    /// What becomes of a subschema that cannot be kept whole.
    pub cut: Cut,
    /// The most bytes for the sketch that a cut subschema's description gains. By default 160; 0 means none.
    pub hint_bytes: usize,
    /// Whether each changed schema is put through [`verify`](crate::verify).
    pub prove: bool,
    /// The proxy's own tool, which no budget cuts, and through which the model gets what a budget did cut.
    pub(crate) own_tool: Option<String>,
    /// Gives the text in which a schema will be served, if the proxy translates it. A budget counts that text.
    pub(crate) served_as: Option<fn(&str) -> Option<String>>,
}

impl RewriteOptions {
    /// Sets [`cut`](Self::cut).
    #[must_use]
    pub fn with_cut(self, cut: Cut) -> Self {
        Self { cut, ..self }
    }

    /// Sets [`hint_bytes`](Self::hint_bytes).
    #[must_use]
    pub fn with_hint_bytes(self, hint_bytes: usize) -> Self {
        Self { hint_bytes, ..self }
    }

    /// Sets [`prove`](Self::prove).
    #[must_use]
    pub fn with_proof(self, prove: bool) -> Self {
        Self { prove, ..self }
    }
}

impl Default for RewriteOptions {
    fn default() -> Self {
        Self { cut: Cut::default(), hint_bytes: 160, prove: false, own_tool: None, served_as: None }
    }
}

/// Widens each input schema of `catalog` that breaks `limits`. Some limits change other parts of a tool too.
///
/// Every call that a schema accepted, its replacement accepts. All other text stays byte for byte.
pub fn rewrite(catalog: &Catalog, limits: &Limits, options: &RewriteOptions) -> Rewritten {
    let is_hidden = |name: &str| limits.hides(name) && options.own_tool.as_deref() != Some(name);
    let hidden = catalog.tools.iter().filter(|tool| tool.is_listed() && is_hidden(&tool.name));
    let hidden = hidden.map(|tool| tool.name.clone()).collect();
    let catalog = &*catalog.without(is_hidden);
    let rules = RuleSet::new(limits);
    let rewritten =
        catalog.map_tools(|tool| ToolRewriter { catalog, tool, rules: &rules, count: limits.count, options }.run());
    let (mut tools, edits): (Vec<_>, Vec<_>) = rewritten.into_iter().unzip();
    let mut edits: Vec<Edit> = edits.into_iter().flatten().collect();
    edits.sort_by_key(|(span, _)| span.start);
    let mut text = splice(catalog.text(), &edits);

    // A budget is about what is written, so it is applied to that and checked on that.
    let mut written = None;
    if let Some(budget) = rules.token_budget() {
        let mut widened = catalog.with_text(text.clone());
        if budget::tokens(&widened, options) > budget {
            text = budget::fit(&widened, budget, &rules, limits.count, options, &mut tools);
            widened = catalog.with_text(text.clone());
            if options.prove {
                budget::prove(catalog, &widened, &mut tools);
            }
        }
        written = Some(widened);
    }
    let mut errors = Vec::new();
    for (index, diagnostic) in rules.check_catalog(written.as_ref().unwrap_or(catalog)) {
        let tool = index.and_then(|index| tools.get_mut(index));
        tool.map_or(&mut errors, |tool| &mut tool.errors).extend(Unmended::of(diagnostic));
    }
    Rewritten { text, encoding: catalog.encoding(), tools, errors, hidden }
}
