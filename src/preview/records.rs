//! Finds the rows of a list or a table that are unlike the rest, and says what the others hold.

use rustc_hash::FxHashMap;

use crate::store::lines::floor_boundary;

/// With fewer rows, nothing is usual.
const MIN_ROWS: usize = 8;
const MAX_FIELDS: usize = 128;
/// A field with more values than this is an identifier or free text.
const MAX_VALUES: usize = 64;
const MAX_VALUE_BYTES: usize = 80;
/// A value or a key is rare in at most one row of so many.
const RARE_ONE_IN: usize = 20;
/// A number is outlying this many times the spread of the middle eight tenths beyond them.
const OUTLYING_SPREADS: f64 = 3.0;
/// The summary counts the values of so many fields, with so many values each.
const SUMMED_FIELDS: usize = 2;
const SUMMED_VALUES: usize = 5;
const SUMMED_VALUE_BYTES: usize = 24;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Cell<'t> {
    Text(&'t str),
    /// With its spelling.
    Number(f64, &'t str),
    Other,
}

#[derive(Default)]
struct FieldValues {
    name: String,
    /// Each row that has it, by whether it has a text, a number or neither there.
    by_kind: [Vec<u32>; 3],
    /// The rows that have each value. `None` once there are too many values.
    values: Option<FxHashMap<String, Vec<u32>>>,
    /// One for each row with a number.
    numbers: Vec<f64>,
}

#[derive(Default)]
pub(crate) struct RowStatistics {
    rows: u32,
    fields: Vec<FieldValues>,
    places: FxHashMap<String, usize>,
}

impl RowStatistics {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn add_row<'t>(&mut self, cells: impl Iterator<Item = (&'t str, Cell<'t>)>) {
        let row = self.rows;
        self.rows = row.saturating_add(1);
        let mut expected = 0;
        for (name, cell) in cells {
            // Most rows have their fields in the same order.
            let is_expected = self.fields.get(expected).is_some_and(|field| field.name == name);
            let place = if is_expected { Some(expected) } else { self.place_of(name) };
            expected = place.map_or(expected, |place| place + 1);
            if let Some(field) = place.and_then(|place| self.fields.get_mut(place)) {
                field.add(row, cell);
            }
        }
    }

    /// The index of a field, which is added if it is new. `None` for a new one when the table is full.
    fn place_of(&mut self, name: &str) -> Option<usize> {
        if !self.is_full() && !self.places.contains_key(name) {
            self.places.insert(name.to_owned(), self.fields.len());
            let values = Some(FxHashMap::default());
            self.fields.push(FieldValues { name: name.to_owned(), values, ..FieldValues::default() });
        }
        self.places.get(name).copied()
    }

    /// Whether some fields may have been passed over.
    pub fn is_full(&self) -> bool {
        self.fields.len() >= MAX_FIELDS
    }

    /// Adds the rows of `later`, which must not be full, as `add_row` would have.
    pub fn append(&mut self, later: Self) {
        for values in later.fields {
            if let Some(place) = self.place_of(&values.name) {
                self.fields[place].append(values, self.rows);
            }
        }
        self.rows = self.rows.saturating_add(later.rows);
    }

    /// The indexes of the rows with a rare value, an extra or a missing key, or an outlying number; the oddest first.
    pub fn unusual(&self) -> Vec<usize> {
        let rows = self.rows as usize;
        let mut scores: FxHashMap<u32, f64> = FxHashMap::default();
        for field in self.fields.iter().filter(|_| rows >= MIN_ROWS) {
            field.oddities(rows, |odd, weight| {
                // Each further row that is odd in the same way tells less than the first that is odd in another.
                for (rank, &row) in odd.iter().enumerate() {
                    *scores.entry(row).or_default() +=
                        weight * (rows as f64 / odd.len() as f64).ln() / (1 + rank) as f64;
                }
            });
        }
        let mut scored: Vec<(u32, f64)> = scores.into_iter().collect();
        scored.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        scored.into_iter().map(|(row, _)| row as usize).collect()
    }

    /// For fields with few values, how many of the `omitted` rows have each, as in `; state: paid x17, open x2`.
    pub fn summary(&self, omitted: impl Fn(usize) -> bool) -> String {
        let mut fields: Vec<_> = self.fields.iter().filter_map(|field| Some((field, field.values.as_ref()?))).collect();
        let is_brief = |text: &String| text.len() <= SUMMED_VALUE_BYTES;
        fields.retain(|(field, values)| {
            let is_usual = values.values().map(Vec::len).sum::<usize>() * 2 >= self.rows as usize;
            is_usual
                && (1..=SUMMED_VALUES).contains(&values.len())
                && is_brief(&field.name)
                && values.keys().all(is_brief)
        });
        // Words that vary say the most.
        fields.sort_by_key(|(field, values)| (values.len() == 1, !field.numbers.is_empty()));
        let counted = fields.iter().filter(|_| self.rows as usize >= MIN_ROWS).filter_map(|(field, values)| {
            let tally =
                values.iter().map(|(value, rows)| (rows.iter().filter(|&&row| omitted(row as usize)).count(), value));
            let mut tally: Vec<_> = tally.filter(|(count, _)| *count > 0).collect();
            tally.sort_by(|a, b| b.0.cmp(&a.0).then(a.1.cmp(b.1)));
            let tally: Vec<String> = tally.iter().map(|(count, value)| format!("{value} x{count}")).collect();
            let name = if field.name.is_empty() { String::new() } else { format!("{}: ", field.name) };
            (!tally.is_empty()).then(|| format!("; {name}{}", tally.join(", ")))
        });
        counted.take(SUMMED_FIELDS).collect()
    }
}

impl FieldValues {
    fn add(&mut self, row: u32, cell: Cell<'_>) {
        let (kind, value) = match cell {
            Cell::Text(text) => (0, Some(text)),
            Cell::Number(number, spelling) => {
                self.numbers.push(number);
                (1, Some(spelling))
            }
            Cell::Other => (2, None),
        };
        self.by_kind[kind].push(row);
        let Some((values, value)) = self.values.as_mut().zip(value) else { return };
        let value = &value[..floor_boundary(value, MAX_VALUE_BYTES)];
        if let Some(rows) = values.get_mut(value) {
            rows.push(row);
        } else if values.len() < MAX_VALUES {
            values.insert(value.to_owned(), vec![row]);
        } else {
            self.values = None;
        }
    }

    fn append(&mut self, later: Self, first_row: u32) {
        let moved = |rows: Vec<u32>| rows.into_iter().map(move |row| row.saturating_add(first_row));
        self.by_kind.iter_mut().zip(later.by_kind).for_each(|(rows, more)| rows.extend(moved(more)));
        self.numbers.extend(later.numbers);
        self.values = self.values.take().zip(later.values).and_then(|(mut values, more)| {
            more.into_iter().for_each(|(value, rows)| values.entry(value).or_default().extend(moved(rows)));
            (values.len() <= MAX_VALUES).then_some(values)
        });
    }

    /// Visits each set of rows that are odd in one way, with the weight of that way.
    fn oddities(&self, rows: usize, mut visit: impl FnMut(&[u32], f64)) {
        let is_rare = |count: usize, among: usize| count <= (among / RARE_ONE_IN).max(1);
        let mut having = self.by_kind.concat();
        having.sort();
        having.dedup();
        if is_rare(having.len(), rows) {
            return visit(&having, 1.0);
        }
        if having.len() < rows && is_rare(rows - having.len(), rows) {
            visit(&(0..rows as u32).filter(|row| having.binary_search(row).is_err()).collect::<Vec<_>>(), 1.0);
        }
        self.by_kind.iter().filter(|kind| is_rare(kind.len(), having.len())).for_each(|kind| visit(kind, 1.0));
        if let Some(values) = &self.values {
            let mut rare: Vec<_> = values.values().filter(|rows| is_rare(rows.len(), having.len())).collect();
            rare.sort();
            // Where many values are rare, being rare is usual.
            let share = rare.iter().map(|rows| rows.len()).sum::<usize>() as f64 / having.len() as f64;
            if share <= 0.25 {
                rare.iter().for_each(|rows| visit(rows, 1.0 - 3.0 * share));
            }
        }
        self.outliers().iter().for_each(|side| visit(side, 1.0));
    }

    /// The rows far below and far above the rest, the farthest first.
    fn outliers(&self) -> [Vec<u32>; 2] {
        if self.numbers.len() < MIN_ROWS {
            return [Vec::new(), Vec::new()];
        }
        let (mut numbers, tenth) = (self.numbers.clone(), self.numbers.len().div_ceil(10));
        let [low, high] =
            [tenth, numbers.len() - 1 - tenth].map(|rank| *numbers.select_nth_unstable_by(rank, f64::total_cmp).1);
        let reach = OUTLYING_SPREADS * (high - low);
        let rising = |is_far: &dyn Fn(f64) -> bool| {
            let rows = self.numbers.iter().zip(&self.by_kind[1]);
            let mut far: Vec<_> = rows.filter(|(number, _)| is_far(**number)).collect();
            far.sort_by(|a, b| a.0.total_cmp(b.0));
            far.into_iter().map(|(_, &row)| row)
        };
        [rising(&|number| number < low - reach).collect(), rising(&|number| number > high + reach).rev().collect()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_of_each_kind_of_odd_row_comes_before_a_second() {
        let mut table = RowStatistics::new();
        for row in 0..200_u8 {
            let id = format!("id{row}");
            let state = Cell::Text(if (50..55).contains(&row) { "held" } else { "done" });
            let time = Cell::Number(if row == 70 { 9000.0 } else { f64::from(row) }, &id);
            let cells = [("id", Cell::Text(&id)), ("ms", time), ("state", state), ("note", Cell::Other)];
            table.add_row(cells.into_iter().take(match row {
                90 => 2,
                110 => 4,
                _ => 3,
            }));
        }
        assert_eq!(table.unusual(), [70, 90, 110, 50, 51, 52, 53, 54]);
        assert_eq!(table.summary(|row| row > 50), "; state: done x144, held x4");
    }

    #[test]
    fn two_parts_tell_what_the_whole_does() {
        let of = |rows: std::ops::Range<u8>| {
            let mut table = RowStatistics::new();
            for row in rows {
                let (id, state) = (format!("id{}", row % 100), if row % 90 == 7 { "held" } else { "done" });
                let time = Cell::Number(if row == 170 { 9000.0 } else { f64::from(row) }, &id);
                let cells =
                    [("id", Cell::Text(&id)), ("ms", time), ("state", Cell::Text(state)), ("note", Cell::Other)];
                table.add_row(cells.into_iter().take(3 + usize::from(row == 150)));
            }
            table
        };
        let told = |table: &RowStatistics| (table.unusual(), table.summary(|row| row % 3 > 0));
        for split in [0, 1, 50, 151, 200] {
            let mut parts = of(0..split);
            parts.append(of(split..200));
            assert_eq!(told(&parts), told(&of(0..200)), "{split}");
        }
    }
}
