//! The preview of CSV, TSV and text in columns: the header, and whole rows.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::failure::{Detector, SPLIT_BYTES};
use super::ranking::{Ranking, Signature};
use super::records::{Cell, RowStatistics};
use super::sample::Sample;
use super::source::{Preview, ResumePoint, SourceText};
use super::spelling::{CANDIDATE, judge};
use super::wanted;
use crate::store::lines::{Line, WHOLE_LINE, cost, floor_boundary, line_around, spans};
use crate::threads;

/// The header is among so many first lines.
const HEADER_LINES: usize = 12;
/// So many lines below a header must mostly agree with it.
const PROOF_LINES: std::ops::RangeInclusive<usize> = 8..=40;
const PROOF_BYTES: usize = 128 << 10;
const MAX_COLUMNS: usize = 256;
const MAX_NAME_BYTES: usize = 64;
/// A quoted cell may hold so many lines.
const CELL_LINES: usize = 50;
/// A larger table is looked at in parts of so many cells, to bound the memory.
const PART_CELLS: usize = 1 << 20;
const UNUSUAL_PER_PART: usize = 100;
/// So many lines with a word for failure are judged.
const MAX_SUSPECTS: usize = 5000;
/// Set aside for the words that mark the gap, and for the number of a row in it.
const MARKER_BYTES: usize = 64;
const NUMBER_BYTES: usize = 9;

#[derive(Clone, Copy, PartialEq)]
enum Separator {
    Byte(u8),
    /// Two or more spaces.
    Gap,
    /// Any spaces, below a header in capitals. The last column takes the rest of a line.
    Space,
}

pub(super) struct TableLayout {
    separator: Separator,
    header: Line,
}

/// A table that has been read.
pub(super) struct TextTable {
    /// Where each row starts, and the index of that line. The last is the end of the last row.
    starts: Vec<(u32, u32)>,
    /// The rows that were asked for, and those that fail or are unusual; each the most telling first.
    asked: Vec<usize>,
    notable: Vec<usize>,
    /// All rows, if they are one part.
    table: Option<RowStatistics>,
}

impl TableLayout {
    /// `None` unless a header near the start suits the rows below it, and most lines of `sample`.
    pub fn of(text: &str, sample: &Sample) -> Option<Self> {
        u32::try_from(text.len()).ok()?;
        let text = &text[..floor_boundary(text, PROOF_BYTES)];
        let separators = b"\t,|;".map(Separator::Byte).into_iter().chain([Separator::Gap, Separator::Space]);
        let headers = spans(text).take(HEADER_LINES).enumerate().map(|(index, span)| Line { span, index });
        let layouts =
            |header: Line| separators.clone().map(move |separator| Self { separator, header: header.clone() });
        // A document may open with a table.
        let goes_on = |layout: &Self| {
            sample.has_gutter || sample.reaches(0.7, |line| layout.cells(line, 2).len() == 2 || line.contains('"'))
        };
        headers.flat_map(layouts).find(|layout| layout.fits(text) && goes_on(layout))
    }

    fn fits(&self, text: &str) -> bool {
        let header = &text[self.header.span.clone()];
        if matches!(self.separator, Separator::Byte(byte) if !header.as_bytes().contains(&byte)) {
            return false;
        }
        let names = self.cells(header, MAX_COLUMNS);
        let is_name =
            |name: &&str| name.len() <= MAX_NAME_BYTES && !name.starts_with(|first: char| first.is_ascii_digit());
        let is_header = match self.separator {
            Separator::Byte(b',' | b';') => {
                // Prose and code have commas too, but longer phrases and brackets between them.
                let is_label = |name: &&str| name.split(' ').count() <= 3 && !name.contains(['=', '{', ':']);
                let is_spaced = header.contains(", ") || header.contains("; ");
                names.len() >= 2
                    && !header.trim_end().ends_with([',', ';'])
                    && (!is_spaced || names.iter().all(is_label))
            }
            Separator::Byte(_) => names.iter().filter(|name| !name.is_empty()).count() >= 2,
            Separator::Gap => names.len() >= 3,
            Separator::Space => {
                names.len() >= 3 && !header.contains(char::is_lowercase) && header.trim().contains("  ")
            }
        };
        if !is_header || !names.iter().all(is_name) || !header.contains(char::is_alphabetic) {
            return false;
        }
        let max = if self.separator == Separator::Space { names.len() } else { MAX_COLUMNS };
        let rows: Vec<_> =
            self.rows(text).take(*PROOF_LINES.end()).map(|row| self.cells(&text[row.span], max)).collect();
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

    fn cells<'t>(&self, row: &'t str, max: usize) -> Vec<&'t str> {
        match self.separator {
            Separator::Byte(separator) => {
                let row = if separator == b'|' { row.trim().trim_matches('|') } else { row };
                let (is_quoted, mut in_quotes) = (matches!(separator, b',' | b';'), false);
                if !is_quoted || memchr::memchr(b'"', row.as_bytes()).is_none() {
                    let (mut cells, mut start) = (Vec::with_capacity(max), 0);
                    let ends = memchr::memchr_iter(separator, row.as_bytes()).chain([row.len()]).take(max);
                    cells.extend(ends.map(|end| row[std::mem::replace(&mut start, end + 1)..end].trim_ascii()));
                    return cells;
                }
                let ends_cell = |letter: char| {
                    in_quotes ^= is_quoted && letter == '"';
                    !in_quotes && letter == char::from(separator)
                };
                row.split(ends_cell).take(max).map(|cell| cell.trim().trim_matches('"')).collect()
            }
            Separator::Gap => row.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).take(max).collect(),
            Separator::Space => row.split_ascii_whitespace().take(max).collect(),
        }
    }

    pub fn read(self, text: &str, detector: &Detector) -> TextTable {
        let names = self.cells(&text[self.header.span.clone()], MAX_COLUMNS);
        let (mut table, mut unusual, mut starts) = (RowStatistics::new(), Vec::new(), Vec::new());
        let (mut part_start, mut end) = (0, (0, 0));
        let mut take_unusual = |table: &RowStatistics, first: usize| {
            unusual.extend((0..).zip(table.unusual().into_iter().take(UNUSUAL_PER_PART).map(|row| first + row)));
        };
        let read_rows = || {
            for row in self.rows(text) {
                let cells = self.cells(&text[row.span.clone()], names.len());
                // A footer, such as a count of the rows.
                if cells.len() < 2 {
                    continue;
                }
                if (starts.len() - part_start) * names.len() >= PART_CELLS {
                    take_unusual(&std::mem::take(&mut table), std::mem::replace(&mut part_start, starts.len()));
                }
                table.add_row(names.iter().copied().zip(cells.into_iter().map(cell)));
                starts.push((row.span.start as u32, row.index as u32));
                end = (text.len().min(row.span.end + 1) as u32, row.index as u32 + 1);
            }
        };
        let find_suspects = || wanted::matches(text, &CANDIDATE).take(MAX_SUSPECTS).collect::<Vec<_>>();
        let ((), suspects) = threads::join(text.len() > SPLIT_BYTES, read_rows, find_suspects);
        take_unusual(&table, part_start);
        starts.push(end);

        let row_at = |offset: usize| {
            starts
                .partition_point(|&(start, _)| start as usize <= offset)
                .checked_sub(1)
                .filter(|row| row + 1 < starts.len())
        };
        let mut asked = wanted::lines(text, text, detector);
        asked.sort_by_key(|wanted| wanted.rivals);
        // A failure that many rows share is a usual value, and gets one row.
        let mut failures = Ranking::default();
        for (_, mark) in suspects {
            let words = &text[line_around(text, mark, WHOLE_LINE)];
            if let Some((row, strength)) = row_at(mark).zip(judge(words)) {
                failures.add(row, Signature::of(words, strength));
            }
        }
        let failing = failures.ranked().into_iter().filter(|(_, is_repeat)| !is_repeat).map(|(row, _)| row);
        let mut notable: Vec<(usize, usize)> = (0..).zip(failing).chain(unusual).collect();
        notable.sort_by_key(|&(rank, _)| rank);
        TextTable {
            asked: asked.iter().filter_map(|wanted| row_at(wanted.mark)).collect(),
            notable: notable.into_iter().map(|(_, row)| row).collect(),
            table: (part_start == 0).then_some(table),
            starts,
        }
    }
}

fn cell(text: &str) -> Cell<'_> {
    match text.trim_end_matches('%').parse::<f64>() {
        Ok(number) if number.is_finite() => Cell::Number(number, text),
        _ if text.is_empty() => Cell::Other,
        _ => Cell::Text(text),
    }
}

impl TextTable {
    /// `None` if the header and the first row do not fit.
    pub fn preview(&self, text: &str, source: &SourceText, allowance: usize) -> Option<Preview> {
        let (count, start) = (self.starts.len() - 1, |row: usize| self.starts[row].0 as usize);
        let (row, number) =
            (|row: usize| &text[start(row)..start(row + 1)], |row: usize| source.number(self.starts[row].1 as usize));
        let price = |part: &str| if part.len() > allowance { usize::MAX } else { cost(part) };
        let mut left = allowance.checked_sub(price(&text[..start(count.min(1))]).saturating_add(MARKER_BYTES))?;
        let mut spend = |price: usize, keeping: usize| {
            left.checked_sub(price).filter(|&rest| rest >= keeping).map(|rest| left = rest).is_some()
        };
        // No summary is longer than the one of all rows.
        let has_summary = spend(cost(&self.summary(|_| true)), allowance / 4);
        let footer =
            Some(&text[start(count)..]).filter(|footer| footer.is_empty() || spend(price(footer), allowance / 2));

        let mut chosen = BTreeMap::new();
        for (rows, keeping) in [(&self.asked, allowance / 8), (&self.notable, allowance / 4)] {
            for &index in rows.iter().filter(|&&index| index > 0) {
                if !chosen.contains_key(&index) && spend(price(row(index)).saturating_add(NUMBER_BYTES), keeping) {
                    chosen.insert(index, row(index));
                }
            }
        }
        // The head takes three rows for each that the tail takes.
        let (mut head, mut tail) = (count.min(1), count);
        let mut take = |index: usize| chosen.remove(&index).is_some() || spend(price(row(index)), 0);
        while head < tail {
            if head > 3 * (count - tail) && take(tail - 1) {
                tail -= 1;
            } else if take(head) {
                head += 1;
            } else {
                break;
            }
        }

        let mut out = text[..start(head)].to_owned();
        if head < tail {
            let _ = match chosen.is_empty() {
                true => writeln!(out, "[... lines {}-{} cut ...]", number(head), number(tail) - 1),
                false => writeln!(out, "[... cut from line {}, except:]", number(head)),
            };
            chosen
                .iter()
                .for_each(|(&index, row)| _ = writeln!(out, "{}: {}", number(index), row.trim_end_matches('\n')));
            if has_summary {
                out += &self.summary(|row| (head..tail).contains(&row) && !chosen.contains_key(&row));
            }
            if !chosen.is_empty() && tail < count {
                let _ = writeln!(out, "[... resumes at line {}]", number(tail));
            }
        }
        out += &text[start(tail)..start(count)];
        out += footer.unwrap_or("[... the lines after the last row are cut]\n");
        Some(Preview { text: out, rest: (head < tail).then(|| ResumePoint { line: number(head), offset: 0 }) })
    }

    /// One line on the rows for whose indexes `is_omitted` holds.
    fn summary(&self, is_omitted: impl Fn(usize) -> bool) -> String {
        let total = self.starts.len() - 1;
        let values = self.table.as_ref().map(|table| table.summary(&is_omitted)).unwrap_or_default();
        format!("[{} of {total} rows omitted{values}]\n", (0..total).filter(|&row| is_omitted(row)).count())
    }
}
