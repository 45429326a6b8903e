//! What a text is built of, and so which scanner finds its landmarks.

use super::blocks::BlockStyle;
use super::outline::{self, Landmarks, TOP};
use super::{blocks, changes, document, html, listing, snapshot};
use crate::preview::sample::Sample;

/// With fewer landmarks than this, another scanner is tried too.
const MIN_LANDMARKS: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::preview) enum Structure {
    /// A diff, a version history, or both.
    Changes,
    /// A web page's accessibility tree.
    Snapshot,
    /// Search results.
    Matches,
    Paths,
    Html,
    /// Prose under headings.
    Document,
    /// Settings or file names under the names of their sections or folders.
    Sections,
    /// A tree that is drawn with lines.
    Tree,
    /// Indented blocks of statements.
    Code,
    /// Indented blocks of keys or elements, as in YAML and XML.
    Data,
    #[default]
    Unknown,
}

impl Structure {
    pub fn of(sample: &Sample) -> Self {
        match () {
            () if changes::is_likely(sample) => Self::Changes,
            () if snapshot::is_likely(sample) => Self::Snapshot,
            () if listing::are_matches(sample) => Self::Matches,
            () if listing::are_paths(sample) => Self::Paths,
            () if html::is_likely(sample) => Self::Html,
            () if document::is_likely(sample) => Self::Document,
            () if document::has_sections(sample) => Self::Sections,
            () if sample.reaches(0.5, |line| line.contains("─ ") || line.contains("─┬ ")) => Self::Tree,
            () if !blocks::are_likely(sample) || document::is_plain_prose(sample) => Self::Unknown,
            () if blocks::are_data(sample) => Self::Data,
            () => Self::Code,
        }
    }

    /// The landmarks of `text`, and what to call them.
    pub(super) fn outline(self, text: &str, has_gutter: bool) -> (Landmarks, String) {
        let (mut found, lines) = (Landmarks::default(), || outline::lines(text, has_gutter));
        let mut title = None;
        match self {
            Self::Changes => title = changes::scan(lines(), &mut found),
            Self::Snapshot => snapshot::scan(lines(), &mut found),
            Self::Matches => title = Some(listing::scan_matches(lines(), &mut found)),
            Self::Paths => title = Some(listing::scan_paths(lines(), &mut found)),
            Self::Html => html::scan(text, &mut found),
            Self::Document | Self::Sections | Self::Unknown => {
                document::scan(lines(), self == Self::Document, &mut found)
            }
            Self::Code => blocks::scan(lines(), BlockStyle::Code, &mut found),
            Self::Data => blocks::scan(lines(), BlockStyle::Data, &mut found),
            Self::Tree => blocks::scan(lines(), BlockStyle::Tree, &mut found),
        }
        if found.entries.len() < MIN_LANDMARKS && matches!(self, Self::Html | Self::Document | Self::Unknown) {
            found.entries.iter_mut().for_each(|entry| entry.rank = TOP);
            blocks::scan(lines(), if self == Self::Html { BlockStyle::Data } else { BlockStyle::Code }, &mut found);
        }
        if memchr::memmem::find(text.as_bytes(), b" <==").is_some() {
            found.add_files(lines());
        }
        (found, title.unwrap_or_else(|| "Outline".to_owned()))
    }

    /// Whether the text is read from top to bottom, so that the page matters more than the outline.
    pub(super) fn is_read_through(self) -> bool {
        !matches!(self, Self::Changes | Self::Snapshot | Self::Matches | Self::Paths)
    }
}
