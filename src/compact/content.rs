//! What the forms share: the content of a result, the arguments of a call, and a part with media.

use std::borrow::Cow;

use super::media;
use super::message::{Call, Kind, Message};
use crate::json::{Json, recurse};

/// Without its mark, the provider would cache nothing up to a part.
const CACHE_MARKS: &[&str] = &["cache_control", "prompt_cache_breakpoint", "providerOptions"];

/// Where the result of a provider's own tool has its free text.
const OUTPUT_KEYS: &[&str] = &["stdout", "stderr", "logs", "output", "text", "content", "data"];

/// The most bytes of the short arguments, such as a path, that stay beside a stub.
const KEPT_ARGUMENT_BYTES: usize = 240;

impl<'a> Message<'a> {
    /// Reads the result at `key`: a string, a list of parts, or data.
    pub fn result(&mut self, call: &Call, holder: &Json<'a>, key: &'static str) {
        let Some(content) = holder.get(key) else { return };
        if !is_parts(content) {
            let write = move |old: &Json<'a>, text: &str| old.with(key, Json::string(text));
            return self.piece(Kind::Result, text_in(content).into(), call, holder, write);
        }
        self.piece(Kind::Result, text_in(content).into(), call, holder, move |old, text| {
            old.with(key, with_text(old.get_items(key), text))
        });
        for part in content.items().iter().filter(|part| part_text(part).is_none()) {
            if !self.media(call, part) {
                self.prose.add(part);
            }
        }
    }

    /// Reads the result of a provider's own tool. Its type is fixed, so only its free texts are pieces.
    pub fn typed_result(&mut self, call: &Call, value: &Json<'a>) {
        if media::of(value).is_some() || value.children().next().is_none() {
            return self.prose.add(value);
        }
        let is_text =
            |key: &&str| value.get_str(key).is_some() && (*key != "data" || value.get_str("type") == Some("text"));
        let mut read: Vec<&str> = Vec::new();
        for key in OUTPUT_KEYS.iter().copied().filter(is_text) {
            self.string(Kind::Result, call, value, key);
            read.push(key);
        }
        let nested =
            value.members().iter().filter(|(key, child)| child.levels() > 0 && !CACHE_MARKS.contains(&key.as_str()));
        read.extend(nested.clone().map(|(key, _)| key.as_str()));
        self.prose.add_members(value, &read);
        for child in nested.map(|(_, child)| child).chain(value.items()) {
            recurse(|| self.typed_result(call, child));
        }
    }

    /// Reads a call whose arguments stand at `key`, as an object or as the JSON text of one.
    pub fn call(&mut self, call: &Call, holder: &Json<'a>, key: &'static str) {
        let is_echo =
            call.id.is_some() && self.calls.iter().any(|earlier| earlier.id == call.id && call.id != call.tool);
        self.calls.push(call.clone());
        self.prose.add_members(holder, &[key, "partial_json"]);
        let Some(arguments) = holder.get(key) else { return };
        let text = arguments.as_str().map_or_else(|| arguments.compact(), Into::into);
        let remainder = stubbed_arguments(arguments, "");
        let remainder = remainder.as_str().map_or_else(|| remainder.compact(), Into::into);
        let arguments = arguments.clone();
        let write = move |old: &Json<'a>, stub: &str| old.with(key, stubbed_arguments(&arguments, stub));
        self.piece(if is_echo { Kind::Echo } else { Kind::Authored }, text, call, holder, write);
        if let Some(piece) = self.pieces.last_mut() {
            piece.remainder = remainder;
        }
    }

    /// Reads a call to one of OpenAI's custom tools, whose input is free text.
    pub fn custom_call(&mut self, call: Call, holder: &Json<'a>) {
        self.string(Kind::Authored, &call, holder, "input");
        self.prose.add_members(holder, &["input"]);
        self.calls.push(call);
    }

    /// Reads `part` if it is media. A document that a user attached is only counted.
    pub fn media(&mut self, call: &Call, part: &Json<'a>) -> bool {
        let Some(media) = media::of(part) else { return false };
        if media.is_image || self.has_results() {
            let kind = Kind::Media { tokens: media.tokens };
            self.piece(kind, part.compact(), call, part, |old, stub| with_marks(text_part(old, stub), old));
        } else {
            self.prose.add(part);
        }
        true
    }
}

/// An object, or the JSON text of one if `arguments` is text.
fn stubbed_arguments<'a>(arguments: &Json<'a>, stub: &str) -> Json<'a> {
    match arguments.as_str() {
        Some(text) => Json::string(&with_stub(&Json::parse(text).unwrap_or(Json::Null), stub).compact()),
        None => with_stub(arguments, stub),
    }
}

fn with_stub<'a>(arguments: &Json<'a>, stub: &str) -> Json<'a> {
    let mut left = KEPT_ARGUMENT_BYTES;
    let short = arguments
        .members()
        .iter()
        .filter(|(key, value)| left.checked_sub(key.compact_len() + value.bytes()).map(|rest| left = rest).is_some());
    Json::object(short.cloned()).with("elided", Json::string(stub))
}

/// A text part of the form that `like` is in. In pydantic-ai's, whose files have a `kind`, that is a string.
fn text_part<'a>(like: &Json<'a>, text: &str) -> Json<'a> {
    if like.has("kind") && !like.has("type") {
        return Json::string(text);
    }
    let kind = like
        .get_str("type")
        .map(|kind| if matches!(kind, "input_image" | "input_file") { "input_text" } else { "text" });
    Json::fields(kind.map(|kind| ("type", Json::string(kind))).into_iter().chain([("text", Json::string(text))]))
}

fn with_marks<'a>(part: Json<'a>, from: &Json<'a>) -> Json<'a> {
    CACHE_MARKS
        .iter()
        .fold(part, |part, key| from.get(key).map_or_else(|| part.clone(), |mark| part.with(key, mark.clone())))
}

/// A string, the text parts of a list, or other JSON as it is written.
fn text_in<'v>(content: &'v Json<'_>) -> Cow<'v, str> {
    match content {
        Json::String(text) => text.as_str().into(),
        Json::Null => "".into(),
        _ if is_parts(content) => content.items().iter().filter_map(part_text).collect::<Vec<_>>().join("\n").into(),
        _ => content.compact().into(),
    }
}

/// What a model reads of one part of a result; `None` for media and for a part that is not known.
fn part_text<'v>(part: &'v Json<'_>) -> Option<Cow<'v, str>> {
    let joined = |fields: &[Option<&'v Json<'_>>]| {
        let is_text = |field: &&Json<'_>| field.items().iter().all(|part| part.has("text"));
        let fields = fields.iter().copied().flatten().filter(|field| !matches!(field, Json::Null));
        fields
            .clone()
            .all(|field| is_text(&field))
            .then(|| recurse(|| fields.map(text_in).collect::<Vec<_>>()).join("\n").into())
    };
    match part.get_str("type")? {
        "text" | "input_text" | "output_text" => part.get_str("text").map(Cow::from),
        "document" => {
            let source =
                part.get("source").filter(|source| matches!(source.get_str("type"), Some("text" | "content")))?;
            joined(&[part.get("title"), part.get("context"), source.get("data"), source.get("content")])
        }
        "json" => part.get("json").map(|json| json.compact().into()),
        "resource" => part.get("resource")?.get_str("text").map(Cow::from),
        "search_result" => joined(&[part.get("title"), part.get("source"), part.get("content")]),
        _ => None,
    }
}

/// Rows of data may have a `type` too, so one part at least must be of a kind that a provider knows.
fn is_parts(content: &Json<'_>) -> bool {
    let is_known = |part: &Json<'_>| {
        let kind = part.get_str("type").unwrap_or_default();
        let words = ["text", "image", "audio", "document", "resource", "result", "tool", "thinking", "refusal"];
        kind.split(['_', '-']).any(|word| words.contains(&word)) || part.has(kind) || media::of(part).is_some()
    };
    let parts = content.items();
    content.is_array() && parts.iter().all(|part| part.has("type")) && (parts.is_empty() || parts.iter().any(is_known))
}

/// `parts` with one of `text` in the place of all that had any.
fn with_text<'a>(parts: &[Json<'a>], text: &str) -> Json<'a> {
    let (texts, mut others): (Vec<_>, Vec<_>) = parts.iter().cloned().partition(|part| part_text(part).is_some());
    let plain = Json::fields([("type", Json::string("text"))]);
    let part = texts.first().filter(|first| first.has("text")).unwrap_or(&plain).with("text", Json::string(text));
    let at = parts.iter().position(|part| part_text(part).is_some()).unwrap_or(0);
    others.insert(at, texts.iter().fold(part, with_marks));
    Json::array(others)
}
