//! Replaces each schema that breaks a limit with a wider one that keeps it.
//!
//! `plan` chooses the passes for one schema. Each pass edits single nodes, as `draft`s, and `engine`
//! carries the consequences up the tree and along references, so that no pass can narrow a schema.

mod bytes;
mod conjoin;
mod depth;
mod draft;
mod engine;
mod hull;
mod link;
mod mend;
mod outcome;
mod output;
mod plan;
mod recursion;
mod reduce;
mod respell;
mod salvage;
mod self_check;
mod share;
mod sketch;
mod unions;

pub use outcome::{Change, Presentation, Rewritten, Size, ToolRewrite, Unmended};
pub(crate) use output::widen_output;

use std::ops::Range;

use crate::catalog::{Catalog, Tool};
use crate::inspect::{self, Demands};
use crate::json::splice;
use crate::limits::Limits;
use crate::schema::Schema;
use plan::Plan;

/// What becomes of a subschema on the last level that cannot be kept whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Cut {
    /// Every keyword that fits stays.
    #[default]
    Keep,
    /// It becomes `{}`, with its description.
    Any,
    /// It becomes the list of all six types, with its description.
    Types,
}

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

/// Widens each input schema of `catalog` that breaks `limits`.
///
/// Every call that a schema accepted, its replacement accepts. All other text stays byte for byte.
pub fn rewrite(catalog: &Catalog, limits: &Limits, options: &RewriteOptions) -> Rewritten {
    let rewritten = catalog.map_tools(|tool| rewrite_tool(catalog, tool, limits, options));
    let (mut tools, replacements): (Vec<_>, Vec<_>) = rewritten.into_iter().unzip();
    let replacements: Vec<_> = replacements.into_iter().flatten().collect();
    let mut errors = Vec::new();
    for (index, fault) in inspect::catalog_faults(catalog, limits) {
        index
            .and_then(|index| tools.get_mut(index))
            .map_or(&mut errors, |tool| &mut tool.errors)
            .extend(Unmended::of(fault));
    }
    Rewritten { text: splice(catalog.text(), &replacements), encoding: catalog.encoding(), tools, errors }
}

/// What became of one tool, and the text for the span of its schema if that changed.
fn rewrite_tool(
    catalog: &Catalog,
    tool: &Tool,
    limits: &Limits,
    options: &RewriteOptions,
) -> (ToolRewrite, Option<(Range<usize>, String)>) {
    let mut replacement = None;
    let original = Schema::new(catalog.schema_of(tool));
    let mut outcome = ToolRewrite::unchanged(catalog.name(), &tool.name, Size::of(&original, limits.count));
    let demands = Demands::on(tool, limits);
    let plan = Plan::new(&demands, options);
    let mut faults = demands.faults(&original);
    if let Some(span) = tool.schema_span.clone()
        && faults.iter().any(|fault| fault.mend.is_some())
        && let Some(widened) = plan.widen(&original)
        && let Some(widened) =
            self_check::confirm(&original, widened, || plan.reduced(&original), options.prove, &mut outcome)
    {
        faults = demands.faults(&widened.schema);
        outcome.record(&original, &widened, limits.count);
        replacement = Some((span.clone(), catalog.render(span, &widened.schema.source)));
    }
    outcome.errors.extend(faults.into_iter().map(|fault| plan.explain(fault)).filter_map(Unmended::of));
    (outcome, replacement)
}
