//! `schemacap.toml`: where it is found and what it holds.

mod entry;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemacap::cap::{Limit, Tokenizer};
use schemacap::{Count, Cut, Profile, Severity};

use self::entry::{Entry, File};
use super::flags::{COUNTS, CUTS, TOKENIZERS};
use super::input::Source;
use super::{Outcome, names};

const FILE_NAME: &str = "schemacap.toml";
const VERSION: usize = 1;

const KEYS: &[&str] = &[
    "version",
    "paths",
    "profiles",
    "max-depth",
    "count",
    "max-schema-bytes",
    "cut",
    "hint-bytes",
    "severity",
    "tools",
    "results",
];
const RESULT_KEYS: &[&str] = &[
    "max-tokens",
    "max-bytes",
    "max-media-bytes",
    "tokenizer",
    "keep",
    "store",
    "store-max-age",
    "store-max-bytes",
    "reply-tokens",
    "reply-bytes",
    "reply-id",
    "reply-gap",
];
const TOOL_KEYS: &[&str] = &["exempt", "max-result-tokens", "max-result-bytes", "results"];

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
    pub paths: Vec<PathBuf>,
    pub profiles: Vec<Profile>,
    pub max_depth: Option<usize>,
    pub count: Option<Count>,
    pub max_schema_bytes: Option<usize>,
    pub cut: Option<Cut>,
    pub hint_bytes: Option<usize>,
    pub severities: BTreeMap<String, Option<Severity>>,
    pub exemptions: BTreeMap<String, Vec<String>>,
    pub tool_limits: BTreeMap<String, Option<Limit>>,
    pub results: Results,
}

/// The `[results]` table.
#[derive(Default)]
pub struct Results {
    pub max_tokens: Option<usize>,
    pub max_bytes: Option<usize>,
    pub max_media_bytes: Option<usize>,
    pub tokenizer: Option<Tokenizer>,
    pub keep: Vec<String>,
    pub store: Option<PathBuf>,
    pub store_max_age: Option<Duration>,
    pub store_max_bytes: Option<usize>,
    pub reply_tokens: Option<usize>,
    pub reply_bytes: Option<usize>,
    pub reply_id: Option<String>,
    pub reply_gap: Option<Duration>,
}

impl ConfigFlags {
    pub fn load(&self) -> Outcome<Config> {
        match self.config.clone().or_else(nearest) {
            Some(path) if !self.no_config => Config::read(&path),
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
    fn read(path: &Path) -> Outcome<Self> {
        let bytes = Source::File(path.to_owned()).read()?;
        let file = File { path, text: &schemacap::decode_lossy(&bytes) };
        let table = file.parse()?;
        let entries = file.entries(&table, "");
        // A later version may have keys that this one does not know, so it is looked at first.
        for entry in entries.iter().filter(|entry| entry.key.eq_ignore_ascii_case("version")) {
            let version = entry.number(1)?;
            if version > VERSION {
                let cause = format!("this file is version {version}, and this schemacap reads version {VERSION}");
                return Err(entry.failure(format!("{cause}; upgrade schemacap")));
            }
        }
        let mut config = Self::default();
        for (key, entry) in entry::known(entries, "key", KEYS, Some(("results", RESULT_KEYS)))? {
            config.set(key, &entry)?;
        }
        Ok(config)
    }

    fn set(&mut self, key: &str, entry: &Entry<'_>) -> Outcome<()> {
        match key {
            "paths" => self.paths = entry.list(Entry::path)?,
            "profiles" => {
                let load = |item: &Entry<'_>| {
                    names::profiles(item.text()?, item.folder()).map_err(|failure| item.failure(failure.0))
                };
                self.profiles = entry.list(load)?.concat();
            }
            "max-depth" => self.max_depth = Some(entry.number(1)?),
            "count" => self.count = Some(entry.variant(COUNTS)?),
            "max-schema-bytes" => self.max_schema_bytes = Some(entry.number(1)?),
            "cut" => self.cut = Some(entry.variant(CUTS)?),
            "hint-bytes" => self.hint_bytes = Some(entry.number(0)?),
            "severity" => {
                for (rule, entry) in entry::known(entry.table()?, "rule", &names::rule_ids(), None)? {
                    let severity = match entry.word("severity", &["error", "warning", "off"])? {
                        "error" => Some(Severity::Error),
                        "warning" => Some(Severity::Warning),
                        _ => None,
                    };
                    self.severities.insert(rule.to_owned(), severity);
                }
            }
            "tools" => entry.table()?.iter().try_for_each(|tool| self.set_tool(tool))?,
            "results" => {
                for (key, entry) in entry::known(entry.table()?, "key", RESULT_KEYS, None)? {
                    self.results.set(key, &entry)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn set_tool(&mut self, tool: &Entry<'_>) -> Outcome<()> {
        let rules = [names::rule_ids(), vec!["*"]].concat();
        let (mut tokens, mut bytes, mut passes) = (None, None, false);
        for (key, entry) in entry::known(tool.table()?, "key", TOOL_KEYS, None)? {
            match key {
                "max-result-tokens" => tokens = Some(entry.number(Limit::MIN_TOKENS)?),
                "max-result-bytes" => bytes = Some(entry.number(Limit::MIN_BYTES)?),
                "results" => passes = entry.word("value", &["cap", "pass"])? == "pass",
                _ => {
                    let exempt = entry.list(|rule| rule.word("rule", &rules).map(str::to_owned))?;
                    self.exemptions.insert(tool.key.to_owned(), exempt);
                }
            }
        }
        let limit = super::result_flags::limit_of(tokens, bytes);
        if passes || limit.is_some() {
            self.tool_limits.insert(tool.key.to_owned(), limit.filter(|_| !passes));
        }
        Ok(())
    }
}

impl Results {
    fn set(&mut self, key: &str, entry: &Entry<'_>) -> Outcome<()> {
        match key {
            "max-tokens" => self.max_tokens = Some(entry.number(1)?),
            "max-bytes" => self.max_bytes = Some(entry.number(1)?),
            "max-media-bytes" => self.max_media_bytes = Some(entry.number(0)?),
            "tokenizer" => self.tokenizer = Some(entry.variant(TOKENIZERS)?),
            "keep" => self.keep = entry.list(|pattern| pattern.text().map(str::to_owned))?,
            "store" => self.store = Some(entry.path()?),
            "store-max-age" => self.store_max_age = Some(time(entry)?),
            "reply-tokens" => self.reply_tokens = Some(entry.number(1)?),
            "reply-bytes" => self.reply_bytes = Some(entry.number(1)?),
            "reply-id" => self.reply_id = Some(entry.text()?.to_owned()),
            "reply-gap" => self.reply_gap = Some(time(entry)?),
            "store-max-bytes" => self.store_max_bytes = Some(entry.number(1)?),
            _ => {}
        }
        Ok(())
    }
}

fn time(entry: &Entry<'_>) -> Outcome<Duration> {
    // `M` is a month and `m` a minute, so the text as written comes first.
    let parse =
        |text: &str| humantime::parse_duration(text).or_else(|_| humantime::parse_duration(&text.to_lowercase())).ok();
    entry.text().ok().and_then(parse).ok_or_else(|| entry.expected("a time such as \"12h\" or \"30d\""))
}
