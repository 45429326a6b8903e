//! A schema on its way through the passes.

use super::{Presentation, RewriteOptions};
use crate::json::Json;
use crate::schema::Schema;
use crate::widen::{Copies, DepthLimit, DepthPass, Note, Pass, engine};

/// A schema that accepts whatever the original does, and how it came about.
#[derive(Clone)]
pub(super) struct Widened<'a> {
    pub schema: Schema<'a>,
    pub notes: Vec<Note<'a>>,
    pub presentation: Presentation,
    /// Whether a limit on depth, recursion or size has shaped it.
    pub is_cut: bool,
}

impl<'a> Widened<'a> {
    pub fn new(schema: Schema<'a>, presentation: Presentation) -> Self {
        Self { schema, notes: Vec::new(), presentation, is_cut: presentation == Presentation::Reduced }
    }

    pub fn bytes(&self) -> usize {
        self.schema.source.bytes()
    }

    pub fn after(&self, pass: &mut dyn Pass<'a>) -> Self {
        self.with(engine::run(&self.schema, pass))
    }

    /// For a pass that may multiply parts of the schema. `None` if the result would pass `most_bytes`.
    pub fn after_within(&self, pass: &mut dyn Pass<'a>, most_bytes: usize) -> Option<Self> {
        engine::run_within(&self.schema, pass, most_bytes).map(|outcome| self.with(outcome))
    }

    pub fn cut_to(
        &self,
        limit: DepthLimit,
        copies: Copies,
        options: &RewriteOptions,
        most_bytes: usize,
    ) -> Option<Self> {
        let mut pass = DepthPass::new(&self.schema, limit, options.cut, copies, options.hint_bytes);
        Some(Self { is_cut: true, ..self.after_within(&mut pass, most_bytes)? })
    }

    fn with(&self, (root, notes): (Json<'a>, Vec<Note<'a>>)) -> Self {
        let schema = if root.is(&self.schema.source) { self.schema.clone() } else { Schema::new(root) };
        Self { schema, notes: [self.notes.clone(), notes].concat(), ..*self }
    }
}
