//! The passes that apply the fixes of rules.

use crate::json::pointer;
use crate::rule::lint::{Context, Fix, Lint, Site};
use crate::rule_set::EnabledRule;
use crate::schema::{Dialect, Schema, Types};
use crate::widen::engine::Pass;
use crate::widen::hull::is_any;
use crate::widen::{Draft, Hints, respell};

/// A node that still breaks a rule after this many edits is caught between two.
const MOST_EDITS: usize = 64;

/// A rule whose fix another one undid.
pub(super) struct Conflict {
    pub rule: &'static str,
    pub with: String,
}

/// Applies to each node the fixes of the rules that it breaks.
pub(super) struct FixNodes<'m, 'a> {
    rules: &'m [&'m EnabledRule<'m>],
    context: Context<'m, 'a>,
    conflicts: &'m mut Vec<Conflict>,
}

impl<'m, 'a> FixNodes<'m, 'a> {
    pub fn new(
        schema: &'m Schema<'a>,
        rules: &'m [&'m EnabledRule<'m>],
        hint_bytes: usize,
        stays_shallow: bool,
        conflicts: &'m mut Vec<Conflict>,
    ) -> Self {
        let lints = rules.iter().map(|enabled| &*enabled.lint).collect();
        Self {
            rules,
            context: Context { schema, hints: Hints::new(schema, hint_bytes), stays_shallow, lints },
            conflicts,
        }
    }

    /// Applies the fix of the first rule that the draft breaks, and returns that rule.
    fn fix_first(&self, draft: &mut Draft<'a>) -> Option<&'m EnabledRule<'m>> {
        self.rules.iter().copied().find(|enabled| {
            let (Lint::Node(lint), Fix::Edit(edit)) = (&*enabled.lint, enabled.lint.fix()) else { return false };
            let found = lint.check(Site { node: &draft.node, is_root: draft.is_root });
            let Some(violation) = found.filter(|violation| violation.is_fixable()) else { return false };
            edit(draft, &pointer::tokens(&violation.pointer).next().unwrap_or_default(), &self.context);
            true
        })
    }
}

impl<'a> Pass<'a> for FixNodes<'_, 'a> {
    fn edit(&mut self, draft: &mut Draft<'a>, _room: usize) {
        for lint in &self.context.lints {
            match lint.fix() {
                Fix::EachNode(edit) => edit(draft, &self.context),
                Fix::GatherTargets => self.context.drop_dangling_reference(draft),
                _ => {}
            }
        }
        for lint in &self.context.lints {
            if let Lint::Node(lint) = lint {
                lint.prepare(draft);
            }
        }
        let leaves_dialect = draft.dialect != Dialect::Draft2020 && self.context.rejects("$schema");
        let mut last_two = [None; 2];
        for _ in 0..MOST_EDITS {
            if leaves_dialect {
                respell::as_draft_2020(draft, self.context.hints);
            }
            let Some(fixed) = self.fix_first(draft) else { return };
            last_two = [last_two[1], Some(fixed)];
        }
        if let [Some(undone), Some(last)] = last_two
            && undone.rule.id != last.rule.id
        {
            self.conflicts.push(Conflict { rule: undone.rule.id, with: last.title() });
        }
    }

    fn gathers_targets(&self) -> bool {
        self.context.lints.iter().any(|lint| matches!(lint.fix(), Fix::GatherTargets))
    }

    fn keeps_idle_definitions(&self) -> bool {
        !self.context.rejects("$defs") && !self.context.rejects("definitions")
    }
}

/// Drops each `enum` of more than so many bytes.
pub(super) struct DropLists<'s, 'a> {
    pub most: usize,
    pub hints: Hints<'s, 'a>,
}

impl<'a> Pass<'a> for DropLists<'_, 'a> {
    fn edit(&mut self, draft: &mut Draft<'a>, _room: usize) {
        if draft.node.get("enum").is_some_and(|values| values.bytes() > self.most) {
            respell::into_description(draft, "enum", self.hints);
        }
    }
}

/// Gives the list of all types to each schema for any value that a rewrite made.
pub(super) struct SpellAnyValue;

impl<'a> Pass<'a> for SpellAnyValue {
    fn edit(&mut self, draft: &mut Draft<'a>, _room: usize) {
        if !draft.is_root && draft.node.source().is_none() && is_any(&draft.node) {
            draft.set("type", Types::ALL.to_json());
        }
    }
}
