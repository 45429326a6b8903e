//! Brings a schema under a size by giving up the cheapest things first.

use rustc_hash::FxHashSet;

use super::RewriteOptions;
use super::growth::OVERSHOOT;
use super::search::{greatest, greatest_from_below};
use super::widened::Widened;
use crate::json::Json;
use crate::schema::{Count, Schema};
use crate::widen::root::argument_names;
use crate::widen::share::Share;
use crate::widen::{Copies, Cut, DepthLimit, Draft, Pass};

/// What the description of an argument keeps while depth is given up.
pub(super) const SHORT_PROSE_BYTES: usize = 100;
/// A deeper cut saves too little to be worth trying.
pub(super) const DEEPEST_CUT: usize = 64;
/// Recursion would otherwise fill all the room with levels that no call reaches.
const DEEPEST_UNROLLING: usize = 28;

/// What stands between a step and the schema that is written.
pub(super) struct Goal<'g, 'a> {
    /// Whether repeated subschemas may be shared.
    pub shares: bool,
    /// No schema that reaches the goal is larger.
    pub most_bytes: usize,
    /// Fixes what a step may have broken.
    pub finish: &'g dyn Fn(Widened<'a>) -> Option<Widened<'a>>,
    pub holds: &'g dyn Fn(&Schema<'a>) -> bool,
}

impl<'a> Goal<'_, 'a> {
    pub fn reach(&self, candidate: &Widened<'a>) -> Option<Widened<'a>> {
        let shared = self.shares.then(|| candidate.after(&mut Share::new(&candidate.schema)));
        // Fixes seldom take much away, and on a large schema they take long.
        let near = shared.iter().chain([candidate]).filter(|form| form.bytes() / 2 <= self.most_bytes);
        near.filter_map(|form| (self.finish)(form.clone()))
            .find(|finished| finished.bytes() <= self.most_bytes && (self.holds)(&finished.schema))
    }

    /// The size past which a step from `start` is not worth finishing.
    fn ceiling(&self, start: &Widened<'a>) -> usize {
        if self.shares {
            self.most_bytes.saturating_mul(OVERSHOOT).max(start.bytes().saturating_mul(2))
        } else {
            self.most_bytes.saturating_add(self.most_bytes / 4)
        }
    }
}

/// A way to reach a goal.
pub(super) type Method<'a> = fn(&Widened<'a>, &Goal<'_, 'a>, &RewriteOptions) -> Option<Widened<'a>>;

/// `None` if only the `reduced` presentation is left.
pub(super) fn shrink<'a>(start: &Widened<'a>, goal: &Goal<'_, 'a>, options: &RewriteOptions) -> Option<Widened<'a>> {
    let trimmed = |nested: usize, arguments: usize| trim(start, nested, arguments);
    let longest = start.schema.root.bytes().min(1 << 14);
    let by_prose = || {
        let nested = greatest(0, longest, |length| goal.reach(&trimmed(length, usize::MAX)));
        nested.or_else(|| greatest(0, longest, |length| goal.reach(&trimmed(0, length))))
    };
    goal.reach(start).or_else(by_prose).or_else(|| trim_and_cut(start, goal, options))
}

/// The last steps of the same, for a schema that is far from its goal.
pub(super) fn trim_and_cut<'a>(
    start: &Widened<'a>,
    goal: &Goal<'_, 'a>,
    options: &RewriteOptions,
) -> Option<Widened<'a>> {
    cut_depth(&trim(start, 0, SHORT_PROSE_BYTES), goal, options)
}

/// The deepest cut that reaches the goal and still names every argument.
pub(super) fn cut_depth<'a>(start: &Widened<'a>, goal: &Goal<'_, 'a>, options: &RewriteOptions) -> Option<Widened<'a>> {
    let cut = |levels: usize, hint_bytes: usize| {
        let options = RewriteOptions { hint_bytes, ..options.clone() };
        goal.reach(&start.cut_to(DepthLimit::for_size(levels), Copies::Free, &options, goal.ceiling(start))?)
    };
    let deepest = start.schema.depth(Count::Json).unwrap_or(DEEPEST_UNROLLING).min(DEEPEST_CUT);
    let deepest_with =
        |hint_bytes: usize| greatest_from_below(2, deepest, |levels| Some((levels, cut(levels, hint_bytes)?)));
    let best = if options.cut == Cut::Portable {
        // A model cannot write a name that it is never told, so a level goes before the sketches do.
        [options.hint_bytes, options.hint_bytes / 3, 0].into_iter().find_map(deepest_with)?.1
    } else {
        let (levels, bare) = deepest_with(0)?;
        cut(levels, options.hint_bytes).or_else(|| cut(levels, options.hint_bytes / 3)).unwrap_or(bare)
    };
    argument_names(&best.schema).is_superset(&argument_names(&start.schema)).then_some(best)
}

pub(super) fn trim<'a>(widened: &Widened<'a>, nested: usize, arguments: usize) -> Widened<'a> {
    let (schema, root) = (&widened.schema, &widened.schema.root);
    let holders = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(|name| root.get_items(name)).chain([root]);
    let holders =
        holders.flat_map(|holder| [holder].into_iter().chain(schema.target(holder).map(|target| &target.node)));
    let top = holders.flat_map(|holder| holder.get_members("properties")).map(|(_, argument)| argument.id()).collect();
    widened.after(&mut Trim { top, nested, arguments })
}

/// Drops examples and shortens prose, to so many bytes for arguments and so many further in.
struct Trim {
    top: FxHashSet<usize>,
    nested: usize,
    arguments: usize,
}

impl<'a> Pass<'a> for Trim {
    fn edit(&mut self, draft: &mut Draft<'a>, _room: usize) {
        let most = if draft.is_root || self.top.contains(&draft.id) { self.arguments } else { self.nested };
        draft.drop_where(|name, value| match name {
            "examples" | "example" | "$comment" | "markdownDescription" => true,
            "title" => self.nested == 0,
            "default" => self.nested == 0 && value.bytes() > most.max(8),
            _ => false,
        });
        if let Some(text) = draft.node.get_str("description").filter(|text| text.len() > most) {
            match shortened(text, most) {
                Some(short) => {
                    draft.note("description", "shortened");
                    draft.set("description", Json::string(&short));
                }
                None => draft.drop("description"),
            }
        }
    }

    fn keeps_idle_definitions(&self) -> bool {
        false
    }
}

/// At most `most` bytes: whole sentences if they take half of that, or else whole words.
pub(super) fn shortened(text: &str, most: usize) -> Option<String> {
    if text.len() <= most {
        return Some(text.to_owned());
    }
    let end = (0..=most.checked_sub("…".len())?).rev().find(|&at| text.is_char_boundary(at))?;
    let start = &text[..end];
    match (start.rfind(". ").filter(|&at| at >= end / 2), start.rfind(' ').filter(|&at| at >= end / 2)) {
        _ if end < 12 => None,
        (Some(stop), _) => Some(start[..=stop].to_owned()),
        (None, space) => Some(format!("{}…", &start[..space.unwrap_or(end)])),
    }
}
