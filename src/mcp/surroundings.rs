//! [`Surroundings`]: the environment, folder and identity with which a server is started.

use std::sync::Arc;

use super::secrets::Secrets;

/// What a client's configuration gives a command beside its arguments.
#[derive(Clone, Default)]
pub(crate) struct Surroundings {
    /// Set on top of our own environment.
    pub variables: Vec<(String, String)>,
    /// Whether the server gets `variables` alone, and none of ours.
    pub is_whole_environment: bool,
    /// The name to give in `clientInfo` when listing its tools, if not ours.
    pub client_name: Option<String>,
    /// The working folder, if not ours.
    pub folder: Option<std::path::PathBuf>,
    /// Takes the server's standard error in place of ours.
    pub log: Option<Arc<std::fs::File>>,
}

impl Surroundings {
    pub(super) fn redact(&self, words: &str) -> String {
        let mut secrets = Secrets::default();
        // The caller that gives a whole environment knows which of its values are secrets.
        secrets.extend(self.variables.iter().filter(|_| !self.is_whole_environment).map(|(_, value)| value));
        secrets.hide_long(words)
    }
}

// The values of variables may be secrets.
impl std::fmt::Debug for Surroundings {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Surroundings").field("folder", &self.folder).finish_non_exhaustive()
    }
}
