//! Runs one pass over a schema, and carries each edit's consequences to wherever they matter.
//!
//! References are resolved against the original. A target is fitted once for each amount of room
//! in which it is used, and `link` then finds a place for each of those versions.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::conjoin::absorb_reference;
use super::draft::{Draft, Facts, Note};
use super::link::{self, Version};
use crate::json::{Json, pointer, recurse};
use crate::schema::keyword::{self, Role};
use crate::schema::walk::Holding;
use crate::schema::{Dialect, Schema, Target};

/// Past this many fitted nodes, references that do not fit are dropped rather than expanded.
const WORK_LIMIT: usize = 500_000;
/// Past this many rounds, every target on a cycle is taken to have lost everything.
const ROUND_LIMIT: usize = 6;

/// How a pass treats references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum References {
    /// Each target is edited once, and cycles stay.
    Shared,
    /// A target has a version for each amount of room in which it does not fit whole.
    PerRoom,
}

/// One way of editing nodes. `room` is the levels left below a node; most passes have no use for it.
pub(crate) trait Pass<'a> {
    /// Edits one node, before its subschemas.
    fn edit(&mut self, _draft: &mut Draft<'a>, _room: usize) {}

    /// Edits it again, after its subschemas and its reference. `original` is the node before any edit.
    fn finish(&mut self, _draft: &mut Draft<'a>, _original: &Json<'a>, _room: usize) {}

    /// Whether nothing in or behind `node` needs an edit. `false` is always safe.
    fn leaves(&mut self, _node: &Json<'a>, _room: usize) -> bool {
        false
    }

    /// The node to define at the root and refer to in the place of `node`, if any.
    fn hoists(&mut self, _node: &Json<'a>, _room: usize) -> Option<Json<'a>> {
        None
    }

    /// Whether unused definitions stay, if they need no edit.
    fn keeps_idle_definitions(&self) -> bool {
        true
    }

    /// Whether references to the root get a copy of it. The pass must give the root more room than definitions.
    fn copies_root(&self) -> bool {
        false
    }

    /// Whether every target but the root must be an entry of `$defs`.
    fn gathers_targets(&self) -> bool {
        false
    }

    fn references(&self) -> References {
        References::Shared
    }

    fn root_room(&self) -> usize {
        0
    }

    /// The room that the subschemas of a keyword lose.
    fn step(&self, _node: &Json<'a>, _keyword: &str, _holding: Holding) -> usize {
        0
    }

    /// The room for a definition that is used where there is `room`; `None` if none fits.
    fn definition_room(&self, room: usize) -> Option<usize> {
        Some(room)
    }
}

/// The pass that edits nothing. The engine itself removes what makes a schema irregular.
pub(crate) struct Tidy;

impl Pass<'_> for Tidy {}

#[derive(Clone)]
struct Fitted<'a> {
    node: Json<'a>,
    facts: Facts,
    for_parent: Option<String>,
}

pub(crate) struct Engine<'e, 'a> {
    schema: &'e Schema<'a>,
    pass: &'e mut dyn Pass<'a>,
    /// By node and room. It holds on to the node, so that its id stays its own. `None`: under way.
    fitted: FxHashMap<(usize, usize), (Json<'a>, Option<Fitted<'a>>)>,
    /// What each placeholder stands for: a target, in so much room.
    versions: Vec<(Target<'a>, usize)>,
    version_of: FxHashMap<(usize, usize), usize>,
    /// What was supposed of each target that was met while it was under way.
    supposed: FxHashMap<(usize, usize), Facts>,
    suppose_the_worst: bool,
    /// The nearest property name above the node at hand.
    label: Rc<str>,
    notes: Vec<Note<'a>>,
}

/// The new root, and the edits that made it.
pub(crate) fn run<'a>(schema: &Schema<'a>, pass: &mut dyn Pass<'a>) -> (Json<'a>, Vec<Note<'a>>) {
    let mut supposed = FxHashMap::default();
    let mut round = 0;
    loop {
        let mut engine = Engine {
            schema,
            pass: &mut *pass,
            fitted: FxHashMap::default(),
            versions: Vec::new(),
            version_of: FxHashMap::default(),
            supposed,
            suppose_the_worst: round >= ROUND_LIMIT,
            label: "part".into(),
            notes: Vec::new(),
        };
        let root = engine.fit_root();
        if engine.suppositions_hold() {
            return (root, engine.notes);
        }
        supposed = engine.supposed;
        round += 1;
    }
}

impl<'a> Engine<'_, 'a> {
    fn fit_root(&mut self) -> Json<'a> {
        let (root, room) = (&self.schema.root, self.pass.root_room());
        self.fitted.insert((root.id(), room), (root.clone(), None));
        let fitted = self.build(self.draft(root, true), room);
        self.fitted.insert((root.id(), room), (root.clone(), Some(fitted.clone())));

        let mut idle =
            if self.pass.keeps_idle_definitions() { link::idle_definitions(self.schema) } else { Vec::new() };
        idle.retain(|idle| self.is_untouched(&idle.node));
        let (root, notes) = link::link(self, fitted.node, idle, self.pass.gathers_targets());
        self.notes.extend(notes);
        root
    }

    /// Whether a definition comes through the pass as it is.
    fn is_untouched(&mut self, node: &Json<'a>) -> bool {
        let Some(room) = self.pass.definition_room(self.pass.root_room()) else { return false };
        if self.pass.references() == References::PerRoom {
            return self.pass.leaves(node, room);
        }
        let noted = self.notes.len();
        let untouched = self.fit(node, room).node.is(node);
        self.notes.truncate(noted);
        untouched
    }

    /// Raises each supposition to what was found, and says whether none had to be raised.
    fn suppositions_hold(&mut self) -> bool {
        let mut hold = true;
        for (key, supposed) in &mut self.supposed {
            let before = *supposed;
            if let Some((_, Some(fitted))) = self.fitted.get(key) {
                *supposed |= fitted.facts;
            }
            hold &= *supposed == before;
        }
        hold || self.suppose_the_worst
    }

    pub fn schema(&self) -> &Schema<'a> {
        self.schema
    }

    pub fn has_versions(&self) -> bool {
        !self.versions.is_empty()
    }

    /// What a `$ref` in the output stands for.
    pub fn version(&mut self, reference: &Json<'a>) -> Option<Version<'a>> {
        if let Some(index) = link::placeholder_index(reference) {
            let (Target { node, pointer }, room) = self.versions.get(index)?.clone();
            return Some(Version { node: self.fit(&node, room).node, pointer, primary: false });
        }
        let target = self.schema.resolve(reference.as_str()?)?;
        let node = match (self.pass.references(), self.pass.definition_room(self.pass.root_room())) {
            (References::Shared, Some(room)) if !target.pointer.is_empty() => self.fit(&target.node, room).node,
            _ => target.node.clone(),
        };
        Some(Version { node, pointer: target.pointer.clone(), primary: true })
    }

    fn fit_subschema(&mut self, name: Option<&str>, node: &Json<'a>, room: usize) -> Fitted<'a> {
        let outer = name.map(|name| std::mem::replace(&mut self.label, name.into()));
        let hoisted = self.pass.hoists(node, room).filter(|_| !has_header(node));
        let fitted = match hoisted.zip(self.pass.definition_room(room)) {
            Some((definition, room)) => {
                let mut draft = Draft::new(node, self.schema.dialect);
                draft.note("$ref", "hoisted");
                self.notes.append(&mut draft.notes);
                // No schema stands at this pointer, so it only lends the name.
                let target = Target { node: definition, pointer: pointer::join("/\0", &self.label) };
                let facts = self.facts_of_shared(&target, room);
                Fitted { node: Json::fields([("$ref", self.placeholder_for(&target, room))]), facts, for_parent: None }
            }
            None => self.fit(node, room),
        };
        if let Some(outer) = outer {
            self.label = outer;
        }
        fitted
    }

    fn fit(&mut self, node: &Json<'a>, room: usize) -> Fitted<'a> {
        if !node.is_object() || self.pass.leaves(node, room) {
            return Fitted { node: node.clone(), facts: Facts::default(), for_parent: None };
        }
        let key = (node.id(), room);
        let under_way = match self.fitted.get(&key) {
            Some((_, Some(fitted))) => return fitted.clone(),
            entry => entry.is_some(),
        };
        self.fitted.insert(key, (node.clone(), None));
        let fitted = recurse(|| self.build(self.draft(node, false), room));
        if !under_way {
            self.fitted.insert(key, (node.clone(), Some(fitted.clone())));
        }
        fitted
    }

    fn draft(&self, node: &Json<'a>, is_root: bool) -> Draft<'a> {
        let mut draft = Draft { is_root, label: self.label.clone(), ..Draft::new(node, self.schema.dialect) };
        // `link` puts back the definitions that are used, at the root.
        let stays = |name: &str| match keyword::lookup(name).role {
            Role::Table => false,
            Role::Identity => is_root,
            _ => true,
        };
        if !node.keys().all(stays) {
            draft.node = node.retain(|name, _| stays(name));
        }
        if self.schema.irregular {
            if Dialect::declared(node).is_some_and(|dialect| dialect != draft.dialect) {
                draft.clear();
            }
            draft.drop("$dynamicRef");
            draft.drop("$recursiveRef");
        }
        draft
    }

    fn build(&mut self, mut draft: Draft<'a>, room: usize) -> Fitted<'a> {
        let original = draft.node.clone();
        self.expand_above_definitions(&mut draft, room);
        self.pass.edit(&mut draft, room);
        let edited = draft.node.clone();
        let mut wider_alternatives = None;
        for (name, value) in edited.members() {
            let name = name.as_str();
            let Some(holding) = Holding::of(name, value).filter(|_| draft.has(name)) else { continue };
            let room = room.saturating_sub(self.pass.step(&edited, name, holding));
            let mut below = Facts::default();
            let mut fit = |label: Option<&str>, child: &Json<'a>| {
                let fitted = self.fit_subschema(label, child, room);
                below |= fitted.facts;
                fitted.for_parent.inspect(|prose| draft.describe_part(name, label, prose));
                fitted.node
            };
            let fitted = if holding == Holding::One { fit(None, value) } else { value.map_children(fit) };
            if !fitted.is(value) {
                draft.set(name, fitted);
            }
            draft.answer(name, below);
            if name == "oneOf" && below.wider {
                wider_alternatives = Some(value);
            }
        }
        if let Some(alternatives) = wider_alternatives {
            self.loosen_one_of(&mut draft, alternatives, room);
        }
        self.follow_reference(&mut draft, room);
        self.pass.finish(&mut draft, &original, room);
        draft.settle();
        self.notes.append(&mut draft.notes);
        Fitted { node: draft.node, facts: draft.facts, for_parent: draft.for_parent }
    }

    /// Wider alternatives may overlap, and `oneOf` rejects what two of them accept.
    fn loosen_one_of(&mut self, draft: &mut Draft<'a>, alternatives: &Json<'a>, room: usize) {
        draft.drop("discriminator");
        if !draft.has("anyOf") {
            return draft.rename("oneOf", "anyOf");
        }
        let step = self.pass.step(&draft.node, "allOf", Holding::Many);
        if room < 2 * step || draft.node.get("allOf").is_some_and(|parts| !parts.is_array()) {
            return draft.drop("oneOf");
        }
        let nested = self.fit(&Json::fields([("anyOf", alternatives.clone())]), room - step);
        draft.note("oneOf", "renamed");
        draft.take("oneOf");
        draft.set("allOf", Json::array(draft.node.get_items("allOf").iter().cloned().chain([nested.node])));
        draft.answer("allOf", nested.facts);
    }

    /// Near the root there is more room than in a definition, so a tall target is better off here.
    fn expand_above_definitions(&mut self, draft: &mut Draft<'a>, room: usize) {
        let in_definition = self.pass.definition_room(room);
        if self.pass.references() != References::PerRoom || in_definition == Some(room) {
            return;
        }
        let mut seen = FxHashSet::default();
        while let Some(target) = self.schema.target(&draft.node)
            && !in_definition.is_some_and(|room| self.pass.leaves(&target.node, room))
            && seen.insert(target.node.id())
            && absorb_reference(draft, &target.node)
        {}
    }

    fn follow_reference(&mut self, draft: &mut Draft<'a>, room: usize) {
        let Some(target) = self.schema.target(&draft.node) else { return };
        let shared = self.pass.references() == References::Shared;
        let room = match self.pass.definition_room(room) {
            _ if shared && target.pointer.is_empty() && !self.pass.copies_root() => self.pass.root_room(),
            Some(room) => room,
            None => return draft.drop("$ref"),
        };
        if !shared && (!target.node.is_object() || self.pass.leaves(&target.node, room)) {
            return;
        }
        if shared {
            if target.pointer.is_empty() && self.pass.copies_root() {
                draft.set("$ref", self.placeholder_for(target, room));
            }
            let facts = self.facts_of_shared(target, room);
            return draft.answer("$ref", facts);
        }
        if self.is_under_way(target, room) || self.fitted.len() > WORK_LIMIT {
            return draft.drop("$ref");
        }
        let fitted = self.fit(&target.node, room);
        draft.answer("$ref", fitted.facts);
        fitted.for_parent.inspect(|prose| draft.describe(prose));
        // A definition that has nothing left but a few scalars reads better in place.
        let hides_description = draft.has("description") && fitted.node.has("description");
        if fitted.node.levels() > 1 || hides_description || !absorb_reference(draft, &fitted.node) {
            draft.set("$ref", self.placeholder_for(target, room));
        }
    }

    fn is_under_way(&self, target: &Target<'a>, room: usize) -> bool {
        matches!(self.fitted.get(&(target.node.id(), room)), Some((_, None)))
    }

    fn facts_of_shared(&mut self, target: &Target<'a>, room: usize) -> Facts {
        match self.is_under_way(target, room) {
            true if self.suppose_the_worst => Facts::ALL,
            true => *self.supposed.entry((target.node.id(), room)).or_default(),
            false => self.fit(&target.node, room).facts,
        }
    }

    fn placeholder_for(&mut self, target: &Target<'a>, room: usize) -> Json<'a> {
        let index = *self.version_of.entry((target.node.id(), room)).or_insert(self.versions.len());
        if index == self.versions.len() {
            self.versions.push((target.clone(), room));
        }
        link::placeholder(index)
    }
}

/// A client finds `x-mcp-header` only on the way down from the root, so that way must stay.
pub(crate) fn has_header(node: &Json<'_>) -> bool {
    node.has("x-mcp-header") || node.get_members("properties").iter().any(|(_, inner)| recurse(|| has_header(inner)))
}
