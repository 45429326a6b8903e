//! `schemacap.toml`: where it is found and what it sets.

mod file;
mod keys;
mod server;
mod values;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use toml::Spanned;

use self::file::{File, Results};
use self::server::ConfiguredServer;
use super::input::Source;
use super::{Failure, Outcome, names};
use crate::calls::CallMode;
use crate::cap::Limit;
use crate::json::encoding::{decode_lossy, refuse_unmarked_utf16};
use crate::names::find;
use crate::{Count, Cut, Profile, Severity};

const FILE_NAME: &str = "schemacap.toml";

#[derive(clap::Args)]
#[command(next_help_heading = "Configuration")]
pub struct ConfigFlags {
    /// The settings to use [default: the nearest schemacap.toml, from the working folder upward]
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
    /// Read no schemacap.toml
    #[arg(long, global = true, conflicts_with = "config")]
    no_config: bool,
}

/// What the file sets. Its paths are already relative to the working folder.
#[derive(Default)]
pub struct Config {
    /// The user named the file; it was not found by a search.
    pub is_named: bool,
    pub paths: Vec<PathBuf>,
    pub server: Option<ConfiguredServer>,
    pub profiles: Vec<Profile>,
    pub max_depth: Option<usize>,
    pub count: Option<Count>,
    pub max_schema_bytes: Option<usize>,
    pub max_description_chars: Option<usize>,
    pub max_catalog_tokens: Option<usize>,
    pub only: Vec<String>,
    pub hide: Vec<String>,
    pub calls: Option<CallMode>,
    pub cut: Option<Cut>,
    pub hint_bytes: Option<usize>,
    pub severities: BTreeMap<String, Option<Severity>>,
    pub exemptions: BTreeMap<String, Vec<String>>,
    pub tool_limits: BTreeMap<String, Option<Limit>>,
    pub results: Results,
}

/// A mistake in the file, at a byte offset.
struct Error {
    offset: usize,
    cause: String,
}

impl Error {
    fn at<T>(place: &Spanned<T>, cause: impl Display) -> Self {
        Self { offset: place.span().start, cause: cause.to_string() }
    }
}

impl ConfigFlags {
    pub fn load(&self) -> Outcome<Config> {
        match self.config.clone().or_else(nearest) {
            Some(path) if !self.no_config => Ok(Config { is_named: self.config.is_some(), ..Config::read(&path)? }),
            _ => Ok(Config::default()),
        }
    }
}

/// The path is relative, so that reports are the same on every machine.
fn nearest() -> Option<PathBuf> {
    let levels = std::env::current_dir().ok()?.ancestors().position(|folder| folder.join(FILE_NAME).is_file())?;
    Some(std::iter::repeat_n("..", levels).chain([FILE_NAME]).collect())
}

impl Config {
    /// The server that `--live` asks for.
    pub fn live_server(&self) -> Outcome<&ConfiguredServer> {
        let example = r#"such as server = ["node", "server.js"]"#;
        self.server.as_ref().ok_or_else(|| Failure(format!("--live needs a `server` in {FILE_NAME}, {example}")))
    }

    fn read(path: &Path) -> Outcome<Self> {
        let bytes = Source::File(path.to_owned()).read()?;
        refuse_unmarked_utf16(&bytes).map_err(|cause| Failure::at(path.display(), cause))?;
        // Lossy, so that a comment in a legacy encoding does no harm.
        let text = decode_lossy(&bytes);
        let folder = path.parent().unwrap_or(Path::new(""));
        File::parse(&text).and_then(|file| Self::resolve(file, folder)).map_err(|Error { offset, cause }| {
            let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            Failure::at(format!("{}:{line}", path.display()), cause)
        })
    }

    /// Looks up what the file names: paths from `folder`, profiles and rules.
    fn resolve(file: File, folder: &Path) -> Result<Self, Error> {
        let File { max_depth, count, max_schema_bytes, cut, hint_bytes, mut results, .. } = file;
        results.store = results.store.map(|store| resolve_path(&store, folder));
        let mut config = Self { max_depth, count, max_schema_bytes, cut, hint_bytes, results, ..Self::default() };
        (config.max_description_chars, config.max_catalog_tokens) =
            (file.max_description_chars, file.max_catalog_tokens);
        (config.only, config.hide, config.calls) = (file.only, file.hide, file.calls);
        config.server = file.server.split_first().map(|(program, arguments)| ConfiguredServer {
            program: program.clone(),
            arguments: arguments.to_vec(),
            folder: folder.to_owned(),
        });
        for path in &file.paths {
            if path.get_ref().is_empty() {
                return Err(Error::at(path, format!("in `paths`: {}", values::EMPTY_PATH)));
            }
            config.paths.push(resolve_path(Path::new(path.get_ref()), folder));
        }
        for list in &file.profiles {
            config.profiles.extend(names::profiles(list.get_ref(), folder).map_err(|error| Error::at(list, error.0))?);
        }
        config.severities = file.severity.into_iter().map(|(rule, level)| (rule, level.0)).collect();

        let rules = [names::rule_ids(), vec!["*"]].concat();
        let rule_ids = |rule: &Spanned<String>| {
            let glob = glob::Pattern::new(&rule.get_ref().to_lowercase().replace('_', "-")).ok();
            let matched: Vec<&str> =
                rules.iter().copied().filter(|id| glob.as_ref().is_some_and(|glob| glob.matches(id))).collect();
            match find("rule", rule.get_ref(), &rules) {
                Ok(id) => Ok(vec![id]),
                Err(error) if matched.is_empty() => Err(Error::at(rule, error)),
                Err(_) => Ok(matched),
            }
        };
        for (name, tool) in file.tools {
            if !tool.exempt.is_empty() {
                let ids = tool.exempt.iter().map(rule_ids).collect::<Result<Vec<_>, _>>()?;
                config.exemptions.insert(name.clone(), ids.into_iter().flatten().map(str::to_owned).collect());
            }
            let limit = Limit::of(tool.max_result_tokens, tool.max_result_bytes);
            if tool.passes || limit.is_some() {
                config.tool_limits.insert(name, limit.filter(|_| !tool.passes));
            }
        }
        Ok(config)
    }
}

fn resolve_path(path: &Path, folder: &Path) -> PathBuf {
    // No shell has seen this path.
    match path.to_str().and_then(|text| text.strip_prefix("~/")).zip(etcetera::home_dir().ok()) {
        Some((rest, home)) => home.join(rest),
        None => folder.join(path),
    }
}
