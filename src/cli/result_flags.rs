//! The flags of the commands that cut results.

use std::path::PathBuf;
use std::time::Duration;

use super::config::Config;
use super::flags::{TOKENIZERS, one_of, positive};
use crate::cap::{CapOptions, Limit, Store, Tokenizer};

#[derive(clap::Args)]
#[command(next_help_heading = "Store")]
pub struct StoreFlags {
    /// The folder of originals [default: schemacap/store in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
    /// How long an original is kept, such as 12h or 30d [default: 7d]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    store_max_age: Option<Duration>,
    /// Above this size the oldest originals go [default: 1 GiB]
    #[arg(long, value_name = "N", value_parser = positive)]
    store_max_bytes: Option<usize>,
}

impl StoreFlags {
    pub fn store(&self, config: &Config) -> Store {
        let file = &config.results;
        let mut store = self.store.as_ref().or(file.store.as_ref()).map_or_else(Store::in_user_cache, Store::at);
        store.max_age = self.store_max_age.or(file.store_max_age).unwrap_or(store.max_age);
        store.max_bytes = self.store_max_bytes.or(file.store_max_bytes).map_or(store.max_bytes, |bytes| bytes as u64);
        store.jq_program = super::program::path().ok();
        store
    }
}

/// What `cap`, `compact` and `proxy` all take.
#[derive(clap::Args)]
pub struct CuttingFlags {
    /// How tokens are counted [default: o200k]
    #[arg(long, ignore_case = true, value_parser = one_of::<Tokenizer>(TOKENIZERS))]
    tokenizer: Option<Tokenizer>,
    /// Keep the lines that match as failure lines; may be repeated
    #[arg(long, value_name = "REGEX")]
    keep: Vec<String>,
    /// Store nothing, so that what is cut cannot be retrieved
    #[arg(long, help_heading = "Store")]
    no_store: bool,
    #[command(flatten)]
    store: StoreFlags,
}

impl CuttingFlags {
    pub fn apply(&self, options: &mut CapOptions, config: &Config) {
        let file = &config.results;
        options.tokenizer = self.tokenizer.or(file.tokenizer).unwrap_or(options.tokenizer);
        options.keep.extend_from_slice(if self.keep.is_empty() { &file.keep } else { &self.keep });
        options.store = (!self.no_store).then(|| self.store.store(config));
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Result limits")]
pub struct ResultFlags {
    /// The most tokens in a result [default: 10000, unless a limit in bytes is given]
    #[arg(long, value_name = "N")]
    max_result_tokens: Option<usize>,
    /// The most bytes in a result [default in the proxy: 45000, unless a limit is given]
    #[arg(long, value_name = "N")]
    max_result_bytes: Option<usize>,
    /// An image or audio block up to this size passes whole and is not counted [default: 1 MiB]
    #[arg(long, value_name = "N")]
    max_media_bytes: Option<usize>,
    /// Put the lines and records that contain this text first; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    focus: Vec<String>,
    #[command(flatten)]
    cutting: CuttingFlags,
}

impl ResultFlags {
    /// `defaults` with what the flags and the file set.
    pub fn options(&self, defaults: CapOptions, config: &Config) -> CapOptions {
        let (file, mut options) = (&config.results, defaults);
        options.limit = Limit::of(self.max_result_tokens.or(file.max_tokens), self.max_result_bytes.or(file.max_bytes))
            .unwrap_or(options.limit);
        options.max_media_bytes = self.max_media_bytes.or(file.max_media_bytes).unwrap_or(options.max_media_bytes);
        options.focus.clone_from(&self.focus);
        self.cutting.apply(&mut options, config);
        options
    }
}
