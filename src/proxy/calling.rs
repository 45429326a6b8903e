//! What becomes of a call of a tool on its way to the server: its [`Route`].

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::peer::Peer;
use super::requests::{Awaited, Call};
use super::session::Session;
use crate::calls::{CallMode, InputSchema, Judgement};
use crate::json::{Json, splice};
use crate::mcp::message::{self, Fields};
use crate::mcp::protocol::code::INVALID_PARAMS;
use crate::store::hashes_in;
use crate::store::tool::text_result;

const MAX_FOCUS_TERMS: usize = 8;
const FOCUS_TERM_BYTES: Range<usize> = 3..200;
const MAX_FOCUS_ARGUMENT_BYTES: usize = 64 << 10;
/// A longer `_meta` is not kept while its call waits.
const MAX_META_BYTES: usize = 64 << 10;
/// What stands just before the reference in the opening line of a preview, and in a stub of a compact view.
const PLACEHOLDER_LEADS: [&str; 2] = ["[schemacap: cut; whole at ", " elided: "];

/// What becomes of one message from the client.
pub(super) enum Route {
    Pass,
    Replace(String),
    Answer(String),
    Drop,
}

/// What the schema that the server gave makes of a call's arguments.
pub(super) enum Arguments {
    Unchanged,
    Changed(String),
    /// The error is for the model.
    Refused(String),
}

impl Session {
    /// The server's name for the tool that a call names.
    pub(super) fn tool_in(&self, params: &Fields<'_>) -> String {
        let called = params.string("name").unwrap_or_default();
        self.tools.behind_alias(&called).unwrap_or(called)
    }

    pub(super) fn route_call(&self, message: &Fields<'_>, params: &Fields<'_>, greeting: Peer) -> Route {
        let (tool, meta) = (self.tool_in(params), params.json("_meta"));
        let peer = greeting.in_request(meta.as_ref());
        let needs_meta = peer.client.is_some() || self.tools.listed(&tool).is_none();
        let kept_meta =
            params.raw("_meta").filter(|text| needs_meta && text.len() <= MAX_META_BYTES).map(str::to_owned);
        let mut call = Call { tool, peer, meta: kept_meta, ..Call::default() };
        let route = self.decide(message, params, &call);
        if matches!(route, Route::Pass | Route::Replace(_)) {
            call.ticket = self.replies.as_ref().map(|replies| Arc::new(replies.begin(meta.as_ref())));
            let awaited = match self.cappers.default {
                Some(_) => Awaited::Result(Call { focus: focus_of(params), ..call }),
                None => Awaited::Other,
            };
            self.requests.insert(message, awaited);
        }
        route
    }

    fn decide(&self, message: &Fields<'_>, params: &Fields<'_>, call: &Call) -> Route {
        let (id, tool) = (message.raw("id"), &call.tool);
        if self.cappers.is_own_tool(tool) {
            let answer = |id| Some(message::response(id, &self.retrieve(params, call)?));
            return id.and_then(answer).map_or(Route::Pass, Route::Answer);
        }
        if self.options.limits.hides(tool) {
            let unknown = |id| message::error_response(id, INVALID_PARAMS, &format!("Unknown tool: {tool:.200}"));
            return id.map(unknown).map_or(Route::Drop, Route::Answer);
        }
        let arguments =
            match self.copied_placeholder(params).map_or_else(|| self.judge(params, tool), Arguments::Refused) {
                Arguments::Refused(cause) => {
                    let result = |text: &str| text_result(text, true, call.peer.names_version);
                    let capper = self.cappers.of(tool).and_then(|capper| self.for_own_answer(capper, call, true));
                    let result = capper.map_or_else(|| result(&cause), |capper| capper.start_of(&cause, result));
                    return id.map_or(Route::Drop, |id| Route::Answer(message::response(id, &result)));
                }
                Arguments::Changed(arguments) => Some(("arguments", arguments)),
                Arguments::Unchanged => None,
            };
        let is_alias = params.string("name").is_some_and(|called| called != *tool);
        let changes = arguments.into_iter().chain(is_alias.then(|| ("name", Json::string(tool).compact())));
        let within = |span: Range<usize>| span.start - message.span.start..span.end - message.span.start;
        let mut edits: Vec<_> =
            changes.filter_map(|(key, value)| Some((within(params.span_of(key)?), value))).collect();
        edits.sort_by_key(|(span, _)| span.start);
        if edits.is_empty() { Route::Pass } else { Route::Replace(splice(message.text(), &edits)) }
    }

    /// Translates the arguments from strict mode, and repairs or refuses them, as far as the options ask.
    pub(super) fn judge(&self, params: &Fields<'_>, tool: &str) -> Arguments {
        let Some(listed) = self.options.reads_calls().then(|| self.tools.listed(tool)).flatten() else {
            return Arguments::Unchanged;
        };
        let compile = || {
            let compiled = InputSchema::parse(tool, listed.input_schema.as_deref().filter(|_| listed.is_checkable)?);
            compiled
                .inspect_err(|error| self.warn(&format!("`{tool}`: its calls are not checked: {}", error.cause)))
                .ok()
        };
        let original = listed.compiled_input.get_or_init(compile).as_ref();
        let written = params.raw("arguments").filter(|text| *text != "null");
        let translated = listed.strict.as_ref().and_then(|strict| strict.translate(written.unwrap_or("{}"), original));
        let judges = self.options.calls != CallMode::Pass && self.tools.current(tool).is_some();
        let arguments = translated.as_deref().or(written).unwrap_or("{}");
        let changed = match original.filter(|_| judges).map(|original| original.judge(arguments)) {
            Some(Judgement::Repaired(repaired)) => Some(repaired),
            Some(Judgement::Invalid(cause)) if self.may_refuse(params) => return Arguments::Refused(cause),
            _ => translated,
        };
        changed.filter(|_| written.is_some()).map_or(Arguments::Unchanged, Arguments::Changed)
    }

    /// A client that asked for a task takes no result in its place.
    fn may_refuse(&self, params: &Fields<'_>) -> bool {
        self.options.calls == CallMode::Check && params.raw("task").is_none()
    }

    /// The error for a call that carries a preview or a stub, which the model would write over the real text.
    fn copied_placeholder(&self, params: &Fields<'_>) -> Option<String> {
        let written = params.raw("arguments").filter(|text| self.may_refuse(params) && text.contains("offload:"))?;
        // Some encoders escape each slash.
        let text = written.replace(r"\/", "/");
        let (start, hash) = hashes_in(&text).find(|&(start, hash)| {
            PLACEHOLDER_LEADS.iter().any(|lead| text[..start].ends_with(lead)) && self.serves(hash)
        })?;
        let reference = &text[start..text[start..].find(hash)? + start + hash.len()];
        Some(format!(
            "The tool was not called. Its arguments hold a preview of a text that was cut, not the text itself, so the \
             rest would be lost. Read the whole text with {} and the ref {reference}, or change only a part of it.",
            self.cappers.retrieve_name
        ))
    }
}

/// The strings among the arguments of a call that are of a length to be found in a result.
fn focus_of(params: &Fields<'_>) -> Vec<String> {
    let is_small = params.raw("arguments").is_some_and(|text| text.len() <= MAX_FOCUS_ARGUMENT_BYTES);
    let arguments = is_small.then(|| params.json("arguments")).flatten();
    let (mut terms, mut pending) = (Vec::new(), VecDeque::from_iter(&arguments));
    while let Some(value) = pending.pop_front().filter(|_| terms.len() < MAX_FOCUS_TERMS) {
        let is_term = |text: &&str| FOCUS_TERM_BYTES.contains(&text.len()) && !text.contains('\n');
        terms.extend(value.as_str().filter(is_term).map(str::to_owned));
        pending.extend(value.children());
    }
    terms
}
