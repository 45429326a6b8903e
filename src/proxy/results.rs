//! Caps whatever answers a call: a result, an error, or either one inside a task.

use std::ops::Range;

use memchr::memmem;

use super::journal::Event;
use super::requests::Call;
use super::session::Session;
use super::tools::{Audience, Listed};
use crate::cap::{Capped, Capper, Limit, OutputSchema, Receiver, TextLimit};
use crate::client::{self, ResultShape};
use crate::json::Json;
use crate::mcp::message::{Fields, error_response};
use crate::mcp::protocol::code::INTERNAL_ERROR;
use crate::store::blocks::text_block;

/// The capper knows an error by the reply around it.
const ERROR_LEAD: &str = r#"{"jsonrpc":"2.0","error":"#;
/// The blocks that a cut may add, to which a client may add a header each.
const ADDED_BLOCKS: usize = 2;
pub(super) const APP_SCHEME: &str = "ui://";

/// A span of a line, and what replaces it.
pub(super) type Edit = (Range<usize>, String);

/// What a result is held to.
#[derive(Clone, Copy)]
pub(super) enum Bound {
    /// A limit that the user gave, on the whole result.
    Given(Limit),
    /// What the client shows whole of each copy. An empty limit cuts nothing.
    OfClient(TextLimit),
}

impl Bound {
    /// A result of at most this many bytes fits, since no token or character is shorter than a byte.
    fn safe_bytes(self) -> usize {
        let limits = match self {
            Self::Given(Limit { tokens, bytes }) => [tokens, bytes, None, None],
            Self::OfClient(limit) => [limit.tokens, limit.bytes, limit.characters, limit.lines],
        };
        limits.into_iter().flatten().min().unwrap_or(usize::MAX)
    }

    fn apply(self, capper: &Capper) -> Capper {
        match self {
            Self::Given(_) => capper.clone(),
            Self::OfClient(limit) => capper.for_each_copy(limit),
        }
    }
}

/// Whether a message may hold an image. A small one can still have too many pixels.
pub(super) fn may_hold_image(message: &[u8]) -> bool {
    memmem::find(message, b"\"image").is_some()
}

impl Session {
    /// The edits to a reply to `tools/call` or `tasks/result`.
    pub(super) fn answer_edits(&self, message: &Fields<'_>, call: Call) -> Vec<Edit> {
        if let Some(result) = message.fields("result") {
            let kind = result.string("resultType");
            let handle =
                result.fields("task").filter(|_| result.raw("content").is_none_or(|content| content.len() <= 2));
            let task = if kind.as_deref() == Some("task") { Some(result) } else { handle };
            if let Some((id, task)) = task.and_then(|task| Some((task.string("taskId")?, task))) {
                self.tasks.lock().insert(&id, call);
                return self.task_edits(&task);
            }
            // Anything else, such as `input_required`, is no finished result.
            if kind.is_some_and(|kind| kind != "complete") {
                return Vec::new();
            }
        }
        if message.hides_members() {
            return Vec::from_iter(
                self.cap(message.text(), shape_of(message), &call).map(|cut| (message.span.clone(), cut)),
            );
        }
        self.outcome_edits(message, &call)
    }

    pub(super) fn task_edits(&self, task: &Fields<'_>) -> Vec<Edit> {
        self.outcome_edits(task, &self.call_behind(task))
    }

    pub(super) fn call_behind(&self, task: &Fields<'_>) -> Call {
        let known = task.string("taskId").and_then(|id| self.tasks.lock().get(&id).cloned());
        known.unwrap_or_else(|| Call { peer: *self.greeting.lock(), ..Call::default() })
    }

    fn outcome_edits(&self, holder: &Fields<'_>, call: &Call) -> Vec<Edit> {
        let shape = if call.peer.client.is_some() { shape_of(holder) } else { ResultShape::default() };
        let result = || Some((holder.span_of("result")?, self.cap(holder.raw("result")?, shape, call)?));
        let error = || {
            let capped = self.cap(&format!("{ERROR_LEAD}{}}}", holder.raw("error")?), shape, call)?;
            Some((holder.span_of("error")?, Fields::of_object(&capped)?.raw("error")?.to_owned()))
        };
        result().into_iter().chain(error()).collect()
    }

    /// `None` for a call that a script made, since the script would compute on a sample.
    pub(super) fn bound(
        &self,
        capper: &Capper,
        call: &Call,
        shape: ResultShape,
        tool: Option<&Listed>,
    ) -> Option<Bound> {
        if capper.options.limit != Limit::default() {
            return Some(Bound::Given(capper.options.limit));
        }
        let call_meta = call.meta.as_deref().and_then(|meta| Json::parse(meta).ok());
        let tool_meta = tool.and_then(Listed::meta);
        client::result_limit(call.peer.client, shape, call_meta.as_ref(), tool_meta.as_ref()).map(Bound::OfClient)
    }

    /// The capper for a result that the proxy writes itself, or `None` if the client takes any size.
    pub(super) fn for_own_answer(&self, capper: &Capper, call: &Call, is_error: bool) -> Option<Capper> {
        Some(self.bound(capper, call, ResultShape { is_error, ..ResultShape::default() }, None)?.apply(capper))
    }

    /// Whether the result in `reply` may be over the limit that holds for a tool of which nothing is known.
    pub(super) fn may_cut(&self, reply: &Fields<'_>, call: &Call) -> bool {
        let bound = self.cappers.of(&call.tool).and_then(|capper| self.bound(capper, call, shape_of(reply), None));
        bound.is_some_and(|bound| call.ticket.is_some() || reply.span.len() > bound.safe_bytes())
    }

    /// `None` if `answer` passes as it is.
    fn cap(&self, answer: &str, shape: ResultShape, call: &Call) -> Option<String> {
        let (capper, listed) = (self.cappers.of(&call.tool)?, self.tools.listed(&call.tool));
        let bound = self.bound(capper, call, shape, listed.as_deref())?;
        let is_small = answer.len() <= bound.safe_bytes().min(capper.options.max_media_bytes);
        if is_small && call.ticket.is_none() && !may_hold_image(answer.as_bytes()) {
            return None;
        }
        let max_image_side = self.options.limits_for(call.peer).max_image_side().map(|side| side as usize);
        let max_message_bytes = call.peer.client.and_then(client::Client::max_message_bytes);
        let takes_files =
            matches!(bound, Bound::OfClient(_)) && call.peer.client.is_some_and(client::Client::takes_files);
        let receiver = Receiver { max_image_side, max_message_bytes, takes_files };
        let capper = bound.apply(capper).with_focus(&call.focus).with_receiver(receiver);
        let audience = Audience::of(listed.as_deref().and_then(Listed::meta).as_ref(), call.peer.shows_apps);
        // A tool that is not known may still have an output schema, in a list that the client kept.
        let schema = listed.map_or_else(|| Some(OutputSchema::unknown()), |listed| listed.output_schema());
        match (audience, schema) {
            (Audience::App, _) => None,
            (Audience::ModelAndView, _) => self.cap_beside_view(&capper, answer, call),
            (Audience::Model, Some(schema)) => self.cap_whole(&capper.with_output_schema(schema), answer, call),
            (Audience::Model, None) => self.cap_whole(&capper, answer, call),
        }
    }

    /// Caps only what the model reads of a result whose other parts feed the view of an MCP App.
    fn cap_beside_view(&self, capper: &Capper, answer: &str, call: &Call) -> Option<String> {
        let Ok((result, _)) = Json::parse_lenient(answer) else { return self.cap_whole(capper, answer, call) };
        let feeds_view = |key: &str| matches!(key, "structuredContent" | "_meta");
        let is_view = |block: &Json<'_>| {
            block
                .get("resource")
                .and_then(|resource| resource.get_str("uri"))
                .is_some_and(|uri| uri.starts_with(APP_SCHEME))
        };
        let (views, blocks): (Vec<_>, Vec<_>) = result.get_items("content").iter().cloned().partition(is_view);
        let for_model = result.retain(|key, _| !feeds_view(key));
        let for_model = if views.is_empty() { for_model } else { for_model.with("content", Json::array(blocks)) };
        let text = self.cap_whole(capper, &for_model.compact(), call)?;
        let mut capped = Json::parse(&text).ok()?;
        if !views.is_empty() {
            capped = capped.with("content", Json::array(capped.get_items("content").iter().cloned().chain(views)));
        }
        let for_view = result.members().iter().filter(|(key, _)| feeds_view(key.as_str()));
        Some(for_view.fold(capped, |capped, (key, value)| capped.with(key.as_str(), value.clone())).compact())
    }

    fn cap_whole(&self, capper: &Capper, answer: &str, call: &Call) -> Option<String> {
        let cap = |answer: &str| {
            let capped = match &call.ticket {
                Some(ticket) => ticket.cap(capper, answer.as_bytes()),
                None => capper.json_in_budget(answer.as_bytes(), Limit::default(), false).ok(),
            };
            capped.map(|capped| self.finish(capped, answer.len(), call))
        };
        // What is nested too deep to be read is cut as text.
        let as_text = || match answer.starts_with(ERROR_LEAD) {
            true => error_response("null", INTERNAL_ERROR, answer),
            false => Json::fields([("content", Json::array([text_block(answer)]))]).compact(),
        };
        cap(answer).or_else(|| cap(&as_text()))?
    }

    /// Lets the client read the original of what was cut, and logs the cut. `None` if nothing was cut.
    pub(super) fn finish(&self, capped: Capped<'_>, bytes_before: usize, call: &Call) -> Option<String> {
        if !capped.is_cut {
            return None;
        }
        let references = capped.reference.iter().chain(&capped.media_reference);
        let allowed = self.cappers.store().map(|store| references.map(|reference| self.access.allow(reference, store)));
        if let Some(error) = allowed.into_iter().flatten().filter_map(Result::err).chain(capped.store_error).next() {
            self.warn(&format!("`{}`: what was cut cannot be retrieved: {error}", call.tool));
        }
        let (before, after) = (bytes_before as u64, capped.bytes.len() as u64);
        self.journal.record(Event::Cut { tool: call.tool.clone(), before, after, reference: capped.reference });
        String::from_utf8(capped.bytes.into_owned()).ok()
    }
}

/// What a client's limit depends on in the reply or task `holder`.
fn shape_of(holder: &Fields<'_>) -> ResultShape {
    let Some(result) = holder.fields("result") else { return ResultShape { is_error: true, ..ResultShape::default() } };
    let blocks = result.list("content").unwrap_or_default();
    ResultShape {
        is_error: result.raw("isError") == Some("true"),
        has_image: blocks.iter().any(|block| block.string("type").as_deref() == Some("image")),
        blocks: if blocks.len() > 1 { blocks.len() + ADDED_BLOCKS } else { 1 },
    }
}
