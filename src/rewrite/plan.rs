//! The passes that one schema goes through.

use std::cell::RefCell;

use super::bytes::{self, Goal};
use super::fixes::{Conflict, DropLists, FixNodes, SpellAnyValue};
use super::reduce::{Detail, Reduction};
use super::{Presentation, RewriteOptions};
use crate::json::Json;
use crate::profile::AnyValue;
use crate::rule::lint::Fix;
use crate::rule_set::{Diagnostic, EnabledRule, ToolRules};
use crate::schema::{Count, Schema, Types, size};
use crate::widen::engine::{self, Tidy};
use crate::widen::recursion::{DetachRoot, EndRecursion};
use crate::widen::{DepthLimit, DepthPass, Hints, Note};

/// One fix can break another rule, so they are repeated, but not for ever.
const MOST_ROUNDS: usize = 6;
/// Where references are forbidden, their expansion may make a schema this many times larger, or this large.
const MOST_GROWTH: usize = 4;
const SMALL_BYTES: usize = 32_000;
/// The longest description that the `reduced` presentation tries.
const MOST_PROSE_BYTES: usize = 1 << 14;

/// A schema that accepts whatever the original does, and how it came about.
#[derive(Clone)]
pub(super) struct Widened<'a> {
    pub schema: Schema<'a>,
    pub notes: Vec<Note<'a>>,
    pub presentation: Presentation,
}

impl<'a> Widened<'a> {
    pub fn after(&self, pass: impl FnOnce(&Schema<'a>) -> (Json<'a>, Vec<Note<'a>>)) -> Self {
        let (root, notes) = pass(&self.schema);
        Self { schema: Schema::new(root), notes: [self.notes.clone(), notes].concat(), presentation: self.presentation }
    }

    pub fn cut_to(&self, limit: DepthLimit, options: &RewriteOptions) -> Self {
        self.after(|schema| engine::run(schema, &mut DepthPass::new(schema, limit, options.cut, options.hint_bytes)))
    }
}

/// When a fix is applied.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Recursion,
    Nodes,
    Depth,
    Size,
    Never,
}

fn stage(enabled: &EnabledRule<'_>) -> Stage {
    match enabled.lint.fix() {
        Fix::EndRecursion => Stage::Recursion,
        Fix::Edit(_) | Fix::EachNode(_) | Fix::GatherTargets => Stage::Nodes,
        Fix::Cut(_) => Stage::Depth,
        Fix::ShrinkBytes | Fix::ShrinkCounts => Stage::Size,
        Fix::Manual => Stage::Never,
    }
}

pub(super) struct Plan<'p> {
    rules: &'p ToolRules<'p>,
    options: &'p RewriteOptions,
    conflicts: RefCell<Vec<Conflict>>,
}

impl<'p> Plan<'p> {
    pub fn new(rules: &'p ToolRules<'p>, options: &'p RewriteOptions) -> Self {
        Self { rules, options, conflicts: RefCell::default() }
    }

    /// `None` if nothing changed.
    pub fn widen<'a>(&self, original: &Schema<'a>) -> Option<Widened<'a>> {
        if !original.root.is_object() {
            return None;
        }
        let start = self.start(original);
        let mut widened = self.fix(start.clone());
        if self.breaks(&widened.schema, &[Stage::Size]) {
            widened = self.shrink(widened, &start);
        }
        if self
            .rules
            .fixed()
            .filter_map(EnabledRule::profile)
            .any(|profile| profile.0.file.any_value == AnyValue::Types)
        {
            let spelled = widened.after(|schema| engine::run(schema, &mut SpellAnyValue));
            if self.broken(&spelled.schema).count() <= self.broken(&widened.schema).count() {
                widened = spelled;
            }
        }
        (widened.schema.source != original.source).then_some(widened)
    }

    /// The `reduced` presentation.
    pub fn reduced<'a>(&self, original: &Schema<'a>) -> Widened<'a> {
        self.reduce(&self.start(original))
    }

    /// Says of a diagnostic that is left which other rule stood in the way.
    pub fn explain(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let conflicts = self.conflicts.borrow();
        let undone_by = conflicts.iter().find(|conflict| conflict.rule == diagnostic.rule);
        let is_edit = self.in_stage(Stage::Nodes).any(|enabled| enabled.rule.id == diagnostic.rule);
        let depth_limit = || self.in_stage(Stage::Depth).find(|_| is_edit).map(EnabledRule::title);
        let other = undone_by.map(|conflict| conflict.with.clone()).or_else(depth_limit);
        if let Some(other) = other.filter(|_| diagnostic.fix_flags.is_some()) {
            diagnostic.violation.message += &format!("; its mend conflicts with {other}");
        }
        diagnostic
    }

    fn in_stage(&self, wanted: Stage) -> impl Iterator<Item = &'p EnabledRule<'p>> {
        self.rules.fixed().filter(move |enabled| stage(enabled) == wanted)
    }

    fn broken(&self, schema: &Schema<'_>) -> impl Iterator<Item = &'p EnabledRule<'p>> {
        self.rules.fixed().filter(move |enabled| self.rules.needs_fix(enabled, schema))
    }

    fn breaks(&self, schema: &Schema<'_>, stages: &[Stage]) -> bool {
        self.rules.fixed().any(|enabled| stages.contains(&stage(enabled)) && self.rules.needs_fix(enabled, schema))
    }

    fn forbids_references(&self) -> bool {
        self.rules.fixed().any(|enabled| enabled.lint.rejects("$ref"))
    }

    /// Everything but size. Depth comes last in each round, since an edit may add levels.
    fn fix<'a>(&self, mut widened: Widened<'a>) -> Widened<'a> {
        let is_acyclic = self.forbids_references() || self.in_stage(Stage::Recursion).next().is_some();
        for round in 0..MOST_ROUNDS {
            let before = widened.schema.source.clone();
            if is_acyclic {
                widened = self.end_recursion(widened);
            }
            if self.forbids_references() {
                widened = self.bound_expansion(widened);
            }
            if self.breaks(&widened.schema, &[Stage::Nodes]) {
                let rules: Vec<&EnabledRule<'_>> = self.in_stage(Stage::Nodes).collect();
                let mut conflicts = self.conflicts.borrow_mut();
                widened = widened.after(|schema| {
                    engine::run(
                        schema,
                        &mut FixNodes::new(schema, &rules, self.options.hint_bytes, round >= 2, &mut conflicts),
                    )
                });
            }
            for enabled in self.rules.fixed() {
                if let Fix::Cut(limit) = enabled.lint.fix()
                    && self.rules.needs_fix(enabled, &widened.schema)
                {
                    widened = widened.cut_to(limit, self.options);
                }
            }
            let stages = [Stage::Recursion, Stage::Nodes, Stage::Depth];
            if widened.schema.source.is(&before) || !self.breaks(&widened.schema, &stages) {
                break;
            }
        }
        widened
    }

    fn end_recursion<'a>(&self, mut widened: Widened<'a>) -> Widened<'a> {
        for _ in 0..MOST_ROUNDS {
            if widened.schema.depth(Count::Json).is_some() {
                return widened;
            }
            widened =
                widened.after(|schema| engine::run(schema, &mut EndRecursion::new(schema, self.options.hint_bytes)));
        }
        widened.cut_to(DepthLimit { levels: bytes::DEEPEST_CUT, count: Count::Json }, self.options)
    }

    fn bound_expansion<'a>(&self, widened: Widened<'a>) -> Widened<'a> {
        let most = SMALL_BYTES.max(widened.schema.root.bytes().saturating_mul(MOST_GROWTH));
        let holds = |schema: &Schema<'a>| size::expanded_bytes(schema) <= most;
        if holds(&widened.schema) {
            return widened;
        }
        let goal = Goal { shares: false, finish: &|widened| widened, holds: &holds };
        bytes::cut_depth(&widened, &goal, self.options)
            .unwrap_or_else(|| widened.cut_to(DepthLimit { levels: 2, count: Count::Json }, self.options))
    }

    fn shrink<'a>(&self, widened: Widened<'a>, start: &Widened<'a>) -> Widened<'a> {
        let is_bytes = self.broken(&widened.schema).any(|enabled| matches!(enabled.lint.fix(), Fix::ShrinkBytes));
        let holds = |schema: &Schema<'a>| !self.breaks(schema, &[Stage::Size, Stage::Depth]);
        let goal = Goal {
            shares: is_bytes && !self.forbids_references(),
            finish: &|widened| self.fix(widened),
            holds: &holds,
        };
        if is_bytes {
            return bytes::shrink(&widened, &goal, self.options).unwrap_or_else(|| self.reduce(start));
        }
        let up_to = |most: usize| {
            widened.after(|schema| {
                engine::run(schema, &mut DropLists { most, hints: Hints::new(schema, self.options.hint_bytes) })
            })
        };
        let smaller = bytes::greatest(0, widened.schema.root.bytes(), |most| goal.reach(&up_to(most)));
        smaller.or_else(|| bytes::cut_depth(&widened, &goal, self.options)).unwrap_or(widened)
    }

    fn reduce<'a>(&self, start: &Widened<'a>) -> Widened<'a> {
        let reduction = Reduction::of(&start.schema, Hints::new(&start.schema, self.options.hint_bytes));
        let with = |detail: Detail| {
            let schema = Schema::new(reduction.with(detail));
            self.fix(Widened { schema, notes: Vec::new(), presentation: Presentation::Reduced })
        };
        let fitting =
            |detail: Detail| Some(with(detail)).filter(|reduced| !self.breaks(&reduced.schema, &[Stage::Size]));
        bytes::greatest(0, MOST_PROSE_BYTES, |length| fitting(Detail::Prose(length)))
            .or_else(|| fitting(Detail::Required))
            .unwrap_or_else(|| with(Detail::Names))
    }

    fn start<'a>(&self, original: &Schema<'a>) -> Widened<'a> {
        let mut start = Widened { schema: original.clone(), notes: Vec::new(), presentation: Presentation::Capped };
        if original.irregular {
            start = start.after(|schema| engine::run(schema, &mut Tidy));
        }
        let schema = &start.schema;
        let gains_type = || {
            (schema.dialect.ref_hides_siblings() && schema.root.has("$ref"))
                || (Types::declared(&schema.root) != Some(Types::OBJECT) && self.breaks(schema, &[Stage::Nodes]))
        };
        if schema.all_targets().any(|target| target.pointer.is_empty()) && gains_type() {
            return start.after(|schema| engine::run(schema, &mut DetachRoot));
        }
        start
    }
}
