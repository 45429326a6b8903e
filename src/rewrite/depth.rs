//! The pass that cuts a schema down to a depth.

use super::Cut;
use super::draft::Draft;
use super::engine::{Pass, References};
use crate::json::{Json, MAX_NESTING};
use crate::limits::DepthLimit;
use crate::schema::depth::Depths;
use crate::schema::walk::{self, Holding};
use crate::schema::{Count, Schema, Types, keyword};

/// A definition stands two levels below the root.
const TABLE_LEVELS: usize = 2;

pub(super) struct DepthPass<'s, 'a> {
    schema: &'s Schema<'a>,
    depths: Depths<'s, 'a>,
    count: Count,
    limit: usize,
    cut: Cut,
}

impl<'s, 'a> DepthPass<'s, 'a> {
    pub fn new(schema: &'s Schema<'a>, DepthLimit { levels, count }: DepthLimit, cut: Cut) -> Self {
        // Recursion would otherwise be unrolled to any limit, however absurd.
        let limit = levels.min(MAX_NESTING);
        Self { schema, depths: Depths::new(schema, count), count, limit, cut }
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
        let had_items = draft.has("items");
        draft.drop_where(|name, value| !self.has_room(name, value, room));
        // OpenAI and Gemini refuse an array without `items`.
        if had_items && !draft.has("items") && Types::declared(&draft.node).is_some_and(|t| t.contains(Types::ARRAY)) {
            if self.has_room("items", &Json::empty(), room) {
                draft.set("items", Json::empty());
            } else {
                draft.drop("type");
            }
        }
    }
}

impl<'a> Pass<'a> for DepthPass<'_, 'a> {
    fn edit(&mut self, draft: &mut Draft<'a>, room: usize) {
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
