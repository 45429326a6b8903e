//! Sets of JSON types.

use std::ops::{BitAnd, BitOr};

use super::dialect::Dialect;
use crate::json::{Json, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Types(u8);

impl Types {
    pub const NONE: Self = Self(0);
    pub const OBJECT: Self = Self(1);
    pub const ARRAY: Self = Self(2);
    pub const STRING: Self = Self(4);
    pub const INTEGER: Self = Self(8);
    /// Includes `INTEGER`.
    pub const NUMBER: Self = Self(8 | 16);
    pub const BOOLEAN: Self = Self(32);
    pub const NULL: Self = Self(64);
    pub const ALL: Self = Self(127);

    const NAMED: [(&'static str, Self); 7] = [
        ("object", Self::OBJECT),
        ("array", Self::ARRAY),
        ("string", Self::STRING),
        ("number", Self::NUMBER),
        ("integer", Self::INTEGER),
        ("boolean", Self::BOOLEAN),
        ("null", Self::NULL),
    ];

    /// Letter case does not count, since Gemini's requests spell `OBJECT`.
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, types)| types)
    }

    /// What the `type` of a schema allows; `None` if it has none that can be read.
    pub fn declared(node: &Json<'_>) -> Option<Self> {
        match node.get("type")? {
            Json::String(name) => Self::named(name.as_str()),
            list if list.items().is_empty() => None,
            list => list.items().iter().try_fold(Self::NONE, |all, name| Some(all | Self::named(name.as_str()?)?)),
        }
    }

    pub fn of_value(value: &Json<'_>) -> Self {
        match value {
            Json::Null => Self::NULL,
            Json::Bool(_) => Self::BOOLEAN,
            // Draft 4 takes `1.0` for no integer.
            Json::Number(spelling) if spelling.as_str().contains(['.', 'e', 'E']) => Self::NUMBER,
            Json::Number(_) => Self::INTEGER,
            Json::String(_) => Self::STRING,
            Json::Array(_) => Self::ARRAY,
            Json::Object(_) => Self::OBJECT,
            Json::Folded(_) => Self::of_value(&value.unfolded()),
        }
    }

    /// What the `type`, `enum` and `const` of a schema allow together.
    pub fn allowed(node: &Json<'_>, dialect: Dialect) -> Self {
        let of_values = |values: &[Json<'_>]| values.iter().fold(Self::NONE, |all, value| all | Self::of_value(value));
        Self::declared(node).unwrap_or(Self::ALL) & listed_values(node, dialect).map_or(Self::ALL, of_values)
    }

    pub fn is_single(self) -> bool {
        self.each().count() == 1
    }

    pub fn contains(self, other: Self) -> bool {
        self & other == other
    }

    pub fn overlaps(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    /// Each type by its name, without `integer` where `number` covers it.
    pub fn each(self) -> impl Iterator<Item = (&'static str, Self)> {
        let covered = move |types| types == Self::INTEGER && self.contains(Self::NUMBER);
        Self::NAMED.into_iter().filter(move |&(_, types)| self.contains(types) && !covered(types))
    }

    /// The value for `type`: a name, or a list of several.
    pub fn to_json<'a>(self) -> Json<'a> {
        let names: Vec<Json<'a>> = self.each().map(|(name, _)| Json::String(Text::Plain(name))).collect();
        if let [only] = names.as_slice() { only.clone() } else { Json::array(names) }
    }
}

/// The values of `const` or `enum`, outside which a schema accepts nothing.
pub(crate) fn listed_values<'n, 'a>(node: &'n Json<'a>, dialect: Dialect) -> Option<&'n [Json<'a>]> {
    let constant = node.get("const").filter(|_| dialect > Dialect::Draft4).map(std::slice::from_ref);
    constant.or(node.get("enum").filter(|values| values.is_array()).map(Json::items))
}

impl BitOr for Types {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Types {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
