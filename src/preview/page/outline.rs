//! The entries of an outline, and the lines that scanners find them in.

use crate::preview::gutter;
use crate::store::lines::{floor_boundary, spans};

/// Entries get their place in the order of their ranks. These three come before all landmarks.
pub(super) const ASKED: usize = 0;
pub(super) const FAILURE: usize = 1;
pub(super) const ODD_CHANGE: usize = 2;
/// The rank of the shallowest landmarks.
pub(super) const TOP: usize = 3;
const RANKS: usize = 20;
/// More entries of one rank than this could never all be shown.
const MAX_PER_RANK: usize = 20_000;
const MAX_OWNERS: usize = 200_000;

/// One line of the text, without its own number and its line end.
#[derive(Clone, Copy)]
pub(super) struct TextLine<'t> {
    pub index: usize,
    pub text: &'t str,
}

/// The lines of `text`. With `has_gutter`, a line that has no number of its own counts as blank.
pub(super) fn lines(text: &str, has_gutter: bool) -> impl Iterator<Item = TextLine<'_>> {
    let text = text.trim_start_matches('\u{feff}');
    spans(text).enumerate().map(move |(index, span)| {
        let line = &text[span];
        let line = line.strip_suffix('\r').unwrap_or(line);
        TextLine { index, text: if has_gutter { gutter::split(line).map_or("", |(_, rest)| rest) } else { line } }
    })
}

pub(super) struct OutlineEntry {
    /// The index of its line, and where in that line it starts.
    pub place: (usize, usize),
    pub text: String,
    pub rank: usize,
    /// The entry without which this one would be misread, such as the file of a changed line.
    pub owner: Option<usize>,
}

#[derive(Default)]
pub(super) struct Landmarks {
    pub entries: Vec<OutlineEntry>,
    /// From each of these lines on, the entry that owns the text. `None` is an owner that found no place.
    owners: Vec<(usize, Option<usize>)>,
    per_rank: [usize; RANKS],
    /// Whether some landmarks found no place.
    pub is_partial: bool,
}

impl Landmarks {
    /// Adds an entry for the line with the index `line`, and returns its place among the entries.
    pub fn add(&mut self, line: usize, rank: usize, text: impl FnOnce() -> String) -> Option<usize> {
        let rank = rank.min(RANKS - 1);
        self.per_rank[rank] += 1;
        let is_full = self.per_rank[rank] > MAX_PER_RANK;
        self.is_partial |= is_full;
        (!is_full).then(|| self.push(OutlineEntry { place: (line, 0), text: text(), rank, owner: None }))
    }

    /// Adds an entry that owns the lines from its own to the next owner's.
    pub fn add_owner(&mut self, line: usize, rank: usize, owner: Option<usize>, text: &str) -> Option<usize> {
        let entry = || OutlineEntry { place: (line, 0), text: text.to_owned(), rank, owner };
        let added = (self.owners.len() < MAX_OWNERS).then(|| self.push(entry()));
        self.is_partial |= added.is_none();
        if self.owners.len() <= MAX_OWNERS {
            self.owners.push((line, added));
        }
        added
    }

    /// Adds a line of the text under its owner. A line whose owner has no entry is left out.
    pub fn add_owned(&mut self, place: (usize, usize), rank: usize, text: String) {
        let owner = self.owners[..self.owners.partition_point(|&(line, _)| line <= place.0)].last();
        if owner.is_none_or(|(_, entry)| entry.is_some()) {
            self.push(OutlineEntry { place, text, rank, owner: owner.and_then(|&(_, entry)| entry) });
        }
    }

    /// In files that were printed together, as by `head` and `tail`, puts each entry under the name of its file.
    pub fn add_files<'t>(&mut self, lines: impl Iterator<Item = TextLine<'t>>) {
        let (landmarks, has_owners) = (self.entries.len(), !self.owners.is_empty());
        for line in lines.filter(|line| !has_owners && line.text.starts_with("==> ") && line.text.ends_with(" <==")) {
            self.add_owner(line.index, TOP, None, &clipped(line.text, 240));
        }
        for entry in self.entries[..landmarks].iter_mut().filter(|entry| !has_owners && entry.owner.is_none()) {
            let before = &self.owners[..self.owners.partition_point(|&(line, _)| line <= entry.place.0)];
            (entry.owner, entry.rank) = (before.last().and_then(|&(_, file)| file), entry.rank + 1);
        }
    }

    fn push(&mut self, entry: OutlineEntry) -> usize {
        self.entries.push(entry);
        self.entries.len() - 1
    }
}

/// Up to `max` bytes of `text`, with an ellipsis if there was more.
pub(super) fn clipped(text: &str, max: usize) -> String {
    if text.len() <= max { text.to_owned() } else { format!("{}…", text[..floor_boundary(text, max)].trim_end()) }
}

pub(super) fn indent(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}
