//! Which items or members of a JSON container get a place before the others.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::json::{Json, recurse};
use crate::preview::failure::Detector;
use crate::preview::ranking::{Ranking, Signature};
use crate::preview::records::{Cell, RowStatistics};
use crate::store::cursor;
use crate::store::reading::MAX_COLUMNS;

/// The fields of nested objects count as a row's own down to this level.
const MAX_LEVELS: usize = 3;
/// A term that more than one row of so many contains singles out none.
const FOCUS_ONE_IN: usize = 3;

/// Parts of a container, by their indexes.
#[derive(Default)]
pub(super) struct Favoured {
    /// Each with the bytes that its cursors need.
    pub cursors: BTreeMap<usize, usize>,
    pub focused: Vec<usize>,
    /// The most telling first.
    pub failing: Vec<usize>,
    pub unusual: Vec<usize>,
    /// `None` for one record, whose members are no rows.
    pub table: Option<RowStatistics>,
}

impl Favoured {
    pub fn of(
        container: &Json<'_>,
        has_rows: bool,
        detector: Option<&Detector>,
        signatures: &mut FxHashMap<usize, Option<Signature>>,
    ) -> Self {
        let key_at = |index: usize| container.members().get(index).map_or("", |(key, _)| key.as_str());
        let length = container.items().len() + container.members().len();
        let detector = detector.filter(|_| length > 1);
        let mut ranking = Ranking::new();
        let mut table = detector.filter(|_| has_rows).map(|_| RowStatistics::new());
        let mut names = String::new();
        for (index, child) in container.children().enumerate() {
            let Some(detector) = detector else { break };
            // The parts of an unfolded row do not outlive it, and others will get their ids.
            let (row, mut unshared) = (child.unfolded(), FxHashMap::default());
            let known = if child.is_folded() { &mut unshared } else { &mut *signatures };
            if let Some(signature) = detector.row(key_at(index), &row, known) {
                ranking.add(index, signature);
            }
            if let Some(table) = &mut table {
                add_row(&row, &mut names, table);
            }
        }
        let patterns = detector.map_or(&[][..], |detector| detector.focus.patterns());
        let mut focused: Vec<Vec<usize>> = patterns
            .iter()
            .map(|pattern| {
                let rows = container
                    .children()
                    .enumerate()
                    .filter(|&(index, child)| pattern.is_match(key_at(index)) || mentions(child, pattern));
                rows.map(|(index, _)| index).collect()
            })
            .collect();
        focused.retain(|rows| rows.len() <= (length / FOCUS_ONE_IN).max(1));
        focused.sort_by_key(Vec::len);
        Self {
            cursors: cursor::holders(container).into_iter().collect(),
            focused: focused.concat(),
            failing: ranking.ranked().into_iter().map(|(index, _)| index).collect(),
            unusual: table.as_ref().map(RowStatistics::unusual).unwrap_or_default(),
            table,
        }
    }
}

fn mentions(value: &Json<'_>, pattern: &regex::Regex) -> bool {
    match (value.source(), value) {
        // The text as it was read has keys and numbers too, and is searched at once.
        (Some(text), _) if !text.contains('\\') => pattern.is_match(text),
        (_, Json::String(text) | Json::Number(text)) => pattern.is_match(text.as_str()),
        (_, Json::Folded(_)) => mentions(&value.unfolded(), pattern),
        _ => {
            value.keys().any(|key| pattern.is_match(key))
                || value.children().any(|child| recurse(|| mentions(child, pattern)))
        }
    }
}

fn add_row(row: &Json<'_>, names: &mut String, table: &mut RowStatistics) {
    let mut cells = Vec::with_capacity(16);
    names.clear();
    add_cells(row, 0..0, MAX_LEVELS, names, &mut cells);
    table.add_row(cells.into_iter().map(|(name, cell)| (&names[name], cell)));
}

/// Each cell's name is a span of `names`, so that a cell costs no allocation.
fn add_cells<'v>(
    value: &'v Json<'_>,
    name: Range<usize>,
    levels: usize,
    names: &mut String,
    cells: &mut Vec<(Range<usize>, Cell<'v>)>,
) {
    // A row that is a list, as from a database, has its columns for fields.
    if levels == 0 || value.children().next().is_none() || (value.is_array() && levels < MAX_LEVELS) {
        return cells.push((
            name,
            match value {
                Json::String(text) => Cell::Text(text.as_str()),
                Json::Bool(is_true) => Cell::Text(if *is_true { "true" } else { "false" }),
                Json::Array(_) if value.items().is_empty() => Cell::Text("[]"),
                Json::Number(spelling) => {
                    value.as_f64().map_or(Cell::Other, |number| Cell::Number(number, spelling.as_str()))
                }
                _ => Cell::Other,
            },
        ));
    }
    for (index, child) in value.children().enumerate().take(MAX_COLUMNS) {
        let start = names.len();
        if !name.is_empty() {
            names.extend_from_within(name.clone());
            names.push('.');
        }
        let _ = match value.members().get(index) {
            Some((key, _)) if key.as_str().len() <= 60 => names.write_str(key.as_str()),
            Some((key, _)) => write!(names, "{:.60}", key.as_str()),
            None => write!(names, "[{index}]"),
        };
        add_cells(child, start..names.len(), levels - 1, names, cells);
    }
}
