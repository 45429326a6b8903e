//! Outcomes as text for people and as JSON for programs.
//!
//! Coloured text holds ANSI escapes of our own. Text from a catalog never does.

mod advice;
mod diagnosis;
#[cfg(feature = "cli")]
pub(crate) mod diff;
pub(crate) mod findings;
pub(crate) mod github;
pub(crate) mod json;
pub(crate) mod plain;
mod profiles;
pub(crate) mod recognise;
pub(crate) mod release;
mod replay;
pub(crate) mod rewrites;
mod sarif;
#[cfg(feature = "cli")]
pub(crate) mod savings;
pub(crate) mod stats;
pub(crate) mod tree;
mod verdicts;

use std::borrow::Cow;

pub use json::{profiles_json, replay_json, rewrite_json, verify_json};
use plain::{grouped, one_line, table};
pub use profiles::{explain_text, profile_text, profiles_text, providers_text, rules_text};
pub use replay::replay_text;
pub use sarif::check_sarif;
pub use verdicts::verify_text;

/// `text` with each character spelled out that could move a cursor, start a line or reorder one.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let spell = |c: char| if is_unprintable(c) { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(spell).collect::<String>().into()
}

fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Printable, and without its middle if it is longer than `most` characters.
fn brief(text: &str, most: usize) -> String {
    let length = text.chars().count();
    if length <= most {
        return printable(text).into_owned();
    }
    let head: String = text.chars().take(most / 2).collect();
    let tail: String = text.chars().skip(length - most / 2).collect();
    printable(&format!("{head}…{tail}")).into_owned()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

fn depth_text(depth: Option<usize>) -> String {
    depth.map_or_else(|| "recursive".to_owned(), grouped)
}
