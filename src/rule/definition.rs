//! `Rule`: the id and explanation of a rule, and the function that builds its lint.

use super::lint::BuiltLint;
use super::parameters::{ParameterError, Parameters};

/// Something that gets a tool refused or mangled.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rule {
    /// Its name in findings, profiles and configuration.
    pub id: &'static str,
    /// What is wrong, in one line.
    pub summary: &'static str,
    /// Why that matters, and what `rewrite` does about it.
    pub why: &'static str,
    /// An example that breaks it: mostly a schema, or the `properties` of one.
    pub before: &'static str,
    /// The same example, fixed.
    pub after: &'static str,
    /// Reads the rule's parameters from its entry in a profile.
    pub(crate) configure: fn(&Parameters) -> Result<BuiltLint, ParameterError>,
}
