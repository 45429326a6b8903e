//! What a pass tells the engine.

use super::draft::Draft;
use crate::json::Json;
use crate::schema::walk::Holding;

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

    /// How much of `room` a target gets that does not fit whole.
    fn room_for_version(&self, _target: &Json<'a>, room: usize) -> usize {
        room
    }

    /// The size up to which a target that is left with only scalars is copied to each place that uses it.
    fn most_copied_bytes(&self) -> usize {
        usize::MAX
    }
}

/// The pass that edits nothing. The engine itself removes what makes a schema irregular.
pub(crate) struct Tidy;

impl Pass<'_> for Tidy {}
