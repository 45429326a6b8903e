//! Chooses the items or members of a container that get a place, and the bytes that each is promised.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{MARKER_BYTES, Shrinker};
use crate::cap::fields::{self, Columns};
use crate::cap::guide::Guide;
use crate::cap::rows::Favoured;
use crate::json::{Json, Text, recurse};
use crate::store::blocks::is_emptied_media;
use crate::store::cursor::{self, is_cursor};
use crate::store::strings::is_short;

/// With less than this, a preview or a list says too little to be worth its place.
const USEFUL_BYTES: usize = 400;
/// What a long member of a record is promised before the bytes are shared out.
const TOKEN_BYTES: usize = 72;
/// An object with more members than this is a map of rows, not a record.
const RECORD_MEMBERS: usize = 32;
/// So many of the failing rows, and of the unusual ones, keep the fields that other rows lose.
const WIDE_ROWS: usize = 3;
/// So many levels of a tree are weighed against each other.
const TREE_LEVELS: usize = 8;

/// One item or member.
pub(super) struct Part<'p, 'a, 'g> {
    pub index: usize,
    pub key: Option<&'p Text<'a>>,
    pub value: Cow<'p, Json<'a>>,
    /// The row as it was, if `value` lacks some of its fields.
    pub wide: Option<Json<'a>>,
    pub guide: Guide<'g>,
    pub required: bool,
    /// The bytes that its value is sure of.
    pub promised: usize,
}

impl<'p, 'a, 'g> Part<'p, 'a, 'g> {
    fn of(container: &'p Json<'a>, index: usize, guide: &Guide<'g>) -> Self {
        let (key, value) = match container.members().get(index) {
            Some((key, value)) => (Some(key), value),
            None => (None, &container.items()[index]),
        };
        let name = key.map(Text::as_str);
        let value = Cow::Borrowed(value);
        Self {
            index,
            key,
            value,
            wide: None,
            guide: guide.child(name, index),
            required: guide.requires(name, index),
            promised: 0,
        }
    }

    /// The key, the colon and the comma.
    pub fn overhead(&self) -> usize {
        self.key.map_or(0, |key| key.compact_len() + 1) + 1
    }

    pub fn is_whole(&self) -> bool {
        let cuttable = self.value.levels() > 0 || self.value.as_str().is_some_and(|text| !is_short(text));
        let is_cursor = || self.value.levels() == 0 && self.key.is_some_and(|key| is_cursor(key.as_str(), &self.value));
        !cuttable || !self.guide.allows_cutting(&self.value) || is_cursor()
    }
}

/// How the rows of one list lose fields.
struct Narrowing<'a> {
    columns: Rc<Columns<'a>>,
    steps: usize,
    /// The rows that take fewer steps, by their indexes.
    wide: FxHashMap<usize, usize>,
}

impl<'a> Narrowing<'a> {
    /// Returns whether the row is now as narrow as all others.
    fn apply(&self, part: &mut Part<'_, 'a, '_>) -> bool {
        let steps = self.wide.get(&part.index).map_or(self.steps, |&steps| steps.min(self.steps));
        if steps > 0 {
            let narrowed = self.columns.narrowed(&part.value, steps, &part.guide);
            part.wide = Some(std::mem::replace(&mut part.value, Cow::Owned(narrowed)).into_owned());
        }
        steps > fields::SHARED
            || steps > 0 && part.value.bytes() <= 4 * USEFUL_BYTES && !self.wide.contains_key(&part.index)
    }
}

impl<'a> Shrinker<'_, 'a> {
    /// For a list of records: how narrow its rows become, and which stay wider.
    fn narrowing(&mut self, container: &Json<'a>, budget: usize, favoured: &Favoured) -> Option<Narrowing<'a>> {
        let columns = self.columns(container).filter(|_| !self.items_only && self.at != "/content")?;
        let (length, mut wide, mut spent) = (container.child_count(), FxHashMap::default(), 0);
        let share = |spent: usize, wide: usize| (budget - budget / 64).saturating_sub(spent) / (length - wide).max(1);
        if columns.steps_for(share(0, 0)) > 0 {
            let notable = favoured.failing.iter().take(WIDE_ROWS).chain(favoured.unusual.iter().take(WIDE_ROWS));
            let focused = favoured.focused.iter().take(RECORD_MEMBERS).map(|&row| (row, 0, budget / 2));
            for (index, steps, max) in focused.chain(notable.map(|&row| (row, fields::SHARED, budget / 6))) {
                let row = Part::of(container, index, &Guide::default());
                let bytes = skeleton(&columns.narrowed(&row.value.unfolded(), steps, &Guide::default()), budget);
                if spent + bytes <= max && !wide.contains_key(&index) {
                    spent += bytes;
                    wide.insert(index, steps);
                }
            }
        }
        let keys = container.members().iter().map(|(key, _)| key.compact_len() + 1).sum::<usize>();
        Some(Narrowing { steps: columns.steps_for(share(spent + keys, wide.len())), wide, columns })
    }

    /// The parts that get a place: what must stay, cursors, rows in focus, failing rows, unusual ones, and the two ends.
    pub(super) fn choose<'p, 'g>(
        &mut self,
        container: &'p Json<'a>,
        budget: usize,
        guide: &Guide<'g>,
    ) -> Vec<Part<'p, 'a, 'g>> {
        let length = container.child_count();
        let is_record = container.is_object() && length <= RECORD_MEMBERS;
        let all_stay = self.items_only && container.is_object();
        let is_settled = is_record && is_one_text_with_labels(container, budget);
        let favoured = if is_settled { Rc::default() } else { self.favoured(container) };
        let Favoured { cursors, focused, failing, unusual, .. } = &*favoured;
        let narrowing = if is_record { None } else { self.narrowing(container, budget, &favoured) };
        let is_tree = narrowing.as_ref().is_some_and(|narrowing| narrowing.columns.is_tree);
        let levels = is_tree.then(|| {
            (2..=TREE_LEVELS)
                .take_while(|&levels| upper_levels(container, levels, budget) <= budget)
                .last()
                .unwrap_or(1)
        });
        let (mut parts, mut taken, mut spent) = (Vec::new(), FxHashSet::default(), 0);
        let mut offer = |index: usize, max: usize| {
            if taken.contains(&index) {
                return true;
            }
            let mut part = Part::of(container, index, guide);
            if part.value.is_folded() {
                let row = self.unfolded.entry(part.value.id()).or_insert_with(|| part.value.unfolded().into_owned());
                part.value = Cow::Owned(row.clone());
            }
            part.required |= all_stay;
            let is_narrow = narrowing.as_ref().is_some_and(|narrowing| narrowing.apply(&mut part));
            part.promised = match levels {
                _ if part.is_whole() || is_narrow && part.value.bytes() <= budget / 4 => part.value.bytes(),
                _ if is_record => part.value.bytes().min(TOKEN_BYTES).min(budget / 4),
                Some(levels) => upper_levels(&part.value, levels, budget),
                None => skeleton(&part.value, budget).min(budget * 3 / 4),
            };
            if let Some(&needed) = cursors.get(&index).filter(|&needed| spent + part.overhead() + needed <= max) {
                part.promised = part.promised.max(needed);
            }
            let fits = part.required || spent + part.overhead() + part.promised <= max;
            if fits {
                spent += part.overhead() + part.promised;
                taken.insert(index);
                parts.push(part);
            }
            fits
        };

        let key_at = |index: usize| container.members().get(index).map(|(key, _)| key);
        if all_stay || !guide.is_free() {
            let required = |&index: &usize| all_stay || guide.requires(key_at(index).map(Text::as_str), index);
            // The required items of a list are its first ones.
            let candidates = (0..length).take_while(|index| container.is_object() || required(index));
            candidates.filter(required).for_each(|index| _ = offer(index, budget));
        }
        let pinned =
            |&index: &usize| cursors.contains_key(&index) || container.items().get(index).is_some_and(is_emptied_media);
        (0..length).filter(pinned).for_each(|index| _ = offer(index, budget));
        // The first of each kind comes before the rest of any.
        [focused, failing, unusual]
            .into_iter()
            .filter_map(|rows| rows.first())
            .for_each(|&index| _ = offer(index, budget));
        if !is_record && length > 0 {
            for end in [0, length - 1] {
                offer(end, budget / 2);
            }
        }
        for (rows, max) in [(focused, budget * 7 / 8), (failing, budget * 3 / 4), (unusual, budget * 3 / 4)] {
            let _ = rows.iter().all(|&index| offer(index, max));
        }
        // A part that is too large must not end the head, but a full container does.
        let forward = |max: usize, offer: &mut dyn FnMut(usize, usize) -> bool| {
            let mut misses = 0;
            (0..length).find(|&index| {
                misses += usize::from(!offer(index, max));
                misses > if container.is_object() { RECORD_MEMBERS } else { usize::from(index == 0) }
            })
        };
        if !is_record {
            forward(budget * 7 / 8, &mut offer);
            let _ = (0..length).rev().take(RECORD_MEMBERS).all(|index| offer(index, budget));
        }
        forward(budget, &mut offer);
        parts
    }

    pub(super) fn columns(&mut self, container: &Json<'a>) -> Option<Rc<Columns<'a>>> {
        let study = || (container.clone(), Columns::of(container).map(Rc::new));
        self.columns.entry(container.id()).or_insert_with(study).1.clone()
    }

    pub(super) fn favoured(&mut self, container: &Json<'a>) -> Rc<Favoured> {
        // The fields of one wide record are no rows.
        let is_map = || container.child_count() > RECORD_MEMBERS && is_uniform(container);
        let has_rows = container.is_array() || is_map();
        let rank =
            || (container.clone(), Rc::new(Favoured::of(container, has_rows, self.detector, &mut self.signatures)));
        self.favoured.entry(container.id()).or_insert_with(rank).1.clone()
    }
}

/// Whether each member of a record is sure of its place, and only one string is left to take the spare bytes.
/// Their order then changes nothing, which saves searching the string for failures just to rank it.
fn is_one_text_with_labels(record: &Json<'_>, budget: usize) -> bool {
    let promised = TOKEN_BYTES.min(budget / 4);
    let mut long = record.members().iter().filter(|(_, value)| value.bytes() > promised);
    let (Some((_, text @ Json::String(_))), None) = (long.next(), long.next()) else { return false };
    record.bytes() - text.bytes() + promised <= budget && cursor::holders(record).is_empty()
}

/// The bytes in which a row keeps all its fields, with a useful part of each long one.
fn skeleton(value: &Json<'_>, enough: usize) -> usize {
    if !value.is_object() || value.bytes() <= USEFUL_BYTES || value.members().len() > RECORD_MEMBERS {
        return value.bytes().min(USEFUL_BYTES);
    }
    let mut total = 1;
    for (key, member) in value.members() {
        if total < enough {
            total += key.compact_len() + 2 + recurse(|| skeleton(member, enough - total));
        }
    }
    total.min(value.bytes())
}

/// Whether the first members of an object are nearly all of one kind, as in a map.
fn is_uniform(object: &Json<'_>) -> bool {
    let first = || object.children().take(RECORD_MEMBERS);
    let of_kind = |test: fn(&Json<'_>) -> bool| first().filter(|child| test(child)).count() * 8 >= RECORD_MEMBERS * 7;
    of_kind(|child| child.levels() > 0)
        || of_kind(|child| child.as_str().is_some())
        || of_kind(|child| matches!(child, Json::Number(_)))
}

/// The bytes in which a tree keeps so many `levels` of objects. The count stops once it is over `enough`.
fn upper_levels(value: &Json<'_>, levels: usize, enough: usize) -> usize {
    if value.levels() == 0 || levels == 0 {
        return value.bytes().min(if value.levels() == 0 { USEFUL_BYTES } else { MARKER_BYTES });
    }
    let (value, mut total) = (value.unfolded(), 1);
    let members = value.members().iter().map(|(key, member)| (key.compact_len() + 2, member, levels - 1));
    for (overhead, child, levels) in members.chain(value.items().iter().map(|item| (1, item, levels))) {
        if total > enough {
            break;
        }
        total += overhead + recurse(|| upper_levels(child, levels, enough - total));
    }
    total.min(value.bytes())
}
