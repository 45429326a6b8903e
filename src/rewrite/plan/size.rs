//! The steps of a plan that keep a schema within the rules on size, and near the size of its original.

use rustc_hash::FxHashMap;

use super::{Plan, Stage};
use crate::rewrite::Presentation;
use crate::rewrite::bytes::{self, Goal};
use crate::rewrite::fixes::DropLists;
use crate::rewrite::growth::{self, OVERSHOOT};
use crate::rewrite::reduce::{Detail, Reduction};
use crate::rewrite::search::greatest;
use crate::rewrite::widened::Widened;
use crate::rule::lint::Fix;
use crate::schema::{Schema, size};
use crate::widen::{Copies, DepthLimit};

/// The longest description that the `reduced` presentation tries.
const MOST_PROSE_BYTES: usize = 1 << 14;
/// A schema of this size is quickly made, however small the limit in bytes.
const SMALL_BYTES: usize = 16_000;

impl Plan<'_> {
    /// Every fix, those for size included.
    pub(super) fn fix_with_size<'a>(&self, start: &Widened<'a>) -> Option<Widened<'a>> {
        let smaller = match self.fix(start.clone()) {
            Some(fixed) if fixed.bytes() > self.goal_bytes() => self.shrink_bytes(&fixed, bytes::shrink),
            Some(fixed) if self.breaks(&fixed.schema, &[Stage::Size]) => Some(self.shrink_counts(fixed)),
            Some(fixed) => return Some(fixed),
            None if self.goal_bytes() < self.most_bytes => self.shrink_bytes(start, bytes::trim_and_cut),
            None => self.shrink_bytes(start, bytes::shrink),
        };
        Some(Widened { is_cut: true, ..smaller.or_else(|| self.reduce(start))? })
    }

    /// The size past which a pass gives up.
    pub(super) fn ceiling(&self) -> usize {
        self.most_bytes.saturating_mul(OVERSHOOT)
    }

    pub(super) fn cut<'a>(&self, widened: &Widened<'a>, limit: DepthLimit) -> Option<Widened<'a>> {
        let near_goal = self.goal_bytes().saturating_mul(OVERSHOOT).max(SMALL_BYTES);
        if near_goal < self.most_bytes {
            // A limit in bytes is going to cut deeper than the bound would.
            widened.cut_to(limit, Copies::Free, self.options, near_goal.max(widened.bytes().saturating_mul(2)))
        } else {
            growth::cut_within(widened, limit, self.options, growth::with_margin(self.most_bytes))
        }
    }

    /// Cuts a schema so that it stays within the bound once each reference is replaced with its target.
    pub(super) fn bound_expansion<'a>(&self, widened: Widened<'a>) -> Option<Widened<'a>> {
        let most_bytes = growth::with_margin(self.most_bytes);
        let holds = |schema: &Schema<'a>| size::expanded_bytes(schema) <= most_bytes;
        if holds(&widened.schema) {
            return Some(widened);
        }
        bytes::cut_depth(&widened, &Goal { shares: false, most_bytes, finish: &Some, holds: &holds }, self.options)
    }

    pub(super) fn reduce<'a>(&self, start: &Widened<'a>) -> Option<Widened<'a>> {
        let reduction = Reduction::of(&start.schema, self.hints(&start.schema));
        let without_types = Self { typed_arguments: FxHashMap::default(), ..self.clone() };
        let with = |detail: Detail| {
            let plan = if matches!(detail, Detail::Prose(_)) { self } else { &without_types };
            let root = Some(reduction.with(detail)).filter(|root| root.bytes() <= self.most_bytes)?;
            plan.fix(Widened::new(Schema::new(root), Presentation::Reduced))
                .filter(|reduced| reduced.bytes() <= self.most_bytes)
        };
        let fitting = |detail: Detail| with(detail).filter(|reduced| !self.breaks(&reduced.schema, &[Stage::Size]));
        greatest(0, MOST_PROSE_BYTES, |length| fitting(Detail::Prose(length)))
            .or_else(|| fitting(Detail::Required))
            .or_else(|| with(Detail::Names))
    }

    /// The least of the bound and the limits in bytes.
    fn goal_bytes(&self) -> usize {
        let limits = self.rules.iter().filter_map(|enabled| match enabled.lint.fix() {
            Fix::ShrinkBytes(limit) => Some(limit),
            _ => None,
        });
        limits.fold(self.most_bytes, usize::min)
    }

    fn shrink_bytes<'a>(&self, widened: &Widened<'a>, method: bytes::Method<'a>) -> Option<Widened<'a>> {
        // Only a limit is a reason to bring references into a schema that has none.
        let wants_references = self.goal_bytes() < self.most_bytes || widened.schema.has_targets();
        self.with_goal(wants_references && !self.forbids_references(), |goal| method(widened, goal, self.options))
    }

    fn shrink_counts<'a>(&self, widened: Widened<'a>) -> Widened<'a> {
        let up_to = |most: usize| widened.after(&mut DropLists { most, hints: self.hints(&widened.schema) });
        let smaller = self.with_goal(false, |goal| {
            greatest(0, widened.bytes(), |most| goal.reach(&up_to(most)))
                .or_else(|| bytes::cut_depth(&widened, goal, self.options))
        });
        smaller.unwrap_or(widened)
    }

    fn with_goal<'a, T>(&self, shares: bool, search: impl FnOnce(&Goal<'_, 'a>) -> T) -> T {
        search(&Goal {
            shares,
            most_bytes: self.goal_bytes(),
            finish: &|widened| self.fix(widened),
            holds: &|schema| !self.breaks(schema, &[Stage::Size, Stage::Depth]),
        })
    }
}
