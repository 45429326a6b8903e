//! Which of a server's tools a client offers its model, by the lists in the same file.

use super::document::{Document, Member, Node};
use super::entry::Entry;
use crate::client::Client;

/// The lists that apply to one server.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Offer {
    /// The key and the items of the entry's allow-list.
    pub(super) allowed: Option<(&'static str, Vec<String>)>,
    /// The key and the items of the entry's deny-list.
    pub(super) denied: Option<(&'static str, Vec<String>)>,
    /// The rules at the top of the file, in the order in which they apply.
    pub(super) rules: Vec<Permission>,
    server: String,
}

/// One of OpenCode's rules.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Permission {
    /// The key of the table in which it stands.
    pub table: &'static str,
    pub glob: String,
    pub action: Action,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Action {
    Allow,
    Ask,
    Deny,
}

impl Action {
    pub fn word(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

impl Offer {
    pub(super) fn without_rules(server: &str) -> Self {
        Self { server: server.to_owned(), ..Self::default() }
    }

    /// These rules, followed by those of `table`.
    pub(super) fn and_then(&self, table: &Node) -> Self {
        let later = table.members().iter().map(|member| Permission {
            table: "",
            glob: member.key.clone(),
            action: action(member),
        });
        Self { rules: self.rules.iter().cloned().chain(later).collect(), ..self.clone() }
    }

    /// False if the rules deny every tool of the server, whatever its name.
    pub(super) fn may_allow_any(&self) -> bool {
        let prefix = self.ruled_name("");
        let decisive = self
            .rules
            .iter()
            .rfind(|rule| rule.is_for_all(&prefix) || (rule.action != Action::Deny && rule.may_match(&prefix)));
        decisive.is_none_or(|rule| rule.action != Action::Deny)
    }

    /// In the file of an unknown client, the lists of every client count.
    pub fn of(document: &Document, entry: &Entry<'_>, client: Option<&'static Client>) -> Self {
        let clients = || client.map_or(Client::all(), std::slice::from_ref).iter();
        let list = |key: &'static Option<String>| {
            let list = entry.node.get(key.as_ref()?).filter(|list| list.is_list())?;
            Some((key.as_deref()?, list.texts().map(str::to_owned).collect()))
        };
        let tables = clients().filter(|_| entry.keys.len() == 2 && entry.keys.first() == Some(&"mcp"));
        let rules = tables.flat_map(|client| &client.tools.patterns).flat_map(|table| {
            let members = document.root.get(table).map(Node::members).unwrap_or_default();
            members.iter().map(move |member| Permission { table, glob: member.key.clone(), action: action(member) })
        });
        Self {
            allowed: clients().find_map(|client| list(&client.tools.allow)),
            denied: clients().find_map(|client| list(&client.tools.deny)),
            rules: rules.collect(),
            server: entry.name.to_owned(),
        }
    }

    pub fn includes(&self, tool: &str) -> bool {
        let has = |(_, items): &(&str, Vec<String>)| items.iter().any(|item| item == "*" || tool_of(item) == tool);
        self.allowed.as_ref().is_none_or(has)
            && !self.denied.as_ref().is_some_and(has)
            && self.action(tool) != Action::Deny
    }

    /// The name by which the rules know a tool.
    pub(super) fn ruled_name(&self, tool: &str) -> String {
        let owner = Client::all().iter().find(|client| !client.tools.patterns.is_empty());
        owner.and_then(|client| client.sent_name(Some(&self.server), tool)).unwrap_or_default()
    }

    pub(super) fn action(&self, tool: &str) -> Action {
        let name = self.ruled_name(tool);
        let matches = |rule: &&Permission| wildcard(&rule.glob).is_some_and(|glob| glob.matches(&name));
        self.rules.iter().rfind(matches).map_or(Action::Allow, |rule| rule.action)
    }

    /// Whether some rule may tell one of this server's tools from another. Only the tools' names then show whether
    /// an alias is treated as its tool is.
    pub fn depends_on_names(&self) -> bool {
        let prefix = self.ruled_name("");
        self.rules.iter().any(|rule| !rule.is_for_all(&prefix) && rule.may_match(&prefix))
    }
}

impl Permission {
    /// The part of the glob before its first wildcard.
    fn start(&self) -> &str {
        self.glob.split(['*', '?']).next().unwrap_or_default()
    }

    /// Whether it matches every name with this prefix.
    fn is_for_all(&self, prefix: &str) -> bool {
        self.glob.strip_suffix('*') == Some(self.start()) && prefix.starts_with(self.start())
    }

    /// Whether it can match some name with this prefix.
    fn may_match(&self, prefix: &str) -> bool {
        self.start().starts_with(prefix) || (self.start() != self.glob && prefix.starts_with(self.start()))
    }
}

/// The tool that an item of a list names. Gemini CLI also takes `TOOL(…)`.
pub(super) fn tool_of(item: &str) -> &str {
    item.split_once('(').filter(|_| item.ends_with(')')).map_or(item, |(tool, _)| tool)
}

/// A glob in which only `*` and `?` are special.
fn wildcard(glob: &str) -> Option<glob::Pattern> {
    let mut glob = glob.replace('[', "[[]");
    while glob.contains("**") {
        glob = glob.replace("**", "*");
    }
    glob::Pattern::new(&glob).ok()
}

/// A rule may be a table by argument, in which only a last `*` speaks for the whole tool.
fn action(rule: &Member) -> Action {
    let for_all = rule.node.members().last().filter(|last| last.key == "*").map(|last| &last.node);
    match for_all.unwrap_or(&rule.node).scalar() {
        Some("deny" | "false") => Action::Deny,
        Some("allow" | "true") => Action::Allow,
        _ => Action::Ask,
    }
}
