//! What an output schema says may be cut. This is advice; the validator has the last word.

use std::sync::Arc;

use super::notice;
use crate::json::{Json, encoding, with_stack_for};
use crate::schema::Schema;
use crate::{Catalog, InputError};

/// The schema that a result's `structuredContent` must go on satisfying.
#[derive(Clone, Debug)]
pub struct OutputSchema {
    pub(super) text: Arc<str>,
    /// `None` if the schema is not known.
    validator: Option<Arc<jsonschema::Validator>>,
}

impl OutputSchema {
    /// Reads a JSON Schema, or a tool that has one as its `outputSchema`.
    ///
    /// A catalog of several tools is refused; see [`of_tool`](Self::of_tool).
    pub fn parse(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, InputError> {
        let (text, _) = encoding::decode(bytes.into()).map_err(|cause| InputError::new(name, cause))?;
        let document = Json::parse_relaxed(&text);
        // Any object is a schema, so a catalog would pass for one that allows everything.
        let is_single =
            |document: &Json<'_>| ["name", "type", "properties", "outputSchema"].iter().any(|key| document.has(key));
        if !document.as_ref().is_ok_and(is_single)
            && let Some(catalog) = Catalog::parse(name, text.as_str()).ok().filter(|found| !found.is_bare_schema())
        {
            return match catalog.tools.as_slice() {
                [only] => Self::of_tool(&catalog, &only.name),
                all => Err(InputError::new(
                    name,
                    format!("a catalog of {} tools, not one schema: name the tool", all.len()),
                )),
            };
        }
        let document = document.map_err(|cause| InputError::new(name, cause))?;
        Self::of(document.get("outputSchema").unwrap_or(&document)).map_err(|cause| InputError::new(name, cause))
    }

    /// The output schema of one tool in a catalog. Fails if there is no such tool, or if it has none.
    pub fn of_tool(catalog: &Catalog, tool: &str) -> Result<Self, InputError> {
        let schema = match catalog.tools.iter().find(|listed| listed.name == tool).map(|found| &found.output_schema) {
            Some(Some(schema)) => Self::of(&catalog.value_at(Some(&schema.value))),
            Some(None) => Err(format!("`{tool}` has no output schema")),
            None => Err(format!("no tool is named `{tool}`")),
        };
        schema.map_err(|cause| InputError::new(catalog.name(), cause))
    }

    pub(crate) fn of(schema: &Json<'_>) -> Result<Self, String> {
        let validator =
            Schema::new(schema.clone()).validator().map_err(|cause| format!("not a usable schema: {cause}"))?;
        Ok(Self { text: schema.compact().into(), validator: Some(Arc::new(validator)) })
    }

    pub(super) fn accepts(&self, value: &Json<'_>) -> bool {
        match &self.validator {
            Some(validator) => with_stack_for(value.levels(), || validator.is_valid(&value.to_value())),
            None => !value.items().iter().any(|item| notice::is_notice(&item.unfolded())),
        }
    }

    /// Stands for any schema that the proxy may have advertised. Such a schema requires nothing at its root
    /// and has a place for the notice there, so a result stays valid if each part of it is whole or gone.
    pub(crate) fn unknown() -> Self {
        Self { text: r#"{"additionalProperties": {"enum": []}, "items": {"enum": []}}"#.into(), validator: None }
    }

    pub(super) fn is_unknown(&self) -> bool {
        self.validator.is_none()
    }
}

/// The subschemas that may apply to one value. Those of every alternative count.
#[derive(Clone, Default)]
pub(super) struct Guide<'g> {
    schema: Option<&'g Schema<'g>>,
    nodes: Vec<&'g Json<'g>>,
}

const MOST_NODES: usize = 256;

impl<'g> Guide<'g> {
    pub fn new(schema: &'g Schema<'g>) -> Self {
        Self { schema: Some(schema), nodes: Vec::new() }.over([&schema.root])
    }

    fn over(&self, start: impl IntoIterator<Item = &'g Json<'g>>) -> Self {
        let mut nodes: Vec<&'g Json<'g>> = start.into_iter().collect();
        let mut next = 0;
        while let Some(&node) = nodes.get(next).filter(|_| nodes.len() < MOST_NODES) {
            let target = self.schema.and_then(|schema| schema.target(node)).map(|target| &target.node);
            let branches = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|name| node.get_items(name));
            for inner in branches.chain(target).chain(node.get("then")).chain(node.get("else")) {
                if !nodes.iter().any(|known| known.is(inner)) {
                    nodes.push(inner);
                }
            }
            next += 1;
        }
        Self { schema: self.schema, nodes }
    }

    /// The guide for a member, or with no name for the item at `index`.
    pub fn child(&self, name: Option<&str>, index: usize) -> Self {
        self.over(self.nodes.iter().filter_map(|node| match name {
            Some(name) => node.get("properties").and_then(|all| all.get(name)).or(node.get("additionalProperties")),
            None => tuple(node).get(index).or(node.get("items").filter(|items| items.is_object())),
        }))
    }

    /// Whether a member, or with no name the item at `index`, has to stay.
    pub fn requires(&self, name: Option<&str>, index: usize) -> bool {
        self.nodes.iter().any(|node| {
            let within =
                |bound: &str| node.get(bound).and_then(Json::as_f64).is_some_and(|least| (index as f64) < least);
            match name {
                Some(_) => {
                    within("minProperties") || node.get_items("required").iter().any(|item| item.as_str() == name)
                }
                None => within("minItems") || index < tuple(node).len(),
            }
        })
    }

    pub fn is_free(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Whether `value` may be replaced with a part of itself.
    pub fn allows_cutting(&self, value: &Json<'_>) -> bool {
        let of_strings = if value.as_str().is_some() { &["pattern", "format", "contentEncoding"][..] } else { &[] };
        self.nodes.iter().all(|node| !["const", "enum"].iter().chain(of_strings).any(|name| node.has(name)))
    }

    /// The fewest characters that a string may have.
    pub fn min_length(&self) -> usize {
        self.nodes.iter().filter_map(|node| node.get("minLength")?.as_f64()).fold(0.0, f64::max) as usize
    }
}

fn tuple<'g>(node: &'g Json<'g>) -> &'g [Json<'g>] {
    node.get("prefixItems").or(node.get("items")).map_or(&[], Json::items)
}
