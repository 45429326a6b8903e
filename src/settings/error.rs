//! Why options cannot be read, and where the mistake stands.

use std::fmt::Display;
use std::io;

use crate::InputError;
use crate::names::UnknownName;

/// What is wrong with an option.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Mistake {
    #[error("the options must be an object")]
    NoObject,
    #[error(transparent)]
    UnknownKey(UnknownName),
    #[error("`{0}` is given twice")]
    Repeated(String),
    #[error("expected {0}")]
    Expected(String),
    #[error(transparent)]
    UnknownValue(#[from] UnknownName),
    #[error("{0}")]
    UnknownProfile(String),
    #[error("{name}: {source}")]
    UnreadableProfile { name: String, source: io::Error },
    #[error(transparent)]
    InvalidProfile(#[from] InputError),
    #[error(transparent)]
    Type(#[from] serde_json::Error),
}

impl Mistake {
    pub fn expected(what: impl Display) -> Self {
        Self::Expected(what.to_string())
    }
}

/// One step from a table or a list to a value in it.
#[derive(Debug)]
pub(crate) enum Step {
    Key(String),
    Item(usize),
}

/// An option that cannot be read.
#[derive(Debug)]
pub struct SettingsError {
    /// The way to the value, with keys as they were written.
    pub(crate) place: Vec<Step>,
    pub(crate) mistake: Mistake,
}

impl SettingsError {
    /// The same mistake, seen from the table or list that holds the value.
    pub(super) fn under(mut self, step: Step) -> Self {
        self.place.insert(0, step);
        self
    }

    pub(super) fn under_key(self, key: &str) -> Self {
        self.under(Step::Key(key.to_owned()))
    }

    /// The dotted keys of the value, unless the mistake is about a key and so names it itself.
    pub(super) fn keys(&self) -> Option<String> {
        let is_about_key = matches!(self.mistake, Mistake::UnknownKey(_) | Mistake::Repeated(_));
        let keys = self.place.iter().filter_map(|step| if let Step::Key(key) = step { Some(&**key) } else { None });
        Some(keys.collect::<Vec<_>>().join(".")).filter(|keys| !keys.is_empty() && !is_about_key)
    }
}

impl<M: Into<Mistake>> From<M> for SettingsError {
    fn from(mistake: M) -> Self {
        Self { place: Vec::new(), mistake: mistake.into() }
    }
}

impl Display for SettingsError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.keys() {
            Some(keys) => write!(formatter, "the option `{keys}`: {}", self.mistake),
            None => self.mistake.fmt(formatter),
        }
    }
}

impl std::error::Error for SettingsError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.mistake.source()
    }
}
