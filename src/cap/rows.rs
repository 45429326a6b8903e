//! Which items or members of a JSON container get a place before the others.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use crate::json::{Json, recurse};
use crate::preview::failure::{Detector, Signatures};
use crate::preview::ranking::Ranking;
use crate::preview::records::{Cell, RowStatistics};
use crate::store::cursor;
use crate::store::reading::MAX_COLUMNS;
use crate::threads;

/// The fields of nested objects count as a row's own down to this level.
const MAX_LEVELS: usize = 3;
/// A term that more than one row of so many contains singles out none.
const FOCUS_ONE_IN: usize = 3;
/// Fewer rows are not worth a thread.
const THREAD_ROWS: usize = 1000;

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
    pub fn of(container: &Json<'_>, has_rows: bool, detector: Option<&Detector>, signatures: &mut Signatures) -> Self {
        let length = container.child_count();
        let detector = detector.filter(|_| length > 1);
        let RowScan { failures, table, .. } =
            detector.map(|detector| RowScan::of(container, has_rows, detector, signatures)).unwrap_or_default();
        let patterns = detector.map_or(&[][..], |detector| detector.focus.patterns());
        let mut focused: Vec<Vec<usize>> = patterns
            .iter()
            .map(|pattern| {
                let rows = container
                    .children()
                    .enumerate()
                    .filter(|&(index, child)| pattern.is_match(key_at(container, index)) || mentions(child, pattern));
                rows.map(|(index, _)| index).collect()
            })
            .collect();
        focused.retain(|rows| rows.len() <= (length / FOCUS_ONE_IN).max(1));
        focused.sort_by_key(Vec::len);
        Self {
            cursors: cursor::holders(container).into_iter().collect(),
            focused: focused.concat(),
            failing: failures.ranked().into_iter().map(|(index, _)| index).collect(),
            unusual: table.as_ref().map(RowStatistics::unusual).unwrap_or_default(),
            table,
        }
    }
}

/// The failing rows and the statistics that one pass over a container's rows gives.
#[derive(Default)]
struct RowScan {
    failures: Ranking<usize>,
    table: Option<RowStatistics>,
    /// Holds the names of one row's cells.
    names: String,
}

impl RowScan {
    fn of(container: &Json<'_>, has_rows: bool, detector: &Detector, signatures: &mut Signatures) -> Self {
        let rows = || container.children().enumerate();
        let new = || Self { table: has_rows.then(RowStatistics::new), ..Self::default() };
        // Folded rows are plain text, which another thread can read. It takes them from the middle on.
        let mut split = container.child_count() / 2;
        split = rows().skip(split).filter(|(_, row)| !row.is_folded()).last().map_or(split, |(index, _)| index + 1);
        let later: Vec<_> =
            rows().skip(split).filter_map(|(index, row)| Some((key_at(container, index), row.as_folded()?))).collect();
        let add_later = |mut scan: Self| {
            for (index, (key, row)) in (split..).zip(&later) {
                scan.add(index, key, &Json::Folded(*row), detector, &mut Signatures::default());
            }
            scan
        };
        let mut add_first = |mut scan: Self| {
            rows()
                .take(split)
                .for_each(|(index, row)| scan.add(index, key_at(container, index), row, detector, signatures));
            scan
        };
        let (mut first, second) = threads::join(later.len() > THREAD_ROWS, || add_first(new()), || add_later(new()));
        if second.table.as_ref().is_some_and(RowStatistics::is_full) {
            return add_later(first);
        }
        first.failures.append(second.failures);
        first.table.iter_mut().zip(second.table).for_each(|(table, later)| table.append(later));
        first
    }

    fn add(&mut self, index: usize, key: &str, child: &Json<'_>, detector: &Detector, signatures: &mut Signatures) {
        // The parts of an unfolded row do not outlive it, and others will get their ids.
        let (row, mut unshared) = (child.unfolded(), Signatures::default());
        if let Some(signature) = detector.row(key, &row, if child.is_folded() { &mut unshared } else { signatures }) {
            self.failures.add(index, signature);
        }
        if let Some(table) = &mut self.table {
            add_row(&row, &mut self.names, table);
        }
    }
}

/// The key of the child at `index`; empty in an array.
fn key_at<'c>(container: &'c Json<'_>, index: usize) -> &'c str {
    container.members().get(index).map_or("", |(key, _)| key.as_str())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folded_rows_are_favoured_as_others_are() {
        let row = |n: usize, keys: usize| {
            let status = if n % 1700 == 11 { "failed" } else { "done" };
            let note = if n.is_multiple_of(2) {
                "ERROR retry"
            } else if n == 8001 {
                "ERROR disk is full"
            } else {
                "fine"
            };
            format!(r#"{{"key{}":1,"status":"{status}","note":"{note}","ms":{}}}"#, n % keys, n % 9 + n / 8999 * 500)
        };
        // With many keys, the second half has more fields than it can count.
        for keys in [2, 190] {
            let text = format!("[{}]", (0..9000).map(|n| row(n, keys)).collect::<Vec<_>>().join(","));
            let whole = Json::parse(&text).unwrap();
            let told = |rows: &Json<'_>| {
                let favoured = Favoured::of(rows, true, Some(&Detector::default()), &mut Signatures::default());
                (favoured.failing, favoured.unusual, favoured.table.unwrap().summary(|_| true))
            };
            assert!(told(&whole).0[..3].contains(&8001));
            assert_eq!(told(&whole.map_children(|_, row| row.clone().folded())), told(&whole));
        }
    }
}
