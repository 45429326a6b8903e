//! The one table of keywords.
//!
//! A keyword has its shape in every dialect. Validators differ on keywords from other drafts, and
//! widening one that turns out to mean nothing is harmless.

use super::{Dialect, Types};

/// What the value of a keyword looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Schema,
    SchemaList,
    SchemaOrList,
    SchemaMap,
    /// A map to schemas or lists of names.
    Dependencies,
    NameLists,
    Names,
    TypeNames,
    Values,
    String,
    Boolean,
    Number,
    PositiveNumber,
    Natural,
    Array,
    Anything,
    /// An identifier, with a syntax that only the metaschema knows.
    Identifier,
}

/// What a keyword does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Says something and rejects nothing.
    Annotation,
    /// Names a schema or its dialect.
    Identity,
    /// Holds definitions.
    Table,
    Assertion,
    /// Applies subschemas to parts of the value.
    Parts,
    /// Applies subschemas, or the target of a reference, to the value itself.
    InPlace,
}

/// Keywords of one group change each other's meaning, so they move together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Group {
    Alone,
    Properties,
    Items,
    Contains,
    Conditional,
    Minimum,
    Maximum,
    Unevaluated,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Keyword {
    pub shape: Shape,
    pub role: Role,
    /// The types of value that it judges; all others pass.
    pub judges: Types,
    pub group: Group,
    /// The first and the last draft in which it has a meaning.
    drafts: (Dialect, Dialect),
}

impl Keyword {
    pub fn asserts(self) -> bool {
        matches!(self.role, Role::Assertion | Role::Parts | Role::InPlace)
    }

    /// Whether `unevaluatedProperties` and `unevaluatedItems` can depend on it.
    pub fn evaluates(self) -> bool {
        matches!(self.role, Role::Parts | Role::InPlace)
    }

    pub fn exists_in(self, dialect: Dialect) -> bool {
        (self.drafts.0..=self.drafts.1).contains(&dialect)
    }
}

macro_rules! keywords {
    ($($($name:literal)|+ => $shape:ident, $role:ident, $judges:ident, $group:ident, $first:ident..=$last:ident;)*) => {
        /// Unknown keywords are annotations.
        pub(crate) fn lookup(name: &str) -> Keyword {
            match name {
                $($($name)|+ => Keyword {
                    shape: Shape::$shape,
                    role: Role::$role,
                    judges: Types::$judges,
                    group: Group::$group,
                    drafts: (Dialect::$first, Dialect::$last),
                },)*
                _ => lookup("default"),
            }
        }
    };
}

keywords! {
    "type" => TypeNames, Assertion, ALL, Alone, Draft4..=Draft2020;
    "title" | "description" | "format" => String, Annotation, ALL, Alone, Draft4..=Draft2020;
    "properties" | "patternProperties" => SchemaMap, Parts, OBJECT, Properties, Draft4..=Draft2020;
    "additionalProperties" => Schema, Parts, OBJECT, Properties, Draft4..=Draft2020;
    "propertyNames" => Schema, Assertion, OBJECT, Alone, Draft6..=Draft2020;
    "required" => Names, Assertion, OBJECT, Alone, Draft4..=Draft2020;
    "minProperties" | "maxProperties" => Natural, Assertion, OBJECT, Alone, Draft4..=Draft2020;
    "dependencies" => Dependencies, InPlace, OBJECT, Alone, Draft4..=Draft7;
    "dependentSchemas" => SchemaMap, InPlace, OBJECT, Alone, Draft2019..=Draft2020;
    "dependentRequired" => NameLists, Assertion, OBJECT, Alone, Draft2019..=Draft2020;
    "unevaluatedProperties" => Schema, Parts, OBJECT, Unevaluated, Draft2019..=Draft2020;
    "items" => SchemaOrList, Parts, ARRAY, Items, Draft4..=Draft2020;
    "prefixItems" => SchemaList, Parts, ARRAY, Items, Draft2020..=Draft2020;
    "additionalItems" => Schema, Parts, ARRAY, Items, Draft4..=Draft2019;
    "unevaluatedItems" => Schema, Parts, ARRAY, Unevaluated, Draft2019..=Draft2020;
    "contains" => Schema, Parts, ARRAY, Contains, Draft6..=Draft2020;
    "minContains" | "maxContains" => Natural, Assertion, ARRAY, Contains, Draft2019..=Draft2020;
    "minItems" | "maxItems" => Natural, Assertion, ARRAY, Alone, Draft4..=Draft2020;
    "uniqueItems" => Boolean, Assertion, ARRAY, Alone, Draft4..=Draft2020;
    "minLength" | "maxLength" => Natural, Assertion, STRING, Alone, Draft4..=Draft2020;
    "pattern" => String, Assertion, STRING, Alone, Draft4..=Draft2020;
    "minimum" | "exclusiveMinimum" => Number, Assertion, NUMBER, Minimum, Draft4..=Draft2020;
    "maximum" | "exclusiveMaximum" => Number, Assertion, NUMBER, Maximum, Draft4..=Draft2020;
    "multipleOf" => PositiveNumber, Assertion, NUMBER, Alone, Draft4..=Draft2020;
    "enum" => Values, Assertion, ALL, Alone, Draft4..=Draft2020;
    "const" => Anything, Assertion, ALL, Alone, Draft6..=Draft2020;
    "allOf" | "anyOf" | "oneOf" => SchemaList, InPlace, ALL, Alone, Draft4..=Draft2020;
    "not" => Schema, Assertion, ALL, Alone, Draft4..=Draft2020;
    "if" | "then" | "else" => Schema, InPlace, ALL, Conditional, Draft7..=Draft2020;
    "$ref" => String, InPlace, ALL, Alone, Draft4..=Draft2020;
    "$recursiveRef" => String, InPlace, ALL, Alone, Draft2019..=Draft2019;
    "$dynamicRef" => String, InPlace, ALL, Alone, Draft2020..=Draft2020;
    "$defs" | "definitions" => SchemaMap, Table, ALL, Alone, Draft4..=Draft2020;
    "$schema" => String, Identity, ALL, Alone, Draft4..=Draft2020;
    "id" => Identifier, Identity, ALL, Alone, Draft4..=Draft4;
    "$id" => Identifier, Identity, ALL, Alone, Draft6..=Draft2020;
    "$anchor" | "$vocabulary" => Identifier, Identity, ALL, Alone, Draft2019..=Draft2020;
    "$recursiveAnchor" => Identifier, Identity, ALL, Alone, Draft2019..=Draft2019;
    "$dynamicAnchor" => Identifier, Identity, ALL, Alone, Draft2020..=Draft2020;
    "contentSchema" => Schema, Annotation, STRING, Alone, Draft2019..=Draft2020;
    "$comment" | "contentEncoding" | "contentMediaType" => String, Annotation, ALL, Alone, Draft7..=Draft2020;
    "readOnly" | "writeOnly" | "deprecated" => Boolean, Annotation, ALL, Alone, Draft7..=Draft2020;
    "examples" => Array, Annotation, ALL, Alone, Draft6..=Draft2020;
    "default" => Anything, Annotation, ALL, Alone, Draft4..=Draft2020;
}
