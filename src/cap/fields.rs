//! Makes the rows of a list narrower, so that fields go before rows do.
//!
//! [`Columns`] studies a sample of the rows and puts the ways to narrow them in order: URLs go, then the values that
//! all rows share, then the ends of long strings, and then other fields one by one. A number of *steps* says how many
//! of these are taken. The fields that name a row always stay.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::guide::Guide;
use crate::json::Json;
use crate::store::cursor::is_cursor;
use crate::store::lines::floor_boundary;
use crate::store::reading::inner_json;
use crate::store::strings::{is_base64, is_short};

const MIN_ROWS: usize = 3;
const SAMPLE_ROWS: usize = 128;
/// The sample stops growing at this size.
const SAMPLE_BYTES: usize = 1 << 20;
const MAX_COLUMNS: usize = 512;
/// An object inside the rows that has more keys than this among them is a map, and so one cell.
const MAX_NESTED_KEYS: usize = 40;
/// A value this far inside a row is one cell, whatever it holds.
const MAX_DEPTH: usize = 4;
/// Rows go before they become narrower than this.
const MIN_ROW_BYTES: usize = 200;
/// With so many bytes for each row, its long parts get previews of their own and no plain cut.
const WIDE_ROW_BYTES: usize = 2000;
const MAX_NAME_BYTES: usize = 40;

/// The step at which each kind of narrowing begins.
const URLS: usize = 1;
pub(super) const SHARED: usize = 2;
const FIRST_CLIP: usize = 3;
/// The bytes that stay of a long string, at each step from `FIRST_CLIP`.
const CLIPS: [usize; 20] =
    [1900, 1600, 1350, 1150, 980, 830, 700, 600, 510, 430, 370, 310, 260, 220, 190, 160, 135, 115, 95, 80];
const FIRST_FIELD: usize = FIRST_CLIP + CLIPS.len();

const IDS: [&str; 8] = ["id", "number", "key", "uid", "uuid", "sha", "iid", "_id"];
const NAMES: [&str; 8] = ["name", "title", "subject", "summary", "path", "message", "login", "label"];
const STATES: [&str; 6] = ["status", "state", "phase", "error", "conclusion", "version"];

/// A field of the rows, or of the objects inside them. The first column stands for the row itself.
#[derive(Default)]
struct Column {
    name: String,
    parent: usize,
    depth: usize,
    children: FxHashMap<String, usize>,
    is_map: bool,
    /// Of the sample's cells that hold no objects: their number, their bytes, and how many are of each kind.
    cells: usize,
    bytes: usize,
    empty: usize,
    urls: usize,
    numbers: usize,
    flags: usize,
    /// The value that all cells so far have, as compact JSON.
    shared: Option<String>,
    /// A hash of all the cells, by which a copy of another column is known.
    digest: u64,
    /// The step at which it goes.
    step: Option<usize>,
}

pub(super) struct Columns<'a> {
    columns: Vec<Column>,
    sample: Vec<Json<'a>>,
    /// The mean size of a row after each number of steps.
    widths: Vec<OnceCell<usize>>,
    /// Whether rows hold lists of rows like themselves.
    pub is_tree: bool,
}

impl<'a> Columns<'a> {
    /// `None` unless most children of `container` are objects.
    pub fn of(container: &Json<'a>) -> Option<Self> {
        let length = container.child_count();
        let child = |index: usize| container.items().get(index).unwrap_or_else(|| &container.members()[index].1);
        let count = length.min(SAMPLE_ROWS).min(MIN_ROWS + SAMPLE_BYTES / (container.bytes() / length.max(1)));
        let rows = (0..count).map(|at| child(at * length / count).unfolded().into_owned());
        let sample: Vec<_> = rows.filter(Json::is_object).collect();
        if sample.is_empty() || sample.len() * 5 < count * 4 {
            return None;
        }
        let is_like = |row: &Json<'_>, inner: &Json<'_>| {
            inner.members().len() > 1 && inner.keys().take(64).all(|key| row.has(key))
        };
        let holds_rows = |row: &Json<'_>| {
            row.children().filter_map(|list| list.items().first()).take(64).any(|inner| is_like(row, inner))
        };
        let is_tree = sample.iter().any(holds_rows);
        let mut found = Self { columns: vec![Column::default()], sample: Vec::new(), widths: Vec::new(), is_tree };
        if !is_tree && length >= MIN_ROWS {
            sample.iter().for_each(|row| found.add(0, row));
            if found.columns.iter().any(|column| column.is_map) {
                // The first cells of a map were taken for objects with fields.
                found.columns.iter_mut().for_each(Column::forget_cells);
                sample.iter().for_each(|row| found.add(0, row));
            }
            let steps = found.order(sample.len());
            (found.sample, found.widths) = (sample, vec![OnceCell::new(); steps + 1]);
        }
        Some(found)
    }

    fn add(&mut self, place: usize, value: &Json<'_>) {
        if !self.columns[place].has_fields_in(value) {
            return self.columns[place].add(value);
        }
        value.items().iter().take(SAMPLE_ROWS).filter(|item| item.is_object()).for_each(|item| self.add(place, item));
        for (key, member) in value.members().iter().filter(|(key, member)| !is_cursor(key.as_str(), member)) {
            let (name, next) = (key.as_str(), self.columns.len());
            if place > 0 && self.columns[place].children.len() > MAX_NESTED_KEYS {
                self.columns[place].is_map = true;
                return;
            }
            if next < MAX_COLUMNS && name.len() <= MAX_NAME_BYTES && !self.columns[place].children.contains_key(name) {
                self.columns[place].children.insert(name.to_owned(), next);
                let depth = self.columns[place].depth + 1;
                self.columns.push(Column { name: name.to_owned(), parent: place, depth, ..Column::default() });
            }
            if let Some(&child) = self.columns[place].children.get(name) {
                self.add(child, member);
            }
        }
    }

    /// Gives each column that may go its step, and returns the last step.
    fn order(&mut self, rows: usize) -> usize {
        let at_top =
            |test: &dyn Fn(&Column) -> bool| self.columns.iter().filter(|one| one.depth == 1 && test(one)).count();
        let name_depth = if at_top(&|column| column.is_among(&NAMES)) > 0 { 1 } else { 2 };
        // Without an id, a row's only URL is what identifies it.
        let is_known_by_url = at_top(&|column| column.is_among(&IDS)) == 0
            && at_top(&|column| column.urls > 0) == 1
            && at_top(&|column| column.is_among(&["url", "uri", "link", "href"])) == 1;
        let mut digests = FxHashMap::default();
        let mut others = Vec::new();
        for (place, column) in self.columns.iter_mut().enumerate().filter(|(_, column)| column.cells > 0) {
            let is_copy = *digests.entry(column.digest).or_insert(place) != place;
            let is_url = column.urls > 0 && column.urls * 5 >= (column.cells - column.empty) * 4;
            let is_key = match column.depth {
                _ if is_url => is_known_by_url && column.depth == 1,
                _ if column.shared.is_some() && column.is_among(&STATES) => false,
                1 if place == 1 && column.shared.is_none() => true,
                depth => depth <= name_depth && [&IDS[..], &NAMES, &STATES].iter().any(|names| column.is_among(names)),
            };
            // A field that few rows have is what makes them unusual.
            if is_key || column.depth == 1 && column.cells <= (rows / 30).max(1) && column.cells < rows && !is_url {
                continue;
            }
            let is_shared = column.shared.is_some() && column.cells >= rows;
            column.step = if is_url { Some(URLS) } else { is_shared.then_some(SHARED) };
            if column.step.is_none() {
                others.push((if is_copy { 0 } else { column.worth(rows) }, Reverse(column.bytes), Reverse(place)));
            }
        }
        others.sort_unstable();
        for (step, (.., Reverse(place))) in (FIRST_FIELD..).zip(&others) {
            self.columns[*place].step = Some(step);
        }
        FIRST_FIELD - 1 + others.len()
    }

    /// The fewest steps that let each row do with `share` bytes, or else the most that are worth taking.
    pub fn steps_for(&self, share: usize) -> usize {
        let Some(last) = self.widths.len().checked_sub(1).filter(|_| self.width(0) > share) else { return 0 };
        if share >= WIDE_ROW_BYTES {
            return if self.width(0) - self.width(SHARED) > share / 10 { SHARED } else { 0 };
        }
        let target = |steps: usize| if steps < SHARED { share } else { share.max(MIN_ROW_BYTES) };
        let (mut low, mut high) = (0, last);
        while low < high {
            let middle = low.midpoint(high);
            if self.width(middle) <= target(middle) { high = middle } else { low = middle + 1 }
        }
        low
    }

    fn width(&self, steps: usize) -> usize {
        *self.widths[steps].get_or_init(|| {
            let bytes = self.sample.iter().map(|row| self.narrowed(row, steps, &Guide::default()).bytes() + 1);
            bytes.sum::<usize>().div_ceil(self.sample.len())
        })
    }

    /// `row` after so many `steps`. What `guide` requires stays.
    pub fn narrowed(&self, row: &Json<'a>, steps: usize, guide: &Guide<'_>) -> Json<'a> {
        if steps == 0 || !row.is_object() { row.clone() } else { self.narrow(0, row, steps, guide) }
    }

    fn narrow(&self, place: usize, value: &Json<'a>, steps: usize, guide: &Guide<'_>) -> Json<'a> {
        let column = &self.columns[place];
        if !guide.allows_cutting(value) {
            return value.clone();
        } else if !column.has_fields_in(value) {
            return clipped(value, steps, guide);
        } else if value.is_array() {
            let item = |(index, item): (usize, &Json<'a>)| match item.unfolded() {
                item if item.is_object() => self.narrow(place, &item, steps, &guide.child(None, index)),
                item => item.into_owned(),
            };
            return Json::array(value.items().iter().enumerate().map(item));
        }
        let members = value.members().iter().enumerate().filter_map(|(index, (key, member))| {
            let name = Some(key.as_str());
            let Some(&child) = column.children.get(key.as_str()) else { return Some((key.clone(), member.clone())) };
            let may_go = || !guide.requires(name, index);
            if self.columns[child].drops(member, steps) && may_go() {
                return None;
            }
            let narrowed = self.narrow(child, member, steps, &guide.child(name, index));
            let is_emptied = |inner: &Json<'_>| inner.is_object() && inner.members().is_empty();
            let is_gone = narrowed.bytes() < member.bytes()
                && (is_emptied(&narrowed) || narrowed.is_array() && narrowed.items().iter().all(is_emptied));
            (!is_gone || !may_go()).then(|| (key.clone(), narrowed))
        });
        value.with_members(members.collect())
    }

    /// Adds to `missing` the columns that `row` has and `narrowed` lacks.
    pub fn add_missing(&self, row: &Json<'_>, narrowed: &Json<'_>, missing: &mut Vec<usize>) {
        self.find_missing(0, row, narrowed, missing);
    }

    fn find_missing(&self, place: usize, whole: &Json<'_>, narrowed: &Json<'_>, missing: &mut Vec<usize>) {
        if whole.bytes() == narrowed.bytes() {
            return;
        }
        whole.items().iter().zip(narrowed.items()).for_each(|(a, b)| self.find_missing(place, a, b, missing));
        let mut kept = narrowed.members().iter().peekable();
        for (key, member) in whole.members() {
            let counterpart = kept.next_if(|(name, _)| name.as_str() == key.as_str());
            match (self.columns[place].children.get(key.as_str()), counterpart) {
                (Some(&child), Some((_, narrowed))) => self.find_missing(child, member, narrowed, missing),
                (Some(child), None) if !missing.contains(child) => missing.push(*child),
                _ => {}
            }
        }
    }

    /// The path of a column. One that the sample shares comes with its value, if that is short, and says so if one of
    /// the `shown` rows lacks it.
    pub fn label<'r>(&self, place: usize, mut shown: impl Iterator<Item = &'r Json<'a>>) -> String
    where
        'a: 'r,
    {
        let column = &self.columns[place];
        let path =
            std::iter::successors(Some(column), |column| (column.depth > 1).then(|| &self.columns[column.parent]));
        let mut names: Vec<_> = path.map(|column| column.name.as_str()).collect();
        names.reverse();
        match column.shared.as_ref().filter(|value| column.step == Some(SHARED) && value.len() <= MAX_NAME_BYTES) {
            Some(value) if shown.all(|row| has_path(row, &names)) => format!("{}={value}", names.join(".")),
            Some(value) => format!("{}={value} where present", names.join(".")),
            None => names.join("."),
        }
    }
}

impl Column {
    fn add(&mut self, cell: &Json<'_>) {
        let spelled = (cell.bytes() <= WIDE_ROW_BYTES).then(|| cell.compact());
        self.digest = FxBuildHasher.hash_one((self.digest, &spelled, cell.bytes()));
        self.shared = spelled.filter(|spelled| self.cells == 0 || self.shared.as_ref() == Some(spelled));
        self.cells += 1;
        self.bytes += cell.bytes() + self.name.len();
        self.empty += usize::from(is_empty(cell));
        self.urls += usize::from(is_url(cell));
        self.numbers += usize::from(matches!(cell, Json::Number(_)));
        self.flags += usize::from(matches!(cell, Json::Bool(_)));
    }

    fn forget_cells(&mut self) {
        let Self { name, parent, depth, children, is_map, .. } = std::mem::take(self);
        *self = Self { name, parent, depth, children, is_map, ..Self::default() };
    }

    /// Whether `value` is an object, or a list of objects, whose fields are columns of their own.
    fn has_fields_in(&self, value: &Json<'_>) -> bool {
        !self.is_map && self.depth < MAX_DEPTH && !value.items().first().unwrap_or(value).members().is_empty()
    }

    fn is_among(&self, names: &[&str]) -> bool {
        names.iter().any(|name| name.eq_ignore_ascii_case(&self.name))
    }

    /// How much it tells rows apart for a reader. The least goes first.
    fn worth(&self, rows: usize) -> u8 {
        let is_id = self.name.ends_with("_id") || self.name.ends_with("Id");
        match () {
            () if self.empty * 10 >= self.cells * 9 => 0,
            () if self.depth > 1 && !self.is_among(&NAMES) && !self.is_among(&STATES) || is_id && self.numbers == 0 => {
                1
            }
            () if self.flags == self.cells || self.cells * 2 < rows => 2,
            () if self.is_among(&["description"]) => 4,
            () if self.numbers + self.empty < self.cells => 3,
            () => 4,
        }
    }

    /// A cell that is unlike the sample's stays: one that is no URL, or has another value than the shared one.
    fn drops(&self, cell: &Json<'_>, steps: usize) -> bool {
        match self.step.filter(|&step| step <= steps) {
            Some(URLS) => is_url(cell) || is_empty(cell),
            Some(SHARED) => {
                self.shared.as_ref().is_some_and(|shared| cell.bytes() == shared.len() && cell.compact() == *shared)
            }
            step => step.is_some() && !self.has_fields_in(cell),
        }
    }
}

/// Whether `value` has a field at `path`. In a list on the way, each item must have it.
fn has_path(value: &Json<'_>, path: &[&str]) -> bool {
    let Some((name, rest)) = path.split_first() else { return true };
    let has_it = |holder: &Json<'_>| holder.unfolded().get(name).is_some_and(|inner| has_path(inner, rest));
    let value = value.unfolded();
    if value.items().is_empty() { has_it(&value) } else { value.items().iter().all(has_it) }
}

fn is_empty(cell: &Json<'_>) -> bool {
    matches!(cell, Json::Null) || cell.bytes() == 2 && !matches!(cell, Json::Number(_))
}

fn is_url(cell: &Json<'_>) -> bool {
    let has_scheme = |text: &str| text[..floor_boundary(text, 12)].contains("://") || text.starts_with("git@");
    cell.as_str().is_some_and(|text| has_scheme(text) && !text.contains([' ', '\n']))
}

/// The start of a long string. JSON and base64 are no use in part, so only their size is given.
fn clipped<'a>(value: &Json<'a>, steps: usize, guide: &Guide<'_>) -> Json<'a> {
    let width = steps.checked_sub(FIRST_CLIP).map(|clip| CLIPS[clip.min(CLIPS.len() - 1)]);
    let long = value.as_str().filter(|text| !is_short(text) && !is_url(value) && guide.min_length() == 0);
    match long.zip(width).filter(|(text, width)| text.len() > width + 3) {
        Some((text, _)) if is_base64(text, false) => Json::string(&format!("[{} bytes of base64 omitted]", text.len())),
        Some((text, _)) if inner_json(text).is_some() => {
            Json::string(&format!("[\"{} bytes of JSON omitted\"]", text.len()))
        }
        Some((text, width)) => Json::string(&format!("{}…", &text[..floor_boundary(text, width)])),
        None => value.clone(),
    }
}
