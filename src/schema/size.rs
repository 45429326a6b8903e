//! Sizes of a schema other than its depth.

use rustc_hash::FxHashMap;

use super::{Schema, walk};
use crate::json::{Json, recurse};

/// The sum of `weight` over the subschemas in the text.
pub(crate) fn as_written(schema: &Schema<'_>, weight: impl Fn(&Json<'_>) -> usize) -> usize {
    let mut sum = 0;
    walk::descend(&schema.source, |_, node| sum += weight(node));
    sum
}

/// The characters in the names of properties and definitions, and in the strings of `enum` and `const`.
pub(crate) fn characters(schema: &Schema<'_>) -> usize {
    as_written(schema, |node| {
        let names =
            ["properties", "$defs", "definitions"].into_iter().filter_map(|name| node.get(name)).flat_map(Json::keys);
        let values = node.get_items("enum").iter().chain(node.get("const")).filter_map(Json::as_str);
        names.chain(values).map(|text| text.chars().count()).sum()
    })
}

/// The subschemas with each reference replaced by its target. A cycle is followed once.
pub(crate) fn expanded_nodes(schema: &Schema<'_>) -> usize {
    expanded(schema, &schema.root, &|_| 1, &mut FxHashMap::default())
}

/// About the bytes of the same.
pub(crate) fn expanded_bytes(schema: &Schema<'_>) -> usize {
    let own = |node: &Json<'_>| {
        let mut bytes = node.bytes();
        walk::subschemas(node, |_, child| bytes = bytes.saturating_sub(child.bytes()));
        bytes
    };
    expanded(schema, &schema.root, &own, &mut FxHashMap::default())
}

fn expanded(
    schema: &Schema<'_>,
    node: &Json<'_>,
    weight: &dyn Fn(&Json<'_>) -> usize,
    known: &mut FxHashMap<usize, usize>,
) -> usize {
    if let Some(&size) = known.get(&node.id()).filter(|_| node.is_object()) {
        return size;
    }
    known.insert(node.id(), 0);
    let mut size = weight(node);
    let mut add = |inner: &Json<'_>| size = size.saturating_add(recurse(|| expanded(schema, inner, weight, known)));
    walk::subschemas(node, |step, child| {
        if !step.is_definition() {
            add(child);
        }
    });
    schema.targets_of(node).for_each(|target| add(&target.node));
    known.insert(node.id(), size);
    size
}
