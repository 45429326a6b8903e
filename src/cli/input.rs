//! From paths, folders and standard input to catalogs.

use std::fs::File;
use std::io::{self, BufRead, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemacap::{Catalog, InputError, Limits, MAX_INPUT_BYTES, Server};
use walkdir::{DirEntry, WalkDir};

use super::config::Config;
use super::server::{ListingFlags, with_progress};
use super::{Failure, Outcome, Status, output};

#[derive(clap::Args)]
pub struct InputFlags {
    /// Catalogs, or folders to search for them; `-` reads standard input [default: what is piped
    /// in, or else the paths in schemacap.toml]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Pass over named files that hold no tool list, as in a folder
    #[arg(long)]
    skip_unknown: bool,
    #[command(flatten)]
    listing: ListingFlags,
}

#[derive(Clone)]
pub enum Source {
    Stdin,
    File(PathBuf),
    /// With the flags that name it.
    Live(Server, Duration, String),
}

impl Source {
    /// `needs` is what to ask for when a terminal would otherwise wait in silence.
    pub fn of(path: Option<&Path>, needs: &str) -> Outcome<Self> {
        match path {
            None if io::stdin().is_terminal() => Err(Failure(format!("name {needs}, or pipe it in; see --help"))),
            Some(path) if path != Path::new("-") => Ok(Self::File(path.to_owned())),
            _ => Ok(Self::Stdin),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Stdin => "<stdin>".to_owned(),
            Self::File(path) => path.display().to_string(),
            Self::Live(server, ..) => server.name(),
        }
    }

    fn catalog(&self) -> Outcome<Result<Catalog, InputError>> {
        match self {
            Self::Live(server, timeout, _) => {
                with_progress(server, |progress| server.catalog(*timeout, progress)).map(Ok)
            }
            _ => Ok(Catalog::parse(&self.name(), self.read()?)),
        }
    }

    pub fn read(&self) -> Outcome<Vec<u8>> {
        let too_large = || io::Error::other("larger than the limit of 256 MiB");
        let read = |reader: &mut dyn Read, size: u64| {
            let mut bytes = Vec::with_capacity(
                usize::try_from(size).ok().filter(|&size| size <= MAX_INPUT_BYTES).ok_or_else(too_large)? + 1,
            );
            reader.take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
            if bytes.len() > MAX_INPUT_BYTES { Err(too_large()) } else { Ok(bytes) }
        };
        let bytes = match self {
            Self::Live(server, timeout, _) => {
                return with_progress(server, |progress| server.list_tools(*timeout, progress)).map(String::into_bytes);
            }
            Self::Stdin => read(&mut io::stdin().lock(), 0),
            Self::File(path) => File::open(path).and_then(|file| read(&mut &file, file.metadata()?.len())),
        };
        bytes.map_err(|error| Failure::at(self.name(), error))
    }
}

/// The inputs of one command.
pub struct Inputs {
    /// Each with whether it may be passed over if it holds no tool list.
    sources: Vec<(Source, bool)>,
    pub skipped: usize,
    pub status: Status,
}

impl InputFlags {
    pub fn inputs(&self, config: &Config) -> Outcome<Inputs> {
        let mut inputs = Inputs { sources: Vec::new(), skipped: 0, status: Status::Fine };
        if let Some(server) = self.listing.server.server()? {
            if !self.paths.is_empty() {
                return Err(Failure("name paths or a server, not both".into()));
            }
            let flags = self.listing.server.command_line(&server);
            inputs.sources.push((Source::Live(server, self.listing.timeout, flags), false));
            return Ok(inputs);
        }
        let configured = self.paths.is_empty() && !config.paths.is_empty() && !is_input_piped();
        let paths = if configured { &config.paths } else { &self.paths };
        if paths.is_empty() {
            inputs.sources.push((Source::of(None, "a catalog, such as a saved tools/list result")?, self.skip_unknown));
        }
        for path in paths {
            if path.is_dir() {
                inputs.add_folder(path);
            } else {
                inputs.sources.push((Source::of(Some(path), "")?, self.skip_unknown));
            }
        }
        Ok(inputs)
    }
}

/// In CI standard input is no terminal, and yet holds nothing. What is peeked at stays in its buffer.
fn is_input_piped() -> bool {
    if io::stdin().is_terminal() {
        return false;
    }
    let piped = io::stdin().lock().fill_buf().is_ok_and(|bytes| !bytes.is_empty());
    if !piped {
        // Otherwise a producer that failed in silence would go unnoticed.
        output::say("note", "standard input is empty, so the configured paths are read");
    }
    piped
}

impl Inputs {
    fn add_folder(&mut self, folder: &Path) {
        let wanted = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let ignored = name.starts_with('.') || name == "node_modules" || name == "target";
            entry.depth() == 0 || !entry.file_type().is_dir() || !ignored
        };
        let is_json = |path: &Path| {
            let extension = path.extension().unwrap_or_default();
            ["json", "jsonl", "ndjson"].iter().any(|known| extension.eq_ignore_ascii_case(known)) && path.is_file()
        };
        for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(wanted) {
            match entry {
                Ok(entry) if is_json(entry.path()) => self.sources.push((Source::File(entry.into_path()), true)),
                Ok(_) => {}
                Err(error) => self.status = Failure::from(error).report(),
            }
        }
    }

    pub fn sources(&self) -> impl ExactSizeIterator<Item = &Source> {
        self.sources.iter().map(|(source, _)| source)
    }

    /// As `each`, with a warning for each glob of `limits` that matches no tool in any of them.
    pub fn each_within(&mut self, limits: &Limits, mut work: impl FnMut(&Source, Catalog) -> Outcome<()>) {
        let mut idle: Option<Vec<&str>> = None;
        self.each(|source, catalog| {
            let here = limits.idle_globs(&catalog);
            idle.get_or_insert_with(|| here.clone()).retain(|glob| here.contains(glob));
            work(source, catalog)
        });
        idle.into_iter().flatten().for_each(|glob| output::say("warning", &format!("`{glob}` matches no tool")));
    }

    /// Hands over each catalog in turn. A failure is reported and does not stop the others.
    pub fn each(&mut self, mut work: impl FnMut(&Source, Catalog) -> Outcome<()>) {
        for (source, may_skip) in &self.sources {
            let outcome = source.catalog().and_then(|parsed| match parsed {
                Ok(catalog) if !(*may_skip && catalog.is_bare_schema()) => {
                    if let Some(line) = catalog.nonstandard_line() {
                        let cause = "has a comment or a trailing comma, which strict JSON readers refuse";
                        output::say("note", &format!("{}: line {line} {cause}", catalog.name()));
                    }
                    work(source, catalog)
                }
                Err(error) if !(*may_skip && error.unrelated) => Err(error.into()),
                _ => {
                    self.skipped += 1;
                    Ok(())
                }
            });
            if let Err(failure) = outcome {
                self.status = failure.report();
            }
        }
    }
}
