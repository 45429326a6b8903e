//! `Goal`: the test that a candidate must pass under a limit on size, and the search for the deepest cut that does.

use super::growth::OVERSHOOT;
use super::options::RewriteOptions;
use super::search::greatest_from_below;
use super::steps::levels_of;
use super::widened::{Overgrown, Widened};
use crate::schema::Schema;
use crate::widen::Cut;
use crate::widen::root::argument_names;
use crate::widen::share::ShareRepeats;

/// The test that a candidate schema must pass.
pub(super) struct Goal<'g, 'a> {
    /// Whether repeated subschemas may be shared.
    pub shares: bool,
    /// No schema that reaches the goal is larger.
    pub max_bytes: usize,
    /// Fixes what a step may have broken.
    pub finish: &'g dyn Fn(Widened<'a>) -> Result<Widened<'a>, Overgrown>,
    /// The rest of the test, for a finished candidate.
    pub holds: &'g dyn Fn(&Schema<'a>) -> bool,
}

impl<'a> Goal<'_, 'a> {
    /// The finished `candidate`, if it passes.
    pub fn reach(&self, candidate: &Widened<'a>) -> Option<Widened<'a>> {
        let shared = self.shares.then(|| candidate.after(&mut ShareRepeats::new(&candidate.schema)));
        // Fixes seldom take much away, and on a large schema they take long.
        let near = shared.iter().chain([candidate]).filter(|form| form.bytes() / 2 <= self.max_bytes);
        near.filter_map(|form| (self.finish)(form.clone()).ok())
            .find(|finished| finished.bytes() <= self.max_bytes && (self.holds)(&finished.schema))
    }

    /// The deepest cut of `start` that passes and still names every argument.
    pub fn deepest_cut(&self, start: &Widened<'a>, options: &RewriteOptions) -> Option<Widened<'a>> {
        let cut = |levels: usize, hint_bytes: usize| {
            let options = options.clone().with_hint_bytes(hint_bytes);
            self.reach(&start.cut_for_size(levels, &options, self.ceiling(start)).ok()?)
        };
        let deepest_with = |hint_bytes: usize| {
            greatest_from_below(levels_of(start), |levels| Some((levels, cut(levels, hint_bytes)?)))
        };
        let best = if options.cut == Cut::Portable {
            // A model cannot write a name that it is never told, so a level goes before the sketches do.
            [options.hint_bytes, options.hint_bytes / 3, 0].into_iter().find_map(deepest_with)?.1
        } else {
            let (levels, bare) = deepest_with(0)?;
            cut(levels, options.hint_bytes).or_else(|| cut(levels, options.hint_bytes / 3)).unwrap_or(bare)
        };
        argument_names(&best.schema).is_superset(&argument_names(&start.schema)).then_some(best)
    }

    /// The size past which a cut of `start` is not worth finishing.
    fn ceiling(&self, start: &Widened<'a>) -> usize {
        if self.shares {
            self.max_bytes.saturating_mul(OVERSHOOT).max(start.bytes().saturating_mul(2))
        } else {
            self.max_bytes.saturating_add(self.max_bytes / 4)
        }
    }
}
