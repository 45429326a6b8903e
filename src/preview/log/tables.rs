//! Reads CSV, TSV and text tables as rows.

use crate::preview::records::{Cell, Table};
use crate::store::lines::{Line, floor_boundary, spans};

/// The header is among so many first lines.
const HEADER_LINES: usize = 12;
/// So many lines below a header must mostly agree with it.
const PROOF_LINES: std::ops::RangeInclusive<usize> = 8..=40;
const PROOF_BYTES: usize = 128 << 10;
const MOST_COLUMNS: usize = 256;
const LONGEST_NAME: usize = 64;
/// A quoted cell may hold so many lines.
const CELL_LINES: usize = 50;
/// A larger table is looked at in parts of so many cells, to bound the memory.
const PART_CELLS: usize = 1 << 20;
const UNUSUAL_PER_PART: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Separator {
    Byte(u8),
    /// Two or more spaces.
    Gap,
    /// Any spaces, below a header in capitals. The last column takes the rest of a line.
    Space,
}

pub(crate) struct Layout {
    separator: Separator,
    header: Line,
}

pub(crate) struct Rows {
    pub(super) header: Line,
    /// Each with its rank in its part of the table.
    pub(super) unusual: Vec<(Line, usize)>,
    /// The index of the line on which each row starts.
    starts: Vec<u32>,
    /// All rows, if they are one part.
    table: Option<Table>,
}

impl Layout {
    pub fn of(text: &str) -> Option<Self> {
        let text = &text[..floor_boundary(text, PROOF_BYTES)];
        let separators = b"\t,|;".map(Separator::Byte).into_iter().chain([Separator::Gap, Separator::Space]);
        let headers = spans(text).take(HEADER_LINES).enumerate().map(|(index, span)| Line { span, index });
        let layouts =
            |header: Line| separators.clone().map(move |separator| Self { separator, header: header.clone() });
        headers.flat_map(layouts).find(|layout| layout.fits(text))
    }

    fn fits(&self, text: &str) -> bool {
        let header = &text[self.header.span.clone()];
        if matches!(self.separator, Separator::Byte(byte) if !header.as_bytes().contains(&byte)) {
            return false;
        }
        let names = self.cells(header, MOST_COLUMNS);
        let is_name =
            |name: &&str| name.len() <= LONGEST_NAME && !name.starts_with(|first: char| first.is_ascii_digit());
        let is_header = match self.separator {
            Separator::Byte(b',' | b';') => names.len() >= 2 && !header.contains(", ") && !header.ends_with([',', ';']),
            Separator::Byte(_) => names.len() >= 2,
            Separator::Gap => names.len() >= 3,
            Separator::Space => names.len() >= 3 && !header.contains(char::is_lowercase),
        };
        if !is_header || !names.iter().all(is_name) || !header.contains(char::is_alphabetic) {
            return false;
        }
        let most = if self.separator == Separator::Space { names.len() } else { MOST_COLUMNS };
        let rows: Vec<_> =
            self.rows(text).take(*PROOF_LINES.end()).map(|row| self.cells(&text[row.span], most)).collect();
        let agreeing = rows.iter().filter(|cells| cells.len() == names.len()).count();
        // The first line of a log looks like the others, and a header does not.
        let is_repeated = |(name, cell): (&&str, &&str)| !name.is_empty() && name == cell;
        let echoes = rows.iter().filter(|cells| names.iter().zip(*cells).any(is_repeated)).count();
        PROOF_LINES.contains(&agreeing) && agreeing * 5 >= rows.len() * 4 && echoes * 10 < rows.len()
    }

    fn rows<'t>(&self, text: &'t str) -> impl Iterator<Item = Line> + use<'t> {
        let is_quoted = matches!(self.separator, Separator::Byte(b',' | b';'));
        let mut lines = spans(text).enumerate().skip(self.header.index + 1);
        let rows = std::iter::from_fn(move || {
            let (index, mut span) = lines.next()?;
            let has_odd_quotes = |line: &str| memchr::memchr_iter(b'"', line.as_bytes()).count() % 2 == 1;
            if is_quoted && has_odd_quotes(&text[span.clone()]) {
                let rest = text[span.end..].split('\n').skip(1).take(CELL_LINES);
                let closing = rest.into_iter().position(has_odd_quotes).and_then(|count| lines.nth(count));
                span.end = closing.map_or(span.end, |(_, last)| last.end);
            }
            Some(Line { span, index })
        });
        // Rules and blank lines are no rows.
        rows.filter(|row| text[row.span.clone()].contains(char::is_alphanumeric))
    }

    fn cells<'t>(&self, row: &'t str, most: usize) -> Vec<&'t str> {
        match self.separator {
            Separator::Byte(separator) => {
                let row = if separator == b'|' { row.trim().trim_matches('|') } else { row };
                let (is_quoted, mut in_quotes) = (matches!(separator, b',' | b';'), false);
                let ends_cell = |letter: char| {
                    in_quotes ^= is_quoted && letter == '"';
                    !in_quotes && letter == char::from(separator)
                };
                row.split(ends_cell).take(most).map(|cell| cell.trim().trim_matches('"')).collect()
            }
            Separator::Gap => row.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).take(most).collect(),
            Separator::Space => row.split_ascii_whitespace().take(most).collect(),
        }
    }

    pub fn read(self, text: &str) -> Rows {
        let names = self.cells(&text[self.header.span.clone()], MOST_COLUMNS);
        let (mut table, mut part, mut unusual, mut starts) = (Table::new(), Vec::new(), Vec::new(), Vec::new());
        let mut take_unusual = |table: &Table, part: &[Line]| {
            let rows = table.unusual().into_iter().take(UNUSUAL_PER_PART);
            unusual.extend(rows.filter_map(|row| part.get(row).cloned()).zip(0..));
        };
        for row in self.rows(text) {
            let cells = self.cells(&text[row.span.clone()], names.len());
            // A footer, such as a count of the rows.
            if cells.len() < 2 {
                continue;
            }
            if part.len() * names.len() >= PART_CELLS {
                take_unusual(&std::mem::take(&mut table), &std::mem::take(&mut part));
            }
            table.add_row(names.iter().copied().zip(cells.into_iter().map(cell)));
            starts.push(row.index as u32);
            part.push(row);
        }
        take_unusual(&table, &part);
        Rows { header: self.header, unusual, table: (part.len() == starts.len()).then_some(table), starts }
    }
}

fn cell(text: &str) -> Cell<'_> {
    match text.trim_end_matches('%').parse::<f64>() {
        Ok(number) if number.is_finite() => Cell::Number(number),
        _ if text.is_empty() => Cell::Other,
        _ => Cell::Text(text),
    }
}

impl Rows {
    /// One line on the rows that start on the lines for whose indexes `is_omitted` holds.
    pub fn summary(&self, is_omitted: impl Fn(usize) -> bool) -> String {
        let omitted = |row: usize| self.starts.get(row).is_some_and(|&line| is_omitted(line as usize));
        let total = self.starts.len();
        match &self.table {
            Some(table) => format!("[{}]\n", table.summary(omitted)),
            None => format!("[{} of {total} rows omitted]\n", (0..total).filter(|&row| omitted(row)).count()),
        }
    }
}
