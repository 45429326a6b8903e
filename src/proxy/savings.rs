//! Adds up the proxy's log: [`Savings`] has a [`ServerSavings`] for each server.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::journal::{Event, LOG_VERSION, LogLine};

/// With fewer cut results than this, nothing is known of a tool's habits.
const MIN_RESULTS: u64 = 5;
/// "Nearly always", in percent of the cut results.
const NEARLY_ALWAYS: u64 = 80;

/// Why a file is no log of the proxy's.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LogError {
    #[error("line {0} is of version {1}, and this schemacap reads version {LOG_VERSION}; upgrade schemacap")]
    NewerVersion(usize, u64),
    #[error("no line is an event of the proxy's log")]
    NoEvents,
}

pub(crate) struct Savings {
    pub servers: Vec<ServerSavings>,
    /// The time of the first event, in seconds since 1970.
    pub since: Option<u64>,
    /// How many lines are no events, as one that a crash left unfinished.
    pub skipped_lines: usize,
}

/// The sizes are those of the results that were cut.
#[derive(Default, Serialize)]
pub(crate) struct ServerSavings {
    /// Empty for the proxies that have no `--name`.
    pub name: String,
    pub tools_rewritten: usize,
    pub results_cut: u64,
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub retrievals: u64,
    pub bytes_retrieved: u64,
    /// The tools that cutting does not help.
    pub fetched_again: Vec<ToolSavings>,
}

#[derive(Default, Serialize)]
pub(crate) struct ToolSavings {
    pub tool: String,
    pub results_cut: u64,
    pub results_fetched: u64,
    #[serde(skip)]
    bytes_before: u64,
    /// The previews and the retrievals together.
    #[serde(skip)]
    bytes_read: u64,
}

#[derive(Default)]
struct Tally {
    totals: ServerSavings,
    rewritten: BTreeSet<String>,
    tools: BTreeMap<String, ToolSavings>,
    /// The tool of the latest result with each reference, and whether the model has fetched from that result.
    results: HashMap<String, (String, bool)>,
}

impl Savings {
    pub fn of_log(text: &str) -> Result<Self, LogError> {
        let (mut tallies, mut since, mut skipped_lines) = (BTreeMap::<String, Tally>::new(), None, 0);
        for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            let value: serde_json::Value = serde_json::from_str(line).unwrap_or_default();
            if let Some(version) = value["version"].as_u64().filter(|&version| version > LOG_VERSION.into()) {
                return Err(LogError::NewerVersion(index + 1, version));
            }
            match serde_json::from_value::<LogLine>(value) {
                Ok(LogLine { time, proxy, event, .. }) => {
                    since = since.or(Some(time));
                    tallies.entry(proxy.unwrap_or_default()).or_default().add(event);
                }
                Err(_) => skipped_lines += 1,
            }
        }
        if tallies.is_empty() && skipped_lines > 0 {
            return Err(LogError::NoEvents);
        }
        Ok(Self {
            servers: tallies.into_iter().map(|(name, tally)| tally.finish(name)).collect(),
            since,
            skipped_lines,
        })
    }
}

impl ServerSavings {
    /// What the model did not read. It is negative if retrieval cost more than cutting saved.
    pub fn bytes_saved(&self) -> i128 {
        i128::from(self.bytes_before) - i128::from(self.bytes_after) - i128::from(self.bytes_retrieved)
    }
}

fn add(total: &mut u64, more: u64) {
    *total = total.saturating_add(more);
}

impl Tally {
    fn add(&mut self, event: Event) {
        match event {
            Event::Rewrite { tool, .. } => drop(self.rewritten.insert(tool)),
            Event::Cut { tool, before, after, reference } => {
                self.totals.results_cut += 1;
                add(&mut self.totals.bytes_before, before);
                add(&mut self.totals.bytes_after, after);
                self.results.extend(reference.map(|reference| (reference, (tool.clone(), false))));
                let of_tool = self.tools.entry(tool).or_default();
                of_tool.results_cut += 1;
                add(&mut of_tool.bytes_before, before);
                add(&mut of_tool.bytes_read, after);
            }
            Event::Retrieve { after, reference, .. } => {
                self.totals.retrievals += 1;
                add(&mut self.totals.bytes_retrieved, after);
                if let Some((tool, was_fetched)) = reference.and_then(|reference| self.results.get_mut(&reference))
                    && let Some(of_tool) = self.tools.get_mut(tool)
                {
                    of_tool.results_fetched += u64::from(!std::mem::replace(was_fetched, true));
                    add(&mut of_tool.bytes_read, after);
                }
            }
        }
    }

    fn finish(self, name: String) -> ServerSavings {
        // A model that always searches a huge result for a few lines is still well served by the cut.
        let gains_little = |tool: &ToolSavings| {
            tool.results_cut >= MIN_RESULTS
                && tool.results_fetched * 100 >= tool.results_cut * NEARLY_ALWAYS
                && tool.bytes_read >= tool.bytes_before / 2
        };
        let tools = self.tools.into_iter().map(|(tool, savings)| ToolSavings { tool, ..savings });
        let fetched_again = tools.filter(gains_little).collect();
        ServerSavings { name, tools_rewritten: self.rewritten.len(), fetched_again, ..self.totals }
    }
}
