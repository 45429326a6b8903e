//! The preview of a text, whatever its kind.

use super::failure::Detector;
use super::kind::TextKind;
use super::log::LogPreviewer;
use super::page::Page;
use super::sample::Sample;
use super::source::{Preview, SourceText};
use super::table::TextTable;

/// What is learnt of a text once, so that each preview costs only what it keeps.
pub(crate) struct Previewer {
    source: SourceText,
    treatment: Treatment,
}

enum Treatment {
    Log(Box<LogPreviewer>),
    /// The page stands in when the header and a row do not fit.
    Table(Box<TextTable>, Page),
    Page(Page),
}

impl Previewer {
    /// Retrieval gives the first line of `original` the number `first_line`. Without a `detector`, a preview is the
    /// plain head and tail.
    pub fn new(original: &str, detector: Option<&Detector>, first_line: usize) -> Self {
        let Some(detector) = detector else {
            let source = SourceText::unchanged(original, first_line);
            return Self { source, treatment: Treatment::Log(Box::default()) };
        };
        let source = SourceText::of(original, first_line);
        let text = source.text(original);
        let sample = Sample::of(text);
        let treatment = match TextKind::of(text, &sample) {
            TextKind::Log { has_times_or_levels } => {
                Treatment::Log(Box::new(LogPreviewer::of(text, &sample, has_times_or_levels, detector)))
            }
            TextKind::Table(layout) => Treatment::Table(Box::new(layout.read(text, detector)), Page::default()),
            TextKind::Page(structure) => Treatment::Page(Page::of(text, &source, &sample, structure, detector)),
        };
        Self { source, treatment }
    }

    /// About `allowance` bytes of `original`, as they would be escaped in JSON.
    pub fn preview(&self, original: &str, allowance: usize) -> Preview {
        let (source, text) = (&self.source, self.source.text(original));
        match &self.treatment {
            Treatment::Log(log) => Preview { text: log.preview(text, source, allowance), rest: None },
            Treatment::Table(table, page) => {
                table.preview(text, source, allowance).unwrap_or_else(|| page.preview(original, source, allowance))
            }
            Treatment::Page(page) => page.preview(original, source, allowance),
        }
    }
}
