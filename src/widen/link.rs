//! Gives each version of a target a place in the output, and points the references at it.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Draft, Note};
use super::engine::Engine;
use crate::json::{Json, Text, pointer};
use crate::schema::keyword::{self, Role};
use crate::schema::{Schema, Target, reference_to, walk};

const TABLES: [&str; 2] = ["$defs", "definitions"];

/// What a reference in the output stands for.
#[derive(Clone)]
pub(crate) struct Version<'a> {
    pub node: Json<'a>,
    /// Where its original stood.
    pub pointer: String,
    /// The references that were left as written mean this one.
    pub primary: bool,
}

/// Stands in a `$ref` until the version has its place. No URI starts like this.
pub(crate) fn placeholder<'a>(index: usize) -> Json<'a> {
    Json::string(&format!("\0{index}"))
}

pub(crate) fn placeholder_index(reference: &Json<'_>) -> Option<usize> {
    let Json::String(Text::Made(text)) = reference else { return None };
    text.strip_prefix('\0')?.parse().ok()
}

/// The definitions at the root that the schema does not use.
pub(crate) fn idle_definitions<'a>(schema: &Schema<'a>) -> Vec<Target<'a>> {
    if !TABLES.iter().any(|table| schema.root.has(table)) {
        return Vec::new();
    }
    let mut used = FxHashSet::default();
    let mut pending = vec![schema.root.retain(|name, _| !walk::is_table(name))];
    while let Some(node) = pending.pop() {
        walk::descend(&node, |_, node| {
            let new =
                schema.targets_of(node).filter(|target| !target.pointer.is_empty() && used.insert(&target.pointer));
            pending.extend(new.map(|target| target.node.clone()));
        });
    }
    let entries = TABLES.iter().flat_map(|table| {
        schema.root.get_members(table).iter().map(move |(name, node)| Target {
            node: node.clone(),
            pointer: pointer::join(&format!("/{table}"), name.as_str()),
        })
    });
    entries.filter(|entry| !used.contains(&entry.pointer)).collect()
}

/// Completes `body`, the new root without definitions. The `idle` definitions stay as well.
/// With `gathers`, every target but the root becomes an entry of `$defs`.
pub(crate) fn link<'a>(
    engine: &mut Engine<'_, 'a>,
    body: Json<'a>,
    idle: Vec<Target<'a>>,
    gathers: bool,
) -> (Json<'a>, Vec<Note<'a>>) {
    let idle = idle.into_iter().map(|Target { node, pointer }| Version { node, pointer, primary: true });
    let (versions, by_reference) = collect(engine, &body, idle.collect());
    let schema = engine.schema();
    let mut tables = Tables::new(schema);
    if gathers {
        tables.home = "$defs";
    }
    let mut places: Vec<Option<&str>> = vec![None; versions.len()];

    // The entry of a table goes to the version that unchanged references mean, or else to the first.
    let mut order: Vec<usize> = (0..versions.len()).collect();
    order.sort_by_key(|&index| !versions[index].primary);
    for &index in &order {
        let Version { node, pointer, primary } = &versions[index];
        if (pointer.is_empty() && *primary)
            || ((!gathers || (pointer.starts_with("/$defs/") && !pointer.contains("~1")))
                && tables.claim(pointer, node))
        {
            places[index] = Some(pointer);
        }
    }
    let (so_far, mut finder) = (tables.attach_to(&body), pointer::Finder::default());
    let (mut moved, mut added) = (FxHashMap::default(), FxHashMap::default());
    for (index, version) in versions.iter().enumerate().filter(|(index, _)| places[*index].is_none()) {
        if gathers
            || version.pointer.is_empty()
            || walk::subschema_at(&so_far, &version.pointer, &mut finder) != Some(&version.node)
        {
            let identity = (version.node.id(), version.node.bytes());
            moved.insert(index, added.entry(identity).or_insert_with(|| tables.add(version)).clone());
        }
    }

    let mut root = Draft::new(&tables.attach_to(&body), schema.dialect);
    for version in moved.keys().map(|&index| &versions[index]) {
        // An unknown keyword that held targets, as OpenAPI's `components` does, has lost its use.
        let holder = pointer::tokens(&version.pointer).next().unwrap_or_default();
        if keyword::lookup(&holder).role == Role::Annotation {
            root.drop(&holder);
        }
    }
    let new_reference = |reference: &Json<'a>| {
        let index = *by_reference.get(reference.as_str()?)?;
        let stayed = placeholder_index(reference).map(|_| &versions[index].pointer);
        Some(Json::string(&reference_to(moved.get(&index).or(stayed)?)))
    };
    let node = if versions.is_empty() { root.node } else { repoint(&root.node, &new_reference) };
    root.notes.extend(tables.unclaimed());
    (node, root.notes)
}

/// The versions that the output can reach, and the one that each reference means.
fn collect<'a>(
    engine: &mut Engine<'_, 'a>,
    body: &Json<'a>,
    mut versions: Vec<Version<'a>>,
) -> (Vec<Version<'a>>, FxHashMap<String, usize>) {
    let mut by_reference = FxHashMap::default();
    if !engine.schema().has_targets() && !engine.has_versions() {
        return (versions, by_reference);
    }
    let mut primaries: FxHashMap<String, usize> = versions.iter().map(|idle| idle.pointer.clone()).zip(0..).collect();
    let mut pending: VecDeque<Json<'a>> = versions.iter().map(|idle| idle.node.clone()).collect();
    pending.push_front(body.clone());
    while let Some(next) = pending.pop_front() {
        walk::descend(&next, |_, node| {
            if let Some(reference) = node.get("$ref")
                && let Some(text) = reference.as_str().filter(|text| !by_reference.contains_key(*text))
                && let Some(version) = engine.version(reference)
            {
                let index = match version.primary {
                    true => *primaries.entry(version.pointer.clone()).or_insert(versions.len()),
                    false => versions.len(),
                };
                by_reference.insert(text.to_owned(), index);
                if index == versions.len() {
                    pending.extend((!version.primary || !version.pointer.is_empty()).then(|| version.node.clone()));
                    versions.push(version);
                }
            }
        });
    }
    (versions, by_reference)
}

fn repoint<'a>(node: &Json<'a>, new_reference: &impl Fn(&Json<'a>) -> Option<Json<'a>>) -> Json<'a> {
    let mapped = walk::map_subschemas(node, |child| repoint(child, new_reference));
    match node.get("$ref").and_then(new_reference) {
        Some(reference) => mapped.with("$ref", reference),
        None => mapped,
    }
}

/// The root's tables of definitions while they are filled again.
struct Tables<'s, 'a> {
    root: &'s Json<'a>,
    /// The table that takes new entries.
    home: &'static str,
    /// The original entries by their pointers, each with the version that claimed it.
    claims: FxHashMap<String, Option<Json<'a>>>,
    added: Vec<(Text<'a>, Json<'a>)>,
    /// Pointers that a new entry must not have, and the next number to try for each name.
    reserved: FxHashSet<String>,
    numbers: FxHashMap<String, usize>,
}

impl<'s, 'a> Tables<'s, 'a> {
    fn new(schema: &'s Schema<'a>) -> Self {
        let preferred = schema.dialect.table_keyword();
        let home = [preferred].into_iter().chain(TABLES).find(|table| schema.root.has(table)).unwrap_or(preferred);
        let entries = |table| schema.root.get_members(table).iter().map(move |(name, _)| entry(table, name.as_str()));
        let claims: FxHashMap<_, _> = TABLES.into_iter().flat_map(entries).map(|at| (at, None)).collect();
        // A dangling reference must not begin to lead somewhere.
        let dangling = schema.unresolved.iter().filter_map(|unresolved| unresolved.reference.strip_prefix('#'));
        let dangling = dangling.map(|at| at.split('/').take(3).collect::<Vec<_>>().join("/"));
        let reserved = claims.keys().cloned().chain(dangling).collect();
        Self { root: &schema.root, home, claims, added: Vec::new(), reserved, numbers: FxHashMap::default() }
    }

    fn claim(&mut self, pointer: &str, node: &Json<'a>) -> bool {
        self.claims.get_mut(pointer).filter(|claim| claim.is_none()).map(|claim| *claim = Some(node.clone())).is_some()
    }

    /// Adds an entry under a fresh name, and returns the pointer to it.
    fn add(&mut self, version: &Version<'a>) -> String {
        let is_name = |token: &str| token.parse::<usize>().is_err() && !keyword::lookup(token).evaluates();
        let last = pointer::tokens(&version.pointer).filter(|token| is_name(token)).last().unwrap_or("root".into());
        let plain = |character: char| if character.is_ascii_alphanumeric() { character } else { '_' };
        let stem: String = last.chars().take(40).map(plain).collect();
        let number = self.numbers.entry(stem.clone()).or_insert(0);
        loop {
            *number += 1;
            let name = if *number == 1 && !stem.is_empty() { stem.clone() } else { format!("{stem}_{number}") };
            if self.reserved.insert(entry(self.home, &name)) {
                self.added.push((name.as_str().into(), without_headers(&version.node)));
                return entry(self.home, &name);
            }
        }
    }

    /// `body` with each table where the original had it.
    fn attach_to(&self, body: &Json<'a>) -> Json<'a> {
        let mut members = body.members().to_vec();
        let new_home = (!self.root.has(self.home)).then(|| (Text::Plain(self.home), Json::empty()));
        for (index, (table, original)) in self.root.members().iter().chain(&new_home).enumerate() {
            if !walk::is_table(table.as_str()) {
                continue;
            }
            let claimed = |(name, _): &(Text<'a>, Json<'a>)| {
                Some((name.clone(), self.claims.get(&entry(table.as_str(), name.as_str()))?.clone()?))
            };
            let added = self.added.iter().filter(|_| table.as_str() == self.home).cloned();
            let entries: Vec<_> = original.members().iter().filter_map(claimed).chain(added).collect();
            if !entries.is_empty() {
                let follows = |key: &str| self.root.keys().skip(index + 1).any(|later| later == key);
                let place = members.iter().position(|(key, _)| follows(key.as_str())).unwrap_or(members.len());
                members.insert(place, (table.clone(), original.with_members(entries)));
            }
        }
        if body.is_object() { self.root.with_members(members) } else { body.clone() }
    }

    /// A note for each definition that is gone.
    fn unclaimed(&self) -> Vec<Note<'a>> {
        let mut notes = Vec::new();
        for (table, original) in self.root.members().iter().filter(|(name, _)| walk::is_table(name.as_str())) {
            let origin = original.origin().as_ptr().addr();
            let gone = |name: &Text<'a>| matches!(self.claims.get(&entry(table.as_str(), name.as_str())), Some(None));
            let names = original.members().iter().map(|(name, _)| name).filter(|name| gone(name));
            notes.extend(names.map(|name| Note { origin, keyword: name.clone(), action: "unused" }));
        }
        notes
    }
}

fn entry(table: &str, name: &str) -> String {
    pointer::join(&format!("/{table}"), name)
}

/// MCP allows `x-mcp-header` only on the way down from the root, so a copy must not repeat it.
fn without_headers<'a>(node: &Json<'a>) -> Json<'a> {
    let node = walk::map_subschemas(node, without_headers);
    if node.has("x-mcp-header") { node.retain(|name, _| name != "x-mcp-header") } else { node }
}
