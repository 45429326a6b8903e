//! Tells a log, a table and the kinds of other text apart. When in doubt, text is no log.

use super::log;
use super::page::Structure;
use super::sample::Sample;
use super::table::TableLayout;

pub(super) enum TextKind {
    Log { has_times_or_levels: bool },
    Table(TableLayout),
    Page(Structure),
}

impl TextKind {
    /// The surest signs are tried first.
    pub fn of(text: &str, sample: &Sample) -> Self {
        let structure = Structure::of(sample);
        let layout = || TableLayout::of(text, sample).map(Self::Table);
        match structure {
            Structure::Changes | Structure::Snapshot | Structure::Html => Self::Page(structure),
            Structure::Matches if log::is_diagnostics(sample) => {
                Self::Log { has_times_or_levels: log::has_times_or_levels(sample) }
            }
            Structure::Matches | Structure::Sections => Self::Page(structure),
            _ => layout().unwrap_or_else(|| {
                let has_times_or_levels = log::has_times_or_levels(sample);
                let is_log = match structure {
                    Structure::Paths | Structure::Tree => false,
                    Structure::Document => has_times_or_levels,
                    Structure::Code | Structure::Data => has_times_or_levels || log::is_run(sample),
                    _ => has_times_or_levels || log::is_run(sample) || log::is_repetitive(sample),
                };
                if is_log && !log::is_look_alike(sample) {
                    Self::Log { has_times_or_levels }
                } else {
                    Self::Page(structure)
                }
            }),
        }
    }
}
