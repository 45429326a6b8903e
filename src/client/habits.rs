//! The parts of a client's data that describe its configuration files and how it starts a server.

use serde::Deserialize;

/// Where a client keeps its files.
///
/// A user's path starts with `~`, `$APPS`, `$CONFIG` or another variable. Of each inner list, the first path whose
/// variable is set counts. A project's path starts from the project's folder.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Places {
    pub user: Vec<Vec<String>>,
    pub project: Vec<String>,
    pub yaml: bool,
    /// A file beside the user's, which switches servers off.
    pub switches: Option<String>,
    /// The key of a server's URL, if not `url`.
    pub url_key: Option<String>,
    /// The `type` of a server at a URL, if the client needs one of its own.
    pub url_type: Option<String>,
    pub untyped_url_is_sse: bool,
}

/// The keys with which a client's file limits the tools that the model is offered.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ToolLists {
    /// A list in a server's entry, with the only tools to offer.
    pub allow: Option<String>,
    /// A list in a server's entry, which wins over `allow`.
    pub deny: Option<String>,
    /// Tables at the top of the file, from globs over the names that the client sends to actions. The last match wins.
    pub patterns: Vec<String>,
    /// Other files, which hold `permissions`.
    pub permission_files: Places,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Variables {
    pub forms: Vec<Placeholder>,
}

/// A kind of text that a client replaces when it reads its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) enum Placeholder {
    #[serde(rename = "$NAME")]
    Bare,
    /// This includes `${NAME:-default}`.
    #[serde(rename = "${NAME}")]
    Braced,
    #[serde(rename = "${env:NAME}")]
    DollarEnv,
    #[serde(rename = "${input:ID}")]
    Input,
    /// This includes `${userHome}` and VS Code's other names for folders.
    #[serde(rename = "${workspaceFolder}")]
    Folder,
    #[serde(rename = "{env:NAME}")]
    Env,
    #[serde(rename = "{file:PATH}")]
    File,
    /// A leading tilde in the command line.
    #[serde(rename = "~")]
    Tilde,
}

/// Which of its own variables a client passes on to a server. The default is all.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Environment {
    pub only: Option<Vec<String>>,
    pub only_on_windows: Option<Vec<String>>,
    /// A list in a server's entry, which adds to `only`.
    pub more_under: Option<String>,
    pub never: Vec<String>,
    /// A variable whose name holds one of these words, in any case, is withheld.
    pub never_with: Vec<String>,
    /// Whether a variable whose value looks like a key is withheld.
    pub never_keys: bool,
}
