//! The passes that one schema goes through.

use std::cell::RefCell;

use super::bytes::{self, Goal};
use super::depth::DepthPass;
use super::draft::Note;
use super::engine::{self, Tidy};
use super::mend::{Conflict, DropLists, Mends, SpellAnyValue};
use super::recursion::{DetachRoot, EndRecursion};
use super::reduce::{Detail, Reduction};
use super::sketch::Hints;
use super::{Presentation, RewriteOptions};
use crate::inspect::{Demand, Demands, Fault};
use crate::json::Json;
use crate::limits::DepthLimit;
use crate::profile::AnyValue;
use crate::rule::Mend;
use crate::schema::{Count, Schema, size};

/// One mend can break another rule, so they are repeated, but not for ever.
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
        self.after(|schema| engine::run(schema, &mut DepthPass::new(schema, limit, options)))
    }
}

pub(super) struct Plan<'p> {
    demands: &'p Demands<'p>,
    options: &'p RewriteOptions,
    conflicts: RefCell<Vec<Conflict>>,
}

impl<'p> Plan<'p> {
    pub fn new(demands: &'p Demands<'p>, options: &'p RewriteOptions) -> Self {
        Self { demands, options, conflicts: RefCell::default() }
    }

    /// `None` if nothing changed.
    pub fn widen<'a>(&self, original: &Schema<'a>) -> Option<Widened<'a>> {
        if !original.root.is_object() {
            return None;
        }
        let start = self.start(original);
        let mut widened = self.mend(start.clone());
        if self.breaks(&widened.schema, Mend::Size) {
            widened = self.shrink(widened, &start);
        }
        if self
            .demands
            .mended()
            .filter_map(|demand| demand.profile)
            .any(|(profile, _)| profile.0.file.any_value == AnyValue::Types)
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

    /// Says of a fault that is left which other rule stood in the way.
    pub fn explain(&self, mut fault: Fault) -> Fault {
        let conflicts = self.conflicts.borrow();
        let depth_limits =
            self.demands.mended().filter(|demand| demand.rule.id == "max-depth" && demand.rule.id != fault.rule);
        let other = conflicts.iter().find(|conflict| conflict.rule == fault.rule).map(|conflict| conflict.with.clone());
        let is_edit =
            self.demands.mended().any(|demand| demand.rule.id == fault.rule && demand.rule.mend == Mend::Widening);
        let other = other.or_else(|| depth_limits.map(super::mend::title).next().filter(|_| is_edit));
        if let Some(other) = other.filter(|_| fault.mend.is_some()) {
            fault.breach.message += &format!("; its mend conflicts with {other}");
        }
        fault
    }

    fn broken(&self, schema: &Schema<'_>) -> impl Iterator<Item = &Demand<'p>> {
        self.demands.mended().filter(move |demand| self.demands.is_broken(demand, schema))
    }

    fn breaks(&self, schema: &Schema<'_>, mend: Mend) -> bool {
        self.demands.mended().any(|demand| demand.rule.mend == mend && self.demands.is_broken(demand, schema))
    }

    fn forbids_references(&self) -> bool {
        self.demands.mended().any(|demand| demand.rule.id == "unsupported-keyword" && demand.terms.refuses("$ref"))
    }

    /// Everything but size. Depth comes last in each round, since an edit may add levels.
    fn mend<'a>(&self, mut widened: Widened<'a>) -> Widened<'a> {
        let is_edit = |demand: &Demand<'_>| {
            demand.rule.mend == Mend::Widening && !matches!(demand.rule.id, "max-depth" | "recursion")
        };
        let is_acyclic = self.forbids_references() || self.demands.mended().any(|demand| demand.rule.id == "recursion");
        for round in 0..MOST_ROUNDS {
            let before = widened.schema.source.clone();
            if is_acyclic {
                widened = self.end_recursion(widened);
            }
            if self.forbids_references() {
                widened = self.bound_expansion(widened);
            }
            if self.demands.mended().any(|demand| is_edit(demand) && self.demands.is_broken(demand, &widened.schema)) {
                let edits: Vec<&Demand<'_>> = self.demands.mended().filter(|demand| is_edit(demand)).collect();
                let mut conflicts = self.conflicts.borrow_mut();
                widened = widened.after(|schema| {
                    let mut mends = Mends::new(schema, &edits, self.options.hint_bytes, &mut conflicts);
                    mends.stays_shallow = round >= 2;
                    engine::run(schema, &mut mends)
                });
            }
            for demand in self.demands.mended().filter(|demand| demand.rule.id == "max-depth") {
                if self.demands.is_broken(demand, &widened.schema) {
                    let levels = demand.terms.limit.unwrap_or(1) - demand.terms.margin;
                    widened = widened
                        .cut_to(DepthLimit { levels, count: demand.terms.count.unwrap_or_default() }, self.options);
                }
            }
            if widened.schema.source.is(&before) || !self.breaks(&widened.schema, Mend::Widening) {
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
        let is_bytes = self.broken(&widened.schema).any(|demand| demand.rule.id == "max-bytes");
        let holds = |schema: &Schema<'a>| {
            !self.broken(schema).any(|demand| demand.rule.mend == Mend::Size || demand.rule.id == "max-depth")
        };
        let goal = Goal {
            shares: is_bytes && !self.forbids_references(),
            finish: &|widened| self.mend(widened),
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
            self.mend(Widened { schema, notes: Vec::new(), presentation: Presentation::Reduced })
        };
        let fitting = |detail: Detail| Some(with(detail)).filter(|reduced| !self.breaks(&reduced.schema, Mend::Size));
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
                || self
                    .demands
                    .mended()
                    .any(|demand| demand.rule.id == "root-not-object" && self.demands.is_broken(demand, schema))
        };
        if schema.all_targets().any(|target| target.pointer.is_empty()) && gains_type() {
            return start.after(|schema| engine::run(schema, &mut DetachRoot));
        }
        start
    }
}
