//! From paths, folders and standard input to catalogs.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, BufRead, IsTerminal};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::config::Config;
use super::server::ListingFlags;
use super::source::{Source, has_extension};
use super::{Failure, Outcome, Status, capped, output};
use crate::{Catalog, InputError, InputErrorKind, Limits};

/// The endings of the files that may hold a catalog.
const EXTENSIONS: [&str; 4] = ["json", "jsonl", "ndjson", "snap"];

/// Puts `./` before each catalog whose name starts with `-`. A hook cannot write `--` first, which starts a server.
pub fn mark_paths(words: impl IntoIterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let mut is_ours = true;
    words.into_iter().map(move |word| {
        is_ours &= word != "--";
        let path = Path::new(&word);
        let is_catalog = word.as_encoded_bytes().starts_with(b"-") && has_extension(path, &EXTENSIONS);
        if is_ours && is_catalog && path.is_file() { Path::new(".").join(path).into() } else { word }
    })
}

#[derive(clap::Args)]
pub struct InputFlags {
    /// Catalogs, or folders to search for them; `-` reads standard input [default: what is piped
    /// in, or else the paths in schemacap.toml]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Pass over named files that hold no tool list, as in a folder, and succeed without any tool
    #[arg(long)]
    skip_unknown: bool,
    #[command(flatten)]
    server: LiveFlags,
}

/// A server on the command line, or the one in the configuration.
#[derive(clap::Args)]
pub struct LiveFlags {
    /// Start the `server` of schemacap.toml, and read its tools
    #[arg(long, conflicts_with_all = ["command", "url"], help_heading = "Server")]
    pub live: bool,
    #[command(flatten)]
    listing: ListingFlags,
}

impl LiveFlags {
    pub fn source(&self, config: &Config) -> Outcome<Option<Source>> {
        let ListingFlags { server: flags, timeout } = &self.listing;
        if self.live {
            return Ok(Some(config.live_server()?.source(*timeout)));
        }
        Ok(flags.server()?.map(|server| Source::Live(server.clone(), *timeout, flags.command_line(&server))))
    }
}

/// The inputs of one command.
pub struct Inputs {
    /// Each with whether it may be passed over if it holds no tool list.
    sources: Vec<(Source, bool)>,
    /// What was asked for, to name it if it holds no tools.
    searched: Vec<String>,
    /// The skipped files that describe tools in another form.
    foreign: Vec<InputError>,
    may_be_empty: bool,
    pub skipped: usize,
    pub status: Status,
}

impl InputFlags {
    pub fn inputs(&self, config: &Config) -> Outcome<Inputs> {
        let mut inputs = Inputs {
            sources: Vec::new(),
            searched: Vec::new(),
            foreign: Vec::new(),
            may_be_empty: self.skip_unknown,
            skipped: 0,
            status: Status::Fine,
        };
        let own_paths = &config.settings.paths;
        let is_configured = self.paths.is_empty() && (!own_paths.is_empty() || config.server().is_some());
        let mut server = self.server.source(config)?;
        let configured = server.is_none() && is_configured && !is_input_piped(!own_paths.is_empty());
        if let Some(only) = config.server().filter(|_| configured && own_paths.is_empty()) {
            server = Some(only.unasked_source(self.server.listing.timeout)?);
        }
        if let Some(server) = server {
            if !self.paths.is_empty() {
                return Err(Failure("name paths or a server, not both".into()));
            }
            inputs.searched.push(server.name());
            inputs.sources.push((server, false));
            return Ok(inputs);
        }
        let paths = if configured { own_paths } else { &self.paths };
        inputs.searched.extend(paths.iter().map(|path| path.display().to_string()));
        if paths.is_empty() {
            inputs.searched.push(Source::Stdin.name());
            inputs.sources.push((Source::of(None, "a catalog, such as a saved tools/list result")?, self.skip_unknown));
        }
        for path in paths {
            if path.is_dir() {
                inputs.add_folder(path);
            } else {
                inputs.sources.push((Source::of(Some(path), "")?, self.skip_unknown));
            }
        }
        for path in inputs.sources().filter(|_| configured).filter_map(Source::path) {
            config.confine(path)?;
        }
        // A catalog stands for its capped copy, which would otherwise count twice.
        let copies: HashSet<PathBuf> = inputs.sources().filter_map(Source::path).map(capped::path_of).collect();
        inputs.pass_over(|path| copies.contains(path));
        Ok(inputs)
    }
}

/// In CI standard input is no terminal, and yet holds nothing. What is peeked at stays in its buffer.
fn is_input_piped(has_paths: bool) -> bool {
    if io::stdin().is_terminal() {
        return false;
    }
    let piped = io::stdin().lock().fill_buf().is_ok_and(|bytes| !bytes.is_empty());
    if !piped && has_paths {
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
        let is_json = |path: &Path| has_extension(path, &EXTENSIONS) && path.is_file();
        for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(wanted) {
            match entry {
                Ok(entry) if is_json(entry.path()) => self.sources.push((Source::File(entry.into_path()), true)),
                Ok(_) => {}
                Err(error) => self.status = Failure::from(error).report(),
            }
        }
    }

    /// Leaves out some files. A run that is left with none is no failure.
    pub fn pass_over(&mut self, is_unwanted: impl Fn(&Path) -> bool) {
        let had_some = !self.sources.is_empty();
        self.sources.retain(|(source, _)| !source.path().is_some_and(&is_unwanted));
        self.may_be_empty |= had_some && self.sources.is_empty();
    }

    pub fn sources(&self) -> impl ExactSizeIterator<Item = &Source> {
        self.sources.iter().map(|(source, _)| source)
    }

    /// As `each`, with a warning for each glob of `limits` that matches no tool in any of them.
    pub fn each_within(&mut self, limits: &Limits, mut work: impl FnMut(&Source, Catalog) -> Outcome<()>) {
        let mut idle: Option<Vec<(&str, &str)>> = None;
        self.each(|source, catalog| {
            let globs = limits.idle_globs(&catalog).into_iter().map(|glob| ("", glob));
            let exemptions = limits.idle_exemptions(&catalog).into_iter().map(|glob| ("the exemption for ", glob));
            let here: Vec<_> = globs.chain(exemptions).collect();
            idle.get_or_insert_with(|| here.clone()).retain(|glob| here.contains(glob));
            work(source, catalog)
        });
        for (kind, glob) in idle.into_iter().flatten() {
            output::say("warning", &format!("{kind}`{glob}` matches no tool"));
        }
    }

    /// Fails a run that found no tools, which would otherwise pass as a clean one.
    pub fn refuse_as_empty(&mut self) {
        if self.may_be_empty || self.status == Status::Failed {
            return;
        }
        let cause =
            "no tools were found; name a catalog, or a server with `-- COMMAND`, or allow this with --skip-unknown";
        self.status = Failure::at(self.searched.join(", "), cause).report();
        self.foreign.iter().take(5).for_each(|error| output::say("note", &error.to_string()));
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
                passed_over => {
                    self.foreign.extend(passed_over.err().filter(|error| error.kind == InputErrorKind::Unsupported));
                    self.skipped += 1;
                    Ok(())
                }
            });
            if let Err(failure) = outcome {
                self.status = failure.report();
            }
        }
        if self.skipped == self.sources.len() {
            self.refuse_as_empty();
        }
    }
}
