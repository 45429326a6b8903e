//! Whether a schema is valid in its own dialect.
//!
//! Compiling a metaschema takes longer than checking a whole catalog. So the keyword table clears
//! the schemas that are plainly valid, and the metaschema judges all others.

use jsonschema::error::ValidationErrorKind;
use rustc_hash::FxHashSet;

use super::keyword::{self, Shape};
use super::{Dialect, Types, walk};
use crate::json::{Json, with_stack_for};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Invalidity {
    pub pointer: String,
    pub keyword: String,
    pub message: String,
}

/// The validator cannot compile a schema.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.masked())]
pub(crate) struct UnusableSchema(#[source] Box<jsonschema::ValidationError<'static>>);

/// Each place at which `root` breaks the metaschema of `dialect`.
fn invalidities(root: &Json<'_>, dialect: Dialect) -> Vec<Invalidity> {
    let mut found = Vec::new();
    walk::descend(root, |path, node| {
        let in_force = || path.iter().all(|step| judged_in(step.keyword, dialect));
        for invalidity in in_node(node, dialect).into_iter().filter(|_| in_force()) {
            found.push(Invalidity { pointer: walk::pointer_of(path) + &invalidity.pointer, ..invalidity });
        }
    });
    found
}

/// The same for one node, without its subschemas.
pub(crate) fn in_node(node: &Json<'_>, dialect: Dialect) -> Vec<Invalidity> {
    let plain = node.members().iter().all(|(name, value)| plainly_valid(name.as_str(), value, dialect));
    if plain { Vec::new() } else { by_metaschema(node, dialect) }
}

impl<'a> super::Schema<'a> {
    /// Each place that breaks the metaschema. The target of a reference is a schema, wherever it stands.
    pub fn invalidities(&self) -> Vec<Invalidity> {
        self.invalidities_as(Json::clone)
    }

    /// The same for the schema as `read` respells it.
    pub fn invalidities_as(&self, read: impl Fn(&Json<'a>) -> Json<'a>) -> Vec<Invalidity> {
        let mut found = invalidities(&read(&self.source), self.dialect);
        // A metaschema does not look into data, nor into a keyword of another draft, such as `$defs` in draft 7.
        let in_data: FxHashSet<&str> = self.data_targets.iter().map(|target| target.pointer.as_str()).collect();
        let is_unseen =
            |at: &str| in_data.contains(at) || (at.starts_with("/$defs/") && !judged_in("$defs", self.dialect));
        let mut unseen: Vec<_> =
            self.all_targets().filter(|target| target.node.is_object() && is_unseen(&target.pointer)).collect();
        unseen.sort_by_key(|target| &target.pointer);
        let mut places = FxHashSet::default();
        for target in unseen {
            let inside = invalidities(&read(&target.node), self.dialect).into_iter();
            let inside =
                inside.map(|found| Invalidity { pointer: format!("{}{}", target.pointer, found.pointer), ..found });
            found.extend(inside.filter(|found| places.insert(found.pointer.clone())));
        }
        found
    }

    /// A validator for which `format` is an annotation. It fetches nothing.
    pub fn validator(&self) -> Result<jsonschema::Validator, UnusableSchema> {
        let options = jsonschema::options().with_draft(self.dialect.draft()).should_validate_formats(false);
        // `$schema` may be spelled in a way that only we know.
        let schema = self.source.retain(|name, _| name != "$schema");
        with_stack_for(schema.levels() + self.all_targets().count(), || {
            options.build(&schema.to_value()).map_err(|error| UnusableSchema(Box::new(error.to_owned())))
        })
    }
}

/// Whether the metaschema of `dialect` looks into the subschemas of a keyword.
fn judged_in(name: &str, dialect: Dialect) -> bool {
    match name {
        "$defs" => dialect >= Dialect::Draft2019,
        "dependencies" => true,
        _ => keyword::lookup(name).exists_in(dialect),
    }
}

/// Judges one node. Its subschemas are blanked, as each gets its own turn and its own message.
fn by_metaschema(node: &Json<'_>, dialect: Dialect) -> Vec<Invalidity> {
    let blank = |child: &Json<'_>| child.is_object().then(Json::empty);
    let shallow = walk::map_subschemas(node, |child| blank(child).unwrap_or_else(|| child.clone()));
    with_stack_for(shallow.levels(), || {
        let Ok(validator) = jsonschema::meta::validator_for(&serde_json::json!({ "$schema": dialect.uri() })) else {
            return Vec::new();
        };
        let value = shallow.to_value();
        let mut places = FxHashSet::default();
        let mut found = Vec::new();
        for error in validator.iter_errors(&value) {
            let inside = error.instance_path().as_str();
            if !matches!(error.kind(), ValidationErrorKind::Format { .. }) && places.insert(inside.to_owned()) {
                let name = crate::json::pointer::tokens(inside).next().unwrap_or_default();
                let message = match error.kind() {
                    ValidationErrorKind::AnyOf { .. } => format!("`{name}` cannot be {}", brief(error.instance())),
                    _ if name.is_empty() => error.masked_with(brief(error.instance())).to_string(),
                    _ => format!("in `{name}`, {}", error.masked_with(brief(error.instance()))),
                };
                found.push(Invalidity { pointer: inside.to_owned(), keyword: name.into_owned(), message });
            }
        }
        found
    })
}

pub(crate) fn brief(value: &serde_json::Value) -> String {
    let text = value.to_string();
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

fn is_schema(value: &Json<'_>, dialect: Dialect) -> bool {
    value.is_object() || (matches!(value, Json::Bool(_)) && dialect > Dialect::Draft4)
}

/// `false` only means that the metaschema must decide.
fn plainly_valid(name: &str, value: &Json<'_>, dialect: Dialect) -> bool {
    let schemas = || value.children().all(|child| is_schema(child, dialect));
    let names = |list: &Json<'_>| distinct_strings(list) && (dialect > Dialect::Draft4 || !list.items().is_empty());
    let type_name = |name: &Json<'_>| {
        name.as_str().is_some_and(|name| Types::named(name).is_some() && !name.bytes().any(|b| b.is_ascii_uppercase()))
    };
    match keyword::lookup(name).shape {
        Shape::Schema => {
            is_schema(value, dialect) || (name == "additionalProperties" && matches!(value, Json::Bool(_)))
        }
        Shape::SchemaOrList if !value.is_array() => is_schema(value, dialect),
        Shape::SchemaOrList if dialect == Dialect::Draft2020 => false,
        Shape::SchemaList | Shape::SchemaOrList => !value.items().is_empty() && schemas(),
        Shape::SchemaMap | Shape::Dependencies => value.is_object() && schemas(),
        Shape::NameLists => value.is_object() && value.children().all(names),
        Shape::Names => names(value),
        Shape::TypeNames if !value.is_array() => type_name(value),
        Shape::TypeNames => !value.items().is_empty() && distinct_strings(value) && value.children().all(type_name),
        Shape::Values if dialect >= Dialect::Draft2019 => value.is_array(),
        Shape::Values => !value.items().is_empty() && (distinct_strings(value) || distinct_scalars(value.items())),
        Shape::String => value.as_str().is_some(),
        Shape::Boolean => matches!(value, Json::Bool(_)),
        Shape::Number => matches!(value, Json::Number(_)) && !(dialect == Dialect::Draft4 && name.starts_with("excl")),
        Shape::PositiveNumber => value.as_f64().is_some_and(|number| number > 0.0),
        Shape::Natural => matches!(value, Json::Number(digits) if digits.as_str().parse::<u64>().is_ok()),
        Shape::Array => value.is_array(),
        Shape::Anything => true,
        Shape::Identifier => false,
    }
}

fn distinct_strings(list: &Json<'_>) -> bool {
    let items = list.items();
    let mut seen = FxHashSet::default();
    list.is_array()
        && items.iter().all(|item| item.as_str().is_some())
        && (distinct_scalars(items) || items.iter().all(|item| seen.insert(item.as_str())))
}

/// For short lists only.
fn distinct_scalars(items: &[Json<'_>]) -> bool {
    let alike = |a: &Json<'_>, b: &Json<'_>| match (a, b) {
        (Json::String(a), Json::String(b)) => a.as_str() == b.as_str(),
        (Json::Number(_), Json::Number(_)) => a.as_f64() == b.as_f64(),
        _ => std::mem::discriminant(a) == std::mem::discriminant(b),
    };
    items.len() <= 16 && (1..items.len()).all(|index| !items[..index].iter().any(|item| alike(item, &items[index])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_metaschemas() {
        let names = "type title properties additionalProperties required minItems dependencies dependentRequired \
            dependentSchemas items prefixItems additionalItems contains uniqueItems pattern minimum exclusiveMinimum \
            multipleOf enum const anyOf not if $defs definitions id $id $anchor examples readOnly nullable";
        let values = [
            "true",
            "1",
            "-1",
            "0",
            "1.5",
            "null",
            r#""string""#,
            r#""STRING""#,
            "[]",
            "{}",
            "[{}]",
            "[true]",
            "[1,1]",
            r#"["string"]"#,
            r#"["null","null"]"#,
            r#"{"a":{}}"#,
            r#"{"a":true}"#,
            r#"{"a":["b"]}"#,
            r#"{"a":[]}"#,
            r#"{"type":3}"#,
            r#"{"a":{"type":3}}"#,
            r#"[{"type":3}]"#,
        ];
        for dialect in [Dialect::Draft4, Dialect::Draft6, Dialect::Draft7, Dialect::Draft2019, Dialect::Draft2020] {
            for (name, value) in names.split_whitespace().flat_map(|name| values.map(|value| (name, value))) {
                let text = format!(r#"{{"$schema":"{}","not":{{"{name}":{value}}}}}"#, dialect.uri());
                let schema = Json::parse(&text).unwrap();
                let valid = jsonschema::meta::is_valid(&schema.to_value());
                assert_eq!(invalidities(&schema, dialect).is_empty(), valid, "{text}");
            }
        }
    }
}
