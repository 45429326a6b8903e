//! Turns references by identifier, anchor and dynamic scope into pointers from the root.

use referencing::uri;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{fragment_pointer, reference_to};
use crate::json::{Json, Member, Text, pointer, recurse};
use crate::schema::keyword::{self, Role};
use crate::schema::{Dialect, walk};

/// The base URI of a schema that names none.
const ANONYMOUS: &str = "schemacap://anonymous/schema";
/// The name under which a `$recursiveAnchor` is filed among the dynamic anchors.
const RECURSIVE: &str = "";

pub(super) struct Flattened<'a> {
    pub root: Json<'a>,
    /// The pointers to all dynamic anchors.
    pub dynamic_anchors: Vec<String>,
}

pub(super) fn flatten<'a>(root: &Json<'a>, dialect: Dialect) -> Flattened<'a> {
    let mut scopes = Scopes {
        root,
        finder: pointer::Finder::default(),
        dialect,
        bases: FxHashMap::default(),
        names: FxHashMap::default(),
        dynamic: FxHashMap::default(),
        pending: Vec::new(),
    };
    scopes.collect(root, ANONYMOUS, dialect, &mut String::new());
    let mut edits = FxHashMap::default();
    while let Some(node) = scopes.pending.pop() {
        edits.insert(node.id(), scopes.edit(&node));
    }
    let mut dynamic_anchors: Vec<String> = scopes.dynamic.into_values().flatten().collect();
    dynamic_anchors.sort();
    Flattened { root: apply(root, &edits), dynamic_anchors }
}

/// The keywords of one schema to remove, and its new `$ref`.
#[derive(Default)]
struct ScopeEdit {
    remove: FxHashSet<String>,
    reference: Option<String>,
}

struct Scopes<'r, 'a> {
    root: &'r Json<'a>,
    finder: pointer::Finder<'r>,
    dialect: Dialect,
    /// The base URI of each schema.
    bases: FxHashMap<usize, String>,
    /// From the URI of a resource or an anchor to its pointer.
    names: FxHashMap<String, String>,
    /// From the name of a dynamic anchor to the pointers of all that bear it.
    dynamic: FxHashMap<String, Vec<String>>,
    pending: Vec<Json<'a>>,
}

impl<'a> Scopes<'_, 'a> {
    fn collect(&mut self, node: &Json<'a>, outer: &str, dialect: Dialect, at: &mut String) {
        if !node.is_object() || self.bases.contains_key(&node.id()) {
            return;
        }
        let dialect = Dialect::declared(node).unwrap_or(dialect);
        let hidden = dialect.ref_hides_siblings() && node.has("$ref");
        let id = node.get_str(dialect.id_keyword()).filter(|_| !hidden).and_then(|id| absolute(outer, id));
        let (base, id_anchor) = id.unwrap_or_else(|| (outer.to_owned(), String::new()));
        self.names.entry(base.clone()).or_insert_with(|| at.clone());

        let live = |name: &str| node.get(name).filter(|_| keyword::lookup(name).exists_in(dialect));
        let dynamic = live("$dynamicAnchor").and_then(Json::as_str);
        for anchor in [Some(id_anchor.as_str()), live("$anchor").and_then(Json::as_str), dynamic].into_iter().flatten()
        {
            self.names.entry(format!("{base}#{anchor}")).or_insert_with(|| at.clone());
        }
        let recursive = matches!(live("$recursiveAnchor"), Some(Json::Bool(true))).then_some(RECURSIVE);
        if let Some(name) = dynamic.or(recursive) {
            self.dynamic.entry(name.to_owned()).or_default().push(at.clone());
        }

        self.bases.insert(node.id(), base.clone());
        self.pending.push(node.clone());
        walk::subschemas(node, |step, child| {
            let length = at.len();
            step.append_to(at);
            recurse(|| self.collect(child, &base, dialect, at));
            at.truncate(length);
        });
    }

    fn edit(&mut self, node: &Json<'a>) -> ScopeEdit {
        let mut edit = ScopeEdit::default();
        if !node.is(self.root) {
            let names = |key: &&str| *key != "$schema" && keyword::lookup(key).role == Role::Identity;
            edit.remove.extend(node.keys().filter(names).map(str::to_owned));
        }
        let base = self.bases.get(&node.id()).cloned().unwrap_or_default();
        if let Some(reference) = node.get_str("$ref") {
            edit.reference = match self.resolve(&base, reference) {
                Some(at) if reference.strip_prefix('#').and_then(fragment_pointer).as_ref() == Some(&at) => None,
                Some(at) => Some(reference_to(&at)),
                None if Some(&base) == self.bases.get(&self.root.id()) => None,
                // Without its scope it must not begin to mean something in the root.
                None => absolute(&base, reference).map(|(resource, fragment)| format!("{resource}#{fragment}")),
            };
            return edit;
        }
        for name in ["$dynamicRef", "$recursiveRef"] {
            let reference = node.get_str(name).filter(|_| keyword::lookup(name).exists_in(self.dialect));
            if let Some(at) = reference.and_then(|reference| self.resolve_dynamic(&base, reference)) {
                edit.remove.insert(name.to_owned());
                edit.reference = Some(reference_to(&at));
            }
        }
        edit
    }

    fn resolve(&mut self, base: &str, reference: &str) -> Option<String> {
        let (resource, fragment) = absolute(base, reference)?;
        let at = match fragment_pointer(&fragment) {
            Some(inside) => self.names.get(&resource)?.clone() + &inside,
            None => self.names.get(&format!("{resource}#{fragment}"))?.clone(),
        };
        // Any target is a schema, even one inside an unknown keyword.
        let target = self.finder.get(self.root, &at)?;
        self.collect(target, &resource, self.dialect, &mut at.clone());
        Some(at)
    }

    /// The target of a dynamic reference, if it is the same by whatever way evaluation arrives.
    fn resolve_dynamic(&mut self, base: &str, reference: &str) -> Option<String> {
        let first = self.resolve(base, reference)?;
        let name = reference.split_once('#').map_or(RECURSIVE, |(_, name)| name);
        let Some(bearers) = self.dynamic.get(name).filter(|bearers| bearers.len() > 1 && bearers.contains(&first))
        else {
            return Some(first);
        };
        // The outermost scope wins, and that is always the root's.
        let base_at = |at: &str| self.bases.get(&pointer::get(self.root, at)?.id());
        bearers.iter().find(|at| base_at(at) == base_at("")).cloned()
    }
}

/// The absolute URI of the resource, and the fragment.
fn absolute(base: &str, reference: &str) -> Option<(String, String)> {
    let (resource, fragment) = reference.split_once('#').unwrap_or((reference, ""));
    let resource = match resource {
        "" => base.to_owned(),
        _ => uri::resolve_against(&uri::from_str(base).ok()?.borrow(), resource).ok()?.into_string(),
    };
    Some((resource, fragment.to_owned()))
}

fn apply<'a>(value: &Json<'a>, edits: &FxHashMap<usize, ScopeEdit>) -> Json<'a> {
    let mapped = recurse(|| value.map_children(|_, child| apply(child, edits)));
    let Some(edit) = edits.get(&value.id()) else { return mapped };
    let kept = |(key, _): &&Member<'a>| !edit.remove.contains(key.as_str());
    let edited = mapped.with_members(mapped.members().iter().filter(kept).cloned().collect());
    match &edit.reference {
        Some(reference) => edited.with("$ref", Json::String(Text::from(reference.as_str()))),
        None => edited,
    }
}
