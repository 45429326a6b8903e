//! What each provider refuses, as data.
//!
//! A [`Profile`] is a `File` whose rule entries have been turned into lints. The built-in files are in
//! `schemas/profiles`.

mod file;

use std::sync::{Arc, LazyLock, OnceLock};

pub(crate) use file::{AnyValue, RuleEntry, Topic};
use file::{File, ProfileError};

use crate::catalog::{InputError, InputErrorKind};
use crate::diagnostic::Severity;
use crate::json::{Json, encoding};
use crate::names::{self, UnknownName};
use crate::rule::lint::Lint;
use crate::rule::{self, Rule};

macro_rules! built_in {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../schemas/profiles/", $name, ".json")))),*] };
}

const BUILT_IN: &[(&str, &str)] = built_in!(
    "auto",
    "common",
    "all",
    "mcp",
    "meta",
    "openai",
    "openai-strict",
    "azure",
    "anthropic",
    "anthropic-strict",
    "bedrock",
    "gemini-json",
    "gemini",
    "vertex",
    "moonshot",
    "kimi",
    "deepseek",
    "mistral",
    "groq",
    "xai",
    "cerebras",
    "cohere",
    "local",
    "fireworks",
    "codex",
    "qwen",
    "minimax",
    "glm",
    "gpt-oss"
);

/// The name of a built-in profile, and some of its lints.
type NamedLints = (&'static str, Vec<Arc<Lint>>);

/// The `mcp` profile, whose rules every profile includes.
pub(crate) static MCP: LazyLock<Option<Profile>> = LazyLock::new(|| Profile::builtin("mcp"));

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
    /// The lint for each of the file's rule entries.
    rules: Vec<(&'static Rule, Arc<Lint>)>,
    warnings: Vec<String>,
    /// The profiles that it stands for, if it is a group.
    members: Vec<Profile>,
    /// What `--profile` takes for it.
    pub argument: String,
    text: String,
}

impl Contents {
    fn read(argument: &str, text: &str, document: &Json<'_>) -> Result<Self, ProfileError> {
        let mut file = File::read(document)?;
        let builtin = |name: &String| Profile::builtin(name).ok_or_else(|| ProfileError::UnknownBase(name.clone()));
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
        Ok(Self { file, rules, warnings, members, argument: argument.to_owned(), text: text.to_owned() })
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
    pub(crate) fn find(name: &str) -> Result<Self, UnknownName> {
        let known: Vec<&str> = BUILT_IN.iter().map(|(name, _)| *name).collect();
        let found = names::find("profile", name, &known)?;
        Self::builtin(found).ok_or_else(|| UnknownName::new("profile", name, &known))
    }

    /// The built-in providers that refuse a schema for its depth or its recursion, each with its lints for that.
    ///
    /// Only those rules are built, since whole profiles take longer to load than a small catalog takes to check.
    pub(crate) fn depth_lints() -> &'static [NamedLints] {
        const IDS: [&str; 3] = ["max-depth", "recursion", "required-loop"];
        static LINTS: LazyLock<Vec<NamedLints>> = LazyLock::new(|| {
            let lints_of = |text: &str| {
                let entries = File::read(&Json::parse(text).ok()?).ok()?.rules.into_iter();
                let errors =
                    entries.filter(|it| IDS.contains(&it.rule.as_str()) && it.severity != Some(Severity::Warning));
                errors.map(|mut entry| Some(entry.configure(&mut Vec::new()).ok()?.1)).collect::<Option<Vec<_>>>()
            };
            let limiting = BUILT_IN.iter().filter(|(_, text)| IDS.iter().any(|id| text.contains(id)));
            limiting.filter_map(|(name, text)| Some((*name, lints_of(text)?))).collect()
        });
        &LINTS
    }

    /// All built-in profiles.
    pub fn builtins() -> Vec<Self> {
        BUILT_IN.iter().filter_map(|(name, _)| Self::builtin(name)).collect()
    }

    /// Reads a profile from its JSON. `name` stands for the file in errors and in suggested commands.
    pub fn parse(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, InputError> {
        let (text, _) = encoding::decode(bytes.into())
            .map_err(|cause| InputError::of_kind(InputErrorKind::Encoding, name, cause))?;
        let document =
            Json::parse_relaxed(&text).map_err(|cause| InputError::of_kind(InputErrorKind::Syntax, name, cause))?;
        let contents = Contents::read(name, &text, &document)
            .map_err(|cause| InputError::caused_by(InputErrorKind::Invalid, name, cause))?;
        Ok(Self(Arc::new(contents)))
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
    ///
    /// `all`, `common` and `auto` have none, since they do not say which client is in use.
    pub fn max_result_bytes(&self) -> Option<usize> {
        let members = self.0.members.iter().filter(|_| !self.is_guess());
        members.chain([self]).filter_map(|profile| profile.0.file.max_result_bytes).min()
    }

    /// The longest side, in pixels, of an image that the provider takes, if that is known to be small.
    pub fn max_image_side(&self) -> Option<u32> {
        self.0.members.iter().chain([self]).filter_map(|profile| profile.0.file.max_image_side).min()
    }

    /// Whether the real provider is one of the members, and which one is not known.
    pub(crate) fn is_guess(&self) -> bool {
        self.0.file.guess
    }

    /// Whether this is the built-in `auto`, which gives way to the profile of the client's provider.
    pub(crate) fn is_auto(&self) -> bool {
        self.0.argument == "auto" && self.name() == "auto"
    }

    pub(crate) fn any_value(&self) -> AnyValue {
        self.0.file.any_value
    }

    /// The profiles whose rules apply: this one, unless it is only a group, and then its members.
    pub(crate) fn providers(&self) -> impl Iterator<Item = &Self> {
        let is_provider = self.0.members.is_empty() || !self.0.rules.is_empty();
        is_provider.then_some(self).into_iter().chain(&self.0.members)
    }

    /// Whether the provider wants every property required, which only a translation of calls can give.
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
