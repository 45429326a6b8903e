//! Claude Code's permissions, which stand in other files than its servers. `wrap` reads them and never writes them.

use std::path::PathBuf;

use super::allowing::AddedNames;
use super::document::Document;
use super::entry::Entry;
use super::places::{self, Place};

/// A name that a list lacks, now that a server is behind the proxy.
pub struct MissingPermission {
    pub file: PathBuf,
    /// `allow`, `ask` or `deny`.
    pub list: &'static str,
    pub name: String,
}

pub fn missing(place: &Place, entry: &Entry<'_>, added: &AddedNames<'_>) -> Vec<MissingPermission> {
    let Some(client) = place.client else { return Vec::new() };
    let sent = |tool: &str| client.sent_name(Some(entry.name), tool);
    let (prefix, files) = (sent("").unwrap_or_default(), &client.tools.permission_files);
    let project = entry.project.map_or_else(|| place.workspace(), PathBuf::from);
    let mut paths = [places::of_user(files), places::of_project(files, &project)].concat();
    paths.dedup();
    let mut missing = Vec::new();
    for document in paths.iter().filter_map(|path| Document::read(path).ok()) {
        for list in ["allow", "ask", "deny"] {
            let items: Vec<&str> = document.at(&["permissions", list]).iter().flat_map(|list| list.texts()).collect();
            let tools: Vec<&str> = items.iter().filter_map(|item| item.strip_prefix(&prefix)).collect();
            if tools.is_empty() || tools.contains(&"*") || items.contains(&prefix.trim_end_matches('_')) {
                continue;
            }
            let aliases = tools.iter().filter(|tool| !tool.contains('*')).filter_map(|tool| (added.alias)(tool));
            let names = added.retrieval.iter().filter(|_| list == "allow").cloned().chain(aliases);
            let names = names.filter_map(|name| sent(&name)).filter(|name| !items.contains(&name.as_str()));
            missing.extend(names.map(|name| MissingPermission { file: document.path.clone(), list, name }));
        }
    }
    missing
}
