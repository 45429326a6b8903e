//! [`Pager`] reads every page of `tools/list`. It sends nothing itself, so any transport can drive it.

use std::collections::HashSet;

use super::message::Fields;
use crate::json::{Json, MAX_INPUT_BYTES, splice};

const MAX_PAGES: usize = 100_000;
const EMPTY_CURSOR: &str = "\"\"";

/// Why a server's list cannot be read to its end.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PagerError {
    #[error("the answer to tools/list has no `tools`")]
    NoTools,
    #[error("its tools are larger than the limit of {} MiB", MAX_INPUT_BYTES >> 20)]
    TooLarge,
    #[error("its pages never end: a cursor came a second time, so they loop")]
    Loop,
    #[error("its pages never end: there were 100,000")]
    TooManyPages,
}

#[derive(Default)]
pub(crate) struct Pager {
    /// The `_meta` of each request, as JSON.
    meta: Option<String>,
    /// The cursor of the next page, as JSON, and all that have come.
    cursor: Option<String>,
    cursors: HashSet<String>,
    /// The first result, and how many tools it has.
    first_page: Option<(String, usize)>,
    tools: Vec<String>,
    bytes: usize,
}

impl Pager {
    /// A pager whose requests carry the `_meta` of a client's request, since the stateless protocol needs it on each.
    pub fn with_meta(meta: Option<&Json<'_>>) -> Self {
        Self { meta: meta.map(|meta| meta.retain(|key, _| key != "progressToken").compact()), ..Self::default() }
    }

    /// The parameters of the next request, as JSON, or `None` after the last page.
    pub fn next_params(&self) -> Option<String> {
        let members = [("cursor", &self.cursor), ("_meta", &self.meta)];
        let members = members.iter().filter_map(|(key, value)| Some(format!(r#""{key}":{}"#, value.as_ref()?)));
        let is_due = self.first_page.is_none() || self.cursor.is_some();
        is_due.then(|| format!("{{{}}}", members.collect::<Vec<_>>().join(",")))
    }

    /// Takes the `result` of the last request.
    pub fn take(&mut self, result: &str) -> Result<(), PagerError> {
        let page = Fields::of_object(result).ok_or(PagerError::NoTools)?;
        let tools: Vec<&str> = page.list("tools").ok_or(PagerError::NoTools)?.iter().map(Fields::text).collect();
        let (_, first_count) = *self.first_page.get_or_insert_with(|| (result.to_owned(), tools.len()));
        // An empty cursor is a cursor, but some servers mean "no more" by it and start again.
        if self.cursor.take().is_some_and(|cursor| cursor == EMPTY_CURSOR) && self.tools[..first_count] == tools {
            return Ok(());
        }
        self.tools.extend(tools.into_iter().map(str::to_owned));
        self.bytes += result.len();
        self.cursor = page.raw("nextCursor").filter(|cursor| cursor.starts_with('"')).map(str::to_owned);
        match &self.cursor {
            Some(_) if self.bytes > MAX_INPUT_BYTES => Err(PagerError::TooLarge),
            Some(_) if self.cursors.len() >= MAX_PAGES => Err(PagerError::TooManyPages),
            Some(cursor) if !self.cursors.insert(cursor.clone()) => Err(PagerError::Loop),
            _ => Ok(()),
        }
    }

    /// The tools so far, each as the server wrote it.
    pub fn tools(&self) -> &[String] {
        &self.tools
    }

    /// The first page's result with the tools of all pages, and no cursor.
    pub fn into_result(self) -> Option<String> {
        let (first, _) = self.first_page?;
        if self.cursors.is_empty() {
            return Some(first);
        }
        let emptied = splice(&first, &[(Fields::of_object(&first)?.span_of("tools")?, "[]".to_owned())]);
        let rest = Json::parse_lenient(&emptied).ok()?.0.retain(|key, _| key != "nextCursor").compact();
        Some(splice(&rest, &[(Fields::of_object(&rest)?.span_of("tools")?, format!("[{}]", self.tools.join(",")))]))
    }
}
