//! What a pass tells the engine.

use super::draft::Draft;
use crate::json::Json;
use crate::schema::walk::Holding;

/// How a pass treats references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum References {
    /// Each target is edited once, and cycles stay.
    Shared,
    /// A target has a version for each depth at which it does not fit whole.
    PerDepth,
}

/// One way of editing nodes. `levels_left` is how far a node may still nest; most passes have no use for it.
pub(crate) trait Pass<'a> {
    /// Edits one node, before its subschemas.
    fn edit(&mut self, _draft: &mut Draft<'a>, _levels_left: usize) {}

    /// Edits it again, after its subschemas and its reference. `original` is the node before any edit.
    fn finish(&mut self, _draft: &mut Draft<'a>, _original: &Json<'a>, _levels_left: usize) {}

    /// Whether nothing in or behind `node` needs an edit. `false` is always safe.
    fn leaves(&mut self, _node: &Json<'a>, _levels_left: usize) -> bool {
        false
    }

    /// The node to define at the root and refer to in the place of `node`, if any.
    fn hoists(&mut self, _node: &Json<'a>, _levels_left: usize) -> Option<Json<'a>> {
        None
    }

    /// Whether unused definitions stay, if they need no edit.
    fn keeps_idle_definitions(&self) -> bool {
        true
    }

    /// Whether references to the root get a copy of it. The pass must give the root more levels than definitions.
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

    fn root_levels(&self) -> usize {
        0
    }

    /// The levels that the subschemas of a keyword lose.
    fn step(&self, _node: &Json<'a>, _keyword: &str, _holding: Holding) -> usize {
        0
    }

    /// The levels for a definition that is used with `levels_left`; `None` if none fits.
    fn definition_levels(&self, levels_left: usize) -> Option<usize> {
        Some(levels_left)
    }

    /// How many of `levels_left` a target gets that does not fit whole.
    fn levels_for_version(&self, _target: &Json<'a>, levels_left: usize) -> usize {
        levels_left
    }

    /// The size up to which a target that is left with only scalars is copied to each place that uses it.
    fn max_copied_bytes(&self) -> usize {
        usize::MAX
    }
}

/// The pass that edits nothing. The engine itself removes what makes a schema irregular.
pub(crate) struct Tidy;

impl Pass<'_> for Tidy {}
