//! A command's settings: its flags, laid over the `schemacap.toml` that was named or found.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value};

use super::source::Source;
use super::{Failure, Outcome, output, program, shell};
use crate::Server;
use crate::cap::Store;
use crate::json::encoding::{decode_lossy, refuse_unmarked_utf16};
use crate::mcp::surroundings::Surroundings;
use crate::settings::{Host, Job, Native, Origin, Settings};

const FILE_NAME: &str = "schemacap.toml";

#[derive(clap::Args)]
#[command(next_help_heading = "Configuration")]
pub struct ConfigFlags {
    /// The settings to use [default: the nearest schemacap.toml, from the working folder upward; none for proxy and doctor]
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
    /// Read no schemacap.toml
    #[arg(long, global = true, conflicts_with = "config")]
    no_config: bool,
    /// The command's job and its shared flags, by name.
    #[arg(skip)]
    pub given: Option<(Job, Map<String, Value>)>,
}

/// What a command runs with.
#[derive(Default)]
pub struct Config {
    /// The flags over the file. Its paths start from the working folder.
    pub settings: Settings,
    /// What the command line alone gives.
    pub flags: Settings,
    origin: Option<Origin>,
}

/// The `server` of a configuration, which starts only when the user asks for it.
pub struct ConfiguredServer<'c> {
    words: &'c [String],
    origin: &'c Origin,
}

/// The host of the command, whose store runs jq filters in a child process.
struct Process;

impl Host for Process {
    fn store(&self, folder: Option<&Path>) -> Store {
        let mut store = Native.store(folder);
        store.jq_program = program::path().ok();
        store
    }

    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        Native.read(path)
    }
}

impl ConfigFlags {
    /// Uses the file that `--config` names, or else the nearest.
    pub fn load(&self) -> Outcome<Config> {
        self.load_from(self.found().map(|path| Origin { path, is_named: false }))
    }

    pub fn names_file(&self) -> bool {
        self.config.is_some()
    }

    /// As [`Self::load_named`], with a note if that passes over a file.
    pub fn load_for_own_servers(&self, command: &str) -> Outcome<Config> {
        if let Some(found) = self.found() {
            let remedy = format!("{command} reads only a file that --config names");
            output::say("note", &format!("passing over {}; {remedy}", found.display()));
        }
        self.load_named()
    }

    /// Uses only a file that `--config` names. A client starts a user's servers in whatever project is open, and
    /// that project's file must not control them.
    pub fn load_named(&self) -> Outcome<Config> {
        self.load_from(None)
    }

    /// The nearest file, unless a flag has chosen. The path is relative, so reports are the same on every machine.
    pub fn found(&self) -> Option<PathBuf> {
        let here = std::env::current_dir().ok().filter(|_| self.config.is_none() && !self.no_config)?;
        let levels = here.ancestors().position(|folder| folder.join(FILE_NAME).is_file())?;
        Some(std::iter::repeat_n("..", levels).chain([FILE_NAME]).collect())
    }

    fn load_from(&self, found: Option<Origin>) -> Outcome<Config> {
        let origin = self.config.clone().map(|path| Origin { path, is_named: true }).or(found);
        let mut settings = origin.as_ref().map(read).transpose()?.unwrap_or_default();
        let flags = self.given.clone().map(|(job, table)| Settings::from_table(table, &[job], &Process));
        // Only a profile can still be wrong here, and its error names it.
        let flags = flags.transpose().map_err(|error| error.mistake)?.unwrap_or_default();
        settings.update(flags.clone());
        settings.warnings.iter().for_each(|warning| output::say("warning", warning));
        Ok(Config { settings, flags, origin })
    }
}

fn read(origin: &Origin) -> Outcome<Settings> {
    let bytes = Source::File(origin.path.clone()).read()?;
    refuse_unmarked_utf16(&bytes).map_err(|cause| Failure::at(origin.path.display(), cause))?;
    // Decoding is lossy, so that a comment in a legacy encoding does no harm.
    let settings = origin.parse(&decode_lossy(&bytes), &Process)?;
    origin.confine_all(&settings)?;
    Ok(settings)
}

impl Config {
    /// Refuses a path that was reached through the `paths` of a found file and is a link out of that file's folder.
    pub fn confine(&self, path: &Path) -> Outcome<()> {
        Ok(self.origin.iter().try_for_each(|origin| origin.confine(path))?)
    }

    pub fn server(&self) -> Option<ConfiguredServer<'_>> {
        let origin = self.origin.as_ref().filter(|_| !self.settings.server.is_empty())?;
        Some(ConfiguredServer { words: &self.settings.server, origin })
    }

    /// The server that `--live` asks for.
    pub fn live_server(&self) -> Outcome<ConfiguredServer<'_>> {
        let example = r#"such as server = ["node", "server.js"]"#;
        self.server().ok_or_else(|| Failure(format!("--live needs a `server` in {FILE_NAME}, {example}")))
    }
}

impl ConfiguredServer<'_> {
    fn command_line(&self) -> String {
        self.words.iter().map(|word| shell::quoted(word)).collect::<Vec<_>>().join(" ")
    }

    /// The server, which runs in the folder of the file.
    pub fn source(&self, timeout: Duration) -> Source {
        let folder = Some(self.origin.folder().to_owned()).filter(|folder| !folder.as_os_str().is_empty());
        let (program, arguments) = self.words.split_first().map_or(("", &[][..]), |(first, rest)| (first, rest));
        let server = Server::command(program, arguments).within(Surroundings { folder, ..Default::default() });
        Source::Live(server, timeout, format!("-- {}", self.command_line()))
    }

    /// As [`Self::source`] without `--live`, which only a named file may do. A found one may have come with a clone.
    pub fn unasked_source(&self, timeout: Duration) -> Outcome<Source> {
        if self.origin.is_named {
            return Ok(self.source(timeout));
        }
        let cause = format!("its server starts only when asked for; add --live to run `{}`", self.command_line());
        Err(Failure::at(self.origin.path.display(), cause))
    }
}
