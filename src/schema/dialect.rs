//! The drafts of JSON Schema.

use crate::json::Json;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Dialect {
    Draft4,
    Draft6,
    Draft7,
    Draft2019,
    Draft2020,
}

impl Dialect {
    /// What `$schema` says. MCP makes 2020-12 the default.
    pub fn of(root: &Json<'_>) -> Self {
        Self::declared(root).unwrap_or(Self::Draft2020)
    }

    pub fn declared(node: &Json<'_>) -> Option<Self> {
        let uri = node.get_str("$schema")?;
        let all = [Self::Draft4, Self::Draft6, Self::Draft7, Self::Draft2019, Self::Draft2020];
        all.into_iter().find(|dialect| uri.contains(dialect.name()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Draft4 => "draft-04",
            Self::Draft6 => "draft-06",
            Self::Draft7 => "draft-07",
            Self::Draft2019 => "2019-09",
            Self::Draft2020 => "2020-12",
        }
    }

    pub fn uri(self) -> String {
        match self {
            Self::Draft2019 | Self::Draft2020 => format!("https://json-schema.org/draft/{}/schema", self.name()),
            _ => format!("http://json-schema.org/{}/schema#", self.name()),
        }
    }

    pub fn draft(self) -> jsonschema::Draft {
        match self {
            Self::Draft4 => jsonschema::Draft::Draft4,
            Self::Draft6 => jsonschema::Draft::Draft6,
            Self::Draft7 => jsonschema::Draft::Draft7,
            Self::Draft2019 => jsonschema::Draft::Draft201909,
            Self::Draft2020 => jsonschema::Draft::Draft202012,
        }
    }

    /// Up to draft 7, the other keywords of an object with `$ref` mean nothing.
    pub fn ref_hides_siblings(self) -> bool {
        self <= Self::Draft7
    }

    /// The schemas for the first items of an array, and the one for the rest.
    pub fn items_of<'n, 'a>(self, node: &'n Json<'a>) -> (&'n [Json<'a>], Option<&'n Json<'a>>) {
        match node.get("items") {
            // Not valid in 2020-12, but it can only mean this.
            Some(tuple) if tuple.is_array() => (tuple.items(), node.get("additionalItems")),
            rest if self == Self::Draft2020 => (node.get_items("prefixItems"), rest),
            rest => (&[], rest),
        }
    }

    pub fn id_keyword(self) -> &'static str {
        if self == Self::Draft4 { "id" } else { "$id" }
    }

    pub fn table_keyword(self) -> &'static str {
        if self <= Self::Draft7 { "definitions" } else { "$defs" }
    }
}
