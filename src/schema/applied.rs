//! `Applied`: all the subschemas that judge the value at one path of a call.

use hashlink::LinkedHashMap;
use rustc_hash::FxHashSet;

use super::keyword::{self, Role};
use super::path::{Link, LinkKind, Segment};
use super::reference::Schema;
use super::types::Types;
use crate::json::Json;

#[derive(Clone)]
pub(crate) struct Applied<'s, 'a> {
    pub schema: &'s Schema<'a>,
    /// The subschemas that are written for the value, one for each parent that has any.
    pub starts: Vec<&'s Json<'a>>,
    /// The objects among those, and all that they apply to the same value by references, unions and conditions.
    pub nodes: Vec<&'s Json<'a>>,
}

impl<'s, 'a> Applied<'s, 'a> {
    pub fn root(schema: &'s Schema<'a>) -> Self {
        Self::new(schema, vec![&schema.root])
    }

    pub fn new(schema: &'s Schema<'a>, starts: Vec<&'s Json<'a>>) -> Self {
        let mut seen = FxHashSet::default();
        let mut nodes: Vec<_> =
            starts.iter().copied().filter(|node| node.is_object() && seen.insert(node.id())).collect();
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            Link::each(schema, node, |link| {
                let is_in_place = match link.kind {
                    LinkKind::Down(step) => keyword::lookup(step.keyword).role == Role::InPlace && step.keyword != "if",
                    LinkKind::Reference(_) => true,
                };
                if is_in_place && link.to.is_object() && is_live(schema, link) && seen.insert(link.to.id()) {
                    nodes.push(link.to);
                }
            });
            next += 1;
        }
        Self { schema, starts, nodes }
    }

    /// The subschemas for each value inside this one, in the order in which they are written.
    pub fn inside(&self) -> LinkedHashMap<Segment<'s>, Vec<&'s Json<'a>>> {
        let mut inside = LinkedHashMap::<_, Vec<_>>::new();
        for node in &self.nodes {
            Link::each(self.schema, node, |link| {
                let is_filter = matches!(link.kind, LinkKind::Down(step) if step.keyword == "contains");
                if let Some(segment) = link.segment().filter(|_| !is_filter && is_live(self.schema, link)) {
                    match inside.get_mut(&segment) {
                        Some(known) => known.push(link.to),
                        None => drop(inside.insert(segment, vec![link.to])),
                    }
                }
            });
        }
        inside
    }

    /// The types that some start allows.
    pub fn types(&self) -> Types {
        let allowed = self.starts.iter().filter(|node| !matches!(node, Json::Bool(false)));
        allowed.fold(Types::NONE, |any, node| any | Types::possible(self.schema, node))
    }

    /// Each keyword that asserts something in the schema's dialect, with its value and the subschema that has it.
    pub fn assertions(&self) -> impl Iterator<Item = (&'s str, &'s Json<'a>, &'s Json<'a>)> {
        let dialect = self.schema.dialect;
        let nodes = self.nodes.iter().copied().filter(move |node| !(dialect.ref_hides_siblings() && node.has("$ref")));
        let members =
            nodes.flat_map(|node| node.members().iter().map(move |(name, value)| (name.as_str(), value, node)));
        members.filter(move |(name, ..)| keyword::lookup(name).asserts() && keyword::lookup(name).exists_in(dialect))
    }
}

/// Up to draft 7, the subschemas beside `$ref` judge nothing.
fn is_live(schema: &Schema<'_>, link: Link<'_, '_>) -> bool {
    matches!(link.kind, LinkKind::Reference(_)) || !(schema.dialect.ref_hides_siblings() && link.from.has("$ref"))
}
