//! The `server` of a configuration, which starts only when the user asks for it.

use std::path::PathBuf;
use std::time::Duration;

use crate::Server;
use crate::cli::input::Source;
use crate::cli::{Failure, shell};
use crate::mcp::server::Surroundings;

pub struct ConfiguredServer {
    pub program: String,
    pub arguments: Vec<String>,
    /// That of the file, where the command runs.
    pub folder: PathBuf,
}

impl ConfiguredServer {
    fn command_line(&self) -> String {
        let words = std::iter::once(&self.program).chain(&self.arguments);
        words.map(|word| shell::quoted(word)).collect::<Vec<_>>().join(" ")
    }

    pub fn source(&self, timeout: Duration) -> Source {
        let folder = Some(self.folder.clone()).filter(|folder| !folder.as_os_str().is_empty());
        let server =
            Surroundings { folder, ..Default::default() }.around(Server::command(&self.program, &self.arguments));
        Source::Live(server, timeout, format!("-- {}", self.command_line()))
    }

    /// The file may have come with a clone, or stand in a shared folder above.
    pub fn not_asked_for(&self) -> Failure {
        let cause = format!("its server starts only when asked for; add --live to run `{}`", self.command_line());
        Failure::at(self.folder.join(super::FILE_NAME).display(), cause)
    }
}
