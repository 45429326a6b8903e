//! What becomes of a call of a tool on its way to the server.

use super::retrieve;
use super::session::{Route, Session};
use crate::calls::{CallMode, InputSchema, Judgement};
use crate::cap::tool::text_result;
use crate::json::{Json, splice};
use crate::mcp::message::{self, Fields, PROTOCOL_VERSION_KEY};

const INVALID_PARAMS: i32 = -32602;

impl Session {
    pub(super) fn route_call(&self, message: &Fields<'_>, params: &Fields<'_>, tool: &str) -> Route {
        let id = message.raw("id");
        let is_modern = || params.json("_meta").is_some_and(|meta| meta.has(PROTOCOL_VERSION_KEY));
        if self.is_own_tool(tool) {
            let answer = |id| Some(message::response(id, &self.retrieve(params, is_modern())?));
            return id.and_then(answer).map_or(Route::Pass, Route::Answer);
        }
        if self.options.limits.hides(tool) {
            return id.map_or(Route::Drop, |id| {
                Route::Answer(message::error_response(id, INVALID_PARAMS, &format!("Unknown tool: {tool:.200}")))
            });
        }
        let Some(listed) = self.options.reads_calls().then(|| self.tools.listed(tool)).flatten() else {
            return Route::Pass;
        };
        let compile = || {
            let compiled = InputSchema::parse(tool, listed.input_schema.as_deref()?);
            compiled
                .inspect_err(|error| self.warn(&format!("`{tool}`: its calls are not checked: {}", error.cause)))
                .ok()
        };
        let original = listed.compiled_input.get_or_init(compile).as_ref();

        let span = params.span_of("arguments").filter(|_| params.raw("arguments") != Some("null"));
        let written = span.as_ref().and(params.raw("arguments")).unwrap_or("{}");
        let mut changed = listed.strict.as_ref().and_then(|strict| strict.translate(written, original));
        match original
            .filter(|_| self.options.calls != CallMode::Pass)
            .map(|original| original.judge(changed.as_deref().unwrap_or(written)))
        {
            Some(Judgement::Repaired(repaired)) => changed = Some(repaired),
            // A client that asked for a task takes no result in its place.
            Some(Judgement::Invalid(cause))
                if self.options.calls == CallMode::Check && params.raw("task").is_none() =>
            {
                let result = |text: &str| text_result(text, true, is_modern());
                let result =
                    self.tools.limit_for(tool).map_or_else(|| result(&cause), |capper| capper.start_of(&cause, result));
                return id.map_or(Route::Drop, |id| Route::Answer(message::response(id, &result)));
            }
            _ => {}
        }
        span.zip(changed).map_or(Route::Pass, |(span, arguments)| {
            let start = message.span.start;
            Route::Replace(splice(message.text(), &[(span.start - start..span.end - start, arguments)]))
        })
    }

    pub(super) fn is_own_tool(&self, tool: &str) -> bool {
        self.tools.capper.is_some() && (tool == retrieve::NAME || tool == self.tools.retrieve_name)
    }

    /// `None` if a proxy behind this one is to answer.
    fn retrieve(&self, params: &Fields<'_>, is_modern: bool) -> Option<String> {
        let arguments = params.json("arguments").unwrap_or(Json::Null);
        if self.is_chained() && !self.retriever.knows(&arguments, &self.tools) {
            return None;
        }
        let capper = self.tools.limit_for(retrieve::NAME).or(self.tools.capper.as_ref())?;
        Some(self.retriever.answer(&arguments, &self.tools, capper, is_modern))
    }
}
