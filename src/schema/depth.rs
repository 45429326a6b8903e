//! The ways of counting depth.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::path::{Link, LinkKind};
use super::walk::{self, Holding};
use super::{Schema, Types};
use crate::json::{Json, pointer, recurse};

/// What counts as a level of a schema.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Count {
    /// Every JSON object and array below the root, as written or with references expanded.
    #[default]
    Json,
    /// Every JSON object and array below the root, as written.
    Written,
    /// Every subschema with `properties`, `items` or `prefixItems`, with references expanded.
    Containers,
    /// Every subschema with `properties`, with references expanded.
    Objects,
    /// Every step into `properties`, with references expanded.
    Properties,
}

/// The depth of a recursive schema.
pub(crate) const UNBOUNDED: usize = usize::MAX;

/// The greater of two depths, where `None` is unbounded.
pub(crate) fn deeper(a: Option<usize>, b: Option<usize>) -> Option<usize> {
    Some(a?.max(b?))
}

impl Count {
    /// The name that `--count` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Written => "written",
            Self::Containers => "containers",
            Self::Objects => "objects",
            Self::Properties => "properties",
        }
    }

    /// Whether the levels are those of the JSON text, so that data has depth too.
    pub(crate) fn counts_text(self) -> bool {
        matches!(self, Self::Json | Self::Written)
    }

    /// The levels that one keyword takes, whatever stands in its subschemas.
    pub(crate) fn need(self, keyword: &str, value: &Json<'_>) -> usize {
        match self {
            Self::Json | Self::Written => match Holding::of(keyword, value) {
                Some(holding) => holding.levels().min(value.levels()),
                None => value.levels(),
            },
            Self::Containers => usize::from(matches!(keyword, "properties" | "items" | "prefixItems")),
            Self::Objects | Self::Properties => usize::from(keyword == "properties"),
        }
    }

    /// The levels from `node` down to the subschemas of one of its keywords.
    pub(crate) fn step(self, node: &Json<'_>, keyword: &str, holding: Holding) -> usize {
        match self {
            Self::Json | Self::Written => holding.levels(),
            Self::Containers | Self::Objects => self.own(node),
            Self::Properties => usize::from(keyword == "properties"),
        }
    }

    /// The levels that one link of a route goes down.
    pub(crate) fn levels_of(self, link: Link<'_, '_>) -> usize {
        if let LinkKind::Down(step) = link.kind { self.step(link.from, step.keyword, step.holding()) } else { 0 }
    }

    /// The depth of `node` if its subschemas and references are taken to add nothing.
    fn own(self, node: &Json<'_>) -> usize {
        let levels = |(keyword, value): &crate::json::Member<'_>| match self.counts_text() {
            true if value.levels() > 0 && walk::is_table(keyword.as_str()) => 0,
            true => value.levels(),
            false => self.need(keyword.as_str(), value),
        };
        node.members().iter().map(levels).max().unwrap_or(0)
    }
}

impl Schema<'_> {
    /// `None` if recursion makes it unbounded.
    pub fn depth(&self, count: Count) -> Option<usize> {
        let known = self.totals.borrow().iter().find(|(known, _)| *known == count).map(|&(_, total)| total);
        let total = known.unwrap_or_else(|| {
            let total = DepthMeter::new(self, count).total();
            self.totals.borrow_mut().push((count, total));
            total
        });
        (total != UNBOUNDED).then_some(total)
    }
}

/// What clients add to a schema before they send it on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Padding {
    None,
    /// Codex, OpenCode and pydantic-ai give each object `properties`.
    Objects,
    /// Besides, pydantic-ai wraps a `$ref` that has siblings in `anyOf`.
    References,
}

impl Padding {
    /// The levels that a client adds below `node`.
    pub fn below(self, node: &Json<'_>) -> usize {
        let is_object = || Types::declared(node).is_some_and(|types| types.contains(Types::OBJECT));
        self.above_target(node).max(usize::from(self >= Self::Objects && is_object()))
    }

    /// The levels that a client puts between `node` and its target.
    pub fn above_target(self, node: &Json<'_>) -> usize {
        let is_wrapped =
            self == Self::References && node.has("$ref") && node.keys().any(|name| !matches!(name, "$ref" | "title"));
        if is_wrapped { 2 } else { 0 }
    }
}

/// The depths of the subschemas of one schema, each computed once.
pub(crate) struct DepthMeter<'s, 'a> {
    schema: &'s Schema<'a>,
    count: Count,
    follows: bool,
    padding: Padding,
    /// Holds on to each node, so that its id is not given to another.
    known: FxHashMap<usize, (Json<'a>, usize)>,
}

impl<'s, 'a> DepthMeter<'s, 'a> {
    pub fn new(schema: &'s Schema<'a>, count: Count) -> Self {
        let has_references = schema.has_targets() || !schema.dynamic_targets.is_empty();
        Self {
            schema,
            count,
            follows: has_references && count != Count::Written,
            padding: Padding::None,
            known: FxHashMap::default(),
        }
    }

    pub fn padded(self, padding: Padding) -> Self {
        Self { padding, ..self }
    }

    /// From here on, references are taken to add nothing.
    pub fn without_references(&mut self) -> &mut Self {
        self.follows = false;
        self
    }

    /// The depth of the whole schema.
    pub fn total(&mut self) -> usize {
        let root = &self.schema.root;
        self.of(root).max(if self.count.counts_text() { root.levels().saturating_sub(1) } else { 0 })
    }

    /// The depth of one subschema, without the definitions in it that nothing uses.
    pub fn of(&mut self, node: &Json<'a>) -> usize {
        let own = self.count.own(node).max(self.padding.below(node));
        if !self.follows && self.count.counts_text() && self.padding == Padding::None {
            return own;
        }
        if !node.is_object() || (node.levels() == 1 && self.schema.targets_of(node).next().is_none()) {
            return own;
        }
        if let Some(&(_, depth)) = self.known.get(&node.id()) {
            return depth;
        }
        if self.follows {
            // Meeting it again before it is done means a cycle.
            self.known.insert(node.id(), (node.clone(), UNBOUNDED));
        }
        let mut depth = own;
        recurse(|| self.below(node, |_, through| depth = depth.max(through)));
        // Without references a node is met once, and a low one is cheaper to measure again than to keep.
        if self.follows || node.levels() > 8 {
            self.known.insert(node.id(), (node.clone(), depth));
        }
        depth
    }

    /// Visits each link from `node` that can add depth, with the depth through it.
    fn below<'n>(&mut self, node: &'n Json<'a>, mut visit: impl FnMut(Link<'n, 'a>, usize))
    where
        's: 'n,
    {
        Link::each(self.schema, node, |link| {
            let above = match link.kind {
                LinkKind::Down(_) if link.to.is_object() => self.count.levels_of(link),
                LinkKind::Reference(_) if self.follows => self.padding.above_target(node),
                _ => return,
            };
            visit(link, above.saturating_add(self.of(link.to)));
        });
    }

    /// The pointer to the deepest place, or to the reference that closes a cycle.
    pub fn deepest(&mut self) -> String {
        self.deepest_route().0
    }

    /// The same, with the route from the root to there. A place that is deepest only as it is written has no route.
    pub fn deepest_route(&mut self) -> (String, Option<Vec<Link<'s, 'a>>>) {
        let schema = self.schema;
        let (mut node, mut at, mut route) = (&schema.root, String::new(), Vec::new());
        if self.total() > self.of(node) {
            return (deepest_as_written(node, at), None);
        }
        let mut visited = rustc_hash::FxHashSet::default();
        loop {
            visited.insert(node.id());
            let (depth, mut next) = (self.of(node), None);
            self.below(node, |link, through| next = next.or((through == depth).then_some(link)));
            match next {
                Some(link) if visited.contains(&link.to.id()) => route.push(link),
                Some(link) if !self.count.counts_text() && self.of(link.to) == 0 => {}
                Some(link) => {
                    link.advance(&mut at);
                    route.push(link);
                    node = link.to;
                    continue;
                }
                None if self.count.counts_text() => {
                    at = deepest_as_written(&node.retain(|key, _| !walk::is_table(key)), at)
                }
                None => {}
            }
            return (at, Some(route));
        }
    }
}

fn deepest_as_written(mut value: &Json<'_>, mut at: String) -> String {
    while let Some((index, child)) =
        value.children().enumerate().find(|(_, child)| child.levels() > 0 && child.levels() + 1 == value.levels())
    {
        pointer::push_child(&mut at, value, index);
        value = child;
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measure(text: &str, count: Count) -> (usize, String) {
        let schema = Schema::new(Json::parse(text).unwrap());
        let mut depths = DepthMeter::new(&schema, count);
        (depths.total(), depths.deepest())
    }

    #[test]
    fn each_count_has_its_own_levels() {
        let text =
            r##"{"properties":{"a":{"items":{"$ref":"#/$defs/b"}}},"$defs":{"b":{"properties":{"c":{"enum":[1]}}}}}"##;
        assert_eq!(measure(text, Count::Json), (6, "/$defs/b/properties/c/enum".into()));
        assert_eq!(measure(text, Count::Written), (5, "/$defs/b/properties/c/enum".into()));
        assert_eq!(measure(text, Count::Containers), (3, "/$defs/b".into()));
    }

    #[test]
    fn recursion_is_unbounded_and_located_at_its_reference() {
        let text = r##"{"properties":{"a":{"type":"string"},"next":{"$ref":"#"}}}"##;
        assert_eq!(measure(text, Count::Json), (UNBOUNDED, "/properties/next".into()));
        assert_eq!(measure(text, Count::Written).0, 2);
    }

    #[test]
    fn anchors_and_identifiers_are_followed() {
        let text = r##"{"items":{"items":{"items":{"$ref":"urn:x#a"}}},"$defs":{"r":{"$id":"urn:x","$anchor":"a","enum":[1]}}}"##;
        assert_eq!(measure(text, Count::Json).0, 4);
    }
}
