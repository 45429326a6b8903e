//! One argument, or one part of it, with every subschema that speaks of it.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::json::{Json, recurse};
use crate::schema::Schema;
use crate::widen::has_sketch;

pub(super) type Names = BTreeSet<String>;

/// The keywords that can refuse a member which the schema does not declare.
const CLOSERS: [&str; 5] =
    ["additionalProperties", "unevaluatedProperties", "patternProperties", "propertyNames", "maxProperties"];

pub(super) struct ValuePlace<'s, 'a> {
    schema: &'s Schema<'a>,
    /// The subschemas that its holders give for it.
    pub starts: Vec<Json<'a>>,
    /// Those, and all that they apply to the same value.
    pub nodes: Vec<Json<'a>>,
}

impl<'s, 'a> ValuePlace<'s, 'a> {
    pub fn new(schema: &'s Schema<'a>, starts: Vec<Json<'a>>) -> Self {
        let mut seen = FxHashSet::default();
        let mut nodes: Vec<Json<'a>> = starts.iter().filter(|node| seen.insert(node.id())).cloned().collect();
        let mut next = 0;
        while let Some(node) = nodes.get(next).cloned() {
            nodes.extend(parts(schema, &node).into_iter().flatten().filter(|part| seen.insert(part.id())));
            next += 1;
        }
        Self { schema, starts, nodes }
    }

    /// The declared members in their order, each with its subschemas.
    pub fn members(&self) -> hashlink::LinkedHashMap<&str, Vec<Json<'a>>> {
        let mut members = hashlink::LinkedHashMap::<&str, Vec<Json<'a>>>::new();
        for (name, schema) in self.nodes.iter().flat_map(|node| node.get_members("properties")) {
            match members.get_mut(name.as_str()) {
                Some(schemas) => schemas.push(schema.clone()),
                // `false` forbids a member, and so declares none.
                None if matches!(schema, Json::Bool(false)) => {}
                None => drop(members.insert(name.as_str(), vec![schema.clone()])),
            }
        }
        members
    }

    pub fn required(&self) -> BTreeSet<&str> {
        self.nodes.iter().flat_map(|node| node.get_items("required")).filter_map(Json::as_str).collect()
    }

    pub fn tuple_length(&self) -> usize {
        self.nodes.iter().map(|node| self.schema.dialect.items_of(node).0.len()).max().unwrap_or(0)
    }

    pub fn item(&self, index: usize) -> Vec<Json<'a>> {
        let items = self.nodes.iter().map(|node| self.schema.dialect.items_of(node));
        items.filter_map(|(tuple, rest)| tuple.get(index).or(rest)).filter(|item| item.is_object()).cloned().collect()
    }

    /// The subschemas for the values of a map.
    pub fn values(&self) -> Vec<Json<'a>> {
        let of = |node: &Json<'a>| {
            let patterned = node.get_members("patternProperties").iter().map(|(_, schema)| schema);
            patterned.chain(node.get("additionalProperties")).cloned().collect::<Vec<_>>()
        };
        self.nodes.iter().flat_map(of).filter(|schema| !schema.members().is_empty()).collect()
    }

    pub fn defaults(&self) -> Vec<&Json<'a>> {
        self.nodes.iter().filter_map(|node| node.get("default")).collect()
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.nodes.iter().any(|node| node.has(keyword))
    }

    /// Whether some of its subschemas hold only for some values.
    pub fn has_branches(&self) -> bool {
        self.nodes.iter().any(|node| !parts(self.schema, node)[1].is_empty())
    }

    /// Whether a rewrite left a sketch here in place of all that was inside.
    /// Where not even that fits, the sketch stands further up, as `below_sketch` says.
    pub fn is_cut(&self, below_sketch: bool) -> bool {
        let is_bare = below_sketch && self.nodes.iter().all(|node| node.members().is_empty());
        is_bare || (self.has_sketch() && self.members().is_empty() && self.item(0).is_empty())
    }

    pub fn has_sketch(&self) -> bool {
        self.nodes.iter().any(has_sketch)
    }

    /// All that decides which names of members are let in.
    pub fn outline(&self) -> Vec<(BTreeSet<&str>, [Option<&Json<'a>>; 5])> {
        let names = self.nodes.iter().map(|node| node.get("properties").into_iter().flat_map(Json::keys).collect());
        names.zip(self.nodes.iter().map(|node| CLOSERS.map(|keyword| node.get(keyword)))).collect()
    }

    /// Adds to `allowed`, by the id of each node, the names that a value which satisfies it may have.
    /// A branch gets the names from around it, but not those of its rivals.
    pub fn declare(&self, allowed: &mut FxHashMap<usize, Names>, fuel: &mut usize) {
        for start in &self.starts {
            let others = self.starts.iter().filter(|other| !other.is(start)).cloned().collect();
            self.declare_in(start, &self.names(others, fuel), &mut Vec::new(), allowed, fuel);
        }
    }

    fn declare_in(
        &self,
        node: &Json<'a>,
        around: &Names,
        open: &mut Vec<usize>,
        allowed: &mut FxHashMap<usize, Names>,
        fuel: &mut usize,
    ) {
        if *fuel == 0 || open.contains(&node.id()) {
            return;
        }
        *fuel = fuel.saturating_sub(around.len() + open.len());
        let inside = self.names(vec![node.clone()], fuel);
        allowed.entry(node.id()).or_default().extend(around.iter().cloned().chain(inside));
        let [always, branches] = parts(self.schema, node);
        open.push(node.id());
        for (index, part) in always.iter().chain(&branches).enumerate() {
            let beside = always.iter().chain(branches.iter().take_while(|_| index < always.len()));
            let mut names = self.names(beside.filter(|other| !other.is(part)).cloned().collect(), fuel);
            names.extend(around.iter().cloned().chain(own_names(node)));
            recurse(|| self.declare_in(part, &names, open, allowed, fuel));
            if *fuel == 0 {
                break;
            }
        }
        open.pop();
    }

    fn names(&self, starts: Vec<Json<'a>>, fuel: &mut usize) -> Names {
        let nodes = if *fuel == 0 { Vec::new() } else { Self::new(self.schema, starts).nodes };
        let names: Names = nodes.iter().flat_map(own_names).collect();
        *fuel = fuel.saturating_sub(1 + nodes.len() + names.len());
        names
    }
}

fn own_names(node: &Json<'_>) -> Vec<String> {
    let declared = node.get("properties").into_iter().flat_map(Json::keys);
    declared.chain(node.get_items("required").iter().filter_map(Json::as_str)).map(str::to_owned).collect()
}

/// What `node` applies to the same value: always, and only to some values.
fn parts<'a>(schema: &Schema<'a>, node: &Json<'a>) -> [Vec<Json<'a>>; 2] {
    let always = node.get_items("allOf").iter().chain(schema.target(node).map(|target| &target.node));
    let unions = ["anyOf", "oneOf"].into_iter().flat_map(|name| node.get_items(name));
    let conditional = ["then", "else"].into_iter().filter_map(|name| node.get(name));
    let dependent = ["dependentSchemas", "dependencies"].into_iter().flat_map(|name| node.get_members(name));
    let branches = unions.chain(conditional).chain(dependent.map(|(_, schema)| schema));
    [
        always.filter(|part| part.is_object()).cloned().collect(),
        branches.filter(|part| part.is_object()).cloned().collect(),
    ]
}
