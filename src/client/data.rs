//! The clients that are built in, read from `schemas/clients`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::habits::{Environment, Places, ToolLists, Variables};
use super::names::Naming;
use super::results::Results;

macro_rules! built_in {
    ($($name:literal),*) => { [$(include_str!(concat!("../../schemas/clients/", $name, ".json"))),*] };
}

/// Of two clients that read one file, the first is taken for its owner.
const BUILT_IN: [&str; 16] = built_in!(
    "muse-code",
    "claude-code",
    "claude-desktop",
    "codex",
    "gemini-cli",
    "opencode",
    "vscode",
    "cursor",
    "copilot-cli",
    "windsurf",
    "cline",
    "lm-studio",
    "antigravity",
    "zed",
    "goose",
    "continue"
);

static ALL: LazyLock<Vec<Client>> =
    LazyLock::new(|| BUILT_IN.iter().filter_map(|text| serde_json::from_str(text).ok()).collect());

/// What is known about one client.
#[derive(Debug, Deserialize)]
pub(crate) struct Client {
    pub title: String,
    /// The profile of its own provider, if it has one.
    profile: Option<String>,
    identity: Option<Identity>,
    #[serde(default)]
    pub(super) results: Results,
    #[serde(default)]
    pub(super) names: Naming,
    #[serde(default)]
    pub files: Places,
    #[serde(default)]
    pub tools: ToolLists,
    /// `None` if it is not known which placeholders the client fills in.
    pub variables: Option<Variables>,
    #[serde(default)]
    pub environment: Environment,
}

#[derive(Debug, Deserialize)]
struct Identity {
    name: String,
}

impl Client {
    pub fn all() -> &'static [Self] {
        &ALL
    }

    /// The client that gives this name in `clientInfo`.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().iter().find(|client| client.info_name() == Some(name))
    }

    /// The name that it gives in `clientInfo`.
    pub fn info_name(&self) -> Option<&str> {
        self.identity.as_ref().map(|identity| identity.name.as_str())
    }

    /// Whether a tool's `_meta` can change where it cuts that tool's results.
    pub fn lets_tools_raise_limit(&self) -> bool {
        self.results.can_be_raised()
    }

    /// Whether its model reads only `structuredContent`, if a result has that.
    pub fn shows_data_alone(&self) -> bool {
        self.results.shows_data_alone
    }

    /// Whether it hands an embedded file to the model or saves it, so that the file's size costs no text.
    pub fn takes_files(&self) -> bool {
        self.results.takes_files
    }

    /// It refuses a larger result, with its media counted.
    pub fn max_message_bytes(&self) -> Option<usize> {
        self.results.max_message_bytes
    }

    /// The name that the provider is sent for a tool of `server`, or `None` if the client drops the tool for the
    /// length of its name. A server whose name is not known is counted as one letter.
    pub fn sent_name(&self, server: Option<&str>, tool: &str) -> Option<String> {
        self.names.sent(server.unwrap_or("s"), tool)
    }

    /// The name that must be unique in a request: the sent name, inside its namespace if the client sends one.
    pub fn qualified_name(&self, server: &str, sent: &str) -> String {
        self.names.qualified(server, sent)
    }
}

/// The name of the profile that `--profile auto` stands for.
pub(crate) fn auto_profile(client: Option<&Client>) -> &str {
    client.and_then(|client| client.profile.as_deref()).unwrap_or("common")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_client_is_read() {
        for text in BUILT_IN {
            serde_json::from_str::<Client>(text).unwrap();
        }
    }
}
