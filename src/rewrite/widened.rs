//! A schema on its way through the passes, and the [`RewriteStep`] that it has reached.

use serde::Serialize;

use super::options::RewriteOptions;
use crate::json::Json;
use crate::schema::Schema;
use crate::widen::{Copies, DepthLimit, DepthPass, Note, Pass, engine};

/// The last thing that a rewrite had to give up. A greater step loses more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RewriteStep {
    /// Nothing for the sake of size: the rules' own fixes were enough, a cut to a limit on depth included.
    Fixes,
    /// Repeated subschemas became definitions.
    Sharing,
    /// Unused definitions, comments, and titles that repeat a name.
    Clutter,
    /// Examples, the largest first.
    Examples,
    /// The ends of the longest descriptions, wherever they stand. Only a budget for the catalog takes this step.
    LongProse,
    /// The descriptions below the arguments.
    NestedProse,
    /// The descriptions of the arguments.
    ArgumentProse,
    /// The longest lists of values. Only a limit on a count takes this step.
    Lists,
    /// The deepest levels.
    Levels,
    /// Everything below the arguments.
    Outline,
    /// The types of the arguments.
    Types,
    /// Which arguments are required.
    Required,
    /// The optional arguments. Only a budget for the catalog takes this step and the next.
    OptionalArguments,
    /// All arguments, which leaves an open object.
    Arguments,
}

/// A pass gave up, since its output had grown past the size that it was allowed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Overgrown;

/// A schema that accepts whatever the original does, and how it came about.
#[derive(Clone)]
pub(super) struct Widened<'a> {
    pub schema: Schema<'a>,
    pub notes: Vec<Note<'a>>,
    pub step: RewriteStep,
    /// Whether a limit on depth, recursion or size has shaped it.
    pub is_cut: bool,
}

impl<'a> Widened<'a> {
    pub fn new(schema: Schema<'a>, step: RewriteStep) -> Self {
        Self { schema, notes: Vec::new(), step, is_cut: step >= RewriteStep::Outline }
    }

    pub fn bytes(&self) -> usize {
        self.schema.source.bytes()
    }

    pub fn after(&self, pass: &mut dyn Pass<'a>) -> Self {
        self.with(engine::run(&self.schema, pass))
    }

    /// For a pass that may multiply parts of the schema.
    pub fn after_within(&self, pass: &mut dyn Pass<'a>, max_bytes: usize) -> Result<Self, Overgrown> {
        engine::run_within(&self.schema, pass, max_bytes).map(|outcome| self.with(outcome)).ok_or(Overgrown)
    }

    pub fn cut_to(
        &self,
        limit: DepthLimit,
        copies: Copies,
        options: &RewriteOptions,
        max_bytes: usize,
    ) -> Result<Self, Overgrown> {
        let mut pass = DepthPass::new(&self.schema, limit, options.cut, copies, options.hint_bytes);
        Ok(Self { is_cut: true, ..self.after_within(&mut pass, max_bytes)? })
    }

    /// Cuts to so many `levels` as a means to a smaller size.
    pub fn cut_for_size(&self, levels: usize, options: &RewriteOptions, max_bytes: usize) -> Result<Self, Overgrown> {
        self.cut_to(DepthLimit::for_size(levels), Copies::Free, options, max_bytes)
    }

    fn with(&self, (root, notes): (Json<'a>, Vec<Note<'a>>)) -> Self {
        let schema = if root.is(&self.schema.source) { self.schema.clone() } else { Schema::new(root) };
        Self { schema, notes: [self.notes.clone(), notes].concat(), ..*self }
    }
}
