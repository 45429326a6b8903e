//! An earlier report of `check`, whose findings are not reported again.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Deserialize;

use super::source::Source;
use super::{Failure, Outcome};
use crate::json::encoding::decode_lossy;
use crate::{Checked, Severity};

#[derive(Deserialize)]
struct EarlierReport {
    version: u32,
    #[serde(default)]
    tools: Vec<Measured>,
    findings: Vec<KnownFinding>,
}

#[derive(Deserialize)]
struct Measured {
    source: String,
}

/// What tells one finding from another. Lines change with every edit, and are left out.
#[derive(Deserialize)]
struct KnownFinding {
    rule: String,
    severity: Severity,
    source: String,
    tool: Option<String>,
    field: Option<String>,
    pointer: String,
    #[serde(default)]
    more: usize,
    #[serde(default)]
    message: String,
}

impl KnownFinding {
    /// What a rule with a limit measured. Its message opens with that number, unless recursion leaves none.
    fn size(&self) -> usize {
        if !self.rule.starts_with("max-") {
            return 0;
        }
        let mut words = self.message.split(' ').skip(usize::from(self.field.is_some()));
        words.next().and_then(|word| word.parse().ok()).unwrap_or(usize::MAX)
    }

    /// A finding names only its first or deepest place, so one that was partly fixed may have moved.
    fn excuses(&self, now: &Self) -> bool {
        let (stays, has_fewer_places) = (self.pointer == now.pointer, now.more < self.more);
        let is_no_worse = self.field == now.field && now.severity <= self.severity && now.more <= self.more;
        is_no_worse && if stays { now.size() <= self.size() } else { has_fewer_places || now.size() < self.size() }
    }
}

/// One spelling for a path, so that a baseline serves on every system.
fn plain(source: &str) -> String {
    source.replace('\\', "/").trim_start_matches("./").to_owned()
}

#[derive(Default)]
pub struct Baseline {
    /// By tool and rule. Each excuses one finding.
    entries: HashMap<(Option<String>, String), Vec<KnownFinding>>,
    /// The sources that the report knows, and those of this run.
    earlier: HashSet<String>,
    current: HashSet<String>,
    pub excused: usize,
}

impl Baseline {
    pub fn read<'s>(path: &Path, sources: impl Iterator<Item = &'s Source>) -> Outcome<Self> {
        let bytes = Source::File(path.to_owned()).read()?;
        let report: EarlierReport = serde_json::from_str(&decode_lossy(&bytes))
            .map_err(|error| Failure::at(path.display(), format!("not a report of `check --format json`: {error}")))?;
        if report.version != 1 {
            let cause = format!("this report is version {}, and this schemacap reads version 1", report.version);
            return Err(Failure::at(path.display(), cause));
        }
        let mut baseline = Self {
            earlier: report.tools.iter().map(|tool| plain(&tool.source)).collect(),
            current: sources.map(|source| plain(&source.name())).collect(),
            ..Self::default()
        };
        for mut entry in report.findings {
            entry.source = plain(&entry.source);
            baseline.entries.entry((entry.tool.clone(), entry.rule.clone())).or_default().push(entry);
        }
        Ok(baseline)
    }

    /// Takes the known findings out of the outcome for one catalog.
    pub fn excuse(&mut self, checked: &mut Checked) {
        checked.findings.retain(|finding| {
            let Ok(now) = serde_json::to_value(finding).and_then(serde_json::from_value) else { return true };
            let now = KnownFinding { source: plain(&finding.source), ..now };
            let Some(entries) = self.entries.get_mut(&(now.tool.clone(), now.rule.clone())) else { return true };
            let has_moved =
                |entry: &KnownFinding| !self.earlier.contains(&now.source) && !self.current.contains(&entry.source);
            let found = entries
                .iter()
                .position(|entry| (entry.source == now.source || has_moved(entry)) && entry.excuses(&now));
            self.excused += usize::from(found.is_some());
            found.map(|index| entries.remove(index)).is_none()
        });
    }
}
