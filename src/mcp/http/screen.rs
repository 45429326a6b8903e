//! Keeps from the client the tools that 2026-07-28 forbids it to call over HTTP.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::json::splice;
use crate::mcp::message::Fields;
use crate::schema::header::invalid_headers;

#[derive(Default)]
pub(super) struct Screen {
    is_off: AtomicBool,
}

impl Screen {
    pub fn turn_off(&self) {
        self.is_off.store(true, Ordering::Relaxed);
    }

    /// The result of a `tools/list` without the tools that have an invalid `x-mcp-header`. `None` if it has none.
    pub fn apply(&self, result: &str) -> Option<String> {
        if self.is_off.load(Ordering::Relaxed) {
            return None;
        }
        let page = Fields::of_object(result)?;
        let (span, tools) = (page.span_of("tools")?, page.list("tools")?);
        let is_valid =
            |tool: &&Fields<'_>| tool.json("inputSchema").is_none_or(|root| invalid_headers(&root).is_empty());
        let kept: Vec<&str> = tools.iter().filter(is_valid).map(Fields::text).collect();
        (kept.len() < tools.len()).then(|| splice(result, &[(span, format!("[{}]", kept.join(",")))]))
    }
}
