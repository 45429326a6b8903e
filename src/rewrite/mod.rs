//! Replaces each schema that breaks a limit with a wider one that keeps it.
//!
//! For one schema, a `Plan` applies the fixes of the rules that it breaks. If the result is too large, `steps` lists
//! what is given up next, and a `budget` for the whole catalog chooses among the same steps. Each changed schema then
//! passes the `self_check`, and a [`ToolRewrite`] records what was done.

mod budget;
mod fixes;
mod forms;
mod goal;
mod growth;
mod losses;
mod options;
mod outcome;
mod plan;
mod priority;
mod reduce;
mod search;
mod self_check;
mod steps;
mod tool;
mod trim;
mod widened;

pub use losses::Loss;
pub(crate) use losses::{MAX_LOSSES, checks_nothing};
pub use options::RewriteOptions;
pub use outcome::{Change, Presentation, Rewritten, Size, ToolRewrite, Unfixed};
pub use widened::RewriteStep;

use crate::catalog::{Catalog, Tool};
use crate::json::splice;
use crate::limits::Limits;
use crate::rule_set::RuleSet;
use crate::schema::Schema;
use budget::CatalogBudget;
use tool::{Edit, ToolRewriter};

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
    let written = rules.token_budget().map(|tokens| {
        let budget = CatalogBudget { tokens, original: catalog, rules: &rules, count: limits.count, options };
        budget.fit(catalog.with_text(text.clone()), &mut tools)
    });
    written.iter().for_each(|written| written.text().clone_into(&mut text));
    if options.losses {
        record_losses(catalog, &text, &mut tools);
    }
    let mut errors = Vec::new();
    for (index, diagnostic) in rules.check_catalog(written.as_ref().unwrap_or(catalog)) {
        let tool = index.and_then(|index| tools.get_mut(index));
        tool.map_or(&mut errors, |tool| &mut tool.errors).extend(Unfixed::of(diagnostic));
    }
    Rewritten { text, encoding: catalog.encoding(), tools, errors, hidden }
}

/// Compares each input schema of `old` that changed with the one in `text`, the new catalog.
fn record_losses(old: &Catalog, text: &str, outcomes: &mut Vec<ToolRewrite>) {
    if outcomes.iter().all(|outcome| outcome.step.is_none()) {
        return outcomes.iter_mut().for_each(|outcome| outcome.lossless = Some(true));
    }
    let new = old.with_text(text.to_owned());
    *outcomes = old.map_indices(|index| {
        let mut outcome = outcomes[index].clone();
        outcome.lossless = Some(true);
        let changed = new.tools.get(index).filter(|_| outcome.step.is_some());
        for (was, now) in old.tools[index].input_spans().zip(changed.into_iter().flat_map(Tool::input_spans)) {
            outcome.record_losses(&Schema::new(old.value_at(Some(was))), &Schema::new(new.value_at(Some(now))));
        }
        outcome
    });
}
