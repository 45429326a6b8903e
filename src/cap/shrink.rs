//! Brings a JSON value down to an allowance of bytes and keeps its shape.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::{self, Columns};
use super::guide::Guide;
use super::notice::NOTICE_KEY;
use super::omissions::{Omissions, Rest, Shortened};
use super::rows::Favoured;
use crate::json::{Json, Text, pointer, recurse};
use crate::preview::failure::{Detector, Signatures};
use crate::preview::source::Preview;
use crate::preview::text::Previewer;
use crate::store::blocks::is_emptied_media;
use crate::store::cursor::{self, is_cursor};
use crate::store::lines::cost;
use crate::store::strings::{address, is_base64, is_short};

/// With less than this, a preview or a list says too little to be worth its place.
const USEFUL_BYTES: usize = 400;
/// What a long member of a record is promised before the bytes are shared out.
const TOKEN_BYTES: usize = 72;
/// An object with more members than this is a map of rows, not a record.
const RECORD_MEMBERS: usize = 32;
const MAX_RETRIES: usize = 3;
/// Set aside for the item that says what a list lost.
const MARKER_BYTES: usize = 48;
/// So many of the failing rows, and of the unusual ones, keep the fields that other rows lose.
const WIDE_ROWS: usize = 3;
/// So many levels of a tree are weighed against each other.
const TREE_LEVELS: usize = 8;

/// What is learnt of the original once and used by every attempt, by the address of each part.
pub(super) struct Shrinker<'s, 'a> {
    detector: Option<&'s Detector>,
    /// The strings that hold JSON, read.
    inner_json: &'s FxHashMap<usize, Json<'a>>,
    first_lines: FxHashMap<usize, usize>,
    /// Each holds on to what it describes, so that the address stays its own.
    previewers: FxHashMap<usize, (Text<'a>, Previewer)>,
    columns: FxHashMap<usize, (Json<'a>, Option<Rc<Columns<'a>>>)>,
    favoured: FxHashMap<usize, (Json<'a>, Rc<Favoured>)>,
    signatures: Signatures,
    /// The folded rows that have been offered a place.
    unfolded: FxHashMap<usize, Json<'a>>,
    /// Whether strings and objects stay whole, so that only the items of lists go.
    pub items_only: bool,
    pub omissions: Omissions,
    /// The pointer to the value at hand.
    pub at: String,
}

/// One item or member.
struct Part<'p, 'a, 'g> {
    index: usize,
    key: Option<&'p Text<'a>>,
    value: Cow<'p, Json<'a>>,
    /// The row as it was, if `value` lacks some of its fields.
    wide: Option<Json<'a>>,
    guide: Guide<'g>,
    required: bool,
    /// The bytes that its value is sure of.
    promised: usize,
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
    fn overhead(&self) -> usize {
        self.key.map_or(0, |key| key.compact_len() + 1) + 1
    }

    fn is_whole(&self) -> bool {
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

impl<'s, 'a> Shrinker<'s, 'a> {
    pub fn new(
        detector: Option<&'s Detector>,
        inner_json: &'s FxHashMap<usize, Json<'a>>,
        first_lines: FxHashMap<usize, usize>,
    ) -> Self {
        Self {
            detector,
            inner_json,
            first_lines,
            previewers: FxHashMap::default(),
            columns: FxHashMap::default(),
            favoured: FxHashMap::default(),
            signatures: FxHashMap::default(),
            unfolded: FxHashMap::default(),
            items_only: false,
            omissions: Omissions::default(),
            at: String::new(),
        }
    }

    /// Over the allowance only where the guide, or a value that cannot be cut, leaves no choice.
    pub fn shrink(&mut self, value: &Json<'a>, allowance: usize, guide: &Guide<'_>) -> Json<'a> {
        match value {
            _ if value.bytes() <= allowance || !guide.allows_cutting(value) => value.clone(),
            Json::String(text) if !self.items_only && !is_short(text.as_str()) => {
                let (least, mut allowance) = (guide.min_length(), allowance);
                let checkpoint = self.omissions.checkpoint();
                while allowance < value.bytes() {
                    let cut = self.string(text, allowance);
                    if cut.as_str().is_some_and(|cut| cut.chars().count() >= least) {
                        return cut;
                    }
                    self.omissions.roll_back(checkpoint);
                    allowance += allowance / 4 + least / 4 + 16;
                }
                value.clone()
            }
            Json::Array(_) | Json::Object(_) => recurse(|| self.container(value, allowance, guide)),
            _ => value.clone(),
        }
    }

    fn string(&mut self, text: &Text<'a>, allowance: usize) -> Json<'a> {
        let place = address(text.as_str());
        if let Some(inner) = self.inner_json.get(&place) {
            return self.json_text(inner, allowance);
        }
        let is_named = ["/data", "/blob", "base64", "Base64"].iter().any(|name| self.at.ends_with(name));
        if !self.previewers.contains_key(&place) && is_base64(text.as_str(), is_named) {
            return Json::string(&format!("[{} bytes of base64 omitted]", text.as_str().len()));
        }
        // A preview may run a few bytes over, and a member that does would be left out whole.
        let first_line = self.first_lines.get(&place).copied();
        let study = || (text.clone(), Previewer::new(text.as_str(), self.detector, first_line.unwrap_or(1)));
        let (_, previewer) = self.previewers.entry(place).or_insert_with(study);
        let mut budget = allowance.saturating_sub(2);
        let mut preview = previewer.preview(text.as_str(), budget);
        for retry in 1..=MAX_RETRIES {
            let excess = (cost(&preview.text) + 2).saturating_sub(allowance);
            if excess == 0 || budget == 0 {
                break;
            }
            budget = budget.saturating_sub(excess * retry + 8);
            preview = previewer.preview(text.as_str(), budget);
        }
        let Preview { text, rest } = preview;
        let pointer = first_line.is_none().then(|| self.at.clone());
        self.omissions.rests.extend(rest.map(|position| Rest { pointer, position }));
        Json::string(&text)
    }

    /// JSON in a string grows by its escapes, so its allowance is found by trying.
    fn json_text(&mut self, inner: &Json<'a>, allowance: usize) -> Json<'a> {
        let checkpoint = self.omissions.checkpoint();
        let (mut inner_allowance, mut tries) = (allowance, 0);
        loop {
            let text = Json::string(&self.shrink(inner, inner_allowance, &Guide::default()).compact());
            if text.bytes() <= allowance || inner_allowance == 0 {
                return text;
            }
            self.omissions.roll_back(checkpoint);
            // Layers multiply their tries, so each try gives up more than the last.
            tries += 1;
            let scale = (1.0 - 0.03 * f64::from(tries * tries)).max(0.0) * allowance as f64 / text.bytes() as f64;
            inner_allowance = (inner_allowance as f64 * scale) as usize;
        }
    }

    fn container(&mut self, container: &Json<'a>, allowance: usize, guide: &Guide<'_>) -> Json<'a> {
        let (mut budget, length) = (allowance.saturating_sub(1), container.child_count());
        let of_objects = container.items().first().is_some_and(|first| first.unfolded().is_object());
        let may_mark = container.is_array() && allowance > 0 && !self.items_only && guide.allows_marker(of_objects);
        let mut parts = self.choose(container, budget, guide);
        if may_mark && parts.len() < length {
            budget = budget.saturating_sub(MARKER_BYTES);
            parts = self.choose(container, budget, guide);
        }
        let promised = |parts: &[Part<'_, '_, '_>]| parts.iter().map(|part| part.overhead() + part.promised).sum();
        // The items that `minItems` requires share what there is, or the list would overrun and go whole.
        if container.is_array() && budget < promised(&parts) {
            parts.iter_mut().filter(|part| !part.is_whole()).for_each(|part| part.promised = 0);
        }
        let mut spare = budget.saturating_sub(promised(&parts));

        // Take the smallest parts first, so that their unused bytes pass to larger ones.
        parts.sort_by_key(|part| part.value.bytes() - part.promised);
        let mut kept = Vec::with_capacity(parts.len());
        for (done, part) in parts.iter().enumerate() {
            let (outer, checkpoint) = (self.at.len(), self.omissions.checkpoint());
            pointer::push_child(&mut self.at, container, part.index);
            let share = part.promised + spare / (parts.len() - done);
            let value =
                if part.is_whole() { Json::clone(&part.value) } else { self.shrink(&part.value, share, &part.guide) };
            self.at.truncate(outer);
            // An emptied row would pass for an empty one.
            let is_emptied = container.is_array() && value.is_object() && value.bytes() == 2 && part.value.bytes() > 2;
            if part.required || !is_emptied && value.bytes() <= part.promised + spare {
                spare = (spare + part.promised).saturating_sub(value.bytes());
                kept.push((part, value));
            } else {
                self.omissions.roll_back(checkpoint);
                spare += part.promised + part.overhead();
            }
        }

        kept.sort_by_key(|(part, _)| part.index);
        self.note_omissions(container, kept.iter().map(|(part, _)| *part));
        if !container.is_array() {
            let members = kept.into_iter().filter_map(|(part, value)| Some((part.key?.clone(), value)));
            return container.with_members(members.collect());
        }
        let gap = kept.iter().zip(0..).take_while(|((part, _), index)| part.index == *index).count();
        let mut items: Vec<_> = kept.into_iter().map(|(_, value)| value).collect();
        if may_mark && items.len() < length {
            let words = format!("{} of {length} items omitted", length - items.len());
            let in_object = || Json::fields([(NOTICE_KEY, Json::string(&words))]);
            items.insert(gap, if of_objects { in_object() } else { Json::string(&format!("[{words}]")) });
        }
        Json::array(items)
    }

    fn note_omissions<'p>(&mut self, container: &Json<'a>, kept: impl Iterator<Item = &'p Part<'p, 'a, 'p>> + Clone)
    where
        'a: 'p,
    {
        if kept.clone().any(|part| part.wide.is_some())
            && let Some(columns) = self.columns(container)
        {
            let mut missing = Vec::new();
            for part in kept.clone() {
                part.wide.iter().for_each(|wide| columns.add_missing(wide, &part.value, &mut missing));
            }
            missing.sort_unstable();
            let shown = || kept.clone().map(|part| part.wide.as_ref().unwrap_or(&part.value));
            self.omissions.fields.extend(missing.into_iter().map(|column| columns.label(column, shown())));
        }
        let (kept, total): (Vec<_>, _) = (kept.map(|part| part.index).collect(), container.child_count());
        if kept.len() < total {
            let noun = match container.items().first() {
                Some(first) if first.levels() > 0 && self.at != "/content" => "rows",
                Some(_) => "items",
                None => "members",
            };
            let (pointer, favoured) = (self.at.clone(), self.favoured(container));
            self.omissions.containers.push(Shortened { pointer, total, kept, noun, favoured });
        }
    }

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
    fn choose<'p, 'g>(&mut self, container: &'p Json<'a>, budget: usize, guide: &Guide<'g>) -> Vec<Part<'p, 'a, 'g>> {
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

    fn columns(&mut self, container: &Json<'a>) -> Option<Rc<Columns<'a>>> {
        let study = || (container.clone(), Columns::of(container).map(Rc::new));
        self.columns.entry(container.id()).or_insert_with(study).1.clone()
    }

    fn favoured(&mut self, container: &Json<'a>) -> Rc<Favoured> {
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
