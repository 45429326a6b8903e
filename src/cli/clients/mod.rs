//! The configuration files of MCP clients, and the servers that they name.

pub mod document;
pub mod launch;
pub mod places;

use std::path::Path;

use self::document::{Document, Node};

/// The keys under which clients list their servers.
const LISTS: [&str; 4] = ["mcpServers", "servers", "mcp", "mcp_servers"];
const URL_KEYS: [&str; 3] = ["httpUrl", "url", "serverUrl"];
const ENVIRONMENT_KEYS: [&str; 2] = ["env", "environment"];
const HEADER_KEYS: [&str; 2] = ["headers", "http_headers"];
pub const NO_SERVERS: &str = "it names no MCP server under `mcpServers`, `servers`, `mcp` or `mcp_servers`";

/// One server in a client's file.
pub struct Entry<'d> {
    pub name: &'d str,
    /// The folder of the one project that it serves, in Claude Code's file.
    pub project: Option<&'d str>,
    pub node: &'d Node,
    pub is_enabled: bool,
}

/// Every server in the file, in the file's order within each list.
pub fn entries(document: &Document) -> Vec<Entry<'_>> {
    let root = &document.root;
    let mut found = Vec::new();
    collect(root, None, &mut found);
    // VS Code's settings.json has its list one level down.
    if let Some(section) = root.get("mcp").filter(|section| !section.get("servers").is_some_and(is_server)) {
        collect(section, None, &mut found);
    }
    for project in root.get("projects").map(Node::members).unwrap_or_default() {
        collect(&project.node, Some(&project.key), &mut found);
    }
    found
}

/// As a path, or as a package with a version.
pub fn is_schemacap(word: &str) -> bool {
    word.rsplit(['/', '\\']).next().and_then(|file| file.split(['.', '@']).next()) == Some("schemacap")
}

fn is_server(node: &Node) -> bool {
    ["command"].iter().chain(&URL_KEYS).any(|key| node.get(key).is_some_and(|value| value.members().is_empty()))
}

fn collect<'d>(scope: &'d Node, project: Option<&'d str>, found: &mut Vec<Entry<'d>>) {
    let switched_off = [scope.get("disabledMcpServers"), scope.get("mcp").and_then(|mcp| mcp.get("excluded"))];
    for list in LISTS.iter().filter_map(|key| scope.get(key)) {
        // Of two members with one name, clients read the last.
        let counts = |name: &str, node: &Node| list.get(name).is_some_and(|last| std::ptr::eq(last, node));
        for member in
            list.members().iter().filter(|member| is_server(&member.node) && counts(&member.key, &member.node))
        {
            let (name, node) = (member.key.as_str(), &member.node);
            let is_off = node.flag("disabled") == Some(true)
                || node.flag("enabled") == Some(false)
                || switched_off.iter().flatten().flat_map(|names| names.items()).any(|off| off.text() == Some(name));
            found.push(Entry { name, project, node, is_enabled: !is_off });
        }
    }
}

impl<'d> Entry<'d> {
    pub fn url(&self) -> Option<&'d str> {
        URL_KEYS.iter().find_map(|key| self.node.get(key)?.text()).filter(|_| self.node.get("command").is_none())
    }

    /// The program and its arguments. OpenCode has them in one list.
    pub fn words(&self) -> Result<Vec<&'d Node>, &'static str> {
        let command = self.node.get("command").ok_or("it has neither a command nor a URL")?;
        let words: Vec<&Node> = match self.node.get("args") {
            _ if command.is_list() => command.items().iter().collect(),
            Some(arguments) if !arguments.is_list() => return Err("its `args` is not a list"),
            arguments => [command].into_iter().chain(arguments.map(Node::items).unwrap_or_default()).collect(),
        };
        match words.first().and_then(|program| program.text()) {
            None | Some("") => Err("its `command` names no program"),
            Some(_) if words.iter().any(|word| word.scalar().is_none()) => Err("one of its arguments is not a text"),
            Some(_) => Ok(words),
        }
    }

    /// The values of its variables and headers, as they are written.
    pub fn secrets(&self) -> impl Iterator<Item = &'d str> {
        let tables = ENVIRONMENT_KEYS.iter().chain(&HEADER_KEYS).filter_map(|key| self.node.get(key));
        tables.flat_map(Node::members).filter_map(|member| member.node.scalar())
    }

    /// Whether its command line starts `schemacap proxy`, directly or through a launcher.
    pub fn runs_proxy(&self) -> bool {
        let words: Vec<&str> = self.words().unwrap_or_default().into_iter().filter_map(Node::scalar).collect();
        words.windows(2).any(|pair| matches!(pair, [program, "proxy"] if is_schemacap(program)))
    }

    /// Cursor takes a whole command line in `command`, and splits it.
    pub fn is_one_line(&self) -> bool {
        let line = self.node.get("command").and_then(Node::text).unwrap_or_default();
        let starts_with_program = |(first, _): (&str, &str)| !first.contains(['/', '\\']) || Path::new(first).is_file();
        self.node.get("args").is_none_or(|arguments| arguments.items().is_empty())
            && line.split_once(' ').is_some_and(starts_with_program)
            && !Path::new(line).exists()
    }
}
