//! A schema with its references resolved. Nothing is ever fetched.

mod scope;

use std::cell::RefCell;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rustc_hash::{FxHashMap, FxHashSet};

use super::keyword::{self, Role};
use super::{Count, Dialect, Types, walk};
use crate::json::Json;
use crate::json::pointer::{self, Finder};

/// What a reference leads to.
#[derive(Clone, Debug)]
pub(crate) struct Target<'a> {
    pub node: Json<'a>,
    pub pointer: String,
}

/// A reference that leads nowhere within the schema.
#[derive(Clone, Debug)]
pub(crate) struct Unresolved {
    /// The pointer to the schema that holds it.
    pub pointer: String,
    pub reference: String,
}

#[derive(Clone)]
pub(crate) struct Schema<'a> {
    /// The schema as it was given.
    pub source: Json<'a>,
    /// The same, but each reference is a pointer from the root and no subschema has an identifier.
    /// So a subschema means the same wherever it is moved.
    pub root: Json<'a>,
    pub dialect: Dialect,
    pub unresolved: Vec<Unresolved>,
    /// Where a dynamic reference that is still in `root` may lead.
    pub dynamic_targets: Vec<Target<'a>>,
    /// Has a dynamic reference, a second dialect, definitions below the root or a target in data.
    pub irregular: bool,
    /// The targets that stand inside unknown keywords, where the walker does not go.
    pub data_targets: Vec<Target<'a>>,
    targets: FxHashMap<String, Option<Target<'a>>>,
    /// The depths measured so far.
    pub(super) totals: RefCell<Vec<(Count, usize)>>,
    /// The possible types of the targets asked about so far, by id.
    pub(super) target_types: RefCell<FxHashMap<usize, Types>>,
    /// The sketches drawn so far, by the text of their subschema and how they were drawn.
    pub sketches: RefCell<FxHashMap<String, Option<String>>>,
}

impl<'a> Schema<'a> {
    pub fn new(source: Json<'a>) -> Self {
        let mut schema = Self {
            dialect: Dialect::of(&source),
            root: source.clone(),
            source,
            unresolved: Vec::new(),
            dynamic_targets: Vec::new(),
            irregular: false,
            data_targets: Vec::new(),
            targets: FxHashMap::default(),
            totals: RefCell::default(),
            target_types: RefCell::default(),
            sketches: RefCell::default(),
        };
        if schema.index() {
            let flattened = scope::flatten(&schema.source, schema.dialect);
            let target = |at: String| Some(Target { node: pointer::get(&flattened.root, &at)?.clone(), pointer: at });
            schema.dynamic_targets = flattened.dynamic_anchors.into_iter().filter_map(target).collect();
            schema.root = flattened.root;
            schema.index();
        }
        schema
    }

    /// Where the `$ref` of `node` leads.
    pub fn target(&self, node: &Json<'_>) -> Option<&Target<'a>> {
        self.resolve(node.get_str("$ref")?)
    }

    pub fn resolve(&self, reference: &str) -> Option<&Target<'a>> {
        self.targets.get(reference)?.as_ref()
    }

    /// Everywhere that the references of `node` may lead.
    pub fn targets_of(&self, node: &Json<'_>) -> impl Iterator<Item = &Target<'a>> {
        let dynamic = !self.dynamic_targets.is_empty() && (node.has("$dynamicRef") || node.has("$recursiveRef"));
        self.target(node).into_iter().chain(self.dynamic_targets.iter().filter(move |_| dynamic))
    }

    /// `node`, and each subschema that it applies to the same value by a reference, a union or `allOf`.
    pub fn same_value<'n>(&'n self, node: &'n Json<'a>) -> Vec<&'n Json<'a>> {
        let (mut found, mut seen, mut next) = (vec![node], FxHashSet::from_iter([node.id()]), 0);
        while let Some(&node) = found.get(next) {
            let parts = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|name| node.get_items(name));
            let inner = parts.chain(self.target(node).map(|target| &target.node));
            found.extend(inner.filter(|inner| inner.is_object() && seen.insert(inner.id())));
            next += 1;
        }
        found
    }

    pub fn has_targets(&self) -> bool {
        self.all_targets().next().is_some()
    }

    pub fn all_targets(&self) -> impl Iterator<Item = &Target<'a>> {
        self.targets.values().flatten()
    }

    /// Resolves each reference as a pointer from the root, and says whether scopes could matter.
    fn index(&mut self) -> bool {
        self.targets.clear();
        self.unresolved.clear();
        self.data_targets.clear();
        let root = self.root.clone();
        let mut finder = Finder::default();
        let mut scoped = false;
        let mut pending = vec![Target { node: root.clone(), pointer: String::new() }];
        let mut walked_data = FxHashSet::default();
        while let Some(start) = pending.pop() {
            self.data_targets.extend((!start.pointer.is_empty()).then(|| start.clone()));
            walk::descend(&start.node, |path, node| {
                let at_root = path.is_empty() && start.pointer.is_empty();
                for (name, value) in node.members() {
                    match (name.as_str(), value.as_str()) {
                        ("$ref", Some(reference)) => {
                            if !self.targets.contains_key(reference) {
                                let found = find(&root, reference, &mut finder);
                                if let Some((target, false)) = &found {
                                    self.irregular = true;
                                    pending.extend(walked_data.insert(target.node.id()).then(|| target.clone()));
                                }
                                self.targets.insert(reference.to_owned(), found.map(|(target, _)| target));
                            }
                            if self.resolve(reference).is_none() {
                                scoped = true;
                                let pointer = start.pointer.clone() + &walk::pointer_of(path);
                                self.unresolved.push(Unresolved { pointer, reference: reference.to_owned() });
                            }
                        }
                        ("$dynamicRef" | "$recursiveRef", _) => (scoped, self.irregular) = (true, true),
                        ("$schema", _) if !at_root => self.irregular = true,
                        (name, _) if !at_root && name.starts_with(['$', 'i', 'd']) => {
                            match keyword::lookup(name).role {
                                Role::Identity => scoped = true,
                                Role::Table => self.irregular = true,
                                _ => {}
                            }
                        }
                        _ => {}
                    }
                }
            });
        }
        scoped
    }
}

/// The target of `reference`, and whether it stands where the walker expects a schema.
fn find<'v, 'a>(root: &'v Json<'a>, reference: &str, finder: &mut Finder<'v>) -> Option<(Target<'a>, bool)> {
    let pointer = fragment_pointer(reference.strip_prefix('#')?)?;
    let (mut node, mut regular, mut at_schema) = (root, true, true);
    for token in pointer::tokens(&pointer) {
        node = finder.step(node, &token)?;
        let holding = if at_schema { walk::Holding::of(&token, node) } else { Some(walk::Holding::One) };
        regular &= holding.is_some();
        at_schema = holding == Some(walk::Holding::One);
    }
    let target = Target { node: node.clone(), pointer };
    matches!(node, Json::Object(_) | Json::Bool(_)).then_some((target, regular && at_schema))
}

/// The JSON Pointer that a URI fragment spells; `None` for an anchor.
fn fragment_pointer(fragment: &str) -> Option<String> {
    let pointer = percent_decode_str(fragment).decode_utf8_lossy();
    (pointer.is_empty() || pointer.starts_with('/')).then(|| pointer.into_owned())
}

/// The `$ref` that leads to `pointer`.
pub(crate) fn reference_to(pointer: &str) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'$').remove(b'~').remove(b'_').remove(b'-').remove(b'.');
    format!("#{}", utf8_percent_encode(pointer, ESCAPED))
}
