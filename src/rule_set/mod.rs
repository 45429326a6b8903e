//! Which rules are enabled, by which flag or profile, and which of them a tool breaks.
//!
//! A [`RuleSet`] holds an [`EnabledRule`] for each rule of each flag and profile. [`ToolRules`] are those that apply
//! to one tool, and each violation that they find is a [`Diagnostic`].

mod enabled;
mod finding;
mod names;
mod refused;
mod set;
mod tool;

pub(crate) use enabled::{EnabledRule, portability_rules};
pub(crate) use finding::Diagnostic;
pub(crate) use names::may_be_alias;
pub(crate) use set::RuleSet;
pub(crate) use tool::ToolRules;
