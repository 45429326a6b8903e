//! What each provider refuses, as data.

use std::sync::{Arc, LazyLock, OnceLock};

use serde::Deserialize;

use crate::catalog::InputError;
use crate::diagnostic::{Field, Severity};
use crate::json::{Json, encoding};
use crate::rule::lint::Lint;
use crate::rule::{self, Configured, Parameters, Rule};

macro_rules! built_in {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../schemas/profiles/", $name, ".json")))),*] };
}

const BUILT_IN: [(&str, &str); 17] = built_in!(
    "all",
    "mcp",
    "meta",
    "openai",
    "openai-strict",
    "azure",
    "anthropic",
    "bedrock",
    "gemini",
    "gemini-json",
    "vertex",
    "moonshot",
    "kimi",
    "xai",
    "local",
    "fireworks",
    "codex"
);

const VERSION: f64 = 1.0;

/// Version 1 lets any rule have these, so on a rule that does not take one it is a warning, not an error.
const SHARED_PARAMETERS: [&str; 6] = ["limit", "count", "margin", "keywords", "only", "pattern"];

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
    pub rules: Vec<(&'static Rule, Arc<Lint>)>,
    warnings: Vec<String>,
    /// The profiles that it stands for, if it is a group.
    members: Vec<Profile>,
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
    rewritable: Option<bool>,
    #[serde(default)]
    pub unknown: Vec<String>,
    /// The built-in profile whose rules it has too, but for those that it lists itself.
    pub extends: Option<String>,
    /// Built-in profiles that are applied with it, each under its own name.
    #[serde(default)]
    pub members: Vec<String>,
    /// The most bytes of a result that the client shows the model.
    max_result_bytes: Option<usize>,
    /// For each of its own errors that has none.
    pub effect: Option<String>,
    pub rules: Vec<RuleEntry>,
}

impl File {
    fn inherit(&mut self, base: &Self) {
        let is_output = |entry: &RuleEntry| entry.field == Field::OutputSchema;
        let is_replaced =
            |old: &RuleEntry| self.rules.iter().any(|own| own.rule == old.rule && is_output(own) == is_output(old));
        let inherited = base.rules.iter().filter(|old| !is_replaced(old)).cloned();
        // The base's note on itself may not hold for this one.
        let inherited: Vec<RuleEntry> = inherited
            .map(|old| if old.effect == base.effect { RuleEntry { effect: self.effect.clone(), ..old } } else { old })
            .collect();
        self.rules.splice(..0, inherited);
        self.max_result_bytes = self.max_result_bytes.or(base.max_result_bytes);
        self.rewritable = self.rewritable.or(base.rewritable);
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

/// One of a profile's `rules`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct RuleEntry {
    rule: String,
    pub field: Field,
    pub severity: Option<Severity>,
    /// The provider's own words.
    pub error: Option<String>,
    /// What happens instead of a plain refusal.
    pub effect: Option<String>,
    pub source: String,
    pub date: String,
    pub confidence: String,
    #[serde(flatten)]
    pub parameters: Parameters,
}

impl RuleEntry {
    /// Leaves in `parameters` only those that the rule takes.
    fn configure(&mut self, warnings: &mut Vec<String>) -> Result<(&'static Rule, Arc<Lint>), String> {
        let id = &self.rule;
        let rule = Rule::find(id).ok_or_else(|| format!("unknown rule `{id}`; `schemacap explain` lists the rules"))?;
        self.parameters.retain(|_, value| !value.is_null());
        let Configured { lint, ignored } =
            (rule.configure)(&self.parameters).map_err(|cause| format!("`{id}` {cause}"))?;
        for name in ignored {
            let cause = format!("`{id}` takes no parameter `{name}`");
            if !SHARED_PARAMETERS.contains(&name.as_str()) {
                return Err(cause);
            }
            self.parameters.shift_remove(&name);
            warnings.push(format!("{cause}, so it has no effect"));
        }
        match (&lint, self.field) {
            (Lint::Description(_), Field::InputSchema | Field::Description) => self.field = Field::Description,
            (_, Field::InputSchema) | (Lint::Node(_) | Lint::Schema(_), Field::OutputSchema) => {}
            (_, field) => return Err(format!("`{id}` does not apply to the field `{}`", field.name())),
        }
        Ok((rule, Arc::new(lint)))
    }
}

impl Profile {
    /// The built-in profile of this name.
    pub fn builtin(name: &str) -> Option<Self> {
        static PARSED: [OnceLock<Option<Profile>>; BUILT_IN.len()] = [const { OnceLock::new() }; BUILT_IN.len()];
        let ((name, text), parsed) =
            BUILT_IN.iter().zip(&PARSED).find(|((known, _), _)| known.eq_ignore_ascii_case(name))?;
        parsed.get_or_init(|| Self::parse(name, *text).ok()).clone()
    }

    /// As [`builtin`](Self::builtin), in any spelling. The error suggests a name.
    pub(crate) fn find(name: &str) -> Result<Self, String> {
        if let Some(profile) = Self::builtin(name) {
            return Ok(profile);
        }
        let builtins = Self::builtins();
        let names: Vec<&str> = builtins.iter().map(Self::name).collect();
        Self::builtin(crate::names::find("profile", name, &names)?).ok_or_else(|| format!("unknown profile `{name}`"))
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
            let mut file: File =
                serde_json::from_value(document.to_value()).map_err(|error| format!("not a profile: {error}"))?;
            let builtin = |name: &String| Self::builtin(name).ok_or_else(|| format!("`{name}` is no built-in profile"));
            for entry in file
                .rules
                .iter_mut()
                .filter(|entry| entry.effect.is_none() && entry.severity != Some(Severity::Warning))
            {
                entry.effect.clone_from(&file.effect);
            }
            let mut members = Vec::new();
            for name in &file.members {
                members.extend(builtin(name)?.providers().cloned());
            }
            if let Some(base) = file.extends.as_ref().map(builtin).transpose()? {
                file.inherit(&base.0.file);
                members.extend(base.0.members.iter().cloned());
            }
            let mut warnings = Vec::new();
            let rules = file.rules.iter_mut().map(|entry| entry.configure(&mut warnings)).collect::<Result<_, _>>()?;
            Ok(Contents { file, rules, warnings, members, argument: name.to_owned(), text })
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

    /// What is amiss in it but did not stop it from loading, such as a parameter that its rule does not take.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// The size in bytes above which its client cuts a result again, if that is known to be small.
    pub fn max_result_bytes(&self) -> Option<usize> {
        self.providers().filter_map(|provider| provider.0.file.max_result_bytes).min()
    }

    /// Itself if it has rules or no members, and then its members.
    pub(crate) fn providers(&self) -> impl Iterator<Item = &Self> {
        let is_provider = self.0.members.is_empty() || !self.0.rules.is_empty();
        is_provider.then_some(self).into_iter().chain(&self.0.members)
    }

    /// Whether it wants every property required, which only a translation can give.
    pub(crate) fn is_strict(&self) -> bool {
        let is_strict = |(rule, _, entry): (&Rule, _, &RuleEntry)| {
            rule.id == rule::OPTIONAL_PROPERTY.id && entry.severity != Some(Severity::Warning)
        };
        self.providers().flat_map(Self::rules).any(is_strict)
    }

    pub(crate) fn is_rewritable(&self) -> bool {
        self.0.file.rewritable != Some(false)
    }

    pub(crate) fn rules(&self) -> impl Iterator<Item = (&'static Rule, &Arc<Lint>, &RuleEntry)> {
        self.0.rules.iter().zip(&self.0.file.rules).map(|((rule, lint), entry)| (*rule, lint, entry))
    }
}
