//! The passes that one schema goes through.

use rustc_hash::FxHashMap;

use super::bytes::{self, Goal};
use super::fixes::{DropLists, FixNodes, SpellAnyValue};
use super::reduce::{Detail, Reduction};
use super::{Presentation, RewriteOptions};
use crate::json::Json;
use crate::profile::AnyValue;
use crate::rule::lint::{Context, Fix};
use crate::rule_set::{Diagnostic, EnabledRule, ToolRules, portability_rules};
use crate::schema::{Count, Schema, Types, size};
use crate::widen::engine::{self, Tidy};
use crate::widen::portable::{self, LeaveStrictMode, TypeArguments};
use crate::widen::recursion::{DetachRoot, EndRecursion};
use crate::widen::{Cut, DepthLimit, DepthPass, Hints, Note, root};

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
    /// Whether a limit on depth, recursion or size has shaped it.
    pub is_cut: bool,
}

impl<'a> Widened<'a> {
    pub fn new(schema: Schema<'a>, presentation: Presentation) -> Self {
        Self { schema, notes: Vec::new(), presentation, is_cut: presentation == Presentation::Reduced }
    }

    pub fn after(&self, pass: impl FnOnce(&Schema<'a>) -> (Json<'a>, Vec<Note<'a>>)) -> Self {
        let (root, notes) = pass(&self.schema);
        Self { schema: Schema::new(root), notes: [self.notes.clone(), notes].concat(), ..*self }
    }

    pub fn cut_to(&self, limit: DepthLimit, options: &RewriteOptions) -> Self {
        let cut = self
            .after(|schema| engine::run(schema, &mut DepthPass::new(schema, limit, options.cut, options.hint_bytes)));
        Self { is_cut: true, ..cut }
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
        Fix::Manual | Fix::Description | Fix::FitCatalog(_) => Stage::Never,
    }
}

#[derive(Clone)]
pub(super) struct Plan<'p> {
    tool: &'p ToolRules<'p>,
    /// The rules to meet.
    rules: Vec<&'p EnabledRule<'p>>,
    options: &'p RewriteOptions,
    /// The arguments that must keep a type, with the types that they have.
    typed_arguments: FxHashMap<String, Types>,
}

impl<'p> Plan<'p> {
    pub fn new(
        tool: &'p ToolRules<'p>,
        rules: Vec<&'p EnabledRule<'p>>,
        options: &'p RewriteOptions,
        original: &Schema<'_>,
    ) -> Self {
        let declared =
            root::declarations(original, &original.root).into_iter().filter(|_| options.cut == Cut::Portable);
        let typed =
            declared.filter(|(_, all)| all.iter().all(|node| portable::is_typed(original, node))).map(|(name, all)| {
                (
                    name.as_str().to_owned(),
                    all.iter().fold(Types::NONE, |any, node| any | Types::possible(original, node)),
                )
            });
        Self { tool, rules, options, typed_arguments: typed.collect() }
    }

    /// For forms of a schema that may lose more than any rule asks, but must break none that it meets.
    pub fn for_smaller_forms(tool: &'p ToolRules<'p>, options: &'p RewriteOptions, schema: &Schema<'_>) -> Self {
        let rules = tool.fixed().filter(|enabled| !tool.needs_fix(enabled, schema)).collect();
        Self { tool, rules, options, typed_arguments: FxHashMap::default() }
    }

    /// Fixes what the making of such a form may have broken.
    pub fn complete<'a>(&self, original: &Schema<'a>, form: Widened<'a>) -> Widened<'a> {
        let form = if self.broken(&form.schema).next().is_some() { self.fix(form) } else { form };
        if self.options.cut == Cut::Portable && form.is_cut { self.undo_new_faults(original, form) } else { form }
    }

    pub fn widen<'a>(&self, original: &Schema<'a>) -> Widened<'a> {
        let mut start = self.start(original);
        for enabled in self.in_stage(Stage::Depth).filter(|_| self.options.cut == Cut::Portable && original.irregular) {
            // Tidying may have met the limit, but left no room for what clients add.
            if let Fix::Cut(limit) = enabled.lint.fix()
                && self.tool.needs_fix(enabled, original)
                && !self.tool.needs_fix(enabled, &start.schema)
            {
                start = start.cut_to(limit, self.options);
            }
        }
        let mut widened = self.fix(start.clone());
        if self.breaks(&widened.schema, &[Stage::Size]) {
            widened = Widened { is_cut: true, ..self.shrink(widened, &start) };
        }
        if self.options.cut == Cut::Portable && widened.is_cut {
            widened = self.undo_new_faults(original, widened);
        }
        let mut profiles = self.rules.iter().filter_map(|enabled| enabled.profile());
        if profiles.any(|profile| profile.0.file.any_value == AnyValue::Types) {
            let spelled = widened.after(|schema| engine::run(schema, &mut SpellAnyValue));
            widened = self.unless_worse(spelled, widened);
        }
        widened
    }

    /// The `reduced` presentation.
    pub fn reduced<'a>(&self, original: &Schema<'a>) -> Widened<'a> {
        self.reduce(&self.start(original))
    }

    /// Says of a diagnostic that is left what stood in the way of its fix.
    pub fn explain(&self, diagnostic: &mut Diagnostic, given_up: &[&EnabledRule<'_>]) {
        let is_its = |enabled: &&&EnabledRule<'_>| {
            enabled.rule.id == diagnostic.rule
                && enabled.profile().is_none_or(|profile| diagnostic.profiles.iter().any(|name| name == profile.name()))
        };
        if let Some(lost) = given_up.iter().find(is_its) {
            let earlier =
                self.rules.iter().filter(|enabled| enabled.rank < lost.rank).filter_map(|enabled| enabled.profile());
            let mut names: Vec<&str> = earlier.map(|profile| profile.name()).filter(|name| *name != "mcp").collect();
            names.dedup();
            diagnostic.violation.message +=
                &format!("; given up, since its mend conflicts with {}, named earlier", names.join(" or "));
        } else if diagnostic.fix_flags.is_some()
            && self.in_stage(Stage::Nodes).any(|enabled| enabled.rule.id == diagnostic.rule)
            && let Some(limit) = self.in_stage(Stage::Depth).next()
        {
            diagnostic.violation.message += &format!("; its mend conflicts with {}", limit.title());
        }
    }

    pub fn broken(&self, schema: &Schema<'_>) -> impl Iterator<Item = &'p EnabledRule<'p>> {
        self.rules.iter().copied().filter(move |enabled| self.tool.needs_fix(enabled, schema))
    }

    fn in_stage(&self, wanted: Stage) -> impl Iterator<Item = &'p EnabledRule<'p>> {
        self.rules.iter().copied().filter(move |enabled| stage(enabled) == wanted)
    }

    fn breaks(&self, schema: &Schema<'_>, stages: &[Stage]) -> bool {
        self.rules.iter().any(|enabled| stages.contains(&stage(enabled)) && self.tool.needs_fix(enabled, schema))
    }

    fn unless_worse<'a>(&self, new: Widened<'a>, old: Widened<'a>) -> Widened<'a> {
        if self.broken(&new.schema).count() <= self.broken(&old.schema).count() { new } else { old }
    }

    fn hints<'s, 'a>(&self, schema: &'s Schema<'a>) -> Hints<'s, 'a> {
        Hints::new(schema, self.options.cut, self.options.hint_bytes)
    }

    fn forbids_references(&self) -> bool {
        self.rules.iter().any(|enabled| enabled.lint.rejects("$ref"))
    }

    /// A cut keeps to portable spellings node by node, but some faults arise only between nodes.
    fn undo_new_faults<'a>(&self, original: &Schema<'a>, mut widened: Widened<'a>) -> Widened<'a> {
        let mut guarded = self.clone();
        for _ in 0..MOST_ROUNDS {
            let is_new = |enabled: &&'static EnabledRule<'static>| {
                !guarded.rules.iter().any(|known| std::ptr::eq(*known, *enabled))
                    && self.tool.needs_fix(enabled, &widened.schema)
                    && !self.tool.needs_fix(enabled, original)
            };
            let new: Vec<_> = portability_rules().iter().filter(is_new).collect();
            if new.is_empty() {
                break;
            }
            guarded.rules.extend(new);
            widened = self.unless_worse(guarded.fix(widened.clone()), widened);
        }
        if portable::looks_strict(&widened.schema)
            && (portable::has_blank(&widened.schema) || !portable::looks_strict(original))
        {
            widened = self.unless_worse(widened.after(|schema| engine::run(schema, &mut LeaveStrictMode)), widened);
        }
        widened
    }

    /// Everything but size. Depth comes last in each round, since an edit may add levels.
    fn fix<'a>(&self, mut widened: Widened<'a>) -> Widened<'a> {
        let is_acyclic = self.forbids_references() || self.in_stage(Stage::Recursion).next().is_some();
        let mut cuts = 0;
        for _ in 0..MOST_ROUNDS {
            let before = widened.schema.source.clone();
            if is_acyclic {
                widened = self.end_recursion(widened);
            }
            if self.forbids_references() {
                widened = self.bound_expansion(widened);
            }
            if self.breaks(&widened.schema, &[Stage::Nodes]) {
                widened = widened.after(|schema| {
                    let lints = self.in_stage(Stage::Nodes).map(|enabled| &*enabled.lint).collect();
                    let context = Context { schema, hints: self.hints(schema), stays_shallow: cuts >= 2, lints };
                    engine::run(schema, &mut FixNodes::new(context))
                });
            }
            if cuts < 2 {
                widened = self.type_arguments(widened);
            }
            let uncut = widened.schema.source.clone();
            for enabled in &self.rules {
                if let Fix::Cut(limit) = enabled.lint.fix()
                    && self.tool.needs_fix(enabled, &widened.schema)
                {
                    widened = widened.cut_to(limit, self.options);
                }
            }
            cuts += usize::from(!widened.schema.source.is(&uncut));
            let stages = [Stage::Recursion, Stage::Nodes, Stage::Depth];
            if widened.schema.source.is(&before) || !self.breaks(&widened.schema, &stages) {
                break;
            }
        }
        widened
    }

    fn type_arguments<'a>(&self, widened: Widened<'a>) -> Widened<'a> {
        let schema = &widened.schema;
        let lost = schema
            .root
            .get_members("properties")
            .iter()
            .filter(|(_, node)| node.is_object() && !portable::is_typed(schema, node));
        let untyped: FxHashMap<usize, Types> =
            lost.filter_map(|(name, node)| Some((node.id(), *self.typed_arguments.get(name.as_str())?))).collect();
        if untyped.is_empty() {
            widened
        } else {
            widened.after(|schema| engine::run(schema, &mut TypeArguments { schema, untyped }))
        }
    }

    fn end_recursion<'a>(&self, mut widened: Widened<'a>) -> Widened<'a> {
        for _ in 0..MOST_ROUNDS {
            if widened.schema.depth(Count::Json).is_some() {
                return widened;
            }
            widened = widened.after(|schema| engine::run(schema, &mut EndRecursion::new(schema, self.hints(schema))));
            widened.is_cut = true;
        }
        widened.cut_to(DepthLimit::for_size(bytes::DEEPEST_CUT), self.options)
    }

    fn bound_expansion<'a>(&self, widened: Widened<'a>) -> Widened<'a> {
        let most = SMALL_BYTES.max(widened.schema.root.bytes().saturating_mul(MOST_GROWTH));
        let holds = |schema: &Schema<'a>| size::expanded_bytes(schema) <= most;
        if holds(&widened.schema) {
            return widened;
        }
        let goal = Goal { shares: false, finish: &|widened| widened, holds: &holds };
        bytes::cut_depth(&widened, &goal, self.options)
            .unwrap_or_else(|| widened.cut_to(DepthLimit::for_size(2), self.options))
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
            widened.after(|schema| engine::run(schema, &mut DropLists { most, hints: self.hints(schema) }))
        };
        let smaller = bytes::greatest(0, widened.schema.root.bytes(), |most| goal.reach(&up_to(most)));
        smaller.or_else(|| bytes::cut_depth(&widened, &goal, self.options)).unwrap_or(widened)
    }

    fn reduce<'a>(&self, start: &Widened<'a>) -> Widened<'a> {
        let reduction = Reduction::of(&start.schema, self.hints(&start.schema));
        let without_types = Self { typed_arguments: FxHashMap::default(), ..self.clone() };
        let with = |detail: Detail| {
            let plan = if matches!(detail, Detail::Prose(_)) { self } else { &without_types };
            plan.fix(Widened::new(Schema::new(reduction.with(detail)), Presentation::Reduced))
        };
        let fitting =
            |detail: Detail| Some(with(detail)).filter(|reduced| !self.breaks(&reduced.schema, &[Stage::Size]));
        bytes::greatest(0, MOST_PROSE_BYTES, |length| fitting(Detail::Prose(length)))
            .or_else(|| fitting(Detail::Required))
            .unwrap_or_else(|| with(Detail::Names))
    }

    pub fn start<'a>(&self, original: &Schema<'a>) -> Widened<'a> {
        let mut start = Widened::new(original.clone(), Presentation::Capped);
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
