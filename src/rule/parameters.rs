//! The parameters that a profile gives a rule, and the types that check them as they are read.

use std::ops::Deref;

use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Violation;

pub(crate) type Parameters = serde_json::Map<String, Value>;

/// What is wrong with a rule's parameters. Each message is written to follow the rule's id.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ParameterError {
    #[error("{}", describe(.0))]
    Unreadable(#[from] serde_json::Error),
    #[error("takes no parameter `{0}`")]
    Unknown(String),
    #[error("{0}")]
    Contradictory(&'static str),
}

fn describe(error: &serde_json::Error) -> String {
    let cause = error.to_string();
    match cause.strip_prefix("missing field") {
        Some(name) => format!("needs a{name}"),
        None => format!("has a bad parameter: {cause}"),
    }
}

/// The parameters as a `T`, and the names of those that `T` does not take.
pub(super) fn read<T: DeserializeOwned>(parameters: &Parameters) -> Result<(T, Vec<String>), ParameterError> {
    #[derive(Deserialize)]
    struct Split<T> {
        #[serde(flatten)]
        taken: T,
        #[serde(flatten)]
        ignored: Parameters,
    }
    let Split { taken, ignored } = Split::<T>::deserialize(parameters)?;
    Ok((taken, ignored.into_iter().map(|(name, _)| name).collect()))
}

/// A number of at least 1.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "usize")]
pub(super) struct Maximum(usize);

impl TryFrom<usize> for Maximum {
    type Error = &'static str;

    fn try_from(limit: usize) -> Result<Self, Self::Error> {
        if limit == 0 { Err("`limit` must be at least 1") } else { Ok(Self(limit)) }
    }
}

impl Maximum {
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
pub(super) struct TextPattern(Regex);

impl TryFrom<String> for TextPattern {
    type Error = &'static str;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        Regex::new(&pattern).map(Self).map_err(|_| "`pattern` is no regular expression")
    }
}

impl Deref for TextPattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        &self.0
    }
}
