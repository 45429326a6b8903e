//! Puts the keywords of a second schema for the same value into a draft.

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Draft, Facts};
use crate::json::{Json, Member};
use crate::schema::keyword::{self, Group, Role};
use crate::schema::{Dialect, Types};

/// Whether one object with the keywords of both means exactly both.
pub(crate) fn is_exact(own: &Json<'_>, other: &Json<'_>, dialect: Dialect) -> bool {
    match other {
        Json::Bool(accepts) => *accepts,
        _ => other.is_object() && other.members().iter().all(|(name, _)| !clashes(own, other, name.as_str(), dialect)),
    }
}

fn clashes<'a>(own: &Json<'a>, other: &Json<'a>, name: &str, dialect: Dialect) -> bool {
    let keyword = keyword::lookup(name);
    if !keyword.asserts() {
        return false;
    }
    let mut asserting = own.keys().filter(|own_name| keyword::lookup(own_name).asserts());
    if dialect.ref_hides_siblings() && (name == "$ref" || own.has("$ref")) {
        return asserting.next().is_some();
    }
    match keyword.group {
        Group::Alone if name == "type" => own.has(name) && common_types(own, other).is_none(),
        Group::Alone if name == "required" => {
            [own, other].iter().any(|node| node.get(name).is_some_and(|names| !names.is_array()))
        }
        Group::Properties if are_open_and_agree(own, other) => false,
        Group::Alone => own.get(name).is_some_and(|value| Some(value) != other.get(name)),
        Group::Unevaluated => asserting.any(|own_name| keyword::lookup(own_name).evaluates()),
        group => asserting.any(|own_name| keyword::lookup(own_name).group == group),
    }
}

/// Two objects that allow any other property can share one `properties`.
fn are_open_and_agree<'a>(own: &Json<'a>, other: &Json<'a>) -> bool {
    let is_open = |node: &Json<'a>| {
        let is_map = node.get("properties").is_none_or(Json::is_object);
        is_map
            && !node.has("patternProperties")
            && node.get("additionalProperties").is_none_or(super::alternatives::is_any)
    };
    let theirs: FxHashMap<&str, &Json<'a>> =
        other.get_members("properties").iter().map(|(name, schema)| (name.as_str(), schema)).collect();
    let agrees = |(name, schema): &Member<'a>| theirs.get(name.as_str()).is_none_or(|theirs| *theirs == schema);
    is_open(own) && is_open(other) && own.get_members("properties").iter().all(agrees)
}

fn common_types(own: &Json<'_>, other: &Json<'_>) -> Option<Types> {
    let both = Types::declared(own)? & Types::declared(other)?;
    (both != Types::NONE && own.has("nullable") == other.has("nullable")).then_some(both)
}

/// Adds what can be added of `other`. Where the two clash the draft's own keyword stays, which widens.
pub(crate) fn conjoin<'a>(draft: &mut Draft<'a>, other: &Json<'a>) {
    if !other.is_object() {
        if !matches!(other, Json::Bool(true)) {
            draft.facts |= Facts::ALL;
        }
        return;
    }
    let own = draft.node.clone();
    let mut addition = Draft::new(other, draft.dialect);
    addition.drop_hidden_siblings();
    if !draft.is_only_reference() {
        unite_names(draft, &addition.node);
    }
    addition.drop_where(|name, _| clashes(&own, other, name, draft.dialect));
    addition.settle();
    draft.facts |= addition.facts;
    draft.notes.append(&mut addition.notes);

    let mut members = draft.node.members().to_vec();
    let joining = addition.node.members().iter().filter(|(name, _)| {
        let name = name.as_str();
        let stays_behind = matches!(keyword::lookup(name).role, Role::Identity | Role::Table);
        !stays_behind && !draft.has(name) && (name != "nullable" || !own.has("type"))
    });
    members.extend(joining.cloned());
    draft.node = draft.node.with_members(members);
    if let Some(both) = common_types(&own, &addition.node).filter(|both| Types::declared(&own) != Some(*both)) {
        draft.set("type", both.to_json());
    }
}

/// Keeps the property names and the required names of both, so that a clash loses no argument.
fn unite_names<'a>(draft: &mut Draft<'a>, other: &Json<'a>) {
    let in_group = |name: &str| keyword::lookup(name).group == Group::Properties;
    if other.get("properties").is_some_and(Json::is_object) && draft.node.keys().any(in_group) {
        let own = draft.node.get("properties").cloned().unwrap_or_else(Json::empty);
        let known: FxHashSet<&str> = own.keys().collect();
        let added = other.get_members("properties").iter().filter(|(name, _)| !known.contains(name.as_str()));
        draft.set("properties", own.with_members(own.members().iter().chain(added).cloned().collect()));
    }
    if let Some(own) = draft.node.get("required").filter(|own| own.is_array()) {
        let known: FxHashSet<_> = own.items().iter().map(Json::as_str).collect();
        let added = other.get_items("required").iter().filter(|name| !known.contains(&name.as_str()));
        let all: Vec<Json<'a>> = own.items().iter().chain(added).cloned().collect();
        if all.len() > own.items().len() {
            draft.set("required", Json::array(all));
        }
    }
}

/// Replaces the draft's `$ref` with `target`, if that loses nothing.
pub(crate) fn absorb_reference<'a>(draft: &mut Draft<'a>, target: &Json<'a>) -> bool {
    let mut trial = draft.clone();
    trial.drop_hidden_siblings();
    trial.note("$ref", "expanded");
    trial.take("$ref");
    let exact = is_exact(&trial.node, target, trial.dialect);
    if exact {
        conjoin(&mut trial, target);
        *draft = trial;
    }
    exact
}
