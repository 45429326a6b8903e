//! [`Journal`]: what the proxy says of its work, to a person and as the lines of a log.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::settings::LogFile;

pub(super) const LOG_VERSION: u32 = 1;

pub(super) type Sink = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone)]
pub(super) struct Journal {
    pub warn: Sink,
    pub note: Sink,
    pub proxy_name: Option<String>,
    pub log: Option<Arc<dyn LogFile>>,
}

/// One line of the log. It holds no arguments and no content.
#[derive(Serialize, Deserialize)]
pub(super) struct LogLine {
    pub version: u32,
    /// In seconds since 1970.
    pub time: u64,
    pub proxy: Option<String>,
    #[serde(flatten)]
    pub event: Event,
}

/// `before` and `after` are sizes in bytes.
#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub(super) enum Event {
    Rewrite {
        tool: String,
        before: u64,
        after: u64,
        rules: Vec<String>,
    },
    Cut {
        tool: String,
        before: u64,
        after: u64,
        reference: Option<String>,
    },
    /// `tool` is the proxy's own, and `after` the size of its answer.
    Retrieve {
        tool: String,
        before: u64,
        after: u64,
        reference: Option<String>,
    },
}

impl Journal {
    pub fn warn(&self, warning: &str) {
        (self.warn)(warning);
    }

    pub fn record(&self, event: Event) {
        let Some(log) = &self.log else { return };
        let line = LogLine { version: LOG_VERSION, time: log.now().as_secs(), proxy: self.proxy_name.clone(), event };
        if let Err(error) = serde_json::to_string(&line).map_err(Into::into).and_then(|line| log.append(&(line + "\n")))
        {
            self.warn(&format!("the log cannot be written: {error}"));
        }
    }
}
