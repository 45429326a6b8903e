//! Caps whatever answers a call: a result, an error, or either one inside a task.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::Session;
use super::replies::Ticket;
use crate::cap::{Capper, Limit};
use crate::json::Json;
use crate::mcp::message::Fields;

const MOST_TERMS: usize = 8;
const TERM_BYTES: Range<usize> = 3..200;
const MOST_ARGUMENT_BYTES: usize = 64 << 10;

/// A span of a line, and what replaces it.
pub(super) type Edit = (Range<usize>, String);

/// A call of a tool. One that this session never saw has no name.
#[derive(Clone, Default)]
pub(super) struct Call {
    pub tool: String,
    pub ticket: Option<Arc<Ticket>>,
    /// What the model asked for, and so is looking for in the result.
    pub focus: Vec<String>,
}

impl Call {
    pub fn leave(&self) {
        self.ticket.iter().for_each(|ticket| ticket.leave());
    }
}

/// The strings among the arguments of a call that are of a length to be found in a result.
pub(super) fn focus_of(params: &Fields<'_>) -> Vec<String> {
    let arguments =
        params.raw("arguments").filter(|text| text.len() <= MOST_ARGUMENT_BYTES).and_then(|_| params.json("arguments"));
    let (mut terms, mut pending) = (Vec::new(), VecDeque::from_iter(&arguments));
    while let Some(value) = pending.pop_front().filter(|_| terms.len() < MOST_TERMS) {
        terms.extend(
            value.as_str().filter(|text| TERM_BYTES.contains(&text.len()) && !text.contains('\n')).map(str::to_owned),
        );
        pending.extend(value.children());
    }
    terms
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
            return Vec::from_iter(self.cap(message.text(), &call).map(|capped| (message.span.clone(), capped)));
        }
        self.outcome_edits(message, &call)
    }

    pub(super) fn task_edits(&self, task: &Fields<'_>) -> Vec<Edit> {
        self.outcome_edits(task, &self.call_behind(task))
    }

    pub(super) fn call_behind(&self, task: &Fields<'_>) -> Call {
        task.string("taskId").and_then(|id| self.tasks.lock().get(&id).cloned()).unwrap_or_default()
    }

    fn outcome_edits(&self, holder: &Fields<'_>, call: &Call) -> Vec<Edit> {
        let result = || Some((holder.span_of("result")?, self.cap(holder.raw("result")?, call)?));
        let error = || {
            // The capper knows an error by the reply around it.
            let capped = self.cap(&format!(r#"{{"jsonrpc":"2.0","error":{}}}"#, holder.raw("error")?), call)?;
            Some((holder.span_of("error")?, Fields::of_object(&capped)?.raw("error")?.to_owned()))
        };
        result().into_iter().chain(error()).collect()
    }

    /// No token is shorter than a byte, so most results need no second look.
    pub(super) fn may_cut(&self, tool: &str, answer: &str) -> bool {
        let Limit { tokens, bytes } = self.tools.limit_for(tool).map(|capper| capper.options.limit).unwrap_or_default();
        tokens.into_iter().chain(bytes).any(|most| answer.len() > most)
    }

    /// `None` if it passes as it is.
    fn cap(&self, answer: &str, call: &Call) -> Option<String> {
        if call.ticket.is_none() && !self.may_cut(&call.tool, answer) {
            return None;
        }
        let capper = self.tools.capper_for(&call.tool)?.with_focus(&call.focus);
        self.cap_json(&capper, answer, call).unwrap_or_else(|_| {
            // It is nested too deep to be read, so it is cut as text.
            let text = Json::fields([("type", Json::string("text")), ("text", Json::string(answer))]);
            let stand_in = match answer.strip_prefix(r#"{"jsonrpc":"2.0","error":"#) {
                Some(_) => format!(
                    r#"{{"jsonrpc":"2.0","error":{{"code":-32603,"message":{}}}}}"#,
                    Json::string(answer).compact()
                ),
                None => Json::fields([("content", Json::array([text]))]).compact(),
            };
            self.cap_json(&capper, &stand_in, call).ok()?
        })
    }

    fn cap_json(&self, capper: &Capper, answer: &str, call: &Call) -> Result<Option<String>, String> {
        let capped = match &call.ticket {
            Some(ticket) => ticket.cap(capper, answer.as_bytes())?,
            None => capper.json_in_budget(answer.as_bytes(), Limit::default(), false)?,
        };
        if !capped.is_cut {
            return Ok(None);
        }
        capped.reference.iter().for_each(|reference| self.retriever.allow(reference));
        if let Some(error) = &capped.store_error {
            self.journal.warn(&format!("`{}`: what was cut cannot be retrieved: {error}", call.tool));
        }
        self.journal.record(
            "cut",
            &call.tool,
            (answer.len(), capped.bytes.len()),
            ("reference", capped.reference.into()),
        );
        Ok(String::from_utf8(capped.bytes.into_owned()).ok())
    }
}
