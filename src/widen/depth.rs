//! The pass that cuts a schema down to a depth.

use rustc_hash::FxHashSet;

use super::conjoin::absorb_reference;
use super::draft::Draft;
use super::pass::{Pass, References};
use super::sketch::Hints;
use super::{Cut, portable, portable_unions, respell, root, salvage, unions};
use crate::json::{Json, MAX_NESTING};
use crate::schema::depth::{DepthMeter, Padding, UNBOUNDED};
use crate::schema::walk::{self, Holding};
use crate::schema::{Count, Schema, Types, keyword};

/// A definition stands two levels below the root.
const TABLE_LEVELS: usize = 2;
/// A sparing cut still makes a copy of this size, which costs about as much as a reference.
const SMALL_COPY_BYTES: usize = 48;

/// How freely a cut repeats parts of the schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Copies {
    /// Wherever that saves a level or reads better.
    Free,
    /// Only as versions of a target. One whose bytes times its depth pass the weight keeps nothing below itself.
    Sparing { max_weight: usize },
}

/// One limit on depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DepthLimit {
    pub levels: usize,
    pub count: Count,
    /// Whether one more level, such as a client adds, does no harm.
    pub has_slack: bool,
}

impl DepthLimit {
    /// A cut that is a means to a smaller size, and no limit in itself.
    pub fn for_size(levels: usize) -> Self {
        Self { levels, count: Count::Json, has_slack: true }
    }
}

pub(crate) struct DepthPass<'s, 'a> {
    schema: &'s Schema<'a>,
    depths: DepthMeter<'s, 'a>,
    /// The same with all that clients add.
    sent_depths: DepthMeter<'s, 'a>,
    padding: Padding,
    /// The ids of the top-level arguments and of their targets.
    arguments: FxHashSet<usize>,
    count: Count,
    limit: usize,
    has_slack: bool,
    cut: Cut,
    copies: Copies,
    hints: Hints<'s, 'a>,
}

impl<'s, 'a> DepthPass<'s, 'a> {
    pub fn new(
        schema: &'s Schema<'a>,
        DepthLimit { levels, count, has_slack }: DepthLimit,
        cut: Cut,
        copies: Copies,
        hint_bytes: usize,
    ) -> Self {
        // Recursion would otherwise be unrolled to any limit, however absurd.
        let limit = levels.min(MAX_NESTING);
        let padding = match cut {
            Cut::Portable if has_slack || count == Count::Properties => Padding::None,
            Cut::Portable if count.counts_text() => Padding::References,
            Cut::Portable => Padding::Objects,
            _ => Padding::None,
        };
        Self {
            schema,
            depths: DepthMeter::new(schema, count).padded(padding.min(Padding::Objects)),
            sent_depths: DepthMeter::new(schema, count).padded(padding),
            padding,
            arguments: root::argument_ids(schema),
            count,
            limit,
            has_slack,
            cut,
            copies,
            hints: Hints::new(schema, cut, hint_bytes),
        }
    }

    fn has_levels_for(&self, name: &str, value: &Json<'a>, levels_left: usize) -> bool {
        // A list of names under `dependencies` is data among subschemas.
        let data_fits = || value.children().all(|child| child.is_object() || child.levels() < levels_left);
        self.count.need(name, value) <= levels_left
            && (!self.count.counts_text() || Holding::of(name, value) != Some(Holding::Many) || data_fits())
    }

    /// Whether `node` must lose an assertion of its own.
    fn overflows(&self, node: &Json<'a>, levels_left: usize) -> bool {
        let lacks_room = |node: &Json<'a>| {
            let asserts = |name: &str| keyword::lookup(name).asserts();
            self.padding.below(node) > levels_left
                || node.members().iter().any(|(name, value)| {
                    asserts(name.as_str()) && !self.has_levels_for(name.as_str(), value, levels_left)
                })
        };
        let target = self.schema.target(node).filter(|_| self.count != Count::Written);
        lacks_room(node) || target.is_some_and(|target| lacks_room(&target.node))
    }

    /// A list of types takes a level of its own, so it goes one subschema further up if need be.
    fn has_overflowing_subschema(&self, node: &Json<'a>, levels_left: usize) -> bool {
        let mut found = false;
        walk::subschemas(node, |step, child| {
            found |= step.holding().levels() == levels_left && self.overflows(child, 0)
        });
        found && self.count.counts_text()
    }

    fn keep_what_fits(&self, draft: &mut Draft<'a>, levels_left: usize) {
        let whole = draft.node.clone();
        draft.drop_where(|name, value| !self.has_levels_for(name, value, levels_left));
        let is_portable = self.cut == Cut::Portable;
        let lost = |name: &str| whole.has(name) && !draft.has(name);
        let lost_properties = ["properties", "patternProperties", "additionalProperties"].into_iter().any(lost);
        if is_portable && lost("properties") {
            draft.drop("required");
        }
        if is_portable && lost_properties {
            portable::keep_open(draft);
        }
        if matches!(self.cut, Cut::Keep | Cut::Portable) && !draft.node.is(&whole) && !draft.is_only_reference() {
            salvage::salvage(self.schema, &whole, draft, |name, value| {
                let is_portable_spelling = name != "propertyNames" && !(name == "type" && value.is_array());
                self.has_levels_for(name, value, levels_left) && (!is_portable || is_portable_spelling)
            });
        }
        if !draft.is_root && self.padding.min(Padding::Objects).below(&draft.node) > levels_left {
            draft.drop("type");
        }
        // OpenAI and Gemini refuse an array without `items`.
        let is_array = Types::declared(&draft.node).is_some_and(|types| types.contains(Types::ARRAY));
        if is_array && whole.has("items") && !draft.has("items") {
            if self.has_levels_for("items", &Json::empty(), levels_left) {
                draft.set("items", Json::empty());
            } else {
                draft.drop("type");
            }
        }
    }

    /// Saves levels before anything is cut: first at no cost, then at the least.
    fn flatten(&mut self, draft: &mut Draft<'a>, levels_left: usize) {
        let depth = self.depths.of(&draft.node);
        if depth <= levels_left || draft.is_only_reference() {
            return;
        }
        if depth == UNBOUNDED && unions::fold_any_value(self.schema, draft) {
            return;
        }
        if self.count.counts_text() {
            // With fewer levels, a union that is not merged says nothing at all.
            let unmerged = (self.copies != Copies::Free && levels_left > unions::UNION_LEVELS).then(|| draft.clone());
            let depths = &mut self.depths;
            let mut fits = |node: &Json<'a>, levels_left: usize| depths.of(node) <= levels_left;
            unions::simplify(self.schema, draft, levels_left, self.cut, &mut fits);
            match self.cut {
                _ if self.count != Count::Json && levels_left >= 2 => {}
                Cut::Keep => unions::merge(self.schema, draft, levels_left, &mut fits),
                Cut::Portable => {
                    portable_unions::merge(
                        self.schema,
                        draft,
                        levels_left,
                        self.padding != Padding::None,
                        self.hints,
                        &mut fits,
                    );
                }
                _ => {}
            }
            if let Some(unmerged) = unmerged.filter(|old| draft.node.bytes() > old.node.bytes() + SMALL_COPY_BYTES) {
                *draft = unmerged;
            }
        }
    }

    /// What a portable cut does before any other, so that no later step brings in a spelling that is refused.
    fn prepare_portably(&mut self, draft: &mut Draft<'a>, levels_left: usize) {
        // An argument should keep its description, and a copy of its target is the only way to.
        if let Some(target) = self.schema.target(&draft.node)
            && self.arguments.contains(&draft.id)
            && self.copies == Copies::Free
            && self.padding.above_target(&draft.node) > 0
            && self.depths.of(&target.node) != UNBOUNDED
            && self.sent_depths.of(&draft.node) > levels_left
            && self.count != Count::Written
        {
            absorb_reference(draft, &target.node);
        }
        // It will become an `anyOf`, beside which the type cannot stay.
        if draft.has("oneOf") && !draft.has("properties") && !draft.is_root && self.depths.of(&draft.node) > levels_left
        {
            respell::type_branches(draft);
        }
    }

    fn finish_portably(&mut self, draft: &mut Draft<'a>, original: &Json<'a>, levels_left: usize) {
        let is_argument = self.arguments.contains(&draft.id);
        for name in ["anyOf", "$ref"] {
            if draft.has("type") && draft.has(name) && !(original.has("type") && original.has(name)) {
                let branches_are_typed =
                    draft.node.get_items(name).iter().all(|branch| branch.has("type") || branch.has("$ref"));
                if is_argument && !branches_are_typed {
                    draft.drop(name);
                    self.hints.add(draft, original);
                } else {
                    draft.drop("type");
                }
            }
        }
        if !portable::has_shape(&draft.node) && portable::has_shape(original) {
            draft.clear();
            if is_argument && (self.has_slack || levels_left >= portable::TYPE_UNION_LEVELS) {
                portable::state_types(draft, Types::possible(self.schema, original), Types::NONE);
            } else {
                portable::blank(draft);
            }
        }
        if self.padding.above_target(&draft.node) > 0
            && self.sent_depths.of(original) > levels_left
            && self.count != Count::Written
        {
            if draft.node.keys().any(|name| name != "$ref" && keyword::lookup(name).evaluates())
                && !draft.is_only_reference()
            {
                // A node with subschemas of its own says more by them than by what it extends.
                draft.drop("$ref");
            } else {
                draft.pass_description_up();
                draft.drop_where(|name, _| name != "$ref");
            }
        }
    }
}

impl<'a> Pass<'a> for DepthPass<'_, 'a> {
    fn edit(&mut self, draft: &mut Draft<'a>, levels_left: usize) {
        if self.cut == Cut::Portable {
            self.prepare_portably(draft, levels_left);
        }
        let original = draft.node.clone();
        // As written, moving a subschema loses nothing, unless it fits in no definition either.
        if self.count != Count::Written || self.overflows(&draft.node, levels_left) {
            self.flatten(draft, levels_left);
        }
        let flattened = draft.node.clone();
        if draft.is_root {
            self.arguments.extend(flattened.get_members("properties").iter().map(|(_, argument)| argument.id()));
        }
        // A client that left the parts alone may close the object that they have become.
        if self.cut == Cut::Portable
            && !flattened.is(&original)
            && flattened.get("properties") != original.get("properties")
        {
            portable::keep_open(draft);
        }
        let replaced = !draft.is_root
            && match self.cut {
                Cut::Keep | Cut::Portable => false,
                Cut::Any => self.overflows(&draft.node, levels_left),
                Cut::Types => {
                    self.overflows(&draft.node, levels_left) || self.has_overflowing_subschema(&draft.node, levels_left)
                }
            };
        if replaced {
            draft.clear();
            if self.cut == Cut::Types && self.has_levels_for("type", &Types::ALL.to_json(), levels_left) {
                draft.set("type", Types::ALL.to_json());
            }
        }
        self.keep_what_fits(draft, levels_left);

        let lost = |name: &str| flattened.has(name) && (replaced || !draft.has(name));
        let lost_values = lost("enum") && !draft.has("const") && !draft.has("pattern");
        let lost_shape =
            ["type", "properties", "items", "prefixItems", "anyOf", "oneOf", "allOf", "$ref"].into_iter().any(lost);
        if lost_values || lost_shape {
            self.hints.add(draft, &original);
        }
    }

    fn finish(&mut self, draft: &mut Draft<'a>, original: &Json<'a>, levels_left: usize) {
        if self.cut == Cut::Portable && !draft.is_root {
            self.finish_portably(draft, original, levels_left);
        }
    }

    fn hoists(&mut self, node: &Json<'a>, levels_left: usize) -> Option<Json<'a>> {
        let more_levels =
            self.definition_levels(levels_left).filter(|&more| self.count == Count::Written && more > levels_left)?;
        // It moves when it would fit whole there, or else as late as it can.
        let levels = self.sent_depths.of(node);
        (levels > levels_left && (levels <= more_levels || self.overflows(node, levels_left))).then(|| node.clone())
    }

    fn leaves(&mut self, node: &Json<'a>, levels_left: usize) -> bool {
        if self.count == Count::Written {
            // Its references may lead to something that is cut.
            return self.sent_depths.of(node) <= levels_left && !self.schema.has_targets();
        }
        // Near the root, a target that fits here might not fit among the definitions.
        self.definition_levels(levels_left) == Some(levels_left) && self.sent_depths.of(node) <= levels_left
    }

    fn references(&self) -> References {
        if self.count == Count::Written { References::Shared } else { References::PerDepth }
    }

    fn root_levels(&self) -> usize {
        self.limit
    }

    fn step(&self, node: &Json<'a>, keyword: &str, holding: Holding) -> usize {
        self.count.step(node, keyword, holding)
    }

    fn definition_levels(&self, levels_left: usize) -> Option<usize> {
        match self.count {
            Count::Written => self.limit.checked_sub(TABLE_LEVELS),
            Count::Json => self.limit.checked_sub(TABLE_LEVELS).map(|most| most.min(levels_left)),
            _ => Some(levels_left),
        }
    }

    fn levels_for_version(&self, target: &Json<'a>, levels_left: usize) -> usize {
        let Copies::Sparing { max_weight } = self.copies else { return levels_left };
        let own = target.members().iter().filter(|(name, _)| !walk::is_table(name.as_str()));
        let weight = own.map(|(_, value)| value.bytes()).sum::<usize>().saturating_mul(self.limit - levels_left);
        // As text, one level holds `required` and `enum`, but no properties.
        if weight > max_weight { levels_left.min(usize::from(self.count.counts_text())) } else { levels_left }
    }

    fn max_copied_bytes(&self) -> usize {
        if self.copies == Copies::Free { usize::MAX } else { SMALL_COPY_BYTES }
    }
}
