//! The tables of `schemacap.toml`. A new key is a new field here.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;
use toml::de::{DeTable, Deserializer, ValueDeserializer};

use super::{Error, keys, values};
use crate::calls::CallMode;
use crate::cap::{Limit, Tokenizer};
use crate::{Count, Cut, Severity};

const VERSION: usize = 1;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct File {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(deserialize_with = "values::spanned_list")]
    pub paths: Vec<Spanned<String>>,
    #[serde(deserialize_with = "values::command")]
    pub server: Vec<String>,
    #[serde(deserialize_with = "values::spanned_list")]
    pub profiles: Vec<Spanned<String>>,
    #[serde(deserialize_with = "values::at_least::<1, _>")]
    pub max_depth: Option<usize>,
    #[serde(deserialize_with = "values::count")]
    pub count: Option<Count>,
    #[serde(deserialize_with = "values::at_least::<1, _>")]
    pub max_schema_bytes: Option<usize>,
    #[serde(deserialize_with = "values::at_least::<1, _>")]
    pub max_description_chars: Option<usize>,
    #[serde(deserialize_with = "values::at_least::<1, _>")]
    pub max_catalog_tokens: Option<usize>,
    #[serde(deserialize_with = "values::list")]
    pub only: Vec<String>,
    #[serde(deserialize_with = "values::list")]
    pub hide: Vec<String>,
    #[serde(deserialize_with = "values::call_mode")]
    pub calls: Option<CallMode>,
    #[serde(deserialize_with = "values::cut")]
    pub cut: Option<Cut>,
    #[serde(deserialize_with = "values::at_least::<0, _>")]
    pub hint_bytes: Option<usize>,
    pub severity: BTreeMap<String, Level>,
    pub tools: BTreeMap<String, Tool>,
    pub results: Results,
}

/// A value under `[severity]`; `None` turns the rule off.
#[derive(Deserialize)]
pub struct Level(#[serde(deserialize_with = "values::severity")] pub Option<Severity>);

/// A `[tools.NAME]` table.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Tool {
    #[serde(deserialize_with = "values::spanned_list")]
    pub exempt: Vec<Spanned<String>>,
    #[serde(deserialize_with = "values::at_least::<{ Limit::MIN_TOKENS }, _>")]
    pub max_result_tokens: Option<usize>,
    #[serde(deserialize_with = "values::at_least::<{ Limit::MIN_BYTES }, _>")]
    pub max_result_bytes: Option<usize>,
    #[serde(rename = "results", deserialize_with = "values::is_pass")]
    pub passes: bool,
}

/// The `[results]` table.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Results {
    #[serde(deserialize_with = "values::at_least::<1, _>")]
    pub max_tokens: Option<usize>,
    #[serde(deserialize_with = "values::at_least::<1, _>")]
    pub max_bytes: Option<usize>,
    #[serde(deserialize_with = "values::at_least::<0, _>")]
    pub max_media_bytes: Option<usize>,
    #[serde(deserialize_with = "values::tokenizer")]
    pub tokenizer: Option<Tokenizer>,
    #[serde(deserialize_with = "values::list")]
    pub keep: Vec<String>,
    #[serde(deserialize_with = "values::path")]
    pub store: Option<PathBuf>,
    #[serde(deserialize_with = "values::duration")]
    pub store_max_age: Option<Duration>,
    #[serde(deserialize_with = "values::at_least::<1, _>")]
    pub store_max_bytes: Option<usize>,
    #[serde(deserialize_with = "values::at_least::<1, _>")]
    pub reply_tokens: Option<usize>,
    #[serde(deserialize_with = "values::at_least::<1, _>")]
    pub reply_bytes: Option<usize>,
    pub reply_id: Option<String>,
    #[serde(deserialize_with = "values::duration")]
    pub reply_gap: Option<Duration>,
}

impl File {
    pub(super) fn parse(text: &str) -> Result<Self, Error> {
        let located = |error: &toml::de::Error, cause| Error { offset: error.span().unwrap_or_default().start, cause };
        let mut root =
            DeTable::parse(text).map_err(|error| located(&error, format!("invalid TOML: {}", error.message())))?;
        // A later version may have keys that this one does not know, so it is looked at first.
        check_version(root.get_ref())?;
        keys::normalize(root.get_mut())?;
        Self::deserialize(Deserializer::from(root)).map_err(|error| located(&error, describe(&error)))
    }
}

/// The cause, after its key. toml gives the key only as a last line, "in `a.b`".
fn describe(error: &toml::de::Error) -> String {
    match error.to_string().strip_prefix(error.message()).map(str::trim) {
        Some(key) if !key.is_empty() => format!("{key}: {}", error.message()),
        _ => error.message().to_owned(),
    }
}

fn check_version(root: &DeTable<'_>) -> Result<(), Error> {
    for (key, value) in root.iter().filter(|(key, _)| key.get_ref().eq_ignore_ascii_case("version")) {
        let version = values::at_least::<1, _>(ValueDeserializer::from(value.clone()))
            .map_err(|error| Error::at(key, format!("in `version`: {}", error.message())))?;
        if let Some(version) = version.filter(|&version| version > VERSION) {
            let cause = format!("this file is version {version}, and this schemacap reads version {VERSION}");
            return Err(Error::at(key, format!("{cause}; upgrade schemacap")));
        }
    }
    Ok(())
}
