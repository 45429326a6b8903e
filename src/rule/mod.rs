//! The rules, one to a file, and their registry.
//!
//! A rule's file holds its [`Rule`], which explains it, and a type that implements one of the traits in [`lint`].
//! That type's fields are the rule's parameters, and its methods are the check and the fix.

mod definition;
pub(crate) mod lint;
mod parameters;
mod violation;

pub use definition::Rule;
pub(crate) use parameters::{ParameterError, Parameters};
pub(crate) use violation::Violation;

use crate::schema::Count;
use lint::Lint;
use parameters::Maximum;

mod array_items;
mod boolean_schema;
mod description_only;
mod duplicate_tool;
mod empty_description;
mod endless_reference;
mod enum_pattern;
mod enum_type;
mod enum_value;
mod implicit_type;
mod implicitly_closed;
mod int64_bound;
mod invalid_header;
mod invalid_schema;
mod javascript_pattern;
mod large_bound;
mod lone_null;
mod malformed_keyword;
mod max_branches;
mod max_bytes;
mod max_catalog_tokens;
mod max_characters;
mod max_depth;
mod max_description_chars;
mod max_enum_length;
mod max_enum_values;
mod max_nodes;
mod max_optional_properties;
mod max_properties;
mod max_tools;
mod max_union_properties;
mod not_2020_12;
mod not_draft_7;
mod nullable_description;
mod nullable_type;
mod object_keyword;
mod old_dialect;
mod open_object;
mod optional_property;
mod pattern_syntax;
mod property_count;
mod property_name;
mod recursion;
mod ref_location;
mod ref_sibling;
mod repeated_keyword;
mod required_alone;
mod required_loop;
mod reserved_property;
mod root_combinator;
mod root_not_object;
mod root_properties;
mod slash_in_definition;
mod string_format;
mod tool_name;
mod tuple_items;
mod type_list;
mod type_sibling;
mod unanchored_pattern;
mod undeclared_required;
mod union_sibling;
mod unresolved_ref;
mod unsupported_keyword;
mod untyped;
mod untyped_argument;

const ALL: &[&Rule] = &[
    &max_depth::RULE,
    &max_bytes::RULE,
    &invalid_schema::RULE,
    &root_not_object::RULE,
    &unresolved_ref::RULE,
    &duplicate_tool::RULE,
    &tool_name::RULE,
    &max_tools::RULE,
    &max_catalog_tokens::RULE,
    &property_name::RULE,
    &recursion::RULE,
    &max_properties::RULE,
    &max_enum_values::RULE,
    &max_characters::RULE,
    &max_nodes::RULE,
    &root_combinator::RULE,
    &boolean_schema::RULE,
    &array_items::RULE,
    &tuple_items::RULE,
    &not_2020_12::RULE,
    &pattern_syntax::RULE,
    &unsupported_keyword::RULE,
    &type_list::RULE,
    &type_sibling::RULE,
    &enum_type::RULE,
    &enum_value::RULE,
    &object_keyword::RULE,
    &undeclared_required::RULE,
    &ref_location::RULE,
    &implicitly_closed::RULE,
    &untyped::RULE,
    &open_object::RULE,
    &optional_property::RULE,
    &malformed_keyword::RULE,
    &invalid_header::RULE,
    &root_properties::RULE,
    &javascript_pattern::RULE,
    &nullable_type::RULE,
    &old_dialect::RULE,
    &untyped_argument::RULE,
    &max_description_chars::RULE,
    &empty_description::RULE,
    &lone_null::RULE,
    &nullable_description::RULE,
    &union_sibling::RULE,
    &string_format::RULE,
    &repeated_keyword::RULE,
    &max_branches::RULE,
    &max_enum_length::RULE,
    &enum_pattern::RULE,
    &reserved_property::RULE,
    &slash_in_definition::RULE,
    &endless_reference::RULE,
    &unanchored_pattern::RULE,
    &large_bound::RULE,
    &property_count::RULE,
    &description_only::RULE,
    &implicit_type::RULE,
    &not_draft_7::RULE,
    &int64_bound::RULE,
    &required_loop::RULE,
    &required_alone::RULE,
    &ref_sibling::RULE,
    &max_optional_properties::RULE,
    &max_union_properties::RULE,
];

impl Rule {
    /// Every rule.
    pub fn all() -> &'static [&'static Self] {
        ALL
    }

    /// The rule with this id.
    pub fn find(id: &str) -> Option<&'static Self> {
        ALL.iter().copied().find(|rule| rule.id == id)
    }
}

pub(crate) const MAX_BYTES: &Rule = &max_bytes::RULE;
pub(crate) const MAX_CATALOG_TOKENS: &Rule = &max_catalog_tokens::RULE;
pub(crate) const MAX_DESCRIPTION_CHARS: &Rule = &max_description_chars::RULE;
pub(crate) const OPTIONAL_PROPERTY: &Rule = &optional_property::RULE;
pub(crate) const ROOT_NOT_OBJECT: &Rule = &root_not_object::RULE;
pub(crate) const TOOL_NAME: &Rule = &tool_name::RULE;
pub(crate) const MAX_TOOLS: &Rule = &max_tools::RULE;

/// The rules that hold without a profile or a flag.
pub(crate) fn baseline() -> impl Iterator<Item = (&'static Rule, Lint)> {
    let rules = [&root_not_object::RULE, &invalid_schema::RULE, &unresolved_ref::RULE, &duplicate_tool::RULE];
    rules.into_iter().filter_map(|rule| Some((rule, (rule.configure)(&Parameters::new()).ok()?.lint)))
}

/// What `--max-depth` enables.
pub(crate) fn max_depth(levels: usize, count: Count) -> (&'static Rule, Lint) {
    (&max_depth::RULE, max_depth::from_flag(Maximum::at_least_one(levels), count))
}

/// What the flag for a rule that takes only a `limit` enables.
pub(crate) fn with_limit(rule: &'static Rule, limit: usize) -> Option<(&'static Rule, Lint)> {
    Some((rule, (rule.configure)(&Parameters::from_iter([("limit".to_owned(), limit.into())])).ok()?.lint))
}
