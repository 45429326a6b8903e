//! The servers that a client's file names.

use std::path::Path;

use super::document::{Document, Node};

/// The keys under which clients list their servers.
pub(super) const LISTS: [&str; 5] = ["mcpServers", "servers", "mcp", "mcp_servers", "context_servers"];
pub(super) const URL_KEYS: [&str; 3] = ["httpUrl", "url", "serverUrl"];
pub(super) const ENVIRONMENT_KEYS: [&str; 2] = ["env", "environment"];
pub(super) const HEADER_KEYS: [&str; 2] = ["headers", "http_headers"];

/// One server in a client's file.
pub struct Entry<'d> {
    pub name: &'d str,
    /// The keys that lead to it from the root of the file.
    pub keys: Vec<&'d str>,
    /// The folder of the one project that it serves, in Claude Code's file.
    pub project: Option<&'d str>,
    pub node: &'d Node,
}

/// Why an entry has no command line.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum EntryError {
    #[error("its `args` is not a list")]
    Arguments,
    #[error("its `command` names no program")]
    Program,
    #[error("one of its arguments is not a text")]
    Argument,
}

/// Every server in the file, in the file's order within each list.
pub fn entries(document: &Document) -> Vec<Entry<'_>> {
    let root = &document.root;
    let mut scopes = vec![(Vec::new(), None)];
    // VS Code's settings.json has its list one level down.
    if root.get("mcp").is_some_and(|section| !section.get("servers").is_some_and(is_server)) {
        scopes.push((vec!["mcp"], None));
    }
    let projects = root.get("projects").map(Node::members).unwrap_or_default();
    scopes.extend(projects.iter().map(|project| (vec!["projects", &*project.key], Some(&*project.key))));
    let mut lists: Vec<_> =
        scopes.iter().flat_map(|(scope, project)| LISTS.map(|key| ([scope, &[key][..]].concat(), *project))).collect();
    // Copilot CLI lets a project's file leave the key out.
    let may_be_bare = [".mcp.json", ".github/mcp.json"].iter().any(|name| document.path.ends_with(name));
    if may_be_bare && LISTS.iter().all(|key| root.get(key).is_none()) {
        lists.push((Vec::new(), None));
    }
    let mut found = Vec::new();
    for (keys, project) in lists {
        let Some(list) = document.at(&keys) else { continue };
        for member in list.members().iter().filter(|member| is_server(&member.node)) {
            let (name, node) = (member.key.as_str(), &member.node);
            // Of two members with one name, clients read the last.
            if list.get(name).is_some_and(|last| std::ptr::eq(last, node)) {
                found.push(Entry { name, keys: [&keys[..], &[name]].concat(), project, node });
            }
        }
    }
    found
}

fn is_server(node: &Node) -> bool {
    let (table, program) = command_table(node);
    let has = |table: &Node, key: &str| table.get(key).is_some_and(|value| value.members().is_empty());
    has(table, program) || URL_KEYS.iter().any(|key| has(node, key))
}

fn command_table(node: &Node) -> (&Node, &'static str) {
    node.get("command")
        .filter(|command| command.get("path").is_some())
        .map_or((node, "command"), |inner| (inner, "path"))
}

impl<'d> Entry<'d> {
    /// The table that holds `args` and `env`, and the key of the program in it. Zed's older files nest these.
    pub(super) fn command_table(&self) -> (&'d Node, &'static str) {
        command_table(self.node)
    }

    pub fn url(&self) -> Option<&'d str> {
        URL_KEYS.iter().find_map(|key| self.node.get(key)?.text()).filter(|_| self.node.get("command").is_none())
    }

    /// The program and its arguments. OpenCode has them in one list.
    pub fn words(&self) -> Result<Vec<&'d str>, EntryError> {
        let (table, program) = self.command_table();
        let command = table.get(program).ok_or(EntryError::Program)?;
        let words: Vec<&Node> = match table.get("args") {
            _ if command.is_list() => command.items().iter().collect(),
            Some(arguments) if !arguments.is_list() => return Err(EntryError::Arguments),
            arguments => [command].into_iter().chain(arguments.map(Node::items).unwrap_or_default()).collect(),
        };
        match words.first().and_then(|program| program.text()) {
            None | Some("") => Err(EntryError::Program),
            Some(_) => words.into_iter().map(|word| word.scalar().ok_or(EntryError::Argument)).collect(),
        }
    }

    /// The names and values of its variables, as they are written.
    pub fn variables(&self) -> Vec<(&'d str, &'d str)> {
        pairs(self.command_table().0, &ENVIRONMENT_KEYS)
    }

    /// The names and values of its headers, as they are written.
    pub fn headers(&self) -> Vec<(&'d str, &'d str)> {
        pairs(self.node, &HEADER_KEYS)
    }

    /// Codex's headers whose values are in variables: each header's name with its variable's.
    pub fn headers_from_variables(&self) -> Vec<(&'d str, &'d str)> {
        pairs(self.node, &["env_http_headers"])
    }

    /// The text under `key`.
    pub fn text(&self, key: &str) -> Option<&'d str> {
        self.node.get(key)?.text()
    }

    /// Whether `command` holds a whole command line, which Cursor splits.
    pub fn is_one_line(&self) -> bool {
        let line = self.text("command").unwrap_or_default();
        let starts_with_program = |(first, _): (&str, &str)| !first.contains(['/', '\\']) || Path::new(first).is_file();
        self.node.get("args").is_none_or(|arguments| arguments.items().is_empty())
            && line.split_once(' ').is_some_and(starts_with_program)
            && !Path::new(line).exists()
    }
}

fn pairs<'d>(table: &'d Node, keys: &[&str]) -> Vec<(&'d str, &'d str)> {
    let members = keys.iter().filter_map(|key| table.get(key)).flat_map(Node::members);
    members.filter_map(|member| Some((member.key.as_str(), member.node.scalar()?))).collect()
}
