//! Checks the tools of one server as its client offers them: the allowed ones, under the names that it sends.

use serde_json::{Value, json};

use super::Configured;
use crate::cap::Tokenizer;
use crate::json::splice;
use crate::rule::TOOL_NAME;
use crate::{Catalog, Checked, Finding, InputError, Limits, Severity};

#[derive(Default)]
pub struct Offered {
    pub checked: Checked,
    pub tokens: usize,
    /// The tools that the client leaves out for the length of their names.
    pub dropped: Vec<String>,
    /// Each tool's own name, with the name that it has in a request.
    pub names: Vec<(String, String)>,
    /// The tools under the names that they have in a request, as the items of a JSON list.
    pub items: String,
}

/// What stands between the brackets of a listing; `None` if it has no tools.
fn items(listing: &str) -> Option<&str> {
    Some(listing.split_once('[')?.1.rsplit_once(']')?.0).filter(|items| !items.trim().is_empty())
}

pub fn check(server: &Configured, listing: &str, limits: &Limits) -> Result<Offered, InputError> {
    if items(listing).is_none() {
        return Ok(Offered::default());
    }
    let sent =
        |tool: &str| server.client.map_or(Some(tool.to_owned()), |client| client.sent_name(Some(&server.name), tool));
    let listed = Catalog::parse(&server.name, listing)?;
    let allowed = listed.without(|tool| limits.hides(tool) || !server.offer.includes(tool));
    let dropped =
        allowed.tools().map(|tool| tool.name).filter(|tool| sent(tool).is_none()).map(str::to_owned).collect();
    let catalog = allowed.without(|tool| sent(tool).is_none());

    let mut checked = crate::check(&catalog, limits);
    let sent_names: Vec<(&str, String)> =
        catalog.tools.iter().filter_map(|tool| Some((&*tool.name, sent(&tool.name)?))).collect();
    if sent_names.iter().any(|(own, sent)| own != sent) {
        checked.findings.retain(|finding| finding.rule != TOOL_NAME.id);
        checked.findings.extend(name_findings(server, &sent_names, limits)?);
    }
    let qualified =
        |sent: &str| server.client.map_or(sent.to_owned(), |client| client.qualified_name(&server.name, sent));
    let names: Vec<_> = sent_names.iter().map(|(own, sent)| ((*own).to_owned(), qualified(sent))).collect();
    let renamed = catalog.tools.iter().zip(&names).filter(|(_, (own, name))| own != name);
    let edits: Vec<_> =
        renamed.map(|(tool, (_, name))| (tool.name_span.clone(), Value::from(name.as_str()).to_string())).collect();
    let items = items(&splice(catalog.text(), &edits)).unwrap_or_default().to_owned();
    let tokens = crate::stats(&catalog, limits.count, Tokenizer::default()).iter().map(|cost| cost.tokens).sum();
    Ok(Offered { checked, tokens, dropped, names, items })
}

/// The findings about the names that the client sends, each under the tool's own name.
fn name_findings(server: &Configured, names: &[(&str, String)], limits: &Limits) -> Result<Vec<Finding>, InputError> {
    let tools: Vec<Value> =
        names.iter().map(|(_, sent)| json!({"name": sent, "inputSchema": {"type": "object"}})).collect();
    let catalog = Catalog::parse(&server.name, json!({"tools": tools}).to_string())?;
    let of_all = Limits { only: Vec::new(), hide: Vec::new(), ..limits.clone() };
    let restated = |mut finding: Finding| {
        let mut owners = names.iter().filter(|(_, sent)| finding.tool.as_ref() == Some(sent));
        let (first, sent) = owners.next()?;
        let (own, cause) = if finding.rule == TOOL_NAME.id {
            (first, finding.message.clone())
        } else {
            // Two tools with the same name of their own are a finding already.
            let (other, _) = owners.find(|(own, _)| own != first).filter(|_| finding.rule == "duplicate-tool")?;
            (other, format!("{first} under the same name"))
        };
        finding.message = format!("{} sends it as {sent}, and {cause}", server.group);
        (finding.tool, finding.line, finding.column) = (Some((*own).to_owned()), 1, 1);
        if finding.rule != TOOL_NAME.id {
            (finding.severity, finding.fix) = (Severity::Warning, None);
        }
        (!limits.exempts(own, finding.rule)).then_some(finding)
    };
    Ok(crate::check(&catalog, &of_all).findings.into_iter().filter_map(restated).collect())
}
