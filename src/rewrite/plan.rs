//! The passes that one schema goes through.

use super::bytes::{self, Goal};
use super::depth::DepthPass;
use super::draft::Note;
use super::engine::{self, Tidy};
use super::reduce::{Detail, Reduction};
use super::sketch::Hints;
use super::{Presentation, RewriteOptions};
use crate::json::Json;
use crate::limits::{DepthLimit, Limits};
use crate::schema::Schema;

/// The longest description that the `reduced` presentation tries.
const MOST_PROSE_BYTES: usize = 1 << 14;

/// A schema that accepts whatever the original does, and how it came about.
#[derive(Clone)]
pub(super) struct Widened<'a> {
    pub schema: Schema<'a>,
    pub notes: Vec<Note<'a>>,
    pub presentation: Presentation,
}

impl<'a> Widened<'a> {
    pub fn after(&self, pass: impl FnOnce(&Schema<'a>) -> (Json<'a>, Vec<Note<'a>>)) -> Self {
        let (root, notes) = pass(&self.schema);
        Self { schema: Schema::new(root), notes: [self.notes.clone(), notes].concat(), presentation: self.presentation }
    }

    pub fn cut_to(&self, limit: DepthLimit, options: &RewriteOptions) -> Self {
        self.after(|schema| engine::run(schema, &mut DepthPass::new(schema, limit, options)))
    }
}

struct Plan<'p> {
    limits: &'p Limits,
    options: &'p RewriteOptions,
}

impl Plan<'_> {
    fn is_shallow(&self, schema: &Schema<'_>) -> bool {
        let limit = self.limits.depth();
        schema.depth(limit.count).is_some_and(|depth| depth <= limit.levels)
    }

    fn holds(&self, schema: &Schema<'_>) -> bool {
        self.limits.max_schema_bytes.is_none_or(|most| schema.root.bytes() <= most) && self.is_shallow(schema)
    }

    /// Everything but size.
    fn mend<'a>(&self, widened: Widened<'a>) -> Widened<'a> {
        if self.is_shallow(&widened.schema) { widened } else { widened.cut_to(self.limits.depth(), self.options) }
    }

    fn reduce<'a>(&self, start: &Widened<'a>) -> Widened<'a> {
        let reduction = Reduction::of(&start.schema, Hints::new(&start.schema, self.options.hint_bytes));
        let with = |detail: Detail| {
            let schema = Schema::new(reduction.with(detail));
            self.mend(Widened { schema, notes: Vec::new(), presentation: Presentation::Reduced })
        };
        let fitting = |detail: Detail| Some(with(detail)).filter(|reduced| self.holds(&reduced.schema));
        bytes::greatest(0, MOST_PROSE_BYTES, |length| fitting(Detail::Prose(length)))
            .or_else(|| fitting(Detail::Required))
            .unwrap_or_else(|| with(Detail::Names))
    }
}

fn start<'a>(original: &Schema<'a>) -> Widened<'a> {
    let start = Widened { schema: original.clone(), notes: Vec::new(), presentation: Presentation::Capped };
    if original.irregular { start.after(|schema| engine::run(schema, &mut Tidy)) } else { start }
}

/// `None` if nothing changed.
pub(super) fn widen<'a>(original: &Schema<'a>, limits: &Limits, options: &RewriteOptions) -> Option<Widened<'a>> {
    if !original.root.is_object() {
        return None;
    }
    let (plan, start) = (Plan { limits, options }, start(original));
    let mut widened = plan.mend(start.clone());
    if !plan.holds(&widened.schema) {
        let goal = Goal { shares: true, finish: &|widened| plan.mend(widened), holds: &|schema| plan.holds(schema) };
        widened = bytes::shrink(&widened, &goal, options).unwrap_or_else(|| plan.reduce(&start));
    }
    (widened.schema.source != original.source).then_some(widened)
}

/// The `reduced` presentation.
pub(super) fn reduce<'a>(original: &Schema<'a>, limits: &Limits, options: &RewriteOptions) -> Widened<'a> {
    Plan { limits, options }.reduce(&start(original))
}
