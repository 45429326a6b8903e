//! One message in any form: what a model reads of it, and which pieces of that can be replaced.

use super::media::{self, Media};
use crate::cap::Tokenizer;
use crate::json::{Json, recurse};

/// Keys that address a message or a part. A model is not given their values as text.
const FRAME: &[&str] = &[
    "role",
    "type",
    "turn",
    "tool",
    "id",
    "call_id",
    "tool_call_id",
    "tool_use_id",
    "toolCallId",
    "toolUseId",
    "callId",
    "part_kind",
    "timestamp",
    "provider_name",
    "provider_details",
    "approvalId",
    "status",
    "signature",
    "thoughtSignature",
    "thought_signature",
    "cache_control",
    "providerOptions",
    "providerMetadata",
];

/// Sealed text is base64 of about four bytes a token.
const SEALED_CHARS_PER_TOKEN: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Result,
    /// Arguments, or reasoning that has no signature. Only a large piece of these becomes a stub.
    Authored,
    /// A second copy of a call's arguments, which the SDK does not send.
    Echo,
    Media {
        tokens: usize,
    },
}

/// Gives the holder of a piece with another text in the piece's place.
pub(super) type Write<'a> = Box<dyn Fn(&Json<'a>, &str) -> Json<'a> + 'a>;

pub(super) struct Piece<'a> {
    pub kind: Kind,
    /// What the store keeps when the piece is cut.
    pub text: String,
    /// What stays of it beside a stub.
    pub remainder: String,
    pub call: Call,
    /// The [`Json::id`] of the object that holds it.
    pub holder: usize,
    pub write: Write<'a>,
}

/// A call, as far as a part names it.
#[derive(Clone, Default)]
pub(super) struct Call {
    pub id: Option<String>,
    pub tool: Option<String>,
}

impl Call {
    pub fn new(id: Option<&str>, tool: Option<&str>) -> Self {
        Self { id: id.map(Into::into), tool: tool.map(Into::into) }
    }
}

pub(super) struct Answer {
    pub call: Call,
    /// The tool goes on, and a later result will follow.
    pub is_running: bool,
}

/// What a model reads and no policy replaces.
#[derive(Default)]
pub(super) struct Fixed {
    texts: Vec<String>,
    estimate: usize,
}

impl Fixed {
    /// Counts a string as its text, media by their estimate, and anything else as JSON.
    pub fn add(&mut self, value: &Json<'_>) {
        match self.without_opaque(value) {
            Json::String(text) => self.texts.push(text.as_str().into()),
            rest if rest.children().next().is_some() => self.texts.push(rest.compact()),
            _ => {}
        }
    }

    /// Counts the members of `holder` other than its frame and those that were `read` already.
    pub fn add_members(&mut self, holder: &Json<'_>, read: &[&str]) {
        for (key, value) in holder.members() {
            match key.as_str() {
                key if FRAME.contains(&key) || read.contains(&key) => {}
                key if is_sealed(holder, key) => self.add_sealed(value),
                _ => self.add(value),
            }
        }
    }

    pub fn tokens(&self, tokenizer: Tokenizer) -> usize {
        self.estimate + self.texts.iter().map(|text| tokenizer.count(text)).sum::<usize>()
    }

    fn add_sealed(&mut self, value: &Json<'_>) {
        self.estimate += value.bytes() / SEALED_CHARS_PER_TOKEN;
    }

    fn without_opaque<'a>(&mut self, value: &Json<'a>) -> Json<'a> {
        if let Some(Media { tokens, .. }) = media::of(value) {
            self.estimate += tokens;
            return Json::Null;
        }
        value.map_children(|key, child| {
            if key.is_some_and(|key| is_sealed(value, key)) {
                self.add_sealed(child);
                return Json::Null;
            }
            recurse(|| self.without_opaque(child))
        })
    }
}

fn is_sealed(holder: &Json<'_>, key: &str) -> bool {
    matches!(key, "encrypted_content" | "encryptedContent" | "redactedContent")
        || key == "data" && holder.get_str("type") == Some("redacted_thinking")
}

pub(super) struct Message<'a> {
    pub value: Json<'a>,
    pub role: Role,
    pub turn: usize,
    pub prose: Fixed,
    pub pieces: Vec<Piece<'a>>,
    pub calls: Vec<Call>,
    pub answers: Vec<Answer>,
    /// The [`Json::id`] of each signed thinking block, and what they hold.
    pub thoughts: Vec<usize>,
    pub thinking: Fixed,
    /// How many of the pieces stand before a signed thinking block.
    pub signed_pieces: usize,
    /// The parts with text that is no tool's result.
    pub words: Vec<Json<'a>>,
    /// True if it has a summary, loads a tool or has a part that is not known, so that its turn is never dropped.
    pub holds_turn: bool,
    pub has_unknown_part: bool,
    /// True if it carries a system prompt under another role.
    pub is_pinned: bool,
}

impl<'a> Message<'a> {
    pub fn new(value: &Json<'a>, role: Role) -> Self {
        Self {
            value: value.clone(),
            role,
            turn: 0,
            prose: Fixed::default(),
            pieces: Vec::new(),
            calls: Vec::new(),
            answers: Vec::new(),
            thoughts: Vec::new(),
            thinking: Fixed::default(),
            signed_pieces: 0,
            words: Vec::new(),
            has_unknown_part: false,
            is_pinned: false,
            holds_turn: false,
        }
    }

    /// What an error calls the message.
    pub fn label(&self) -> &'static str {
        match self.role {
            _ if self.holds_turn => "a summary, a loaded tool or an unknown part, which stays",
            _ if self.has_results() => "tool results",
            Role::System => "system",
            Role::User => "user",
            Role::Assistant | Role::Tool => "assistant",
        }
    }

    pub fn has_words(&self) -> bool {
        !self.words.is_empty()
    }

    /// Whether the user wrote some of it. Such words outlast the rest of their turn.
    pub fn has_users_words(&self) -> bool {
        self.role == Role::User && self.has_words()
    }

    /// Whether it has parts, and none of them is known.
    pub fn is_foreign(&self) -> bool {
        let has_known_part =
            self.has_words() || self.has_results() || !self.pieces.is_empty() || !self.calls.is_empty();
        self.has_unknown_part && !has_known_part && self.thoughts.is_empty()
    }

    pub fn has_results(&self) -> bool {
        !self.answers.is_empty() || self.pieces.iter().any(|piece| piece.kind == Kind::Result)
    }

    pub fn piece(
        &mut self,
        kind: Kind,
        text: String,
        call: &Call,
        holder: &Json<'a>,
        write: impl Fn(&Json<'a>, &str) -> Json<'a> + 'a,
    ) {
        let (call, holder) = (call.clone(), holder.id());
        self.pieces.push(Piece { kind, text, remainder: String::new(), call, holder, write: Box::new(write) });
    }

    /// Takes the string at `key` as a piece. Any other value there is only counted.
    pub fn string(&mut self, kind: Kind, call: &Call, holder: &Json<'a>, key: &'static str) {
        match holder.get(key) {
            Some(Json::String(text)) => {
                self.piece(kind, text.as_str().into(), call, holder, move |old, text| {
                    old.with(key, Json::string(text))
                });
            }
            other => other.into_iter().for_each(|value| self.prose.add(value)),
        }
    }

    pub fn answer(&mut self, call: &Call, part: &Json<'_>) {
        self.answers.push(Answer { call: call.clone(), is_running: is_running(part) });
    }

    pub fn thought(&mut self, block: &Json<'_>) {
        self.thought_in(block, block);
    }

    /// Reads a signed thinking block whose text and signature stand in `body`.
    pub fn thought_in(&mut self, block: &Json<'_>, body: &Json<'_>) {
        self.thoughts.push(block.id());
        self.thinking.add_members(body, &["extras"]);
        self.signed_pieces = self.pieces.len();
    }

    pub fn unknown(&mut self, part: &Json<'_>) {
        self.prose.add(part);
        (self.holds_turn, self.has_unknown_part) = (true, true);
    }
}

pub(super) fn is_running(part: &Json<'_>) -> bool {
    matches!(part.get_str("status"), Some("running" | "in_progress" | "calling" | "searching" | "interpreting"))
        || ["willContinue", "will_continue"].iter().any(|key| matches!(part.get(key), Some(Json::Bool(true))))
}
