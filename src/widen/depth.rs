//! The pass that cuts a schema down to a depth.

use super::draft::Draft;
use super::engine::{Pass, References};
use super::sketch::Hints;
use super::{Cut, salvage, unions};
use crate::json::{Json, MAX_NESTING};
use crate::schema::depth::{Depths, UNBOUNDED};
use crate::schema::walk::{self, Holding};
use crate::schema::{Count, Schema, Types, keyword};

/// A definition stands two levels below the root.
const TABLE_LEVELS: usize = 2;

/// One limit on depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DepthLimit {
    pub levels: usize,
    pub count: Count,
}

pub(crate) struct DepthPass<'s, 'a> {
    schema: &'s Schema<'a>,
    depths: Depths<'s, 'a>,
    count: Count,
    limit: usize,
    cut: Cut,
    hints: Hints<'s, 'a>,
}

impl<'s, 'a> DepthPass<'s, 'a> {
    pub fn new(schema: &'s Schema<'a>, DepthLimit { levels, count }: DepthLimit, cut: Cut, hint_bytes: usize) -> Self {
        // Recursion would otherwise be unrolled to any limit, however absurd.
        let limit = levels.min(MAX_NESTING);
        Self { schema, depths: Depths::new(schema, count), count, limit, cut, hints: Hints::new(schema, hint_bytes) }
    }

    fn has_room(&self, name: &str, value: &Json<'a>, room: usize) -> bool {
        // A list of names under `dependencies` is data among subschemas.
        let data_fits = || value.children().all(|child| child.is_object() || child.levels() < room);
        self.count.need(name, value) <= room
            && (!self.count.counts_text() || Holding::of(name, value) != Some(Holding::Many) || data_fits())
    }

    /// Whether `node` must lose an assertion of its own.
    fn overflows(&self, node: &Json<'a>, room: usize) -> bool {
        let lacks_room = |node: &Json<'a>| {
            let asserts = |name: &str| keyword::lookup(name).asserts();
            node.members()
                .iter()
                .any(|(name, value)| asserts(name.as_str()) && !self.has_room(name.as_str(), value, room))
        };
        let target = self.schema.target(node).filter(|_| self.count != Count::Written);
        lacks_room(node) || target.is_some_and(|target| lacks_room(&target.node))
    }

    /// A list of types takes a level of its own, so it goes one subschema further up if need be.
    fn has_subschema_without_room(&self, node: &Json<'a>, room: usize) -> bool {
        let mut found = false;
        walk::subschemas(node, |step, child| found |= step.holding().levels() == room && self.overflows(child, 0));
        found && self.count.counts_text()
    }

    fn keep_what_fits(&self, draft: &mut Draft<'a>, room: usize) {
        let whole = draft.node.clone();
        draft.drop_where(|name, value| !self.has_room(name, value, room));
        if draft.node.is(&whole) {
            return;
        }
        if self.cut == Cut::Keep && !draft.is_only_reference() {
            salvage::salvage(self.schema, &whole, draft, |name, value| self.has_room(name, value, room));
        }
        // OpenAI and Gemini refuse an array without `items`.
        let is_array = Types::declared(&draft.node).is_some_and(|types| types.contains(Types::ARRAY));
        if is_array && whole.has("items") && !draft.has("items") {
            if self.has_room("items", &Json::empty(), room) {
                draft.set("items", Json::empty());
            } else {
                draft.drop("type");
            }
        }
    }

    /// Saves levels before anything is cut: first at no cost, then at the least.
    fn flatten(&mut self, draft: &mut Draft<'a>, room: usize) {
        let depth = self.depths.of(&draft.node);
        if depth <= room || draft.is_only_reference() {
            return;
        }
        if depth == UNBOUNDED && unions::fold_any_value(self.schema, draft) {
            return;
        }
        if self.count.counts_text() {
            let depths = &mut self.depths;
            let mut fits = |node: &Json<'a>, room: usize| depths.of(node) <= room;
            unions::simplify(self.schema, draft, room, &mut fits);
            if self.cut == Cut::Keep && (self.count == Count::Json || room < 2) {
                unions::merge(self.schema, draft, room, &mut fits);
            }
        }
    }
}

impl<'a> Pass<'a> for DepthPass<'_, 'a> {
    fn edit(&mut self, draft: &mut Draft<'a>, room: usize) {
        let original = draft.node.clone();
        // As written, moving a subschema loses nothing, unless no definition has room either.
        if self.count != Count::Written || self.overflows(&draft.node, room) {
            self.flatten(draft, room);
        }
        let flattened = draft.node.clone();
        let replaced = !draft.is_root
            && match self.cut {
                Cut::Keep => false,
                Cut::Any => self.overflows(&draft.node, room),
                Cut::Types => self.overflows(&draft.node, room) || self.has_subschema_without_room(&draft.node, room),
            };
        if replaced {
            draft.clear();
            if self.cut == Cut::Types && self.has_room("type", &Types::ALL.to_json(), room) {
                draft.set("type", Types::ALL.to_json());
            }
        }
        self.keep_what_fits(draft, room);

        let lost = |name: &str| flattened.has(name) && (replaced || !draft.has(name));
        let lost_values = lost("enum") && !draft.has("const") && !draft.has("pattern");
        let lost_shape =
            ["type", "properties", "items", "prefixItems", "anyOf", "oneOf", "allOf", "$ref"].into_iter().any(lost);
        if lost_values || lost_shape {
            self.hints.add(draft, &original);
        }
    }

    fn hoists(&mut self, node: &Json<'a>, room: usize) -> Option<Json<'a>> {
        let more_room = self.definition_room(room).filter(|&more| self.count == Count::Written && more > room)?;
        // It moves when it would fit whole there, or else as late as it can.
        let levels = node.levels().saturating_sub(1);
        (levels > room && (levels <= more_room || self.overflows(node, room))).then(|| node.clone())
    }

    fn leaves(&mut self, node: &Json<'a>, room: usize) -> bool {
        if self.count == Count::Written {
            // Its references may lead to something that is cut.
            return node.levels() <= room + 1 && self.schema.all_targets().next().is_none();
        }
        // Near the root, a target that fits here might not fit among the definitions.
        self.definition_room(room) == Some(room) && self.depths.of(node) <= room
    }

    fn references(&self) -> References {
        if self.count == Count::Written { References::Shared } else { References::PerRoom }
    }

    fn root_room(&self) -> usize {
        self.limit
    }

    fn step(&self, node: &Json<'a>, keyword: &str, holding: Holding) -> usize {
        self.count.step(node, keyword, holding)
    }

    fn definition_room(&self, room: usize) -> Option<usize> {
        match self.count {
            Count::Written => self.limit.checked_sub(TABLE_LEVELS),
            Count::Json => self.limit.checked_sub(TABLE_LEVELS).map(|most| most.min(room)),
            _ => Some(room),
        }
    }
}
