//! What the proxy says of its work: to a person, and as JSON lines.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::{Value, json};

pub(super) type Sink = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone)]
pub(super) struct Journal {
    pub warn: Sink,
    pub note: Sink,
    pub proxy_name: Option<String>,
    pub log: Option<Arc<File>>,
}

impl Journal {
    pub fn warn(&self, warning: &str) {
        (self.warn)(warning);
    }

    /// Logs what was done to a tool or its result, with the bytes before and after.
    pub fn record(&self, event: &str, tool: &str, (before, after): (usize, usize), (key, detail): (&str, Value)) {
        let Some(mut file) = self.log.as_deref() else { return };
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let entry = json!({"version": 1, "time": time, "proxy": self.proxy_name, "event": event, "tool": tool, "before": before, "after": after, key: detail});
        // One write for each line, so that the lines of several proxies do not mix.
        if let Err(error) = file.write_all(format!("{entry}\n").as_bytes()) {
            self.warn(&format!("the log cannot be written: {error}"));
        }
    }
}
