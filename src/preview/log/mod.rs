//! The preview of a log: its head, its most telling lines, each kind of message, and its tail.
//!
//! `noise` cleans the lines and `templates` groups them. `worth` scores the lines that might be shown, `choice` and
//! `kinds` pick among them, and `render` writes the result.

mod blocks;
mod choice;
mod kinds;
mod noise;
mod numbers;
mod render;
mod signs;
mod stamps;
mod steps;
mod templates;
mod worth;

pub(super) use render::LogPreviewer;
pub(super) use signs::{has_times_or_levels, is_diagnostics, is_look_alike, is_repetitive, is_run};
