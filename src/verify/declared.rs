//! Walks two versions of a schema together, by the names that they declare.
//!
//! It finds what a proof cannot see, such as a removed argument, and notes the edits after which a
//! proof speaks of declared names only.

use rustc_hash::{FxHashMap, FxHashSet};

use super::change::{ReleaseChange, ReleaseChangeKind as Kind};
use super::place::{Names, ValuePlace};
use crate::diagnostic::Severity;
use crate::json::Json;
use crate::schema::{Schema, walk};

/// The work for one schema, in nodes and names looked at.
const STEPS: usize = 5_000_000;

/// Closings to one schema, by the ids of its nodes.
#[derive(Default)]
pub(super) struct Closings {
    /// Objects, with the only names that they take.
    closed: FxHashMap<usize, Names>,
    /// Objects that stay open, with the names that only the new version declares.
    unsent: FxHashMap<usize, Names>,
    opened: FxHashSet<usize>,
    /// What stands where the other version was cut, with whether that kept a type.
    blanked: FxHashMap<usize, bool>,
}

#[derive(Default)]
pub(super) struct Comparison {
    pub changes: Vec<ReleaseChange>,
    pub old: Closings,
    pub new: Closings,
    /// Closes the new schema too, to show a member that left one branch and stays in another.
    pub new_branches: Closings,
    pub is_incomplete: bool,
}

struct Visit<'a> {
    path: String,
    was: Vec<Json<'a>>,
    now: Vec<Json<'a>>,
    in_branch: bool,
    /// In the old version and in the new.
    below_sketch: [bool; 2],
}

impl Comparison {
    pub fn of<'a>(old: &Schema<'a>, new: &Schema<'a>, is_output: bool) -> Self {
        let (mut comparison, mut seen, mut fuel) = (Self::default(), FxHashSet::default(), STEPS);
        let (was, now) = (vec![old.root.clone()], vec![new.root.clone()]);
        let mut pending = std::collections::VecDeque::from([Visit {
            path: String::new(),
            was,
            now,
            in_branch: false,
            below_sketch: [false; 2],
        }]);
        while let Some(Visit { path, was, now, in_branch, below_sketch }) = pending.pop_front().filter(|_| fuel > 0) {
            let ids = |nodes: &[Json<'a>]| nodes.iter().map(Json::id).collect::<Vec<_>>();
            if was.is_empty() || !seen.insert((ids(&was), ids(&now))) {
                continue;
            }
            let (was, now) = (ValuePlace::new(old, was), ValuePlace::new(new, now));
            let (before, after) = (was.members(), now.members());
            let size = was.nodes.len() + now.nodes.len() + before.len() + after.len();
            fuel = fuel.saturating_sub(size + (before.len() + 1) * path.len() / 16);
            let in_branch = in_branch || was.has_branches() || now.has_branches();
            let (was_cut, is_cut) = (was.is_cut(below_sketch[0]), now.is_cut(below_sketch[1]));
            let below_sketch = [below_sketch[0] || was.has_sketch(), below_sketch[1] || now.has_sketch()];
            if !is_output && was.defaults() != now.defaults() && !was_cut && !is_cut {
                comparison.changed_default(&path, &was, &now);
            }
            if was_cut && !is_output && !path.is_empty() {
                comparison.new.blanked.extend(now.starts.iter().map(|node| (node.id(), was.has("type"))));
                continue;
            }
            if is_cut {
                continue;
            }
            if was.outline() != now.outline() {
                comparison.align(&was, &now, is_output, path.is_empty(), &mut fuel);
            }
            let member = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
            // In a branch, only the prover can tell whether a name is required of an old call.
            if !in_branch && (path.is_empty() || !before.is_empty()) {
                let (required, requires) = (was.required(), now.required());
                for name in if is_output { required.difference(&requires) } else { requires.difference(&required) } {
                    let (kind, words) = match (is_output, before.contains_key(name), after.contains_key(name)) {
                        (true, true, false) => continue,
                        (true, ..) => (Kind::WeakerOutput, "is no longer required in the output"),
                        (false, true, _) => (Kind::RequiredArgument, "is now required"),
                        (false, false, _) => (Kind::RequiredArgument, "is new and required"),
                    };
                    comparison.changes.push(ReleaseChange::about(kind, member(name), words));
                }
            }
            let mut visit = |path, was, now| pending.push_back(Visit { path, was, now, in_branch, below_sketch });
            for (name, schemas) in before {
                match (after.get(name), is_output) {
                    (Some(counterparts), _) => visit(member(name), schemas, counterparts.clone()),
                    (None, false) => comparison.add(Kind::RemovedArgument, member(name), "was removed"),
                    (None, true) => comparison.add(Kind::WeakerOutput, member(name), "was removed from the output"),
                }
            }
            let length = was.tuple_length().max(now.tuple_length());
            for index in 0..=length {
                let step = if index < length { index.to_string() } else { String::new() };
                visit(format!("{path}[{step}]"), was.item(index), now.item(index));
            }
            visit(member("*"), was.values(), now.values());
        }
        Self { is_incomplete: fuel == 0, ..comparison }
    }

    pub fn breaks(&self) -> impl Iterator<Item = &ReleaseChange> {
        self.changes.iter().filter(|change| change.severity == Severity::Error)
    }

    fn add(&mut self, kind: Kind, argument: String, words: &str) {
        self.changes.push(ReleaseChange::about(kind, argument, words));
    }

    fn changed_default<'a>(&mut self, path: &str, was: &ValuePlace<'_, 'a>, now: &ValuePlace<'_, 'a>) {
        let spell = |place: &ValuePlace<'_, 'a>| {
            let values: std::collections::BTreeSet<String> = place.defaults().into_iter().map(Json::compact).collect();
            if values.is_empty() { "none".to_owned() } else { Vec::from_iter(values).join(" or ") }
        };
        let (before, after) = (spell(was), spell(now));
        if before != after {
            self.add(Kind::ChangedDefault, path.to_owned(), &format!("changed its default from {before} to {after}"));
        }
    }

    /// Old callers send only the names that they knew, and read only those.
    fn align<'a>(
        &mut self,
        was: &ValuePlace<'_, 'a>,
        now: &ValuePlace<'_, 'a>,
        is_output: bool,
        is_root: bool,
        fuel: &mut usize,
    ) {
        if is_output {
            return self.old.opened.extend(was.nodes.iter().map(Json::id));
        }
        let (before, required) = (was.members(), was.required());
        // A plain map declares its values under every name.
        if !before.is_empty() || was.values().is_empty() {
            let is_new = |name: &&str| !before.contains_key(name) && !required.contains(name);
            let added: Names = now.members().keys().copied().filter(is_new).map(str::to_owned).collect();
            for node in was.nodes.iter().filter(|_| !added.is_empty()) {
                *fuel = fuel.saturating_sub(added.len());
                self.old.unsent.entry(node.id()).or_default().extend(added.iter().cloned());
            }
        }
        // An object that declares nothing is free-form, so its callers send any other name.
        let is_empty_record = was.has("properties") && !was.has("additionalProperties");
        if is_root || is_empty_record || !before.is_empty() {
            was.declare(&mut self.old.closed, fuel);
            if was.has_branches() || was.starts.len() > 1 {
                now.declare(&mut self.new_branches.closed, fuel);
            }
        }
    }
}

impl Closings {
    pub fn is_empty(&self) -> bool {
        self.closed.is_empty() && self.unsent.is_empty() && self.opened.is_empty() && self.blanked.is_empty()
    }

    pub fn apply<'a>(&self, node: &Json<'a>) -> Json<'a> {
        if !node.is_object() {
            return node.clone();
        }
        if let Some(keeps_type) = self.blanked.get(&node.id()) {
            return node.retain(|name, _| *keeps_type && name == "type");
        }
        let edited = walk::map_subschemas(node, |child| self.apply(child));
        if self.opened.contains(&node.id()) {
            let closes = |name: &str| matches!(name, "additionalProperties" | "unevaluatedProperties");
            return edited.retain(|name, value| !(closes(name) && matches!(value, Json::Bool(false))));
        }
        // A schema for the other members declares them, as in a map.
        let says_nothing = |value: &Json<'_>| !matches!(value, Json::Bool(false)) && value.members().is_empty();
        let is_open = ["additionalProperties", "unevaluatedProperties"]
            .into_iter()
            .all(|name| node.get(name).is_none_or(says_nothing));
        let closed = self.closed.get(&node.id()).filter(|_| is_open);
        let Some(names) = closed.or(self.unsent.get(&node.id())) else { return edited };
        let mut members = edited.get_members("properties").to_vec();
        let own: FxHashSet<&str> = node.get("properties").into_iter().flat_map(Json::keys).collect();
        let others = names.iter().filter(|name| !own.contains(name.as_str()));
        members.extend(others.map(|name| (name.as_str().into(), Json::Bool(closed.is_some()))));
        let edited = edited.with("properties", Json::object(members));
        if closed.is_some() { edited.with("additionalProperties", Json::Bool(false)) } else { edited }
    }
}
