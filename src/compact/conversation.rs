//! A whole log: its messages in their turns, and the request around them.

use std::collections::HashMap;

use super::fields::given;
use super::form::{self, FormError, pydantic_ai};
use super::loading;
use super::message::{Fixed, Message, Role};
use crate::cap::Tokenizer;
use crate::json::{Json, Layout, Reader, Syntax};

/// A replay makes a call for every turn number, so a number cannot be just anything.
const MAX_TURNS: f64 = 100_000.0;

/// Where a request keeps its messages.
const LIST_KEYS: [&str; 5] = ["messages", "input", "contents", "prompt", "steps"];

/// Why a text is no conversation log.
#[derive(Debug, thiserror::Error)]
pub(super) enum LogError {
    #[error("invalid JSON: {0}")]
    Syntax(String),
    #[error("empty; expected a conversation log")]
    Empty,
    #[error("message {0} {1}")]
    Message(usize, #[source] FormError),
}

pub(super) struct Conversation<'a> {
    /// The array of messages or the request around it; `None` for JSON Lines.
    document: Option<Json<'a>>,
    pub messages: Vec<Message<'a>>,
    /// What a model reads of the request beside its messages, by key.
    head: Vec<(String, Fixed)>,
}

impl<'a> Conversation<'a> {
    pub fn read(text: &'a str) -> Result<Self, LogError> {
        let mut reader = Reader::new(text, Syntax::Relaxed);
        let mut values = Vec::new();
        while reader.peek().is_some() {
            values.push(reader.value().map_err(|error| LogError::Syntax(error.describe(text)))?);
        }
        let (document, values) = match values.as_slice() {
            [] => return Err(LogError::Empty),
            [only] if only.is_array() => (Some(only.clone()), only.items().to_vec()),
            [only] => match list_key(only) {
                Some(key) => (Some(only.clone()), only.get_items(key).to_vec()),
                None => (None, values),
            },
            _ => (None, values),
        };
        let mut head = document.as_ref().map(head).unwrap_or_default();
        // pydantic-ai keeps the instructions on each request, and sends the latest.
        let mut requests = values.iter().rev().filter(|value| pydantic_ai::is_message(value));
        head.extend(requests.find_map(|request| given(request, &["instructions"])).map(counted));
        Ok(Self { messages: read_messages(&values)?, document, head })
    }

    pub fn head_tokens(&self, tokenizer: Tokenizer) -> Vec<(String, usize)> {
        self.head.iter().map(|(key, fixed)| (format!("`{key}`"), fixed.tokens(tokenizer))).collect()
    }

    /// The key under which a request holds its messages.
    pub fn list_key(&self) -> Option<&'static str> {
        self.document.as_ref().and_then(list_key)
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
            Some(document) => {
                let list = Json::array(messages);
                vec![(document.origin(), list_key(document).map_or(list.clone(), |key| document.with(key, list)))]
            }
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

/// A request whose only message is a bare string has no list, and all of it is its head.
fn list_key(request: &Json<'_>) -> Option<&'static str> {
    let is_message = request.has("role") || request.has("type");
    let list = LIST_KEYS.into_iter().find(|key| request.get(key).is_some_and(Json::is_array));
    list.or_else(|| LIST_KEYS.into_iter().find(|key| !is_message && request.get_str(key).is_some()))
}

fn head(request: &Json<'_>) -> Vec<(String, Fixed)> {
    let list = list_key(request).filter(|key| request.get_str(key).is_none());
    let members = request.members().iter().map(|(key, value)| (key.as_str(), value));
    let read = members.filter(|(key, _)| Some(*key) != list && !["model", "metadata", "user"].contains(key));
    read.map(counted).collect()
}

fn counted((key, value): (&str, &Json<'_>)) -> (String, Fixed) {
    let mut fixed = Fixed::default();
    fixed.add(&if key == "tools" { loading::without_deferred(value) } else { value.clone() });
    (key.to_owned(), fixed)
}

fn read_messages<'a>(values: &[Json<'a>]) -> Result<Vec<Message<'a>>, LogError> {
    let mut messages: Vec<Message<'a>> = Vec::with_capacity(values.len());
    let mut tools: HashMap<String, String> = HashMap::new();
    let (mut turn, mut is_answering) = (0, false);
    for (number, value) in (1..).zip(values) {
        let mut message = form::read(value).map_err(|cause| LogError::Message(number, cause))?;
        loading::keep_loaded(&mut message);
        turn = match value.get("turn") {
            Some(given) => {
                let given = given.as_f64().or_else(|| given.as_str()?.trim().parse().ok());
                let valid = given.filter(|given| given.fract() == 0.0 && (0.0..=MAX_TURNS).contains(given));
                valid.ok_or(LogError::Message(number, FormError::Turn))? as usize
            }
            None => turn + usize::from(message.role == Role::Assistant && !is_answering),
        };
        message.turn = turn;
        // A Responses item that stays, such as a list of tools, may stand in the middle of an answer.
        if message.role != Role::System || value.has("role") || value.has("data") {
            is_answering = message.role == Role::Assistant;
        }
        tools.extend(message.calls.iter().filter_map(|call| call.id.clone().zip(call.tool.clone())));
        for call in message.pieces.iter_mut().map(|piece| &mut piece.call).filter(|call| call.tool.is_none()) {
            call.tool = call.id.as_ref().and_then(|id| tools.get(id)).cloned();
        }
        messages.push(message);
    }
    // Any content passes for a system prompt or a result, so those tell nothing of the form.
    let is_telling = |message: &Message<'_>| match message.role {
        Role::System => false,
        Role::Tool => message.has_unknown_part || message.answers.iter().any(|answer| answer.call.id.is_some()),
        Role::User | Role::Assistant => true,
    };
    match messages.iter().position(Message::is_foreign) {
        Some(index) if messages.iter().filter(|message| is_telling(message)).all(Message::is_foreign) => {
            Err(LogError::Message(index + 1, FormError::NoKnownPart))
        }
        _ => Ok(messages),
    }
}
