//! Whether a client would start a server, by the entry, its file and the user's other files.

use std::path::{Path, PathBuf};

use super::document::{Document, Node};
use super::entry::Entry;
use super::places::{self, Place};

/// The files that can switch off the servers of one file.
pub struct Switches<'d> {
    own: &'d Document,
    /// The user's files, if `own` is a project's.
    users: Vec<Document>,
    /// The project's files, if `own` is the user's. They may switch a server off, and are not trusted to switch one on.
    projects: Vec<Document>,
    /// Gemini CLI's file of `{"SERVER": {"enabled": false}}`.
    enablement: Vec<Document>,
    workspace: PathBuf,
}

impl<'d> Switches<'d> {
    pub fn new(place: &Place, own: &'d Document) -> Self {
        let files = place.client.map(|client| &client.files);
        let user_paths = match place.project {
            Some(_) => files.map(places::of_user).unwrap_or_default(),
            None => vec![place.path.clone()],
        };
        let read = |path: &Path| Document::read(path).ok();
        let name = files.and_then(|files| files.switches.as_ref());
        let enablement = user_paths.iter().filter_map(|path| read(&path.with_file_name(name?))).collect();
        let users = user_paths.iter().filter(|_| place.project.is_some()).filter_map(|path| read(path)).collect();
        let in_project =
            files.filter(|_| place.project.is_none()).map(|files| places::of_project(files, &place.workspace()));
        let projects = in_project.iter().flatten().filter_map(|path| read(path)).collect();
        Self { own, users, projects, enablement, workspace: place.workspace() }
    }

    pub fn is_off(&self, entry: &Entry<'_>) -> bool {
        let is_it = |name: &str| name.trim().eq_ignore_ascii_case(entry.name);
        let documents = || [self.own].into_iter().chain(&self.users);
        let lists_it = |list: Option<&Node>| list.is_some_and(|list| list.texts().any(is_it));
        let project = entry.project.map_or_else(|| self.workspace.to_string_lossy(), Into::into);
        let is_denied = |document: &Document| {
            let scopes = [Some(&document.root), document.at(&["projects", &project])];
            let in_scope = |scope: &Node| {
                lists_it(scope.get("disabledMcpServers"))
                    || (!self.users.is_empty() && lists_it(scope.get("disabledMcpjsonServers")))
            };
            scopes.into_iter().flatten().any(in_scope) || lists_it(document.at(&["mcp", "excluded"]))
        };
        // A project's list replaces the user's.
        let allowed = documents().find_map(|document| document.at(&["mcp", "allowed"]).filter(|list| list.is_list()));
        let mut switches = self.enablement.iter().flat_map(|document| document.root.members());
        entry.node.flag("disabled") == Some(true)
            || entry.node.flag("enabled") == Some(false)
            || documents().chain(&self.projects).any(is_denied)
            || self
                .projects
                .iter()
                .any(|project| project.at(&entry.keys).is_some_and(|own| own.flag("enabled") == Some(false)))
            || allowed.is_some_and(|list| !list.items().is_empty() && !lists_it(Some(list)))
            || switches.any(|switch| is_it(&switch.key) && switch.node.flag("enabled") == Some(false))
    }

    /// Whether VS Code would confine the server, which it does not do on Windows.
    pub fn is_sandboxed(&self, entry: &Entry<'_>) -> bool {
        !cfg!(windows) && entry.node.flag("sandboxEnabled") == Some(true)
    }
}
