//! Brings a JSON value down to an allowance of bytes and keeps its shape.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::guide::Guide;
use super::rows::Favoured;
use crate::json::{Json, Text, pointer, recurse};
use crate::preview::failure::Detector;
use crate::preview::ranking::Signature;
use crate::preview::text::Outline;
use crate::store::blocks::is_emptied_media;
use crate::store::cursor::{self, is_cursor};
use crate::store::strings::{address, is_base64, is_short};

/// With less than this, a preview or a list says too little to be worth its place.
const USEFUL_BYTES: usize = 400;
/// What a long member of a record is promised before the room is shared out.
const TOKEN_BYTES: usize = 72;
/// An object with more members than this is a map of rows, not a record.
const RECORD_MEMBERS: usize = 32;
const MOST_RETRIES: usize = 3;

/// What one attempt left out.
#[derive(Clone, Default)]
pub(super) struct Omissions {
    /// How many items or members went from each container, by its pointer.
    pub places: Vec<(String, usize)>,
    /// The container that lost the most.
    largest: Option<OmittedRows>,
}

#[derive(Clone)]
struct OmittedRows {
    omitted: usize,
    kept: Vec<usize>,
    of: Rc<Favoured>,
}

impl Omissions {
    /// What the rows hold that went from the list that lost the most.
    pub fn summary(&self) -> Option<String> {
        // An attempt that was given up may have left its record.
        let rows = self.largest.as_ref().filter(|rows| self.places.iter().any(|(_, count)| *count == rows.omitted))?;
        Some(rows.of.table.as_ref()?.summary(|row| rows.kept.binary_search(&row).is_err()))
    }
}

/// What is learnt of the original once and used by every attempt, by the address of each part.
pub(super) struct Shrinker<'s, 'a> {
    detector: Option<&'s Detector>,
    /// The strings that hold JSON, read.
    inner_json: &'s FxHashMap<usize, Json<'a>>,
    first_lines: FxHashMap<usize, usize>,
    /// Each holds on to what it describes, so that the address stays its own.
    outlines: FxHashMap<usize, (Text<'a>, Outline)>,
    favoured: FxHashMap<usize, (Json<'a>, Rc<Favoured>)>,
    signatures: FxHashMap<usize, Option<Signature>>,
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
        Self { index, key, value, guide: guide.child(name, index), required: guide.requires(name, index), promised: 0 }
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
            outlines: FxHashMap::default(),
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
                while allowance < value.bytes() {
                    let cut = self.string(text, allowance);
                    if cut.as_str().is_some_and(|cut| cut.chars().count() >= least) {
                        return cut;
                    }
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
        if !self.outlines.contains_key(&place) && is_base64(text.as_str(), is_named) {
            return Json::string(&format!("[{} bytes of base64 omitted]", text.as_str().len()));
        }
        // A preview may run a few bytes over, and a member that does would be left out whole.
        let mut room = allowance.saturating_sub(2);
        let mut cut = Json::string(&self.preview(text, room));
        for retry in 1..=MOST_RETRIES {
            if cut.bytes() <= allowance || room == 0 {
                break;
            }
            room = room.saturating_sub((cut.bytes() - allowance) * retry + 8);
            cut = Json::string(&self.preview(text, room));
        }
        cut
    }

    pub fn preview(&mut self, text: &Text<'a>, allowance: usize) -> String {
        let place = address(text.as_str());
        let first_line = self.first_lines.get(&place).copied().unwrap_or(1);
        let outline = || (text.clone(), Outline::new(text.as_str(), self.detector, first_line));
        self.outlines.entry(place).or_insert_with(outline).1.preview(text.as_str(), allowance)
    }

    /// JSON in a string grows by its escapes, so its allowance is found by trying.
    fn json_text(&mut self, inner: &Json<'a>, allowance: usize) -> Json<'a> {
        let noted = self.omissions.places.len();
        let largest = self.omissions.largest.clone();
        let (mut inner_allowance, mut tries) = (allowance, 0);
        loop {
            let text = Json::string(&self.shrink(inner, inner_allowance, &Guide::default()).compact());
            if text.bytes() <= allowance || inner_allowance == 0 {
                return text;
            }
            self.omissions.places.truncate(noted);
            self.omissions.largest = largest.clone();
            // Layers multiply their tries, so each try gives up more than the last.
            tries += 1;
            let scale = (1.0 - 0.03 * f64::from(tries * tries)).max(0.0) * allowance as f64 / text.bytes() as f64;
            inner_allowance = (inner_allowance as f64 * scale) as usize;
        }
    }

    fn container(&mut self, container: &Json<'a>, allowance: usize, guide: &Guide<'_>) -> Json<'a> {
        let room = allowance.saturating_sub(1);
        let mut parts = self.choose(container, room, guide);
        let promised = |parts: &[Part<'_, '_, '_>]| parts.iter().map(|part| part.overhead() + part.promised).sum();
        // The items that `minItems` requires share what there is, or the list would overrun and go whole.
        if container.is_array() && room < promised(&parts) {
            parts.iter_mut().filter(|part| !part.is_whole()).for_each(|part| part.promised = 0);
        }
        let mut spare = room.saturating_sub(promised(&parts));

        // The modest go first, so that what they leave is shared by the rest.
        parts.sort_by_key(|part| part.value.bytes() - part.promised);
        let mut kept = Vec::with_capacity(parts.len());
        for (done, part) in parts.iter().enumerate() {
            let (length, noted) = (self.at.len(), self.omissions.places.len());
            pointer::push_child(&mut self.at, container, part.index);
            let share = part.promised + spare / (parts.len() - done);
            let value =
                if part.is_whole() { Json::clone(&part.value) } else { self.shrink(&part.value, share, &part.guide) };
            self.at.truncate(length);
            if part.required || value.bytes() <= part.promised + spare {
                spare = (spare + part.promised).saturating_sub(value.bytes());
                kept.push((part, value));
            } else {
                self.omissions.places.truncate(noted);
                spare += part.promised + part.overhead();
            }
        }

        let omitted = length_of(container) - kept.len();
        kept.sort_by_key(|(part, _)| part.index);
        if omitted > 0 {
            self.omissions.places.push((self.at.clone(), omitted));
        }
        if omitted > self.omissions.largest.as_ref().map_or(0, |largest| largest.omitted) {
            let kept = kept.iter().map(|(part, _)| part.index).collect();
            self.omissions.largest = Some(OmittedRows { omitted, kept, of: self.favoured(container) });
        }
        match container.is_array() {
            true => Json::array(kept.into_iter().map(|(_, value)| value)),
            false => container
                .with_members(kept.into_iter().filter_map(|(part, value)| Some((part.key?.clone(), value))).collect()),
        }
    }

    /// The parts that get a place: what must stay, cursors, rows in focus, failing rows, unusual ones, and the two ends.
    fn choose<'p, 'g>(&mut self, container: &'p Json<'a>, room: usize, guide: &Guide<'g>) -> Vec<Part<'p, 'a, 'g>> {
        let length = length_of(container);
        let is_record = container.is_object() && length <= RECORD_MEMBERS;
        let all_stay = self.items_only && container.is_object();
        let is_settled = is_record && is_one_text_with_labels(container, room);
        let favoured = if is_settled { Rc::default() } else { self.favoured(container) };
        let Favoured { cursors, focused, failing, unusual, .. } = &*favoured;
        let (mut parts, mut taken, mut spent) = (Vec::new(), FxHashSet::default(), 0);
        let mut offer = |index: usize, most: usize| {
            if taken.contains(&index) {
                return true;
            }
            let mut part = Part::of(container, index, guide);
            if part.value.is_folded() {
                let row = self.unfolded.entry(part.value.id()).or_insert_with(|| part.value.unfolded().into_owned());
                part.value = Cow::Owned(row.clone());
            }
            part.required |= all_stay;
            part.promised = match part.is_whole() {
                true => part.value.bytes(),
                false if is_record => part.value.bytes().min(TOKEN_BYTES).min(room / 4),
                false => skeleton(&part.value, room).min(room * 3 / 4),
            };
            if let Some(&needed) = cursors.get(&index).filter(|&needed| spent + part.overhead() + needed <= most) {
                part.promised = part.promised.max(needed);
            }
            let fits = part.required || spent + part.overhead() + part.promised <= most;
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
            candidates.filter(required).for_each(|index| _ = offer(index, room));
        }
        let pinned =
            |&index: &usize| cursors.contains_key(&index) || container.items().get(index).is_some_and(is_emptied_media);
        (0..length).filter(pinned).for_each(|index| _ = offer(index, room));
        // The first of each kind comes before the rest of any.
        [focused, failing, unusual]
            .into_iter()
            .filter_map(|rows| rows.first())
            .for_each(|&index| _ = offer(index, room));
        if !is_record && length > 0 {
            for end in [0, length - 1] {
                offer(end, room / 2);
            }
        }
        for (rows, most) in [(focused, room * 7 / 8), (failing, room * 3 / 4), (unusual, room * 3 / 4)] {
            let _ = rows.iter().all(|&index| offer(index, most));
        }
        // A part that is too large must not end the head, but a full container does.
        let forward = |most: usize, offer: &mut dyn FnMut(usize, usize) -> bool| {
            let mut misses = 0;
            (0..length).find(|&index| {
                misses += usize::from(!offer(index, most));
                misses > if container.is_object() { RECORD_MEMBERS } else { usize::from(index == 0) }
            })
        };
        if !is_record {
            forward(room * 7 / 8, &mut offer);
            let _ = (0..length).rev().take(RECORD_MEMBERS).all(|index| offer(index, room));
        }
        forward(room, &mut offer);
        parts
    }

    fn favoured(&mut self, container: &Json<'a>) -> Rc<Favoured> {
        let has_rows = container.is_array() || length_of(container) > RECORD_MEMBERS;
        let rank =
            || (container.clone(), Rc::new(Favoured::of(container, has_rows, self.detector, &mut self.signatures)));
        self.favoured.entry(container.id()).or_insert_with(rank).1.clone()
    }
}

/// Whether each member of a record is sure of its place, and only one string is left to take the spare room.
/// Their order then changes nothing, which saves searching the string for failures just to rank it.
fn is_one_text_with_labels(record: &Json<'_>, room: usize) -> bool {
    let promised = TOKEN_BYTES.min(room / 4);
    let mut long = record.members().iter().filter(|(_, value)| value.bytes() > promised);
    let (Some((_, text @ Json::String(_))), None) = (long.next(), long.next()) else { return false };
    record.bytes() - text.bytes() + promised <= room && cursor::holders(record).is_empty()
}

fn length_of(container: &Json<'_>) -> usize {
    container.items().len() + container.members().len()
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
