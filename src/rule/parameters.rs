//! From a rule's entry in a profile to the rule's own type.

use std::ops::Deref;

use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Violation;
use super::lint::Lint;

pub(crate) type Parameters = serde_json::Map<String, Value>;

/// A rule with its parameters read.
pub(crate) struct Configured {
    pub lint: Lint,
    /// The names of the parameters that it does not take.
    pub ignored: Vec<String>,
}

/// The error reads on from the rule's id.
pub(super) fn configure<T: DeserializeOwned>(
    parameters: &Parameters,
    into_lint: impl FnOnce(T) -> Result<Lint, &'static str>,
) -> Result<Configured, String> {
    #[derive(Deserialize)]
    struct Entry<T> {
        #[serde(flatten)]
        taken: T,
        #[serde(flatten)]
        ignored: Parameters,
    }
    let entry = Entry::<T>::deserialize(parameters).map_err(|error| match error.to_string() {
        cause if cause.starts_with("missing field") => cause.replace("missing field", "needs a"),
        cause => format!("has a bad parameter: {cause}"),
    })?;
    Ok(Configured { lint: into_lint(entry.taken)?, ignored: entry.ignored.into_iter().map(|(name, _)| name).collect() })
}

/// A number of at least 1.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "usize")]
pub(super) struct Limit(usize);

impl TryFrom<usize> for Limit {
    type Error = &'static str;

    fn try_from(limit: usize) -> Result<Self, Self::Error> {
        if limit == 0 { Err("`limit` must be at least 1") } else { Ok(Self(limit)) }
    }
}

impl Limit {
    pub fn at_least_one(limit: usize) -> Self {
        Self(limit.max(1))
    }

    pub fn get(self) -> usize {
        self.0
    }

    pub fn check(self, found: usize, unit: &str) -> Option<Violation> {
        (found > self.0).then(|| Violation::at("", format!("{found} {unit}; the limit is {}", self.0)))
    }
}

/// A list of at least one keyword.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub(super) struct Keywords(Vec<String>);

impl TryFrom<Vec<String>> for Keywords {
    type Error = &'static str;

    fn try_from(keywords: Vec<String>) -> Result<Self, Self::Error> {
        if keywords.is_empty() { Err("`keywords` is empty") } else { Ok(Self(keywords)) }
    }
}

impl Keywords {
    pub fn contains(&self, keyword: &str) -> bool {
        self.0.iter().any(|listed| listed == keyword)
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = &'static str;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        Regex::new(&pattern).map(Self).map_err(|_| "`pattern` is no regular expression")
    }
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        &self.0
    }
}
