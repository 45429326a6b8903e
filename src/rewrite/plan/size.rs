//! The part of a plan that keeps a schema within the rules on size, and near the size of its original.

use rustc_hash::FxHashMap;

use super::{Plan, Stage};
use crate::rewrite::goal::Goal;
use crate::rewrite::growth::{self, OVERSHOOT};
use crate::rewrite::search::greatest;
use crate::rewrite::steps::StepMaker;
use crate::rewrite::widened::{Overgrown, RewriteStep, Widened};
use crate::rule::lint::Fix;
use crate::schema::{Schema, size};
use crate::widen::{Copies, DepthLimit};

/// A schema of this size is quickly made, however small the limit in bytes.
const SMALL_BYTES: usize = 16_000;

/// What a schema has too much of. That decides which steps can help.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Excess {
    Bytes,
    /// So many bytes that the fixes gave up. Prose alone cannot make up for that.
    BytesByFar,
    /// Properties, values or subschemas, which no loss of prose reduces.
    Counts,
}

impl Excess {
    fn is_helped_by(self, step: RewriteStep) -> bool {
        match step {
            RewriteStep::Levels => true,
            RewriteStep::LongProse => false,
            RewriteStep::Lists => self == Self::Counts,
            _ => self == Self::Bytes && step < RewriteStep::Levels,
        }
    }
}

impl Plan<'_> {
    /// Every fix, and then as few steps as the size needs.
    pub(super) fn fix_with_size<'a>(&self, start: &Widened<'a>) -> Result<Widened<'a>, Overgrown> {
        let smaller = match self.fix(start.clone()) {
            Ok(fixed) if fixed.bytes() > self.goal_bytes() => self.shrink(&fixed, Excess::Bytes),
            Ok(fixed) if self.breaks(&fixed.schema, &[Stage::Size]) => {
                self.shrink(&fixed, Excess::Counts).or(Some(fixed))
            }
            Ok(fixed) => return Ok(fixed),
            Err(Overgrown) if self.goal_bytes() < self.max_bytes => self.shrink(start, Excess::BytesByFar),
            Err(Overgrown) => self.shrink(start, Excess::Bytes),
        };
        Ok(Widened { is_cut: true, ..smaller.map_or_else(|| self.reduce(start), Ok)? })
    }

    /// Takes the first step up to `Levels` that meets the rules on size, and keeps as much as that step can.
    fn shrink<'a>(&self, start: &Widened<'a>, excess: Excess) -> Option<Widened<'a>> {
        // Only a limit is a reason to bring references into a schema that has none.
        let wants_references = self.goal_bytes() < self.max_bytes || start.schema.has_targets();
        let goal = Goal {
            shares: excess != Excess::Counts && wants_references && !self.forbids_references(),
            max_bytes: self.goal_bytes(),
            finish: &|widened| self.fix(widened),
            holds: &|schema| !self.breaks(schema, &[Stage::Size, Stage::Depth]),
        };
        let steps = StepMaker::new(start, self.options);
        RewriteStep::ALL.into_iter().filter(|&step| excess.is_helped_by(step)).find_map(|step| {
            if step == RewriteStep::Levels {
                let from = if excess == Excess::Counts { start } else { steps.brief() };
                return Some(Widened { step, ..goal.deepest_cut(from, self.options)? });
            }
            greatest(steps.amounts(step), |amount| goal.reach(&steps.form(step, amount, self.ceiling())?))
        })
    }

    /// Takes the first step from `Outline` on that meets the rules on size. If none does, the names of the arguments stay.
    pub(super) fn reduce<'a>(&self, start: &Widened<'a>) -> Result<Widened<'a>, Overgrown> {
        let steps = StepMaker::new(start, self.options);
        let without_types = Self { typed_arguments: FxHashMap::default(), ..self.clone() };
        let is_bounded = |form: &Widened<'a>| form.bytes() <= self.max_bytes;
        let fixed = |step: RewriteStep, amount: usize| {
            let plan = if step == RewriteStep::Outline { self } else { &without_types };
            plan.fix(steps.form(step, amount, self.ceiling()).filter(is_bounded)?).ok().filter(is_bounded)
        };
        let fits =
            |form: &Widened<'a>| form.step == RewriteStep::Required || !self.breaks(&form.schema, &[Stage::Size]);
        let reducing = RewriteStep::ALL.into_iter();
        reducing
            .filter(|step| (RewriteStep::Outline..=RewriteStep::Required).contains(step))
            .find_map(|step| greatest(steps.amounts(step), |amount| fixed(step, amount).filter(fits)))
            .ok_or(Overgrown)
    }

    /// The size past which a pass gives up.
    pub(super) fn ceiling(&self) -> usize {
        self.max_bytes.saturating_mul(OVERSHOOT)
    }

    pub(super) fn cut<'a>(&self, widened: &Widened<'a>, limit: DepthLimit) -> Result<Widened<'a>, Overgrown> {
        let near_goal = self.goal_bytes().saturating_mul(OVERSHOOT).max(SMALL_BYTES);
        if near_goal < self.max_bytes {
            // A limit in bytes is going to cut deeper than the bound would.
            widened.cut_to(limit, Copies::Free, self.options, near_goal.max(widened.bytes().saturating_mul(2)))
        } else {
            growth::cut_within(widened, limit, self.options, growth::with_margin(self.max_bytes))
        }
    }

    /// Cuts a schema so that it stays within the bound once each reference is replaced with its target.
    pub(super) fn bound_expansion<'a>(&self, widened: Widened<'a>) -> Result<Widened<'a>, Overgrown> {
        let max_bytes = growth::with_margin(self.max_bytes);
        let holds = |schema: &Schema<'a>| size::expanded_bytes(schema) <= max_bytes;
        if holds(&widened.schema) {
            return Ok(widened);
        }
        let cut = Goal { shares: false, max_bytes, finish: &Ok, holds: &holds }.deepest_cut(&widened, self.options);
        Ok(Widened { step: widened.step.max(RewriteStep::Levels), ..cut.ok_or(Overgrown)? })
    }

    /// The least of the bound and the limits in bytes.
    fn goal_bytes(&self) -> usize {
        let limits = self.rules.iter().filter_map(|enabled| match enabled.lint.fix() {
            Fix::ShrinkBytes(limit) => Some(limit),
            _ => None,
        });
        limits.fold(self.max_bytes, usize::min)
    }
}
