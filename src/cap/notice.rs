//! What a model is told about a cut.

use std::fmt::Write;

use super::omissions::{Omissions, Rest};
use crate::json::{Json, Text};
use crate::store::reading::inner_json;

/// The member that holds the notice in a JSON object.
pub(crate) const NOTICE_KEY: &str = "_schemacap";

/// Where the rest can be had.
#[derive(Clone, Debug)]
pub(crate) enum Retrieval {
    /// From the command line, by this reference. The flag is empty, or ` --store DIR` quoted for a shell.
    Command {
        reference: String,
        store_flag: String,
    },
    /// From the tool of this name, by this reference.
    Tool(String, String),
    /// Under this reference, as binary data that the tool cannot show.
    Binary(String),
    Lost,
}

const LEAD: &str = "[schemacap: ";

impl Retrieval {
    /// The line that a preview starts with, since a client that cuts again keeps the start.
    pub(super) fn opening(&self) -> String {
        match self {
            Self::Command { reference, .. } | Self::Tool(_, reference) | Self::Binary(reference) => {
                format!("{LEAD}cut; whole at {reference}]")
            }
            Self::Lost => format!("{LEAD}cut]"),
        }
    }

    /// For a result that came when its reply's budget was gone.
    pub(super) fn spent_notice(&self) -> String {
        let rest = match self {
            Self::Command { reference, store_flag } => format!(", or run: schemacap retrieve {reference}{store_flag}"),
            Self::Tool(name, reference) => format!(", or call {name} with ref {reference}"),
            Self::Binary(_) | Self::Lost => ".".to_owned(),
        };
        format!("{LEAD}the tool ran, but this reply's budget is spent. Answer with what you have{rest}]")
    }

    /// `detailed` names the places that lost the most; the short form has a bounded length.
    pub(super) fn notice(&self, kept: usize, total: usize, omissions: &Omissions, detailed: bool) -> String {
        let (kept, lost) = (kept.min(total), omissions.describe(detailed));
        let rest = omissions.rest().filter(|rest| detailed || rest.pointer.is_none());
        format!("{LEAD}kept {kept} of {total} bytes{lost}. Repeating the call will not help. {}]", self.advice(rest))
    }

    /// How to get what was cut, from `rest` on if the preview ends at one place.
    fn advice(&self, rest: Option<&Rest>) -> String {
        let what = if rest.is_some() { "the next page" } else { "the rest" };
        let mut out = match self {
            Self::Command { reference, store_flag } => {
                format!("For {what} run: schemacap retrieve {reference}{store_flag}")
            }
            Self::Tool(name, reference) => format!("For {what} call {name} with ref {reference}"),
            Self::Binary(reference) => return format!("The rest is binary data, stored as {reference}"),
            Self::Lost => return "The rest was not stored and cannot be retrieved.".to_owned(),
        };
        let is_command = matches!(self, Self::Command { .. });
        let Some(Rest { pointer, position }) = rest else { return out + if is_command { " [--grep RE]" } else { "" } };
        let mut add = |name: &str, for_shell: &str, for_tool: &str| {
            let _ =
                if is_command { write!(out, " --{name} {for_shell}") } else { write!(out, " and {name}: {for_tool}") };
        };
        if let Some(pointer) = pointer {
            add("pointer", &shlex::try_quote(pointer).unwrap_or_default(), &Json::string(pointer).compact());
        }
        add("lines", &format!("{}-", position.line), &format!("\"{}-\"", position.line));
        if position.offset > 0 {
            add("offset", &position.offset.to_string(), &position.offset.to_string());
        }
        out
    }
}

/// Where the notice goes in data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Placement {
    /// In a member or an item of its own.
    Added,
    /// At the end of a string that was cut, for a schema that allows nothing new.
    InCutString,
    Nowhere,
}

impl Placement {
    pub fn apply<'a>(self, data: &Json<'a>, notice: &str) -> Json<'a> {
        match (self, data) {
            (Self::Nowhere, _) => data.clone(),
            (Self::InCutString, _) => after_first_cut(data, &mut Some(notice)),
            (_, Json::Object(_)) => opened(data, notice),
            (_, Json::Array(_)) => Json::array(data.items().iter().cloned().chain([item_for(data, notice)])),
            (_, Json::String(text)) => Json::string(&appended(text.as_str(), notice)),
            _ => Json::string(notice),
        }
    }
}

/// `data` with `line` at its start, so that JSON still parses, also inside a string.
pub(super) fn opened<'a>(data: &Json<'a>, line: &str) -> Json<'a> {
    match data {
        Json::Object(_) => {
            let mut key = NOTICE_KEY.to_owned();
            // A member of that name is the result's own, or an earlier notice with its reference.
            while data.has(&key) {
                key.push('_');
            }
            data.with_members(
                [(key.as_str().into(), Json::string(line))].into_iter().chain(data.members().iter().cloned()).collect(),
            )
        }
        Json::Array(_) => Json::array([item_for(data, line)].into_iter().chain(data.items().iter().cloned())),
        Json::String(text) => Json::string(&match inner_json(text.as_str()) {
            Some(inner) => opened(&inner, line).compact(),
            None => format!("{line}\n{}", text.as_str()),
        }),
        _ => data.clone(),
    }
}

/// An item that says `text`, of the same type as the list's own.
fn item_for<'a>(list: &Json<'a>, text: &str) -> Json<'a> {
    let of_objects = list.items().first().is_some_and(Json::is_object);
    if of_objects { Json::fields([(NOTICE_KEY, Json::string(text))]) } else { Json::string(text) }
}

pub(super) fn is_notice(item: &Json<'_>) -> bool {
    item.get(NOTICE_KEY).unwrap_or(item).as_str().is_some_and(|text| text.starts_with(LEAD))
}

/// `text` with the notice at its end, or inside it if it is JSON.
fn appended(text: &str, notice: &str) -> String {
    match inner_json(text) {
        Some(inner) => Placement::Added.apply(&inner, notice).compact(),
        None if text.is_empty() || text.ends_with('\n') => format!("{text}{notice}"),
        None => format!("{text}\n{notice}"),
    }
}

fn after_first_cut<'a>(data: &Json<'a>, notice: &mut Option<&str>) -> Json<'a> {
    match data {
        // Only a string that was cut is of our making.
        Json::String(Text::Made(text)) => {
            notice.take().map_or_else(|| data.clone(), |notice| Json::string(&appended(text, notice)))
        }
        _ if notice.is_none() || data.source().is_some() => data.clone(),
        _ => crate::json::recurse(|| data.map_children(|_, child| after_first_cut(child, notice))),
    }
}
