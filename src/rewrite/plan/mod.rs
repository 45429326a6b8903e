//! `Plan`: the rules that one schema must meet, and the order in which their fixes are applied.

mod size;

use rustc_hash::FxHashMap;

use super::fixes::{FixNodes, SpellAnyValue};
use super::growth;
use super::options::RewriteOptions;
use super::steps::MAX_CUT_LEVELS;
use super::widened::{Overgrown, RewriteStep, Widened};
use crate::profile::AnyValue;
use crate::rule::lint::{Context, Fix, find_fixable};
use crate::rule_set::{Diagnostic, EnabledRule, ToolRules, portability_rules};
use crate::schema::cycles::{CycleKind, Cycles};
use crate::schema::{Count, Schema, Types};
use crate::widen::portable::{self, LeaveStrictMode, TypeArguments};
use crate::widen::recursion::{DetachRoot, EndRecursion};
use crate::widen::{Cut, DepthLimit, Hints, Tidy, root};

/// One fix can break another rule, so they are repeated, but not for ever.
const MAX_ROUNDS: usize = 6;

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
        Fix::EndRecursion(_) => Stage::Recursion,
        Fix::Edit(_) | Fix::EachNode(_) | Fix::GatherTargets => Stage::Nodes,
        Fix::Cut(_) => Stage::Depth,
        Fix::ShrinkBytes(_) | Fix::ShrinkCounts => Stage::Size,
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
    /// The bound on the rewrite's size, whatever the rules.
    max_bytes: usize,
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
        Self { tool, rules, options, typed_arguments: typed.collect(), max_bytes: growth::bound(original) }
    }

    /// For forms of a schema that may lose more than any rule asks, but must break none that it meets.
    pub fn for_smaller_forms(tool: &'p ToolRules<'p>, options: &'p RewriteOptions, schema: &Schema<'_>) -> Self {
        let rules = tool.fixed().filter(|enabled| !tool.needs_fix(enabled, schema)).collect();
        Self { tool, rules, options, typed_arguments: FxHashMap::default(), max_bytes: growth::bound(schema) }
    }

    /// Fixes what the making of such a form may have broken.
    pub fn complete<'a>(&self, original: &Schema<'a>, form: Widened<'a>) -> Result<Widened<'a>, Overgrown> {
        let form = if self.broken(&form.schema).next().is_some() { self.fix(form)? } else { form };
        Ok(if self.options.cut == Cut::Portable && form.is_cut { self.undo_new_faults(original, form) } else { form })
    }

    /// Fails if not even the names of its arguments can meet the rules within the bound on size.
    pub fn widen<'a>(&self, original: &Schema<'a>) -> Result<Widened<'a>, Overgrown> {
        let mut start = self.start(original);
        for enabled in self.in_stage(Stage::Depth).filter(|_| self.options.cut == Cut::Portable && original.irregular) {
            // Tidying may have met the limit, but left no level for what clients add.
            if let Fix::Cut(limit) = enabled.lint.fix()
                && self.tool.needs_fix(enabled, original)
                && !self.tool.needs_fix(enabled, &start.schema)
            {
                start = self.cut(&start, limit).unwrap_or(start);
            }
        }
        let mut widened = self.fix_with_size(&start)?;
        if self.options.cut == Cut::Portable && widened.is_cut {
            widened = self.undo_new_faults(original, widened);
        }
        let mut profiles = self.rules.iter().filter_map(|enabled| enabled.profile());
        if profiles.any(|profile| profile.0.file.any_value == AnyValue::Types) {
            widened = self.unless_worse(widened.after_within(&mut SpellAnyValue, self.max_bytes), widened);
        }
        Ok(widened)
    }

    /// The `reduced` presentation.
    pub fn reduced<'a>(&self, original: &Schema<'a>) -> Result<Widened<'a>, Overgrown> {
        self.reduce(&self.start(original))
    }

    /// Says of a diagnostic that is left what stood in the way of its fix.
    pub fn explain(&self, diagnostic: &mut Diagnostic, given_up: &[&EnabledRule<'_>], is_out_of_bounds: bool) {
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
                &format!("; given up, since its fix conflicts with {}, named earlier", names.join(" or "));
        } else if diagnostic.fix_flags.is_some() && is_out_of_bounds {
            diagnostic.violation.message +=
                &format!("; its fix would take more than the {} bytes that this rewrite may have", self.max_bytes);
        } else if diagnostic.fix_flags.is_some()
            && self.in_stage(Stage::Nodes).any(|enabled| enabled.rule.id == diagnostic.rule)
            && let Some(limit) = self.in_stage(Stage::Depth).next()
        {
            diagnostic.violation.message += &format!("; its fix conflicts with {}", limit.title());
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

    fn unless_worse<'a>(&self, new: Result<Widened<'a>, Overgrown>, old: Widened<'a>) -> Widened<'a> {
        let is_no_worse = |new: &Widened<'a>| {
            new.bytes() <= self.max_bytes && self.broken(&new.schema).count() <= self.broken(&old.schema).count()
        };
        new.ok().filter(is_no_worse).unwrap_or(old)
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
        let lints: Vec<_> = portability_rules().iter().map(|enabled| &*enabled.lint).collect();
        for _ in 0..MAX_ROUNDS {
            let is_new = |enabled: &&EnabledRule<'_>| {
                !guarded.rules.iter().any(|known| std::ptr::eq(*known, *enabled))
                    && !self.tool.needs_fix(enabled, original)
            };
            let broken = portability_rules().iter().zip(find_fixable(&lints, &widened.schema));
            let new: Vec<_> =
                broken.filter_map(|(enabled, is_broken)| is_broken.then_some(enabled)).filter(is_new).collect();
            if new.is_empty() {
                break;
            }
            guarded.rules.extend(new);
            widened = self.unless_worse(guarded.fix(widened.clone()), widened);
        }
        if portable::looks_strict(&widened.schema)
            && (portable::has_blank(&widened.schema) || !portable::looks_strict(original))
        {
            widened = self.unless_worse(Ok(widened.after(&mut LeaveStrictMode)), widened);
        }
        widened
    }

    /// Everything but size. Depth comes last in each round, since an edit may add levels.
    fn fix<'a>(&self, mut widened: Widened<'a>) -> Result<Widened<'a>, Overgrown> {
        let forbids = |kind| self.rules.iter().any(|it| matches!(it.lint.fix(), Fix::EndRecursion(own) if own == kind));
        let is_acyclic = self.forbids_references() || forbids(CycleKind::Any);
        let mut cuts = 0;
        for _ in 0..MAX_ROUNDS {
            let before = widened.schema.source.clone();
            if is_acyclic {
                widened = self.end_recursion(widened, CycleKind::Any)?;
            } else if forbids(CycleKind::Required) {
                widened = self.end_recursion(widened, CycleKind::Required)?;
            }
            if self.forbids_references() {
                widened = self.bound_expansion(widened)?;
            }
            if self.breaks(&widened.schema, &[Stage::Nodes]) {
                let schema = &widened.schema;
                let lints = self.in_stage(Stage::Nodes).map(|enabled| &*enabled.lint).collect();
                let (hints, is_gemini) = (self.hints(schema), self.tool.is_gemini());
                let context = Context { schema, hints, stays_shallow: cuts >= 2, is_gemini, lints };
                widened = widened.after_within(&mut FixNodes::new(context), self.ceiling())?;
            }
            if cuts < 2 {
                widened = self.type_arguments(widened);
            }
            let uncut = widened.schema.source.clone();
            for enabled in &self.rules {
                if let Fix::Cut(limit) = enabled.lint.fix()
                    && self.tool.needs_fix(enabled, &widened.schema)
                {
                    widened = self.cut(&widened, limit)?;
                }
            }
            cuts += usize::from(!widened.schema.source.is(&uncut));
            let stages = [Stage::Recursion, Stage::Nodes, Stage::Depth];
            if widened.schema.source.is(&before) || !self.breaks(&widened.schema, &stages) {
                break;
            }
        }
        Ok(widened)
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
        if untyped.is_empty() { widened } else { widened.after(&mut TypeArguments { schema, untyped }) }
    }

    fn end_recursion<'a>(&self, mut widened: Widened<'a>, kind: CycleKind) -> Result<Widened<'a>, Overgrown> {
        for _ in 0..MAX_ROUNDS {
            let cycles = Cycles::of(&widened.schema, kind);
            let is_finite = || kind == CycleKind::Required || widened.schema.depth(Count::Json).is_some();
            if cycles.closing.is_empty() && is_finite() {
                return Ok(widened);
            }
            let schema = &widened.schema;
            widened =
                widened.after_within(&mut EndRecursion::new(schema, cycles, self.hints(schema)), self.ceiling())?;
            widened.is_cut = true;
        }
        self.cut(&widened, DepthLimit::for_size(MAX_CUT_LEVELS))
    }

    pub fn start<'a>(&self, original: &Schema<'a>) -> Widened<'a> {
        let mut start = Widened::new(original.clone(), RewriteStep::Fixes);
        if original.irregular {
            start = start.after(&mut Tidy);
        }
        let schema = &start.schema;
        let gains_type = || {
            (schema.dialect.ref_hides_siblings() && schema.root.has("$ref"))
                || (Types::declared(&schema.root) != Some(Types::OBJECT) && self.breaks(schema, &[Stage::Nodes]))
        };
        if schema.all_targets().any(|target| target.pointer.is_empty()) && gains_type() {
            return start.after(&mut DetachRoot);
        }
        start
    }
}
