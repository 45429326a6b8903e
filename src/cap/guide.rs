//! What an output schema says may be cut. This is advice; the validator has the last word.

use crate::json::Json;
use crate::schema::Schema;

/// The subschemas that may apply to one value. Those of every alternative count.
#[derive(Clone, Default)]
pub(super) struct Guide<'g> {
    schema: Option<&'g Schema<'g>>,
    nodes: Vec<&'g Json<'g>>,
}

const MAX_NODES: usize = 256;

impl<'g> Guide<'g> {
    pub fn new(schema: &'g Schema<'g>) -> Self {
        Self { schema: Some(schema), nodes: Vec::new() }.over([&schema.root])
    }

    fn over(&self, start: impl IntoIterator<Item = &'g Json<'g>>) -> Self {
        let mut nodes: Vec<&'g Json<'g>> = start.into_iter().collect();
        let mut next = 0;
        while let Some(&node) = nodes.get(next).filter(|_| nodes.len() < MAX_NODES) {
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

    /// Whether a list may gain an item that says what it lost: an object with one member, or else a string.
    pub fn allows_marker(&self, is_object: bool) -> bool {
        let kind = Some(if is_object { "object" } else { "string" });
        let allows = |node: &&Json<'_>| {
            let has_kind =
                |types: &Json<'_>| types.as_str() == kind || types.items().iter().any(|one| one.as_str() == kind);
            let limits = ["const", "enum", "pattern", "format", "maxLength", "propertyNames", "minProperties", "not"];
            let is_open =
                |key: &str| node.get(key).is_none_or(|others| others.bytes() == 2 || *others == Json::Bool(true));
            node.get("type").is_none_or(has_kind)
                && !limits.iter().any(|key| node.has(key))
                && node.get_items("required").is_empty()
                && is_open("additionalProperties")
                && is_open("unevaluatedProperties")
        };
        self.nodes.iter().all(|node| tuple(node).is_empty()) && self.child(None, 0).nodes.iter().all(allows)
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
