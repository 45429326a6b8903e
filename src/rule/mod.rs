//! The rules, one to a file. Each holds its own explanation, which `explain` and the docs show.

mod array_items;
mod boolean_schema;
mod duplicate_tool;
mod enum_type;
mod enum_value;
mod implicitly_closed;
mod invalid_schema;
mod max_bytes;
mod max_characters;
mod max_depth;
mod max_enum_values;
mod max_nodes;
mod max_properties;
mod max_tools;
mod not_2020_12;
mod object_keyword;
mod open_object;
mod optional_property;
mod pattern_syntax;
mod property_name;
mod recursion;
mod ref_location;
mod root_combinator;
mod root_not_object;
mod tool_name;
mod tuple_items;
mod type_list;
mod type_sibling;
mod undeclared_required;
mod unresolved_ref;
mod unsupported_keyword;
mod untyped;

use regex::Regex;

use crate::catalog::{Catalog, Tool};
use crate::json::{Json, pointer};
use crate::schema::{Count, Schema};

const ALL: &[&Rule] = &[
    &max_depth::RULE,
    &max_bytes::RULE,
    &invalid_schema::RULE,
    &root_not_object::RULE,
    &unresolved_ref::RULE,
    &duplicate_tool::RULE,
    &tool_name::RULE,
    &max_tools::RULE,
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
];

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
    /// The same example, mended.
    pub after: &'static str,
    pub(crate) test: Test,
    pub(crate) needs: Needs,
    pub(crate) mend: Mend,
}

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

/// Breaches, each with the index of its tool, or with none for the whole catalog.
type CatalogBreaches = Vec<(Option<usize>, Breach)>;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Test {
    /// Looks at one subschema at a time.
    Node(fn(Site<'_, '_>, &Terms) -> Option<Breach>),
    Schema(fn(Subject<'_, '_>, &Terms) -> Option<Breach>),
    Catalog(fn(&Catalog, &Terms) -> CatalogBreaches),
}

/// The term without which a rule would find nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Needs {
    Nothing,
    Limit,
    Keywords,
    Pattern,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mend {
    /// By an edit where it is broken.
    Widening,
    /// By making the whole schema smaller.
    Size,
    ByHand,
}

#[derive(Clone, Copy)]
pub(crate) struct Site<'s, 'a> {
    pub node: &'s Json<'a>,
    pub is_root: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Subject<'s, 'a> {
    pub tool: &'s Tool,
    pub schema: &'s Schema<'a>,
}

/// The numbers and names with which a profile or a flag applies a rule.
#[derive(Clone, Debug, Default)]
pub(crate) struct Terms {
    pub limit: Option<usize>,
    pub count: Option<Count>,
    /// So far below the limit, it is in doubt whether a schema passes.
    pub margin: usize,
    pub keywords: Vec<String>,
    /// Whether `keywords` are the only ones allowed, rather than the ones refused.
    pub only: bool,
    pub pattern: Option<Regex>,
    pub is_flag: bool,
}

impl Terms {
    pub fn lists(&self, keyword: &str) -> bool {
        self.keywords.iter().any(|listed| listed == keyword)
    }

    pub fn refuses(&self, keyword: &str) -> bool {
        self.lists(keyword) != self.only
    }

    fn over(&self, found: usize, unit: &str) -> Option<Breach> {
        self.limit
            .filter(|&limit| found > limit)
            .map(|limit| Breach::at("", format!("{found} {unit}; the limit is {limit}")))
    }
}

/// A broken rule, at a place that is still symbolic.
#[derive(Clone, Debug, Default)]
pub(crate) struct Breach {
    pub pointer: String,
    pub message: String,
    /// How many further places break it.
    pub more: usize,
    /// It is only a warning.
    pub is_doubtful: bool,
    /// No widening mends this one, though it mends others of its rule.
    pub is_final: bool,
}

impl Breach {
    fn at(pointer: impl Into<String>, message: impl Into<String>) -> Self {
        Self { pointer: pointer.into(), message: message.into(), ..Self::default() }
    }

    fn on(keyword: &str, message: impl Into<String>) -> Self {
        Self::at(pointer::join("", keyword), message)
    }
}
