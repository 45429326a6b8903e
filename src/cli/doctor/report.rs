//! What `doctor` prints.

use serde_json::Value;

use super::Configured;
use super::examine::{Examined, Row};
use crate::cli::{Outcome, shell};
use crate::report::json::check_json;
use crate::report::plain::{self, grouped, one_line};
use crate::report::{printable, providers_text};
use crate::rule::TOOL_NAME;
use crate::rule_set::RuleSet;
use crate::{Checked, Finding, Limits, Severity, client};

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
    sections.push(lines(examined.rows.iter().flat_map(|row| {
        let dropped = move |tool| {
            format!("warning: {}: {tool}: {} drops this tool for the length of its name", row.name, row.server.group)
        };
        row.dropped
            .iter()
            .map(dropped)
            .chain(row.left_out.iter().map(|words| format!("warning: {}: {words}", row.name)))
    })));
    if !examined.checked.tools.is_empty() {
        match limits.profiles.as_slice() {
            [] => sections.push("No provider's rules were checked. Add `--profile auto`.\n".to_owned()),
            _ if limits.has_auto() => sections.extend(by_client(examined, limits)),
            profiles => sections.push(providers_text(&examined.checked, profiles)),
        }
    }
    sections.push(lines(files().flat_map(|rows| remedies(rows, limits))));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// Under `auto`, each client has providers of its own.
fn by_client(examined: &Examined<'_>, limits: &Limits) -> Vec<String> {
    let mut clients: Vec<(&Configured, Checked)> = Vec::new();
    for row in examined.rows.iter().filter(|row| row.tools > 0) {
        match clients.iter_mut().find(|(server, _)| server.group == row.server.group) {
            Some((_, checked)) => checked.extend(row.checked.clone()),
            None => clients.push((row.server, row.checked.clone())),
        }
    }
    let section = |(server, mut checked): (&Configured, Checked)| {
        let totals = examined.totals.iter().filter(|total| total.group == server.group);
        totals.for_each(|total| checked.extend(total.checked.clone()));
        format!("{}:\n{}", printable(&server.group), providers_text(&checked, &server.limits(limits).profiles))
    };
    clients.into_iter().map(section).collect()
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| printable(&line).into_owned() + "\n").collect()
}

fn table(rows: &[Row<'_>]) -> String {
    let cells = |row: &Row<'_>| {
        let errors = row.checked.findings.iter().filter(|finding| finding.severity == Severity::Error).count();
        let state = match (&row.error, errors) {
            (Some(error), _) => format!("failed: {error}"),
            (None, 0) if row.has_lost_all() => "all its tools are left out".to_owned(),
            (None, 0) => "passes".to_owned(),
            (None, 1) => "1 error".to_owned(),
            (None, errors) => format!("{errors} errors"),
        };
        let state = if row.wrapped { format!("wrapped, {state}") } else { state };
        let number = |number| if row.error.is_some() { "-".to_owned() } else { grouped(number) };
        let project = row.server.project.as_ref().map(|project| format!(" ({project})")).unwrap_or_default();
        let cells = [format!("  {}{project}", row.name), number(row.tools), number(row.tokens), state];
        cells.iter().map(|cell| printable(cell).into_owned()).collect()
    };
    let head = ["  server", "tools", "tokens", "state"].map(str::to_owned).to_vec();
    let body: Vec<Vec<String>> = [head].into_iter().chain(rows.iter().map(cells)).collect();
    lines(rows.iter().take(1).map(|row| row.config.to_owned())) + &plain::table(&body, &[0, 3])
}

fn is_refused_name(finding: &Finding) -> bool {
    finding.rule == TOOL_NAME.id && finding.severity == Severity::Error
}

/// Whether the provider refuses what the client puts before every tool's name, so that no alias can help.
fn has_refused_prefix(row: &Row<'_>, limits: &Limits) -> bool {
    let (limits, client) = (row.server.limits(limits), row.server.client);
    let rules = RuleSet::new(&limits);
    let has_no_alias = |tool: &String| client::alias(&rules, client, Some(row.name), tool, &|_| false).is_none();
    let mut refused = row.checked.findings.iter().filter(|finding| is_refused_name(finding));
    refused.any(|finding| finding.tool.as_ref().is_some_and(has_no_alias))
}

/// The flags with which the proxy fixes the findings of these servers, each once.
fn fixing_flags(rows: &[&Row<'_>], limits: &Limits) -> String {
    let mut flags: Vec<String> = Vec::new();
    for (row, finding) in rows.iter().flat_map(|row| row.checked.findings.iter().map(move |finding| (row, finding))) {
        // No rewrite fixes a name, but the proxy lists an alias for it.
        let is_name = is_refused_name(finding) && !has_refused_prefix(row, limits);
        let for_alias = finding.profiles.first().filter(|_| is_name).map(|profile| format!("--profile {profile}"));
        let fix = finding.fix.clone().or(for_alias).unwrap_or_default();
        for flag in fix.trim_start_matches("--").split(" --").filter(|flag| !flag.is_empty()) {
            let is_auto = flag.starts_with("profile ") && limits.has_auto() && limits.profiles.len() == 1;
            let flag = format!("--{}", if is_auto { "profile auto" } else { flag });
            if !flags.contains(&flag) {
                flags.push(flag);
            }
        }
    }
    flags.join(" ")
}

fn remedies(rows: &[Row<'_>], limits: &Limits) -> Vec<String> {
    let fixable = rows.iter().filter(|row| !fixing_flags(&[row], limits).is_empty());
    // `wrap` would replace the flags of a proxy that is there, and so bring back what they fix.
    let (wrapped, bare): (Vec<_>, Vec<_>) = fixable.partition(|row| row.wrapped);
    let wrap = bare.first().map(|first| {
        let servers: String = bare.iter().map(|row| format!(" --server {}", shell::quoted(row.name))).collect();
        format!("help: schemacap wrap {}{servers} -- {}", shell::quoted(first.config), fixing_flags(&bare, limits))
    });
    let by_hand = wrapped.iter().map(|row| {
        let (name, flags) = (shell::quoted(row.name), fixing_flags(&[row], limits));
        format!("help: in {}, {name} already runs the proxy; add this to its flags: {flags}", row.config)
    });
    let misnamed = rows.iter().filter(|row| has_refused_prefix(row, limits)).map(|row| {
        format!(
            "help: in {}, give {} a short name of letters and digits, since it starts each tool's name",
            row.config, row.name
        )
    });
    wrap.into_iter().chain(by_hand).chain(misnamed).collect()
}
