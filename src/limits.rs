//! What a catalog is held to.

use std::collections::BTreeMap;

use crate::catalog::Catalog;
use crate::diagnostic::Severity;
use crate::profile::Profile;
use crate::schema::Count;

/// What [`check`](crate::check) reports and [`rewrite`](crate::rewrite) mends.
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
}

impl Limits {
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

    /// A profile that is named twice counts once.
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
