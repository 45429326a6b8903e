//! What a rewrite no longer checks, found by comparing the original with the final schema path by path.
//!
//! Each pair of an old and a new [`Applied`] is compared once, however many paths lead to it. Only then are the paths
//! to the pairs with a loss spelled out. The account may leave a loss out, and never invents one.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::json::Json;
use crate::proof;
use crate::schema::applied::Applied;
use crate::schema::keyword::{self, Role};
use crate::schema::path::Segment;
use crate::schema::values::pattern_of;
use crate::schema::{Schema, Types, listed_values, pattern};
use crate::widen::alternatives::is_any;

/// References that fan out give millions of paths, of which the shortest are listed.
pub(crate) const MAX_LOSSES: usize = 2000;
/// The subschemas that are compared for one tool, and the paths that are followed.
const MAX_NODES: usize = 400_000;
const MAX_PATHS: usize = 50_000;

/// One place at which a rewrite gave up a check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Loss {
    /// The place, such as `steps[].action.retry`. The root is the empty string.
    pub path: String,
    /// The keywords of the original there that no longer hold, or no longer hold in full.
    pub keywords: Vec<String>,
}

/// The comparison at one or more paths.
#[derive(Default)]
struct Pair<'s> {
    keywords: Vec<&'s str>,
    inside: Vec<(Segment<'s>, usize)>,
    /// Whether this pair, or one that it leads to, has lost a keyword.
    leads_to_loss: bool,
}

/// The losses, the shortest paths first.
pub(super) fn between<'a>(old: &Schema<'a>, new: &Schema<'a>) -> Vec<Loss> {
    let mut pairs = compare_all(old, new);
    mark_ways_to_losses(&mut pairs);
    // Each entry is a pair, its path, and the entry that it was reached from.
    let (mut entries, mut losses, mut next) = (vec![(0, String::new(), None)], Vec::new(), 0);
    while next < entries.len() && losses.len() < MAX_LOSSES {
        let (index, path, _) = entries[next].clone();
        let Pair { keywords, inside, .. } = &pairs[index];
        for &(segment, inner) in inside.iter().filter(|(_, inner)| pairs[*inner].leads_to_loss) {
            let mut above = std::iter::successors(Some(next), |&entry| entries[entry].2);
            if entries.len() < MAX_PATHS && above.all(|entry| entries[entry].0 != inner) {
                entries.push((inner, segment.after(&path), Some(next)));
            }
        }
        if !keywords.is_empty() {
            losses.push(Loss { path, keywords: keywords.iter().map(|name| (*name).to_owned()).collect() });
        }
        next += 1;
    }
    losses
}

fn compare_all<'s, 'a>(old: &'s Schema<'a>, new: &'s Schema<'a>) -> Vec<Pair<'s>> {
    let (mut pairs, mut known, mut nodes) = (vec![Pair::default()], FxHashMap::default(), 0);
    let mut waiting = VecDeque::from([(0, vec![&old.root], vec![&new.root])]);
    while let Some((index, was, now)) = waiting.pop_front().filter(|_| nodes < MAX_NODES) {
        // Most of a schema is copied as it was.
        if let ([was], [now]) = (was.as_slice(), now.as_slice())
            && was.bytes() == now.bytes()
            && proof::is_same(old, was, new, now)
        {
            continue;
        }
        let (was, now) = (Applied::new(old, was), Applied::new(new, now));
        nodes += was.nodes.len() + now.nodes.len();
        if checks_nothing(&was) {
            continue;
        }
        if checks_nothing(&now) {
            pairs[index].keywords = distinct(was.assertions().filter(is_check).map(|(name, ..)| name));
            continue;
        }
        let mut kept = now.inside();
        pairs[index].keywords = Kept::of(&was, &now, kept.keys().copied().collect()).lost_keywords(&was);
        for (segment, was) in was.inside() {
            let Some(now) = kept.remove(&segment) else { continue };
            let (was, now) = (resolved(old, was), resolved(new, now));
            let ids =
                |nodes: &[&Json<'a>]| nodes.iter().map(|node| std::ptr::from_ref(*node).addr()).collect::<Vec<_>>();
            let inner = *known.entry((ids(&was), ids(&now))).or_insert(pairs.len());
            if inner == pairs.len() {
                pairs.push(Pair::default());
                waiting.push_back((inner, was, now));
            }
            pairs[index].inside.push((segment, inner));
        }
    }
    pairs
}

/// Each subschema once, with a bare reference replaced by its target.
fn resolved<'s, 'a>(schema: &'s Schema<'a>, nodes: Vec<&'s Json<'a>>) -> Vec<&'s Json<'a>> {
    let is_bare = |node: &Json<'a>| node.keys().all(|name| name == "$ref" || !keyword::lookup(name).asserts());
    let targets =
        nodes.into_iter().map(|node| schema.target(node).filter(|_| is_bare(node)).map_or(node, |it| &it.node));
    let mut seen = FxHashSet::default();
    targets.filter(|node| !node.is_object() || seen.insert(node.id())).collect()
}

fn mark_ways_to_losses(pairs: &mut [Pair<'_>]) {
    let mut parents = vec![Vec::new(); pairs.len()];
    for (index, pair) in pairs.iter().enumerate() {
        pair.inside.iter().for_each(|&(_, inner)| parents[inner].push(index));
    }
    let mut waiting: Vec<usize> = (0..pairs.len()).filter(|&index| !pairs[index].keywords.is_empty()).collect();
    while let Some(index) = waiting.pop() {
        if !std::mem::replace(&mut pairs[index].leads_to_loss, true) {
            waiting.append(&mut parents[index]);
        }
    }
}

pub(crate) fn checks_nothing(applied: &Applied<'_, '_>) -> bool {
    let schema = applied.schema;
    let is_open = |node: &&Json<'_>| is_any(node);
    applied.starts.iter().all(is_open)
        || applied
            .starts
            .iter()
            .all(|node| Types::possible(schema, node) == Types::ALL && proof::accepts_anything(schema, node))
}

fn distinct<'s>(names: impl Iterator<Item = &'s str>) -> Vec<&'s str> {
    let mut seen = FxHashSet::default();
    names.filter(|name| seen.insert(*name)).collect()
}

/// False for a keyword that only leads to others, and for one whose value rules nothing out.
fn is_check((name, value, _): &(&str, &Json<'_>, &Json<'_>)) -> bool {
    match *name {
        "$ref" | "allOf" | "then" | "else" | "additionalItems" => false,
        "properties" | "patternProperties" | "prefixItems" => !value.children().all(is_any),
        "items" | "additionalProperties" | "unevaluatedItems" | "unevaluatedProperties" => {
            value.is_array() || !is_any(value)
        }
        "propertyNames" => {
            !value.is_object() || value.keys().any(|name| name != "type" && keyword::lookup(name).asserts())
        }
        "required" => !value.items().is_empty(),
        "uniqueItems" => **value == Json::Bool(true),
        "minLength" | "minItems" | "minProperties" => value.as_f64() != Some(0.0),
        _ => true,
    }
}

/// What the new schema still says of one value.
struct Kept<'s, 'a> {
    /// Each keyword, with the compact JSON of its value if that holds no subschema.
    keywords: FxHashSet<(&'s str, String)>,
    required: FxHashSet<&'s str>,
    values: FxHashSet<String>,
    patterns: Vec<&'s str>,
    inside: FxHashSet<Segment<'s>>,
    has_same_types: bool,
    has_fewer_cases: bool,
    now: &'s Schema<'a>,
    nodes: Vec<&'s Json<'a>>,
}

fn spelled(name: &str, value: &Json<'_>) -> String {
    let is_data =
        keyword::lookup(name).role == Role::Assertion && !matches!(name, "enum" | "required" | "not" | "propertyNames");
    if is_data || value.levels() == 0 { value.compact() } else { String::new() }
}

/// The most kinds of object between which one union chooses.
fn cases(applied: &Applied<'_, '_>) -> usize {
    let is_record = |node: &Json<'_>| node.has("properties") || node.has("required");
    let unions = applied.assertions().filter(|(name, ..)| matches!(*name, "anyOf" | "oneOf"));
    let target = |branch| applied.schema.target(branch).map_or(branch, |target| &target.node);
    unions.map(|(_, branches, _)| branches.items().iter().filter(|it| is_record(target(it))).count()).max().unwrap_or(0)
}

impl<'s, 'a> Kept<'s, 'a> {
    fn of(was: &Applied<'s, 'a>, now: &Applied<'s, 'a>, inside: FxHashSet<Segment<'s>>) -> Self {
        let all = |wanted: &'static str| {
            now.assertions().filter(move |(name, ..)| *name == wanted).map(|(_, value, _)| value)
        };
        let listed = now.nodes.iter().filter_map(|node| listed_values(node, now.schema.dialect));
        Self {
            keywords: now.assertions().map(|(name, value, _)| (name, spelled(name, value))).collect(),
            required: all("required").flat_map(Json::items).filter_map(Json::as_str).collect(),
            values: listed.flatten().map(Json::compact).collect(),
            patterns: all("pattern").filter_map(Json::as_str).collect(),
            inside,
            has_same_types: was.types().contains(now.types()) || std::ptr::eq(was.starts[0], &was.schema.root),
            has_fewer_cases: cases(now).max(1) < cases(was),
            now: now.schema,
            nodes: now.nodes.clone(),
        }
    }

    fn lost_keywords(&self, was: &Applied<'s, 'a>) -> Vec<&'s str> {
        let lost =
            was.assertions().filter(is_check).filter(|&(name, value, node)| !self.holds(was.schema, name, value, node));
        distinct(lost.map(|(name, ..)| name))
    }

    fn holds(&self, old: &Schema<'a>, name: &'s str, value: &'s Json<'a>, node: &Json<'a>) -> bool {
        let has_keyword = || self.keywords.contains(&(name, spelled(name, value)));
        match name {
            "type" => self.has_same_types,
            "anyOf" | "oneOf" => !self.has_fewer_cases,
            "required" => value.items().iter().filter_map(Json::as_str).all(|name| self.required.contains(name)),
            "properties" => {
                let is_named = |name: &'s str| self.inside.contains(&Segment::Property(name));
                value.members().iter().all(|(name, schema)| is_any(schema) || is_named(name.as_str()))
            }
            "items" if value.is_object() => self.inside.contains(&Segment::Items),
            "items" if value.is_array() => self.nodes.iter().any(|new| new.get(name).is_some_and(Json::is_array)),
            "enum" | "const" => {
                let values = if name == "enum" { value.items() } else { std::slice::from_ref(value) };
                // Null is told apart by its type alone.
                let telling = || values.iter().filter(|value| !matches!(value, Json::Null));
                let as_pattern = || pattern_of(telling().filter_map(Json::as_str));
                (self.has_same_types
                    && telling().all(|value| value.as_str().is_some())
                    && as_pattern().is_some_and(|made| self.patterns.iter().any(|kept| Some(*kept) == made.as_str())))
                    || telling().all(|value| self.values.contains(&value.compact()))
            }
            "pattern" => {
                has_keyword()
                    || value.as_str().is_some_and(|it| self.patterns.iter().any(|kept| pattern::is_same(it, kept)))
            }
            "not" | "if" | "propertyNames" | "contains" => {
                self.nodes.iter().any(|new| new.has(name) && proof::same_keyword(name, (old, node), (self.now, new)))
            }
            _ => has_keyword(),
        }
    }
}
