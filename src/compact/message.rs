//! The three forms of a conversation log, read into one model and written back.

use std::collections::HashMap;

use super::body::{map_results, prose, text_in};
use crate::json::{Json, Layout, Reader, Syntax};

/// A replay makes a call for every turn number, so a number cannot be just anything.
const MOST_TURNS: f64 = 100_000.0;

pub(super) struct Conversation<'a> {
    /// The array of messages or the request around it; `None` for JSON Lines.
    document: Option<Json<'a>>,
    pub messages: Vec<Message<'a>>,
    /// A system prompt that stands beside the messages.
    pub system: String,
}

pub(super) struct Message<'a> {
    pub value: Json<'a>,
    pub turn: usize,
    /// A system prompt or the first user message.
    pub stays: bool,
    /// The turn of the earliest call that it answers, or else its own.
    pub answers_turn: usize,
    /// Its texts other than tool results.
    pub prose: Vec<String>,
    pub results: Vec<String>,
}

impl<'a> Conversation<'a> {
    pub fn read(text: &'a str) -> Result<Self, String> {
        let mut reader = Reader::new(text, Syntax::Relaxed);
        let mut values = Vec::new();
        while reader.peek().is_some() {
            values.push(reader.value().map_err(|error| format!("invalid JSON: {}", error.describe(text)))?);
        }
        let (document, values) = match values.as_slice() {
            [] => return Err("empty; expected a conversation log".into()),
            [only] if only.is_array() => (Some(only.clone()), only.items().to_vec()),
            [only] if only.get("messages").is_some_and(Json::is_array) => {
                (Some(only.clone()), only.get_items("messages").to_vec())
            }
            _ => (None, values),
        };
        let system =
            document.as_ref().and_then(|document| document.get("system")).map(text_in).unwrap_or_default().into_owned();
        Ok(Self { messages: read_messages(values)?, document, system })
    }

    pub fn last_turn(&self) -> usize {
        self.messages.iter().map(|message| message.turn).max().unwrap_or(0)
    }

    /// `source` with `messages` in the place of its own.
    pub fn write(&self, source: &str, messages: Vec<Json<'a>>) -> String {
        if messages.len() == self.messages.len()
            && messages.iter().zip(&self.messages).all(|(new, old)| new.is(&old.value))
        {
            return source.to_owned();
        }
        let newline = if source.contains("\r\n") { "\r\n" } else { "\n" };
        let values = match &self.document {
            Some(request) if request.is_object() => {
                vec![(request.origin(), request.with("messages", Json::array(messages)))]
            }
            Some(list) => vec![(list.origin(), Json::array(messages))],
            None => messages.into_iter().map(|message| (message.origin(), message)).collect(),
        };
        let mut out = String::new();
        for (origin, value) in values {
            Layout::of(origin).write(&value, &mut out);
            out.push_str(newline);
        }
        out
    }
}

fn read_messages(values: Vec<Json<'_>>) -> Result<Vec<Message<'_>>, String> {
    let mut messages: Vec<Message<'_>> = Vec::with_capacity(values.len());
    let mut calls: HashMap<String, usize> = HashMap::new();
    let (mut turn, mut after_assistant, mut seen_user) = (0, false, false);
    for (number, value) in (1..).zip(values) {
        let role = value.get_str("role").map(|role| role.trim().to_ascii_lowercase());
        let role = role.ok_or_else(|| format!("not a conversation log: message {number} has no `role`"))?;
        if !["system", "developer", "user", "assistant", "tool", "function"].contains(&role.as_str()) {
            return Err(format!(
                "message {number} has the unknown role `{}`",
                role.chars().take(40).collect::<String>()
            ));
        }
        if !["text", "content", "tool_calls", "function_call", "refusal"].iter().any(|key| value.has(key)) {
            return Err(format!("message {number} has neither `content` nor `text`"));
        }
        turn = match value.get("turn") {
            Some(given) => {
                let given = given.as_f64().or_else(|| given.as_str()?.trim().parse().ok());
                let valid = given.filter(|given| given.fract() == 0.0 && (0.0..=MOST_TURNS).contains(given));
                valid.ok_or_else(|| format!("the `turn` of message {number} is no whole number from 0 to 100,000"))?
                    as usize
            }
            None => turn + usize::from(role == "assistant" && !after_assistant),
        };
        after_assistant = role == "assistant";

        let mut results = Vec::new();
        map_results(&value, |text| {
            results.push(text.to_owned());
            None
        });
        let parts = || value.get_items("content").iter().chain(value.get_items("tool_calls"));
        calls.extend(parts().filter_map(|call| Some((call.get_str("id")?.to_owned(), turn))));
        let answered = parts().filter_map(|part| part.get_str("tool_use_id")).chain(value.get_str("tool_call_id"));
        let answers_turn = answered.filter_map(|id| calls.get(id).copied()).fold(turn, usize::min);
        let first_user = role == "user" && results.is_empty() && !std::mem::replace(&mut seen_user, true);
        let stays = first_user || role == "system" || role == "developer";
        messages.push(Message { prose: prose(&value), value, turn, stays, answers_turn, results });
    }
    Ok(messages)
}
