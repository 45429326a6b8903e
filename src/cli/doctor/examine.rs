//! Checks each server, and then the servers that a client sends together.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;

use super::listing::Listed;
use super::offered::{self, Offered};
use super::{Configured, Setup};
use crate::{Catalog, Checked, Finding, Limits, Severity};

/// One server of one file.
#[derive(Serialize)]
pub struct Row<'s> {
    pub config: &'s str,
    pub name: &'s str,
    pub wrapped: bool,
    pub tools: usize,
    pub tokens: usize,
    pub dropped: Vec<String>,
    pub left_out: Vec<String>,
    pub error: Option<String>,
    #[serde(skip)]
    pub server: &'s Configured,
    #[serde(skip)]
    pub checked: Checked,
    #[serde(skip)]
    names: Vec<(String, String)>,
    #[serde(skip)]
    items: String,
}

impl Row<'_> {
    /// Whether the proxy leaves out every tool of the server's own.
    pub fn has_lost_all(&self) -> bool {
        let retrieval = crate::proxy::retrieve_tool_name(Some(self.name));
        !self.left_out.is_empty() && self.checked.tools.iter().all(|tool| tool.name == retrieval)
    }
}

/// The servers of one client, in one project.
pub struct Total<'s> {
    pub group: &'s str,
    pub title: String,
    pub servers: usize,
    pub tools: usize,
    pub tokens: usize,
    pub checked: Checked,
}

#[derive(Default)]
pub struct Examined<'s> {
    pub rows: Vec<Row<'s>>,
    pub totals: Vec<Total<'s>>,
    /// A tool or a finding that several clients share is here once.
    pub checked: Checked,
}

pub fn examine<'s>(setup: &'s Setup, listed: &[Listed], limits: &Limits) -> Examined<'s> {
    let rows: Vec<Row<'s>> = setup.servers.iter().map(|server| row(server, setup, listed, limits)).collect();
    let total = |(title, rows): (String, Vec<&Row<'s>>)| {
        let server = rows.first()?.server;
        let (tools, tokens) = (rows.iter().map(|row| row.tools).sum(), rows.iter().map(|row| row.tokens).sum());
        let mut checked = together(&title, &rows, &server.limits(limits));
        hide_secrets(&mut checked, setup);
        Some(Total { group: &server.group, title, servers: rows.len(), tools, tokens, checked })
    };
    let totals: Vec<Total<'s>> = groups(&rows).into_iter().filter_map(total).collect();
    let (mut checked, mut tools, mut findings) = (Checked::default(), HashSet::new(), HashSet::new());
    for one in rows.iter().map(|row| &row.checked).chain(totals.iter().map(|total| &total.checked)) {
        let new_tools = one.tools.iter().filter(|tool| tools.insert((&tool.source, &tool.name, tool.bytes)));
        checked.tools.extend(new_tools.cloned());
        let new_findings =
            one.findings.iter().filter(|new| findings.insert((&new.source, &new.tool, &new.pointer, &new.message)));
        checked.findings.extend(new_findings.cloned());
    }
    Examined { rows, totals, checked }
}

fn row<'s>(server: &'s Configured, setup: &Setup, listed: &[Listed], limits: &Limits) -> Row<'s> {
    let hidden = |cause: &str| Some(setup.secrets.hide_all(cause));
    let (offered, error) = match server.target.as_ref().map(|index| listed.get(*index)) {
        Ok(Some(Ok(listing))) => match offered::check(server, &listing.tools, &server.limits(limits)) {
            Ok(offered) => (offered, None),
            Err(error) => (Offered::default(), hidden(&error.cause)),
        },
        Ok(Some(Err(error))) => (Offered::default(), Some(error.cause.clone())),
        Ok(None) => (Offered::default(), None),
        Err(error) => (Offered::default(), hidden(&error.to_string())),
    };
    let Offered { mut checked, tokens, dropped, names, items } = offered;
    hide_secrets(&mut checked, setup);
    let dropped = dropped.iter().map(|tool| setup.secrets.hide_long(tool)).collect();
    let listing = server.target.as_ref().ok().and_then(|index| listed.get(*index)?.as_ref().ok());
    let left_out =
        listing.iter().flat_map(|listing| &listing.left_out).map(|words| setup.secrets.hide_long(words)).collect();
    let (config, name, wrapped, tools) = (&server.config, &server.name, server.is_wrapped, checked.tools.len());
    Row { config, name, wrapped, tools, tokens, dropped, left_out, error, server, checked, names, items }
}

fn hide_secrets(checked: &mut Checked, setup: &Setup) {
    let in_findings = checked
        .findings
        .iter_mut()
        .flat_map(|Finding { tool, pointer, message, .. }| tool.iter_mut().chain([pointer, message]));
    for text in checked.tools.iter_mut().map(|tool| &mut tool.name).chain(in_findings) {
        *text = setup.secrets.hide_long(text);
    }
}

/// The sets of two or more servers that meet in a request. The servers of two projects never do.
fn groups<'r, 's>(rows: &'r [Row<'s>]) -> Vec<(String, Vec<&'r Row<'s>>)> {
    let scopes: BTreeSet<_> = rows.iter().map(|row| (&row.server.group, &row.server.project)).collect();
    let group = |(group, project): (&String, &Option<String>)| {
        let is_member =
            |server: &Configured| server.group == *group && (server.project.is_none() || server.project == *project);
        // A project's server replaces the user's of the same name.
        let mut names = HashSet::new();
        let members = rows.iter().rev().filter(|row| is_member(row.server) && names.insert(row.name));
        let mut members: Vec<_> = members.filter(|row| row.tools > 0).collect();
        members.reverse();
        (project.as_ref().map_or_else(|| group.clone(), |project| format!("{group} in {project}")), members)
    };
    scopes.into_iter().map(group).filter(|(_, members)| members.len() > 1).collect()
}

/// The findings that only the whole request has: about its size, and about names that clash.
fn together(title: &str, rows: &[&Row<'_>], limits: &Limits) -> Checked {
    let (mut found, items) = (Checked::default(), rows.iter().map(|row| row.items.as_str()).collect::<Vec<_>>());
    let Ok(catalog) = Catalog::parse(title, format!("{{\"tools\":[{}]}}", items.join(","))) else { return found };
    let of_all = Limits { only: Vec::new(), hide: Vec::new(), ..limits.clone() };
    for mut finding in crate::check(&catalog, &of_all).findings {
        match finding.tool.take() {
            None => {
                finding.message = format!("{} servers together: {}", rows.len(), finding.message);
                // Each proxy sees one server alone.
                finding.fix = None;
            }
            Some(name) if finding.rule == "duplicate-tool" => {
                let owner = |row: &&Row<'_>| {
                    Some((row.name.to_owned(), row.names.iter().find(|(_, sent)| *sent == name)?.0.clone()))
                };
                let (mut servers, mut tools): (Vec<String>, Vec<String>) = rows.iter().filter_map(owner).unzip();
                let Some(last) = servers.pop().filter(|_| !servers.is_empty()) else { continue };
                (finding.source, finding.tool, finding.severity) = (last, tools.pop(), Severity::Warning);
                finding.message = format!(
                    "a tool of {} has the same name; a client that does not tell them apart keeps one, or stops",
                    servers.join(" and ")
                );
            }
            Some(_) => continue,
        }
        (finding.line, finding.column) = (1, 1);
        found.findings.push(finding);
    }
    found
}
