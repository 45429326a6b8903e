//! Advice on a finding, in words.

use super::plain::{listed, lost_paths};
use super::{brief, counted};
use crate::ToolRewrite;
use crate::advice::{DepthAdvice, Expense, SourceChange};

impl Expense {
    /// What `count` of them are called.
    pub(super) fn noun(self, count: usize) -> String {
        match self {
            Self::Property if count > 1 => format!("{count} properties"),
            Self::Property => counted(count, "property"),
            Self::Optional => counted(count, "optional"),
            Self::Union => counted(count, "union"),
            Self::List => counted(count, "list"),
            Self::Map => counted(count, "map"),
            Self::Wrapper => counted(count, "wrapper") + " such as `allOf`",
            Self::Last => "the last keyword".to_owned(),
        }
    }
}

/// What the levels are spent on. `None` for recursion, whose levels have no end.
pub(super) fn spent_text(advice: &DepthAdvice) -> Option<String> {
    advice.depth.filter(|_| !advice.spent.is_empty())?;
    let part =
        |(expense, &(count, levels)): (&Expense, &(usize, usize))| format!("{levels} on {}", expense.noun(count));
    let parts: Vec<String> = advice.spent.iter().map(part).collect();
    Some(format!("levels spent: {}", listed(&parts, parts.len())))
}

pub(super) fn refusers_text(advice: &DepthAdvice) -> String {
    match advice.refused_by.as_slice() {
        [] => "no provider is known to refuse this depth by its own count".to_owned(),
        [only] => format!("{only} refuses it by its own count"),
        several => format!("{} refuse it by their own counts", listed(several, several.len())),
    }
}

pub(super) fn change_text(change: &SourceChange) -> String {
    let quoted =
        |names: &[String]| listed(&names.iter().map(|it| format!("`{}`", brief(it, 120))).collect::<Vec<_>>(), 3);
    match change {
        SourceChange::DropNull { paths, depth } => {
            // An item of a list, or a value of a map, cannot be left out.
            let are_properties = !paths.iter().any(|path| path.ends_with([']', '}']));
            let change = if are_properties { "can be left out but not null" } else { "cannot be null" };
            format!("it fits, with {}, if {} {change}", counted(*depth, "level"), quoted(paths))
        }
        SourceChange::Close { models, saved } => {
            format!(
                "with `additionalProperties: false` on {}, a rewrite keeps the type of {}",
                quoted(models),
                lost_paths(saved)
            )
        }
    }
}

/// What the rewrite that fixes `rule` would cost.
pub(super) fn cost_text(outcome: &ToolRewrite, rule: &str) -> String {
    match outcome.errors.iter().find(|error| error.rule == rule) {
        Some(error) => format!("a rewrite leaves this: {}", brief(&error.message, 300)),
        None if outcome.lossless == Some(true) => "a rewrite loses nothing".to_owned(),
        None if outcome.lost.is_empty() => "a rewrite may accept more than the original".to_owned(),
        None => format!("a rewrite gives up checks at {}", lost_paths(&outcome.lost)),
    }
}
