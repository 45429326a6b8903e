//! Runs one pass over a schema, and carries each edit's consequences to wherever they matter.
//!
//! References are resolved against the original. A target is fitted once for each depth
//! at which it is used, and `link` then finds a place for each of those versions.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::conjoin::absorb_reference;
use super::draft::{Draft, Facts, Note, of_part};
use super::link::{self, Version};
use super::pass::{Pass, References};
use crate::json::{Json, pointer, recurse};
use crate::schema::header::has_header;
use crate::schema::keyword::{self, Role};
use crate::schema::walk::Holding;
use crate::schema::{Dialect, Schema, Target};

/// Past this many fitted nodes, references that do not fit are dropped rather than expanded.
const WORK_LIMIT: usize = 500_000;
/// Past this many rounds, every target on a cycle is taken to have lost everything.
const ROUND_LIMIT: usize = 6;

#[derive(Clone)]
struct FittedNode<'a> {
    node: Json<'a>,
    facts: Facts,
    for_parent: Option<String>,
}

pub(crate) struct Engine<'e, 'a> {
    schema: &'e Schema<'a>,
    pass: &'e mut dyn Pass<'a>,
    /// By node and levels left. It holds on to the node, so that its id stays its own. `None`: under way.
    fitted: FxHashMap<(usize, usize), (Json<'a>, Option<FittedNode<'a>>)>,
    /// What each placeholder stands for: a target, in so many levels.
    versions: Vec<(Target<'a>, usize)>,
    version_of: FxHashMap<(usize, usize), usize>,
    /// What was supposed of each target that was met while it was under way.
    supposed: FxHashMap<(usize, usize), Facts>,
    suppose_the_worst: bool,
    /// The nearest property name above the node at hand.
    label: Rc<str>,
    notes: Vec<Note<'a>>,
    output: OutputSize,
}

/// About how large the output is so far.
#[derive(Default)]
struct OutputSize {
    /// The bytes of the finished subschemas in the nodes that are under way.
    inline: usize,
    /// The bytes that the finished targets add.
    defined: usize,
    most: usize,
    is_overgrown: bool,
}

/// The new root, and the edits that made it.
pub(crate) fn run<'a>(schema: &Schema<'a>, pass: &mut dyn Pass<'a>) -> (Json<'a>, Vec<Note<'a>>) {
    run_within(schema, pass, usize::MAX).unwrap_or_else(|| (schema.root.clone(), Vec::new()))
}

/// The same, but it gives up as soon as the output passes `max_bytes`.
pub(crate) fn run_within<'a>(
    schema: &Schema<'a>,
    pass: &mut dyn Pass<'a>,
    max_bytes: usize,
) -> Option<(Json<'a>, Vec<Note<'a>>)> {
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
            output: OutputSize { most: max_bytes, ..OutputSize::default() },
        };
        let root = engine.fit_root()?;
        if engine.suppositions_hold() {
            return Some((root, engine.notes));
        }
        supposed = engine.supposed;
        round += 1;
    }
}

impl<'a> Engine<'_, 'a> {
    fn fit_root(&mut self) -> Option<Json<'a>> {
        let (root, levels_left) = (&self.schema.root, self.pass.root_levels());
        self.fitted.insert((root.id(), levels_left), (root.clone(), None));
        let fitted = self.build(self.draft(root, true), levels_left);
        self.fitted.insert((root.id(), levels_left), (root.clone(), Some(fitted.clone())));
        if self.output.is_overgrown {
            return None;
        }

        let mut idle =
            if self.pass.keeps_idle_definitions() { link::idle_definitions(self.schema) } else { Vec::new() };
        idle.retain(|idle| self.is_untouched(&idle.node));
        let (root, notes) = link::link(self, fitted.node, idle, self.pass.gathers_targets());
        self.notes.extend(notes);
        (!self.output.is_overgrown && root.bytes() <= self.output.most).then_some(root)
    }

    /// Whether a definition comes through the pass as it is.
    fn is_untouched(&mut self, node: &Json<'a>) -> bool {
        let Some(levels_left) = self.pass.definition_levels(self.pass.root_levels()) else { return false };
        if self.pass.references() == References::PerDepth {
            return self.pass.leaves(node, levels_left);
        }
        let noted = self.notes.len();
        let untouched = self.fit_target(node, levels_left).node.is(node);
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
            let (Target { node, pointer }, levels_left) = self.versions.get(index)?.clone();
            return Some(Version { node: self.fit_target(&node, levels_left).node, pointer, primary: false });
        }
        let target = self.schema.resolve(reference.as_str()?)?;
        let node = match (self.pass.references(), self.pass.definition_levels(self.pass.root_levels())) {
            (References::Shared, Some(levels_left)) if !target.pointer.is_empty() => {
                self.fit_target(&target.node, levels_left).node
            }
            _ => target.node.clone(),
        };
        Some(Version { node, pointer: target.pointer.clone(), primary: true })
    }

    fn fit_subschema(&mut self, name: Option<&str>, node: &Json<'a>, levels_left: usize) -> FittedNode<'a> {
        let outer = name.map(|name| std::mem::replace(&mut self.label, name.into()));
        let inline = self.output.inline;
        let hoisted = self.pass.hoists(node, levels_left).filter(|_| !has_header(node));
        let fitted = match hoisted.zip(self.pass.definition_levels(levels_left)) {
            Some((definition, levels_left)) => {
                let mut draft = Draft::new(node, self.schema.dialect);
                draft.note("$ref", "hoisted");
                self.notes.append(&mut draft.notes);
                // No schema stands at this pointer, so it only lends the name.
                let target = Target { node: definition, pointer: pointer::join("/\0", &self.label) };
                let facts = self.facts_of_shared(&target, levels_left);
                FittedNode {
                    node: Json::fields([("$ref", self.placeholder_for(&target, levels_left))]),
                    facts,
                    for_parent: None,
                }
            }
            None => self.fit(node, levels_left),
        };
        if let Some(outer) = outer {
            self.label = outer;
        }
        let output = &mut self.output;
        output.inline = inline.saturating_add(fitted.node.bytes());
        output.is_overgrown |= output.inline.saturating_add(output.defined) > output.most;
        fitted
    }

    fn fit_target(&mut self, node: &Json<'a>, levels_left: usize) -> FittedNode<'a> {
        let (inline, known) = (self.output.inline, self.fitted.len());
        let fitted = self.fit(node, levels_left);
        self.output.inline = inline;
        if self.fitted.len() > known {
            // A shared target may stand within another, so only its growth is sure to be new.
            let counted = if self.pass.references() == References::Shared { node.bytes() } else { 0 };
            self.output.defined = self.output.defined.saturating_add(fitted.node.bytes().saturating_sub(counted));
        }
        fitted
    }

    fn fit(&mut self, node: &Json<'a>, levels_left: usize) -> FittedNode<'a> {
        if !node.is_object() || self.output.is_overgrown || self.pass.leaves(node, levels_left) {
            return FittedNode { node: node.clone(), facts: Facts::default(), for_parent: None };
        }
        let key = (node.id(), levels_left);
        let under_way = match self.fitted.get(&key) {
            Some((_, Some(fitted))) => return fitted.clone(),
            entry => entry.is_some(),
        };
        self.fitted.insert(key, (node.clone(), None));
        let fitted = recurse(|| self.build(self.draft(node, false), levels_left));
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

    fn build(&mut self, mut draft: Draft<'a>, levels_left: usize) -> FittedNode<'a> {
        let original = draft.node.clone();
        self.expand_above_definitions(&mut draft, levels_left);
        self.pass.edit(&mut draft, levels_left);
        let edited = draft.node.clone();
        let mut wider_alternatives = None;
        for (name, value) in edited.members() {
            let name = name.as_str();
            let Some(holding) = Holding::of(name, value).filter(|_| draft.has(name)) else { continue };
            let levels_left = levels_left.saturating_sub(self.pass.step(&edited, name, holding));
            let (mut below, mut prose) = (Facts::default(), Vec::new());
            let mut fit = |label: Option<&str>, child: &Json<'a>| {
                let fitted = self.fit_subschema(label, child, levels_left);
                below |= fitted.facts;
                prose.extend(fitted.for_parent.map(|text| of_part(name, label, &text)));
                fitted.node
            };
            let fitted = if holding == Holding::One { fit(None, value) } else { value.map_children(fit) };
            if self.output.is_overgrown {
                return FittedNode { node: original, facts: Facts::default(), for_parent: None };
            }
            draft.describe_all(&prose);
            if !fitted.is(value) {
                draft.set(name, fitted);
            }
            draft.answer(name, below);
            if name == "oneOf" && below.wider {
                wider_alternatives = Some(value);
            }
        }
        if let Some(alternatives) = wider_alternatives {
            self.loosen_one_of(&mut draft, alternatives, levels_left);
        }
        self.follow_reference(&mut draft, levels_left);
        self.pass.finish(&mut draft, &original, levels_left);
        draft.settle();
        self.notes.append(&mut draft.notes);
        FittedNode { node: draft.node, facts: draft.facts, for_parent: draft.for_parent }
    }

    /// Wider alternatives may overlap, and `oneOf` rejects what two of them accept.
    fn loosen_one_of(&mut self, draft: &mut Draft<'a>, alternatives: &Json<'a>, levels_left: usize) {
        draft.drop("discriminator");
        if !draft.has("anyOf") {
            return draft.rename("oneOf", "anyOf");
        }
        let step = self.pass.step(&draft.node, "allOf", Holding::Many);
        if levels_left < 2 * step || draft.node.get("allOf").is_some_and(|parts| !parts.is_array()) {
            return draft.drop("oneOf");
        }
        let nested = self.fit(&Json::fields([("anyOf", alternatives.clone())]), levels_left - step);
        draft.note("oneOf", "renamed");
        draft.take("oneOf");
        draft.set("allOf", Json::array(draft.node.get_items("allOf").iter().cloned().chain([nested.node])));
        draft.answer("allOf", nested.facts);
    }

    /// Near the root more levels are left than in a definition, so a tall target is better off here.
    fn expand_above_definitions(&mut self, draft: &mut Draft<'a>, levels_left: usize) {
        let in_definition = self.pass.definition_levels(levels_left);
        if self.pass.references() != References::PerDepth || in_definition == Some(levels_left) {
            return;
        }
        let mut seen = FxHashSet::default();
        while let Some(target) = self.schema.target(&draft.node)
            && !in_definition.is_some_and(|levels_left| self.pass.leaves(&target.node, levels_left))
            && seen.insert(target.node.id())
            && absorb_reference(draft, &target.node)
        {}
    }

    fn follow_reference(&mut self, draft: &mut Draft<'a>, levels_left: usize) {
        let Some(target) = self.schema.target(&draft.node) else { return };
        let shared = self.pass.references() == References::Shared;
        let levels_left = match self.pass.definition_levels(levels_left) {
            _ if shared && target.pointer.is_empty() && !self.pass.copies_root() => self.pass.root_levels(),
            Some(levels_left) => levels_left,
            None => return draft.drop("$ref"),
        };
        if !shared && (!target.node.is_object() || self.pass.leaves(&target.node, levels_left)) {
            return;
        }
        if shared {
            if target.pointer.is_empty() && self.pass.copies_root() {
                draft.set("$ref", self.placeholder_for(target, levels_left));
            }
            let facts = self.facts_of_shared(target, levels_left);
            return draft.answer("$ref", facts);
        }
        let levels_left = self.pass.levels_for_version(&target.node, levels_left);
        if self.is_under_way(target, levels_left) || self.fitted.len() > WORK_LIMIT {
            return draft.drop("$ref");
        }
        let fitted = self.fit_target(&target.node, levels_left);
        draft.answer("$ref", fitted.facts);
        fitted.for_parent.inspect(|prose| draft.describe(prose));
        // A definition that has nothing left but a few scalars reads better in place.
        let hides_description = draft.has("description") && fitted.node.has("description");
        let is_small = fitted.node.levels() <= 1 && fitted.node.bytes() <= self.pass.max_copied_bytes();
        if !is_small || hides_description || !absorb_reference(draft, &fitted.node) {
            draft.set("$ref", self.placeholder_for(target, levels_left));
        }
    }

    fn is_under_way(&self, target: &Target<'a>, levels_left: usize) -> bool {
        matches!(self.fitted.get(&(target.node.id(), levels_left)), Some((_, None)))
    }

    fn facts_of_shared(&mut self, target: &Target<'a>, levels_left: usize) -> Facts {
        match self.is_under_way(target, levels_left) {
            true if self.suppose_the_worst => Facts::ALL,
            true => *self.supposed.entry((target.node.id(), levels_left)).or_default(),
            false => self.fit_target(&target.node, levels_left).facts,
        }
    }

    fn placeholder_for(&mut self, target: &Target<'a>, levels_left: usize) -> Json<'a> {
        let index = *self.version_of.entry((target.node.id(), levels_left)).or_insert(self.versions.len());
        if index == self.versions.len() {
            self.versions.push((target.clone(), levels_left));
        }
        link::placeholder(index)
    }
}
