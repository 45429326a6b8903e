//! Findings as workflow commands of GitHub Actions.

use super::findings::summary_text;
use super::{one_line, printable};
use crate::{Checked, Finding, Severity};

/// An annotation for each finding, and a summary. `skipped` counts the files that were no tool lists.
pub fn check_github(checked: &Checked, skipped: usize) -> String {
    let annotations: String = checked.findings.iter().map(annotation).collect();
    // The runner obeys its older form of command anywhere in a plain line, and the summary names a tool.
    annotations + &summary_text(checked, skipped).replace("##[", "## [")
}

fn annotation(finding: &Finding) -> String {
    let level = if finding.severity == Severity::Error { "error" } else { "warning" };
    let file = property(&finding.source);
    let Finding { line, column, rule, .. } = finding;
    format!("::{level} file={file},line={line},col={column},title=schemacap {rule}::{}\n", data(&one_line(finding)))
}

/// A path as the value of `file`.
pub(super) fn property(source: &str) -> String {
    let path = if cfg!(windows) { source.replace('\\', "/") } else { source.to_owned() };
    data(path.trim_start_matches("./")).replace(':', "%3A").replace(',', "%2C")
}

pub(super) fn data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}
