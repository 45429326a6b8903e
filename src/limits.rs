//! `Limits`: the flags and profiles that a catalog is held to.

use std::collections::BTreeMap;

use crate::catalog::Catalog;
use crate::diagnostic::Severity;
use crate::profile::Profile;
use crate::schema::Count;

/// What [`check`](crate::check) reports and [`rewrite`](crate::rewrite) fixes.
///
/// ```
/// use schemacap::{Limits, Profile};
///
/// let codex = Profile::builtin("codex").ok_or("no such profile")?;
/// let limits = Limits::default().with_profile(codex).with_max_depth(6);
/// assert_eq!(limits.max_result_bytes(), Some(10_000));
/// # Ok::<(), &str>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Limits {
    /// The most levels that a schema may have; 0 is taken as 1. `None` means 10, or with profiles, only their limits.
    pub max_depth: Option<usize>,
    /// What counts as a level.
    pub count: Count,
    /// The most bytes that a schema may have as compact JSON.
    pub max_schema_bytes: Option<usize>,
    /// The providers whose rules apply too.
    pub profiles: Vec<Profile>,
    /// Another severity for a rule, by its id. `None` turns the rule off.
    pub severities: BTreeMap<String, Option<Severity>>,
    /// By the name of a tool or a glob for it, the ids of the rules that do not apply to it, or `*` for all.
    pub exemptions: BTreeMap<String, Vec<String>>,
    /// The most characters in the description of a tool.
    pub max_description_chars: Option<usize>,
    /// The most tokens in the compact JSON of all names, descriptions and input schemas.
    pub max_catalog_tokens: Option<usize>,
    /// Globs for the names of the tools to keep. With none, all are kept.
    pub only: Vec<String>,
    /// Globs for the names of the tools to leave out. They win over `only`.
    pub hide: Vec<String>,
    /// True on a connection whose protocol version allows an output schema that is no object.
    pub(crate) any_output: bool,
}

impl Limits {
    /// Adds a provider's rules.
    #[must_use]
    pub fn with_profile(mut self, profile: Profile) -> Self {
        self.add_profile(profile);
        self
    }

    /// Sets [`max_depth`](Self::max_depth).
    #[must_use]
    pub fn with_max_depth(self, levels: usize) -> Self {
        Self { max_depth: Some(levels), ..self }
    }

    /// Sets [`count`](Self::count).
    #[must_use]
    pub fn with_count(self, count: Count) -> Self {
        Self { count, ..self }
    }

    /// Sets [`max_schema_bytes`](Self::max_schema_bytes).
    #[must_use]
    pub fn with_max_schema_bytes(self, bytes: usize) -> Self {
        Self { max_schema_bytes: Some(bytes), ..self }
    }

    /// Sets [`max_description_chars`](Self::max_description_chars).
    #[must_use]
    pub fn with_max_description_chars(self, characters: usize) -> Self {
        Self { max_description_chars: Some(characters), ..self }
    }

    /// Sets [`max_catalog_tokens`](Self::max_catalog_tokens).
    #[must_use]
    pub fn with_max_catalog_tokens(self, tokens: usize) -> Self {
        Self { max_catalog_tokens: Some(tokens), ..self }
    }

    /// The lowest of the profiles' limits on the bytes of a result.
    pub fn max_result_bytes(&self) -> Option<usize> {
        self.profiles.iter().filter_map(Profile::max_result_bytes).min()
    }

    /// The lowest of the profiles' limits on the side of an image, in pixels.
    pub fn max_image_side(&self) -> Option<u32> {
        self.profiles.iter().filter_map(Profile::max_image_side).min()
    }

    /// Whether the profile `auto` is among the profiles. It acts as `common` until it is replaced.
    pub(crate) fn has_auto(&self) -> bool {
        self.profiles.iter().any(Profile::is_auto)
    }

    /// These limits with `auto` replaced by the built-in profile of the client's `provider`, or else by `common`.
    pub(crate) fn for_provider(&self, provider: Option<&str>) -> Self {
        let chosen = || provider.and_then(Profile::builtin).or_else(|| Profile::builtin("common"));
        let profiles =
            self.profiles.iter().filter_map(|profile| if profile.is_auto() { chosen() } else { Some(profile.clone()) });
        profiles.fold(Self { profiles: Vec::new(), ..self.clone() }, Self::with_profile)
    }

    /// Whether `only` or `hide` leaves out the tool of this name.
    pub fn hides(&self, name: &str) -> bool {
        let any = |globs: &[String]| globs.iter().any(|glob| matches(glob, name));
        any(&self.hide) || (!self.only.is_empty() && !any(&self.only))
    }

    /// The globs in `only` and `hide` that match no tool of `catalog`, and so are likely mistyped.
    pub fn idle_globs(&self, catalog: &Catalog) -> Vec<&str> {
        self.idle_globs_among(catalog.tools.iter().map(|tool| &tool.name)).collect()
    }

    /// The names and globs in `exemptions` that match no tool of `catalog`.
    pub fn idle_exemptions(&self, catalog: &Catalog) -> Vec<&str> {
        let globs = self.exemptions.keys().map(String::as_str);
        globs.filter(|glob| !catalog.tools.iter().any(|tool| matches(glob, &tool.name))).collect()
    }

    /// Adds a profile, unless it is there already.
    pub(crate) fn add_profile(&mut self, profile: Profile) {
        if self.profiles.iter().all(|earlier| earlier.text() != profile.text()) {
            self.profiles.push(profile);
        }
    }

    pub(crate) fn exempts(&self, tool: &str, rule: &str) -> bool {
        self.exemptions.iter().any(|(glob, ids)| ids.iter().any(|id| id == "*" || id == rule) && matches(glob, tool))
    }

    pub(crate) fn idle_globs_among<'n>(
        &self,
        names: impl IntoIterator<Item = &'n String> + Clone,
    ) -> impl Iterator<Item = &str> {
        let globs = self.only.iter().chain(&self.hide).map(String::as_str);
        globs.filter(move |glob| !names.clone().into_iter().any(|name| matches(glob, name)))
    }
}

/// A name always matches itself, whatever characters it has.
fn matches(glob: &str, name: &str) -> bool {
    glob == name || (glob.contains(['*', '?', '[']) && glob::Pattern::new(glob).is_ok_and(|glob| glob.matches(name)))
}
