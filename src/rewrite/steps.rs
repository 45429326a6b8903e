//! What a rewrite gives up, in order.
//!
//! [`RewriteStep::ALL`] is the one list. Each step has an *amount*, such as a length or a number of levels, and a
//! greater amount keeps more. [`StepMaker::form`] makes the schema for one step and amount. A limit on one schema's size
//! takes the first step that can meet it, with the greatest amount that does (`plan::size`). A budget for the catalog
//! samples the same steps, and chooses among the forms of all tools (`budget`).

use std::cell::OnceCell;
use std::ops::RangeInclusive;

use super::fixes::DropLists;
use super::options::RewriteOptions;
use super::reduce::{Detail, Reduction};
use super::trim::{Prose, trim};
use super::widened::{RewriteStep, Widened};
use crate::schema::{Count, Schema};
use crate::widen::Hints;

/// The characters that an argument's description keeps while levels are given up.
pub(super) const SHORT_PROSE_CHARS: usize = 100;
/// A longer description is always worth shortening.
const MAX_PROSE_CHARS: usize = 1 << 14;
/// A deeper cut saves too little to be worth trying.
pub(super) const MAX_CUT_LEVELS: usize = 64;
/// Recursion would otherwise fill the limit with levels that no call reaches.
const MAX_UNROLLED_LEVELS: usize = 28;

impl RewriteStep {
    /// The steps that make a schema smaller, in the order in which they are tried.
    pub(super) const ALL: [Self; 13] = [
        Self::Sharing,
        Self::Clutter,
        Self::Examples,
        Self::LongProse,
        Self::NestedProse,
        Self::ArgumentProse,
        Self::Lists,
        Self::Levels,
        Self::Outline,
        Self::Types,
        Self::Required,
        Self::OptionalArguments,
        Self::Arguments,
    ];
}

/// Makes the forms of one schema.
pub(super) struct StepMaker<'s, 'a> {
    start: &'s Widened<'a>,
    options: &'s RewriteOptions,
    brief: OnceCell<Widened<'a>>,
    reduction: OnceCell<Reduction<'a>>,
}

impl<'s, 'a> StepMaker<'s, 'a> {
    pub fn new(start: &'s Widened<'a>, options: &'s RewriteOptions) -> Self {
        Self { start, options, brief: OnceCell::new(), reduction: OnceCell::new() }
    }

    /// The amounts that are worth trying.
    pub fn amounts(&self, step: RewriteStep) -> RangeInclusive<usize> {
        let longest = self.start.bytes().min(MAX_PROSE_CHARS);
        match step {
            RewriteStep::Examples | RewriteStep::NestedProse | RewriteStep::ArgumentProse => 0..=longest,
            RewriteStep::Lists => 0..=self.start.bytes(),
            RewriteStep::Levels => levels_of(self.start),
            RewriteStep::Outline => 0..=MAX_PROSE_CHARS,
            _ => 0..=0,
        }
    }

    /// The schema from which [`RewriteStep::Levels`] cuts. Only its arguments have descriptions, and short ones.
    pub fn brief(&self) -> &Widened<'a> {
        self.brief.get_or_init(|| trim(self.start, Prose::without_examples(SHORT_PROSE_CHARS, 0)))
    }

    /// The schema after `step`. It may break rules that the start does not, so the caller must fix and judge it.
    ///
    /// A cut that grows past `max_bytes` on the way gives `None`.
    pub fn form(&self, step: RewriteStep, amount: usize, max_bytes: usize) -> Option<Widened<'a>> {
        let hints = Hints::new(&self.start.schema, self.options.cut, self.options.hint_bytes);
        let reduced = |detail: Detail| {
            let reduction = self.reduction.get_or_init(|| Reduction::of(&self.start.schema, hints));
            Widened::new(Schema::new(reduction.with(detail)), step)
        };
        let form = match step {
            // Whoever judges a form also shares its repeats.
            RewriteStep::Fixes | RewriteStep::Sharing => self.start.clone(),
            RewriteStep::Clutter => trim(self.start, Prose::WHOLE),
            RewriteStep::Examples => trim(self.start, Prose { example_bytes: amount, ..Prose::WHOLE }),
            RewriteStep::LongProse => trim(self.start, Prose::without_examples(amount, amount)),
            RewriteStep::NestedProse => trim(self.start, Prose::without_examples(usize::MAX, amount)),
            RewriteStep::ArgumentProse => trim(self.start, Prose::without_examples(amount, 0)),
            RewriteStep::Lists => self.start.after(&mut DropLists { max_bytes: amount, hints }),
            RewriteStep::Levels => self.brief().cut_for_size(amount, self.options, max_bytes).ok()?,
            RewriteStep::Outline => reduced(Detail::Prose(amount)),
            RewriteStep::Types => reduced(Detail::Required),
            RewriteStep::Required => reduced(Detail::Names),
            RewriteStep::OptionalArguments => reduced(Detail::RequiredArguments),
            RewriteStep::Arguments => reduced(Detail::NoArguments),
        };
        Some(Widened { step, ..form })
    }
}

/// The depths to which `widened` can be cut and still name its arguments.
pub(super) fn levels_of(widened: &Widened<'_>) -> RangeInclusive<usize> {
    2..=widened.schema.depth(Count::Json).unwrap_or(MAX_UNROLLED_LEVELS).min(MAX_CUT_LEVELS)
}
