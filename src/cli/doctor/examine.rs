//! Checks each server, and then the servers that a client sends together.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;

use super::listing::Listed;
use super::{Configured, Setup};
use crate::cap::Tokenizer;
use crate::{Catalog, Checked, Finding, Limits, Severity};

#[derive(Serialize)]
pub struct Row<'s> {
    pub config: &'s str,
    pub name: &'s str,
    pub tools: usize,
    pub tokens: usize,
    pub error: Option<String>,
    #[serde(skip)]
    pub server: &'s Configured,
    #[serde(skip)]
    pub checked: Checked,
}

/// The servers of one client, in one project.
pub struct Total {
    pub title: String,
    pub servers: usize,
    pub tools: usize,
    pub tokens: usize,
}

#[derive(Default)]
pub struct Examined<'s> {
    pub rows: Vec<Row<'s>>,
    pub totals: Vec<Total>,
    /// A server that several clients have under one name is here once.
    pub checked: Checked,
}

pub fn examine<'s>(setup: &'s Setup, listed: &[Listed], limits: &Limits) -> Examined<'s> {
    let (mut all, mut known) = (Examined::default(), HashMap::new());
    let tools_of = |server: &Configured| match &server.launch {
        Ok(index) => listed.get(*index).map_or(Ok(""), |listed| listed.as_deref().map_err(String::clone)),
        Err(cause) => Err(setup.secrets.hide_all(cause)),
    };
    for server in &setup.servers {
        let measured = known.entry((&server.name, &server.launch)).or_insert_with(|| {
            let (mut checked, tokens) = measure(&server.name, tools_of(server)?, limits, setup)?;
            hide_secrets(&mut checked, setup);
            all.checked.extend(checked.clone());
            Ok::<_, String>((checked, tokens))
        });
        let ((checked, tokens), error) = (measured.clone().unwrap_or_default(), measured.clone().err());
        let (config, name, tools) = (&server.config, &server.name, checked.tools.len());
        all.rows.push(Row { config, name, tools, tokens, error, server, checked });
    }
    let mut reported = HashSet::new();
    for (title, rows) in groups(&all.rows) {
        let (tools, tokens) = (rows.iter().map(|row| row.tools).sum(), rows.iter().map(|row| row.tokens).sum());
        let lists: Vec<&str> = rows.iter().filter_map(|row| items(tools_of(row.server).ok()?)).collect();
        let mut found = together(&title, &rows, &lists, limits);
        hide_secrets(&mut found, setup);
        found
            .findings
            .retain(|finding| reported.insert((finding.source.clone(), finding.tool.clone(), finding.message.clone())));
        all.checked.extend(found);
        all.totals.push(Total { title, servers: rows.len(), tools, tokens });
    }
    all
}

/// What stands between the brackets of a listing; `None` if it has no tools.
fn items(listing: &str) -> Option<&str> {
    Some(listing.split_once('[')?.1.rsplit_once(']')?.0).filter(|items| !items.trim().is_empty())
}

fn measure(name: &str, listing: &str, limits: &Limits, setup: &Setup) -> Result<(Checked, usize), String> {
    if items(listing).is_none() {
        return Ok(Default::default());
    }
    let catalog = Catalog::parse(name, listing).map_err(|error| setup.secrets.hide_all(&error.cause))?;
    let checked = crate::check(&catalog, limits);
    let shown: HashSet<&String> = checked.tools.iter().map(|tool| &tool.name).collect();
    let costs = crate::stats(&catalog, limits.count, Tokenizer::default());
    let tokens = costs.iter().filter(|cost| shown.contains(&cost.name)).map(|cost| cost.tokens).sum();
    Ok((checked, tokens))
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
    let scopes: BTreeSet<_> = rows.iter().map(|row| (&row.server.client, &row.server.project)).collect();
    let group = |(client, project): (&String, &Option<String>)| {
        let is_member =
            |server: &Configured| server.client == *client && (server.project.is_none() || server.project == *project);
        // A project's server replaces the user's of the same name.
        let mut names = HashSet::new();
        let members = rows.iter().rev().filter(|row| is_member(row.server) && names.insert(row.name));
        let mut members: Vec<_> = members.filter(|row| row.tools > 0).collect();
        members.reverse();
        (project.as_ref().map_or_else(|| client.clone(), |project| format!("{client} in {project}")), members)
    };
    scopes.into_iter().map(group).filter(|(_, members)| members.len() > 1).collect()
}

fn together(title: &str, rows: &[&Row<'_>], lists: &[&str], limits: &Limits) -> Checked {
    let mut found = Checked::default();
    let Ok(catalog) = Catalog::parse(title, format!("{{\"tools\":[{}]}}", lists.join(","))) else { return found };
    for mut finding in crate::check(&catalog, limits).findings {
        match &finding.tool {
            None => {
                finding.message = format!("{} servers together: {}", rows.len(), finding.message);
                // Each proxy sees one server alone.
                finding.fix = None;
            }
            Some(tool) if finding.rule == "duplicate-tool" => {
                let owners = rows.iter().filter(|row| row.checked.tools.iter().any(|own| own.name == *tool));
                let owners: Vec<&str> = owners.map(|row| row.name).collect();
                let [others @ .., last] = owners.as_slice() else { continue };
                if others.is_empty() {
                    continue;
                }
                finding.source = (*last).to_owned();
                finding.message = format!(
                    "a tool of {} has the same name; a client that adds no prefix keeps one of them, or stops",
                    others.join(" and ")
                );
                finding.severity = Severity::Warning;
            }
            Some(_) => continue,
        }
        (finding.line, finding.column) = (1, 1);
        found.findings.push(finding);
    }
    found
}
