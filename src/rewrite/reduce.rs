//! The `reduced` presentation: the arguments of a schema, without anything below them.

use super::bytes::shortened;
use crate::json::Json;
use crate::schema::{Schema, Types};
use crate::widen::hull::Alternatives;
use crate::widen::root::flatten_root;
use crate::widen::{Draft, Hints, portable};

/// How much a reduced schema says besides the names of its arguments.
#[derive(Clone, Copy)]
pub(super) enum Detail {
    /// Types, `required`, and descriptions of up to so many bytes.
    Prose(usize),
    Required,
    Names,
}

/// The arguments of a schema, without anything below them.
pub(super) struct Reduction<'a> {
    root: Json<'a>,
}

impl<'a> Reduction<'a> {
    pub fn of(schema: &Schema<'a>, hints: Hints<'_, 'a>) -> Self {
        let mut draft = Draft { is_root: true, ..Draft::new(&schema.root, schema.dialect) };
        flatten_root(schema, &mut draft, hints);
        let root =
            draft.node.retain(|name, _| matches!(name, "$schema" | "type" | "description" | "properties" | "required"));
        let root = root.map_children(|name, value| match name {
            Some("properties") => value.map_children(|_, argument| outline(schema, argument, hints)),
            _ => value.clone(),
        });
        Self { root }
    }

    pub fn with(&self, detail: Detail) -> Json<'a> {
        let pruned = |node: &Json<'a>, is_root: bool| {
            let prose = match (detail, node.get_str("description")) {
                (Detail::Prose(most), Some(text)) => shortened(text, most),
                _ => None,
            };
            let kept = node.retain(|name, _| match (name, detail) {
                ("description", _) => prose.is_some(),
                ("properties" | "x-mcp-header", _) | (_, Detail::Prose(_)) => true,
                ("type", _) => is_root || node.has("x-mcp-header"),
                ("required", Detail::Required) => true,
                _ => false,
            });
            prose.map_or(kept.clone(), |prose| kept.with("description", Json::string(&prose)))
        };
        pruned(&self.root, true).map_children(|name, value| match name {
            Some("properties") => value.map_children(|_, argument| pruned(argument, false)),
            _ => value.clone(),
        })
    }
}

/// The types and the description of one argument.
fn outline<'a>(schema: &Schema<'a>, argument: &Json<'a>, hints: Hints<'_, 'a>) -> Json<'a> {
    let (hull, _) = Alternatives::of(schema, std::slice::from_ref(argument)).hull();
    let mut draft =
        Draft::new(&hull.retain(|name, _| matches!(name, "type" | "nullable" | "description")), schema.dialect);
    if hints.is_portable {
        if let Some(types) = Types::declared(&hull) {
            draft.node = draft.node.retain(|name, _| name != "type" && (name != "nullable" || types.is_single()));
            portable::state_types(&mut draft, types, Types::NONE);
        }
    } else if Types::declared(&hull).is_some_and(|types| types.contains(Types::ARRAY)) {
        draft.set("items", Json::empty());
    }
    for (name, value) in argument.members() {
        if matches!(name.as_str(), "description" | "x-mcp-header") {
            draft.set(name.as_str(), value.clone());
        }
    }
    hints.add(&mut draft, argument);
    draft.node
}
