//! What `doctor` prints.

use serde_json::Value;

use super::examine::{Examined, Row};
use crate::cli::{Outcome, shell};
use crate::report::json::check_json;
use crate::report::plain::{self, grouped, one_line};
use crate::report::{printable, providers_text};
use crate::{Limits, Severity};

pub fn json(examined: &Examined<'_>) -> Outcome<String> {
    let mut report: serde_json::Map<String, Value> = serde_json::from_str(&check_json(&examined.checked, 0))?;
    report.insert("servers".into(), serde_json::to_value(&examined.rows)?);
    Ok(serde_json::to_string_pretty(&report)? + "\n")
}

pub fn text(examined: &Examined<'_>, limits: &Limits) -> String {
    let files = || examined.rows.chunk_by(|a, b| a.config == b.config);
    let mut sections: Vec<String> = files().map(table).collect();
    sections.push(lines(examined.totals.iter().map(|total| {
        let (tools, tokens) = (grouped(total.tools), grouped(total.tokens));
        format!("{}: {} servers put {tools} tools and {tokens} tokens into each request", total.title, total.servers)
    })));
    sections.push(lines(examined.checked.findings.iter().map(|finding| {
        let level = if finding.severity == Severity::Error { "error" } else { "warning" };
        format!("{level}[{}]: {}: {}", finding.rule, finding.source, one_line(finding))
    })));
    if !examined.checked.tools.is_empty() {
        sections.push(match limits.profiles.as_slice() {
            [] => "No provider's rules were checked. Add `--profile NAME`, or `--profile all`.\n".to_owned(),
            profiles => providers_text(&examined.checked, profiles),
        });
    }
    sections.push(lines(files().flat_map(remedies)));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| printable(&line).into_owned() + "\n").collect()
}

fn table(rows: &[Row<'_>]) -> String {
    let cells = |row: &Row<'_>| {
        let errors = row.checked.findings.iter().filter(|finding| finding.severity == Severity::Error).count();
        let state = match (&row.error, errors) {
            (Some(error), _) => format!("failed: {error}"),
            (None, 0) => "passes".to_owned(),
            (None, 1) => "1 error".to_owned(),
            (None, errors) => format!("{errors} errors"),
        };
        let number = |number| if row.error.is_some() { "-".to_owned() } else { grouped(number) };
        let project = row.server.project.as_ref().map(|project| format!(" ({project})")).unwrap_or_default();
        let cells = [format!("  {}{project}", row.name), number(row.tools), number(row.tokens), state];
        cells.iter().map(|cell| printable(cell).into_owned()).collect()
    };
    let head = ["  server", "tools", "tokens", "state"].map(str::to_owned).to_vec();
    let body: Vec<Vec<String>> = [head].into_iter().chain(rows.iter().map(cells)).collect();
    lines(rows.iter().take(1).map(|row| row.config.to_owned())) + &plain::table(&body, &[0, 3])
}

/// The flags that mend these servers, each once.
fn mending_flags(rows: &[&Row<'_>]) -> String {
    let mends = rows.iter().flat_map(|row| &row.checked.findings).filter_map(|finding| finding.fix.as_deref());
    let mut flags: Vec<String> = Vec::new();
    for flag in mends.flat_map(|mend| mend.trim_start_matches("--").split(" --")).map(|flag| format!("--{flag}")) {
        if !flags.contains(&flag) {
            flags.push(flag);
        }
    }
    flags.join(" ")
}

fn remedies(rows: &[Row<'_>]) -> Vec<String> {
    let mendable = rows.iter().filter(|row| row.checked.findings.iter().any(|finding| finding.fix.is_some()));
    // `wrap` would replace the flags of a proxy that is there, and so bring back what they mend.
    let (others, local): (Vec<_>, Vec<_>) = mendable.partition(|row| row.server.is_remote || row.server.runs_proxy);
    let wrap = local.first().map(|first| {
        let servers: String = local.iter().map(|row| format!(" --server {}", shell::quoted(row.name))).collect();
        format!("help: schemacap wrap {}{servers} -- {}", shell::quoted(first.config), mending_flags(&local))
    });
    let by_hand = others.iter().map(|row| {
        let (name, flags) = (shell::quoted(row.name), mending_flags(&[row]));
        if row.server.runs_proxy {
            return format!("help: in {}, {name} already runs the proxy; add this to its flags: {flags}", row.config);
        }
        format!(
            "help: in {}, give {name} this command for its URL: schemacap proxy --name {name} {flags} --url URL",
            row.config
        )
    });
    wrap.into_iter().chain(by_hand).collect()
}
