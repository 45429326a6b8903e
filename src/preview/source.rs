//! The text that a preview is made from, and the way back to the original's line numbers and offsets.

use std::fmt::Write;

use super::blobs;
use crate::store::lines::{line_breaks, line_end};

/// A shorter text.
pub(crate) struct Preview {
    pub text: String,
    /// Where to read on, if the preview starts with an unbroken part of the original.
    pub rest: Option<ResumePoint>,
}

/// A place in an original, as retrieval takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ResumePoint {
    pub line: usize,
    /// The bytes of that line that have been shown.
    pub offset: usize,
}

/// An original with its size in the place of each run of base64, and with line feeds if its lines end in returns.
pub(super) struct SourceText {
    /// `None` if it is the original.
    text: Option<String>,
    blobs: Vec<Replaced>,
    first_line: usize,
    /// What ends a line of the original.
    pub line_end: char,
    pub line_breaks: usize,
}

/// The end of one run of base64.
#[derive(Clone, Copy, Default)]
struct Replaced {
    line: usize,
    end: usize,
    original_end: usize,
    /// The lines of wrapped data that are gone up to here.
    lines_gone: usize,
}

impl SourceText {
    pub fn unchanged(original: &str, first_line: usize) -> Self {
        let line_end = line_end(original);
        let text = (line_end == '\r').then(|| original.replace('\r', "\n"));
        let line_breaks = line_breaks(text.as_deref().unwrap_or(original));
        Self { text, blobs: Vec::new(), first_line, line_end, line_breaks }
    }

    pub fn of(original: &str, first_line: usize) -> Self {
        let mut source = Self::unchanged(original, first_line);
        let (whole, mut blobs) = (source.text(original), Vec::new());
        let (mut out, mut last) = (String::new(), Replaced::default());
        for blob in blobs::find(whole) {
            let (before, folded) = (&whole[last.original_end..blob.start], line_breaks(&whole[blob.clone()]));
            let _ = write!(out, "{before}[{} bytes of base64 omitted", blob.len());
            if folded > 0 {
                let _ = write!(out, ", {} lines", folded + 1);
            }
            out.push(']');
            let (line, lines_gone) = (last.line + line_breaks(before), last.lines_gone + folded);
            last = Replaced { line, end: out.len(), original_end: blob.end, lines_gone };
            blobs.push(last);
        }
        if !blobs.is_empty() {
            let text = Some(out + &whole[last.original_end..]);
            source = Self { text, blobs, line_breaks: source.line_breaks - last.lines_gone, ..source };
        }
        source
    }

    pub fn text<'t>(&'t self, original: &'t str) -> &'t str {
        self.text.as_deref().unwrap_or(original)
    }

    /// The number that retrieval gives the line with this index.
    pub fn number(&self, index: usize) -> usize {
        let before = self.blobs[..self.blobs.partition_point(|blob| blob.line < index)].last();
        self.first_line + index + before.map_or(0, |blob| blob.lines_gone)
    }

    /// The number of the last line.
    pub fn last_number(&self, text: &str) -> usize {
        self.number(self.line_breaks + 1) - 1 - usize::from(text.ends_with('\n'))
    }

    /// `offset`, or an earlier place if it lies in the words that stand for base64.
    pub fn outside_blob(&self, text: &str, offset: usize) -> usize {
        let next = self.blobs.get(self.blobs.partition_point(|blob| blob.end <= offset));
        next.and_then(|blob| text[..blob.end].rfind('[')).map_or(offset, |start| start.min(offset))
    }

    /// Where `offset` of the text is in `original`.
    pub fn position(&self, original: &str, offset: usize) -> ResumePoint {
        let before = self.blobs[..self.blobs.partition_point(|blob| blob.end <= offset)].last();
        let shown = &original[..before.map_or(offset, |blob| blob.original_end + offset - blob.end)];
        let start = shown.rfind(self.line_end).map_or(0, |at| at + 1);
        ResumePoint { line: self.first_line + shown.matches(self.line_end).count(), offset: shown.len() - start }
    }
}
