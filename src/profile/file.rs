//! A profile as it is written: the `File`, and one `RuleEntry` for each of its rules.

use std::sync::Arc;

use serde::{Deserialize, Deserializer};

use crate::diagnostic::{Field, Severity};
use crate::json::Json;
use crate::rule::lint::{BuiltLint, Lint};
use crate::rule::{ParameterError, Parameters, Rule};

const VERSION: f64 = 1.0;
const MAX_LEVELS: usize = 32;

/// Version 1 lets any rule have these parameters, so a rule that does not take one gives a warning, not an error.
const SHARED_PARAMETERS: [&str; 6] = ["limit", "count", "margin", "keywords", "only", "pattern"];

/// Why a JSON document is no usable profile.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ProfileError {
    #[error("a profile of version {0} needs a newer schemacap")]
    NewerVersion(f64),
    #[error(r#"not a profile: expected "version": 1, "name" and "rules""#)]
    NoVersion,
    #[error("not a profile: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("`{0}` is no built-in profile")]
    UnknownBase(String),
    #[error("unknown rule `{0}`; `schemacap explain` lists the rules")]
    UnknownRule(String),
    #[error("`{rule}` {source}")]
    Parameter { rule: &'static str, source: ParameterError },
    #[error("`{rule}` does not apply to the field `{}`", field.name())]
    WrongField { rule: &'static str, field: Field },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct File {
    #[serde(default, rename = "$schema")]
    _schema: String,
    #[serde(rename = "version")]
    _version: f64,
    pub name: String,
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub any_value: AnyValue,
    /// `false` if no widening can meet its rules.
    pub rewritable: Option<bool>,
    /// What is not known about the provider, or not covered.
    #[serde(default)]
    pub unknown: Vec<String>,
    /// The built-in profile whose rules it has too, but for those that it lists itself.
    pub extends: Option<String>,
    /// Built-in profiles that are applied with it, each under its own name.
    #[serde(default)]
    pub members: Vec<String>,
    /// The real provider is one of the members, and which one is not known.
    #[serde(default)]
    pub guess: bool,
    /// The most bytes of a result that the client shows the model.
    pub max_result_bytes: Option<usize>,
    /// The longest side, in pixels, of an image that the provider takes.
    pub max_image_side: Option<u32>,
    /// The `effect` of each of its own errors that has none.
    pub effect: Option<String>,
    pub rules: Vec<RuleEntry>,
    /// The provider's error texts that stand for no one rule.
    #[serde(default)]
    pub other_errors: Vec<OtherError>,
}

impl File {
    pub(super) fn read(document: &Json<'_>) -> Result<Self, ProfileError> {
        match document.get("version").and_then(Json::as_f64) {
            Some(VERSION) if document.levels() < MAX_LEVELS => {}
            Some(version) if version > VERSION => return Err(ProfileError::NewerVersion(version)),
            _ => return Err(ProfileError::NoVersion),
        }
        let mut file: Self = serde_json::from_value(document.to_value())?;
        for entry in &mut file.rules {
            entry.fatal.get_or_insert(entry.effect.is_none());
            if entry.effect.is_none() && entry.severity != Some(Severity::Warning) {
                entry.effect.clone_from(&file.effect);
            }
        }
        Ok(file)
    }

    /// Adds the rules and limits of `base` that this file does not set itself.
    pub(super) fn inherit(&mut self, base: &Self) {
        let is_output = |entry: &RuleEntry| entry.field == Field::OutputSchema;
        let is_replaced =
            |old: &RuleEntry| self.rules.iter().any(|own| own.rule == old.rule && is_output(own) == is_output(old));
        let inherited = base.rules.iter().filter(|old| !is_replaced(old)).cloned();
        // The general `effect` of the base is about the base, and may not hold for this profile.
        let inherited: Vec<RuleEntry> = inherited
            .map(|old| if old.effect == base.effect { RuleEntry { effect: self.effect.clone(), ..old } } else { old })
            .collect();
        self.rules.splice(..0, inherited);
        self.other_errors.extend(base.other_errors.iter().cloned());
        self.max_result_bytes = self.max_result_bytes.or(base.max_result_bytes);
        self.max_image_side = self.max_image_side.or(base.max_image_side);
        self.rewritable = self.rewritable.or(base.rewritable);
        self.guess |= base.guess;
    }
}

/// How a schema for any value is spelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AnyValue {
    #[default]
    Empty,
    Types,
}

/// An error text that stands for no one rule.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OtherError {
    pub about: Topic,
    pub error: String,
    #[serde(default)]
    pub source: String,
}

/// What an [`OtherError`] complains of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Topic {
    /// Some tool's schema breaks one of the profile's rules.
    Schema,
    /// One result is too large.
    Result,
    /// The conversation no longer fits the model's context.
    Context,
    /// An image is too large.
    Image,
}

/// One of a profile's `rules`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct RuleEntry {
    pub(super) rule: String,
    pub field: Field,
    pub severity: Option<Severity>,
    /// The provider's own words, in which `…` stands for what varies. Findings quote the first text.
    #[serde(rename = "error", deserialize_with = "one_or_many")]
    pub errors: Vec<String>,
    /// What happens instead of a plain refusal.
    pub effect: Option<String>,
    /// Whether breaking the rule fails the whole request. By default it does, unless the entry has an `effect`.
    fatal: Option<bool>,
    pub source: String,
    pub date: String,
    pub confidence: String,
    #[serde(flatten)]
    pub parameters: Parameters,
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "`error` must be a text or a list of texts")]
    enum Texts {
        One(Option<String>),
        Many(Vec<String>),
    }
    Ok(match Texts::deserialize(deserializer)? {
        Texts::One(text) => text.into_iter().collect(),
        Texts::Many(texts) => texts,
    })
}

impl RuleEntry {
    pub fn is_fatal(&self) -> bool {
        self.fatal == Some(true)
    }

    /// Builds the rule's lint, and leaves in `parameters` only those that the rule takes.
    pub(super) fn configure(&mut self, warnings: &mut Vec<String>) -> Result<(&'static Rule, Arc<Lint>), ProfileError> {
        let rule = Rule::find(&self.rule).ok_or_else(|| ProfileError::UnknownRule(self.rule.clone()))?;
        let refusal = |source| ProfileError::Parameter { rule: rule.id, source };
        self.parameters.retain(|_, value| !value.is_null());
        let BuiltLint { lint, ignored } = (rule.configure)(&self.parameters).map_err(refusal)?;
        for name in ignored {
            let is_shared = SHARED_PARAMETERS.contains(&name.as_str());
            self.parameters.shift_remove(&name);
            let error = refusal(ParameterError::Unknown(name));
            if !is_shared {
                return Err(error);
            }
            warnings.push(format!("{error}, so it has no effect"));
        }
        match (&lint, self.field) {
            (Lint::Description(_), Field::InputSchema | Field::Description) => self.field = Field::Description,
            (_, Field::InputSchema) | (Lint::Node(_) | Lint::Schema(_), Field::OutputSchema) => {}
            (_, field) => return Err(ProfileError::WrongField { rule: rule.id, field }),
        }
        Ok((rule, Arc::new(lint)))
    }
}
