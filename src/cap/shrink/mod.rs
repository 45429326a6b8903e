//! Brings a JSON value down to an allowance of bytes and keeps its shape.
//!
//! [`Shrinker`] walks the value and shares out the bytes. `choice` picks the parts of each container that stay.

mod choice;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::choice::Part;
use super::fields::Columns;
use super::guide::Guide;
use super::notice::NOTICE_KEY;
use super::omissions::{Omissions, Rest, Shortened};
use super::rows::Favoured;
use crate::json::{Json, Text, pointer, recurse};
use crate::preview::failure::{Detector, Signatures};
use crate::preview::source::Preview;
use crate::preview::text::Previewer;
use crate::store::lines::cost;
use crate::store::strings::{address, is_base64, is_short};

const MAX_RETRIES: usize = 3;
/// Set aside for the item that says what a list lost.
const MARKER_BYTES: usize = 48;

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
}
