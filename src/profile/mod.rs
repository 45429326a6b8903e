//! What each provider refuses, as data.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::Deserialize;

use crate::catalog::InputError;
use crate::diagnostic::Severity;
use crate::json::{Json, encoding};
use crate::rule::{Needs, Rule, Terms};
use crate::schema::Count;

macro_rules! built_in {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../schemas/profiles/", $name, ".json")))),*] };
}

const BUILT_IN: [(&str, &str); 9] =
    built_in!("mcp", "meta", "openai", "openai-strict", "anthropic", "gemini", "moonshot", "xai", "codex");

const VERSION: f64 = 1.0;

/// The rules that every profile includes.
pub(crate) static COMMON: LazyLock<Option<Profile>> = LazyLock::new(|| Profile::builtin("mcp"));

/// The rules of one provider or client. It is cheap to clone.
///
/// ```
/// use schemacap::{Catalog, Limits, Profile, check};
///
/// let mut limits = Limits::default();
/// limits.profiles.extend(Profile::builtin("openai"));
/// let catalog = Catalog::parse("tool", r#"{"type": "object", "properties": {"ids": {"type": "array"}}}"#)?;
/// assert_eq!(check(&catalog, &limits).findings[0].rule, "array-items");
/// # Ok::<(), schemacap::InputError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Profile(pub(crate) Arc<Contents>);

#[derive(Debug)]
pub(crate) struct Contents {
    pub file: File,
    /// One for each of the file's rules.
    pub rules: Vec<(&'static Rule, Terms)>,
    /// What `--profile` takes for it.
    pub argument: String,
    text: String,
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
    #[serde(default)]
    pub unknown: Vec<String>,
    pub rules: Vec<Provision>,
}

/// How a schema for any value is spelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AnyValue {
    #[default]
    Empty,
    Types,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Provision {
    rule: String,
    pub severity: Option<Severity>,
    limit: Option<usize>,
    count: Option<Count>,
    margin: usize,
    keywords: Vec<String>,
    only: bool,
    pattern: Option<String>,
    /// The provider's own words.
    pub error: Option<String>,
    /// What happens instead of a plain refusal.
    pub effect: Option<String>,
    pub source: String,
    pub date: String,
    pub confidence: String,
}

impl Provision {
    fn compile(&self) -> Result<(&'static Rule, Terms), String> {
        let id = &self.rule;
        let rule = Rule::find(id).ok_or_else(|| format!("unknown rule `{id}`; `schemacap explain` lists the rules"))?;
        match rule.needs {
            Needs::Limit if self.limit.is_none_or(|limit| limit <= self.margin) => {
                return Err(format!("`{id}` needs a `limit` above its margin"));
            }
            Needs::Keywords if self.keywords.is_empty() => return Err(format!("`{id}` needs `keywords`")),
            Needs::Pattern if self.pattern.is_none() => return Err(format!("`{id}` needs a `pattern`")),
            _ => {}
        }
        let pattern = self.pattern.as_deref().map(Regex::new).transpose();
        let pattern = pattern.map_err(|_| format!("the `pattern` of `{id}` is no regular expression"))?;
        let Self { limit, count, margin, only, .. } = *self;
        Ok((rule, Terms { limit, count, margin, keywords: self.keywords.clone(), only, pattern, is_flag: false }))
    }
}

impl Profile {
    /// The built-in profile of this name.
    pub fn builtin(name: &str) -> Option<Self> {
        BUILT_IN
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .and_then(|(name, text)| Self::parse(name, *text).ok())
    }

    /// All built-in profiles.
    pub fn builtins() -> Vec<Self> {
        BUILT_IN.iter().filter_map(|(name, _)| Self::builtin(name)).collect()
    }

    /// Reads a profile from its JSON. `name` stands for the file in errors and in suggested commands.
    pub fn parse(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, InputError> {
        let read = || -> Result<Contents, String> {
            let (text, _) = encoding::decode(bytes.into())?;
            let document = Json::parse_relaxed(&text)?;
            match document.get("version").and_then(Json::as_f64) {
                Some(VERSION) if document.levels() < 32 => {}
                Some(version) if version > VERSION => {
                    return Err(format!("a profile of version {version} needs a newer schemacap"));
                }
                _ => return Err(r#"not a profile: expected "version": 1, "name" and "rules""#.into()),
            }
            let file: File =
                serde_json::from_value(document.to_value()).map_err(|error| format!("not a profile: {error}"))?;
            let rules = file.rules.iter().map(Provision::compile).collect::<Result<_, _>>()?;
            Ok(Contents { file, rules, argument: name.to_owned(), text })
        };
        read().map(|contents| Self(Arc::new(contents))).map_err(|cause| InputError::new(name, cause))
    }

    /// Its name in findings.
    pub fn name(&self) -> &str {
        &self.0.file.name
    }

    /// Its JSON, which is a start for a profile of one's own.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    pub(crate) fn provisions(&self) -> impl Iterator<Item = (&'static Rule, &Terms, &Provision)> {
        self.0.rules.iter().zip(&self.0.file.rules).map(|((rule, terms), provision)| (*rule, terms, provision))
    }
}
