//! Flags that several commands share.

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::de::DeserializeOwned;

use super::config::Config;
use super::{Outcome, names};
use crate::{Count, Cut, Limits, RewriteOptions};

pub const COUNTS: &[&str] = &["json", "written", "containers"];
pub const CUTS: &[&str] = &["portable", "keep", "any", "types"];
pub const CALL_MODES: &[&str] = &["pass", "repair", "check"];
pub const TOKENIZERS: &[&str] = &["o200k", "chars4"];

/// Parses one of `names` into the library's enum, which spells them the same way in files.
pub fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.to_lowercase().into()))
}

pub fn positive(text: &str) -> Result<usize, &'static str> {
    text.replace('_', "").parse().ok().filter(|&number| number > 0).ok_or("expected a whole number of at least 1")
}

#[derive(clap::Args)]
#[command(next_help_heading = "Schema limits")]
pub struct SchemaFlags {
    /// The providers that must load the tools: names from `schemacap profiles`, or files
    #[arg(long, value_name = "NAME")]
    profile: Vec<String>,
    /// The most levels that a schema may have [default: 10, unless a profile is given]
    #[arg(long, value_name = "N", value_parser = positive)]
    max_depth: Option<usize>,
    /// What counts as a level [default: json]
    #[arg(long, ignore_case = true, value_parser = one_of::<Count>(COUNTS))]
    count: Option<Count>,
    /// The most bytes that a schema may have, as compact JSON
    #[arg(long, value_name = "N", value_parser = positive)]
    max_schema_bytes: Option<usize>,
    /// The most characters in the description of a tool
    #[arg(long, value_name = "N", value_parser = positive)]
    max_description_chars: Option<usize>,
    /// The most tokens in all names, descriptions and input schemas together
    #[arg(long, value_name = "N", value_parser = positive)]
    max_catalog_tokens: Option<usize>,
    /// Keep only the tools whose names match; may be repeated
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave out the tools whose names match; may be repeated
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    hide: Vec<String>,
}

impl SchemaFlags {
    pub fn limits(&self, config: &Config) -> Outcome<Limits> {
        let mut limits = Limits {
            max_depth: self.max_depth.or(config.max_depth),
            count: self.count.or(config.count).unwrap_or_default(),
            max_schema_bytes: self.max_schema_bytes.or(config.max_schema_bytes),
            max_description_chars: self.max_description_chars.or(config.max_description_chars),
            max_catalog_tokens: self.max_catalog_tokens.or(config.max_catalog_tokens),
            only: if self.only.is_empty() { &config.only } else { &self.only }.clone(),
            // A flag must not bring back what the file hides.
            hide: [&config.hide[..], &self.hide].concat(),
            severities: config.severities.clone(),
            exemptions: config.exemptions.clone(),
            profiles: Vec::new(),
        };
        let named =
            self.profile.iter().map(|list| names::profiles(list, Path::new(""))).collect::<Outcome<Vec<_>>>()?;
        for profile in if named.is_empty() { config.profiles.clone() } else { named.concat() } {
            limits.add_profile(profile);
        }
        Ok(limits)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Widening")]
pub struct WideningFlags {
    /// What becomes of a subschema that cannot be kept whole [default: portable]
    #[arg(long, ignore_case = true, value_parser = one_of::<Cut>(CUTS))]
    cut: Option<Cut>,
    /// The most bytes for the sketch that describes a cut subschema; 0 for none [default: 160]
    #[arg(long, value_name = "N")]
    hint_bytes: Option<usize>,
    /// Prove that each changed schema accepts every call that the original accepts
    #[arg(long)]
    prove: bool,
}

impl WideningFlags {
    pub fn options(&self, config: &Config) -> RewriteOptions {
        let mut options = RewriteOptions::default();
        options.cut = self.cut.or(config.cut).unwrap_or_default();
        options.hint_bytes = self.hint_bytes.or(config.hint_bytes).unwrap_or(options.hint_bytes);
        options.prove = self.prove;
        options
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}
