//! An earlier report of `check`, whose findings are not reported again.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Deserialize;

use super::input::Source;
use super::{Failure, Outcome};
use crate::json::encoding::decode_lossy;
use crate::{Checked, Severity};

#[derive(Deserialize)]
struct Report {
    version: u32,
    #[serde(default)]
    tools: Vec<Measured>,
    findings: Vec<Entry>,
}

#[derive(Deserialize)]
struct Measured {
    source: String,
    name: String,
    depth: Option<usize>,
}

/// What tells one finding from another. Lines and messages change with every edit, and are left out.
#[derive(Deserialize)]
struct Entry {
    rule: String,
    severity: Severity,
    source: String,
    tool: Option<String>,
    field: Option<String>,
    pointer: String,
    #[serde(default)]
    more: usize,
    /// That of the tool, for a finding about depth.
    #[serde(skip)]
    depth: usize,
}

impl Entry {
    /// A finding names only its first or deepest place, so one that was partly mended may have moved.
    fn excuses(&self, now: &Self) -> bool {
        let is_no_worse = now.severity <= self.severity && now.more <= self.more && now.depth <= self.depth;
        let is_better = now.more < self.more || now.depth < self.depth;
        self.field == now.field && is_no_worse && (is_better || self.pointer == now.pointer)
    }
}

type Depths<'r> = HashMap<(&'r str, &'r str), Option<usize>>;

fn with_depth(mut entry: Entry, depths: &Depths<'_>) -> Entry {
    if let Some(tool) = entry.tool.as_ref().filter(|_| entry.rule == "max-depth" && entry.field.is_none()) {
        entry.depth = depths.get(&(&*entry.source, &**tool)).copied().flatten().unwrap_or(usize::MAX);
    }
    entry.source = plain(&entry.source);
    entry
}

/// One spelling for a path, so that a baseline serves on every system.
fn plain(source: &str) -> String {
    source.replace('\\', "/").trim_start_matches("./").to_owned()
}

#[derive(Default)]
pub struct Baseline {
    /// By tool and rule. Each excuses one finding.
    entries: HashMap<(Option<String>, String), Vec<Entry>>,
    /// The sources that the report knows, and those of this run.
    earlier: HashSet<String>,
    current: HashSet<String>,
    pub excused: usize,
}

impl Baseline {
    pub fn read<'s>(path: &Path, sources: impl Iterator<Item = &'s Source>) -> Outcome<Self> {
        let bytes = Source::File(path.to_owned()).read()?;
        let report: Report = serde_json::from_str(&decode_lossy(&bytes))
            .map_err(|error| Failure::at(path.display(), format!("not a report of `check --format json`: {error}")))?;
        if report.version != 1 {
            let cause = format!("this report is version {}, and this schemacap reads version 1", report.version);
            return Err(Failure::at(path.display(), cause));
        }
        let depths = report.tools.iter().map(|tool| ((&*tool.source, &*tool.name), tool.depth)).collect();
        let mut baseline = Self {
            earlier: report.tools.iter().map(|tool| plain(&tool.source)).collect(),
            current: sources.map(|source| plain(&source.name())).collect(),
            ..Self::default()
        };
        for entry in report.findings.into_iter().map(|entry| with_depth(entry, &depths)) {
            baseline.entries.entry((entry.tool.clone(), entry.rule.clone())).or_default().push(entry);
        }
        Ok(baseline)
    }

    /// Takes the known findings out of the outcome for one catalog.
    pub fn excuse(&mut self, checked: &mut Checked) {
        let depths = checked.tools.iter().map(|tool| ((&*tool.source, &*tool.name), tool.depth)).collect();
        checked.findings.retain(|finding| {
            let Ok(now) = serde_json::to_value(finding).and_then(serde_json::from_value) else { return true };
            let now = with_depth(now, &depths);
            let Some(entries) = self.entries.get_mut(&(now.tool.clone(), now.rule.clone())) else { return true };
            let has_moved =
                |entry: &Entry| !self.earlier.contains(&now.source) && !self.current.contains(&entry.source);
            let found = entries
                .iter()
                .position(|entry| (entry.source == now.source || has_moved(entry)) && entry.excuses(&now));
            self.excused += usize::from(found.is_some());
            found.map(|index| entries.remove(index)).is_none()
        });
    }
}
