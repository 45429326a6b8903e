//! What a catalog is held to.

use std::collections::BTreeMap;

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
    /// By the name of a tool, the ids of the rules that do not apply to it, or `*` for all.
    pub exemptions: BTreeMap<String, Vec<String>>,
}
