//! The proxy's own reading of every page of `tools/list`, as requests to send and replies to take.
//!
//! A budget or a limit on tools is about all pages. A call can only be judged by a list, which a client
//! that has cached one never asks for.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::json::{Json, MAX_INPUT_BYTES, splice};
use crate::mcp::message::Fields;

/// No client's id is likely to start like this.
const ID_PREFIX: &str = "schemacap-own-list-";
const MOST_PAGES: usize = 10_000;
#[cfg(not(target_family = "wasm"))]
pub(super) const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(30);

pub(crate) struct Survey {
    /// The `_meta` of the client's request, since the stateless protocol needs it on each.
    meta: Option<String>,
    cursor: Option<String>,
    cursors: HashSet<String>,
    first_page: Option<String>,
    tools: Vec<String>,
    bytes: usize,
    is_done: bool,
}

impl Survey {
    /// `params` are those of the request that has to wait for it.
    pub fn new(params: Option<&Fields<'_>>) -> Self {
        let meta = params
            .and_then(|params| params.json("_meta"))
            .map(|meta| meta.retain(|key, _| key != "progressToken").compact());
        Self {
            meta,
            cursor: None,
            cursors: HashSet::new(),
            first_page: None,
            tools: Vec::new(),
            bytes: 0,
            is_done: false,
        }
    }

    /// The id and the line of the next request, if one is due.
    pub fn request(&self) -> Option<(String, Vec<u8>)> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let id = format!("{ID_PREFIX}{}", SERIAL.fetch_add(1, Ordering::Relaxed));
        let members = [("cursor", &self.cursor), ("_meta", &self.meta)];
        let members: Vec<String> =
            members.iter().filter_map(|(key, value)| Some(format!(r#""{key}":{}"#, value.as_ref()?))).collect();
        let line =
            format!(r#"{{"jsonrpc":"2.0","id":"{id}","method":"tools/list","params":{{{}}}}}"#, members.join(","));
        (!self.is_done).then(|| (id, (line + "\n").into_bytes()))
    }

    /// Takes the reply to the last request. `None` if the list cannot be had.
    pub fn take(&mut self, reply: &str) -> Option<()> {
        let page = Fields::of_object(reply)?.fields("result")?;
        let tools: Vec<String> = page.list("tools")?.iter().map(|tool| tool.text().to_owned()).collect();
        // An empty cursor is a cursor, but some servers mean "no more" by it and start again.
        let has_restarted = self.cursor.as_deref() == Some("\"\"") && self.tools.starts_with(&tools);
        self.first_page.get_or_insert_with(|| page.text().to_owned());
        self.tools.extend(tools.into_iter().filter(|_| !has_restarted));
        self.bytes += reply.len();
        self.cursor =
            page.raw("nextCursor").filter(|cursor| cursor.starts_with('"') && !has_restarted).map(str::to_owned);
        self.is_done = self.cursor.is_none();
        let goes_on = self.cursor.iter().all(|cursor| self.cursors.insert(cursor.clone()));
        (goes_on && self.cursors.len() <= MOST_PAGES && self.bytes <= MAX_INPUT_BYTES).then_some(())
    }

    /// The result of a `tools/list` that has all tools on one page.
    pub fn whole_list(self) -> Option<String> {
        let first = self.first_page.filter(|_| self.is_done)?;
        if self.cursors.is_empty() {
            return Some(first);
        }
        let emptied = splice(&first, &[(Fields::of_object(&first)?.span_of("tools")?, "[]".to_owned())]);
        let rest = Json::parse_lenient(&emptied).ok()?.0.retain(|key, _| key != "nextCursor").compact();
        Some(splice(&rest, &[(Fields::of_object(&rest)?.span_of("tools")?, format!("[{}]", self.tools.join(",")))]))
    }
}

/// The id and the text of a reply to a survey's request.
#[cfg(not(target_family = "wasm"))]
pub(super) fn own_reply(line: &[u8]) -> Option<(String, String)> {
    let text = crate::json::encoding::lossy_utf8(line);
    let reply = Fields::of_object(&text).filter(|reply| reply.raw("method").is_none())?;
    Some((reply.string("id").filter(|id| id.starts_with(ID_PREFIX))?, reply.text().to_owned()))
}
