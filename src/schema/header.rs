//! `x-mcp-header` annotations: where they stand, and those for which an HTTP client drops a tool.

use rustc_hash::FxHashSet;

use super::{Types, walk};
use crate::json::{Json, recurse};

pub(crate) const KEYWORD: &str = "x-mcp-header";

pub(crate) struct HeaderFault {
    /// The pointer to the subschema that has the annotation, and its id.
    pub pointer: String,
    pub id: usize,
    pub cause: &'static str,
}

pub(crate) fn invalid_headers(root: &Json<'_>) -> Vec<HeaderFault> {
    let (mut found, mut names) = (Vec::new(), FxHashSet::default());
    walk::descend(root, |path, node| {
        let Some(value) = node.get(KEYWORD) else { return };
        let is_token = |name: &&str| {
            !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
        };
        let allowed = Types::STRING | Types::INTEGER | Types::BOOLEAN | Types::NULL;
        let cause = match value.as_str().filter(is_token) {
            None => "is no name for a header",
            Some(_) if path.is_empty() || path.iter().any(|step| step.keyword != "properties") => {
                "is not reached from the root by `properties` alone"
            }
            Some(_) if !Types::declared(node).is_some_and(|types| types != Types::NULL && allowed.contains(types)) => {
                "needs the type string, integer or boolean"
            }
            Some(name) if !names.insert(name.to_ascii_lowercase()) => "repeats the name of another",
            Some(_) => return,
        };
        found.push(HeaderFault { pointer: walk::pointer_of(path), id: node.id(), cause });
    });
    found
}

/// Whether `node` or a property below it has the annotation. A client finds it only by following `properties`.
pub(crate) fn has_header(node: &Json<'_>) -> bool {
    node.has(KEYWORD) || node.get_members("properties").iter().any(|(_, inner)| recurse(|| has_header(inner)))
}
