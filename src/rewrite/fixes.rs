//! The passes that apply the fixes of rules.

use rustc_hash::FxHashSet;

use crate::json::pointer;
use crate::rule::lint::{At, Context, Fix, Lint, Site};
use crate::schema::{Dialect, Types, walk};
use crate::widen::{Draft, Hints, Pass, respell};

/// A node that still breaks a rule after this many edits, and one for each property, is caught between two.
const MAX_EDITS: usize = 40;

/// Applies to each node the fixes of the rules that it breaks.
pub(super) struct FixNodes<'m, 'a> {
    context: Context<'m, 'a>,
    /// The ids of the subschemas under `$defs`.
    defined: FxHashSet<usize>,
}

impl<'m, 'a> FixNodes<'m, 'a> {
    pub fn new(context: Context<'m, 'a>) -> Self {
        let mut defined = FxHashSet::default();
        for (_, definition) in context.schema.root.get_members("$defs") {
            walk::descend(definition, |_, node| _ = defined.insert(node.id()));
        }
        Self { context, defined }
    }

    /// Applies the fix of the first rule that the draft breaks, and says whether there was one.
    fn fix_first(&self, draft: &mut Draft<'a>) -> bool {
        let (schema, is_in_definition) = (self.context.schema, self.defined.contains(&draft.id));
        self.context.lints.iter().any(|lint| {
            let (Lint::Node(lint), Fix::Edit(edit)) = (lint, lint.fix()) else { return false };
            let found = lint.check(Site { node: &draft.node, is_root: draft.is_root, is_in_definition, schema });
            let Some(violation) = found.filter(|violation| violation.is_fixable()) else { return false };
            let mut tokens = pointer::tokens(&violation.pointer);
            let (keyword, entry) = (tokens.next().unwrap_or_default(), tokens.next().unwrap_or_default());
            edit(draft, At { keyword: &keyword, entry: &entry }, &self.context);
            true
        })
    }
}

impl<'a> Pass<'a> for FixNodes<'_, 'a> {
    fn edit(&mut self, draft: &mut Draft<'a>, _levels_left: usize) {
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
        for _ in 0..MAX_EDITS + draft.node.get_members("properties").len() {
            if leaves_dialect {
                respell::as_draft_2020(draft, self.context.hints);
            }
            if !self.fix_first(draft) {
                return;
            }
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
    pub max_bytes: usize,
    pub hints: Hints<'s, 'a>,
}

impl<'a> Pass<'a> for DropLists<'_, 'a> {
    fn edit(&mut self, draft: &mut Draft<'a>, _levels_left: usize) {
        if draft.node.get("enum").is_some_and(|values| values.bytes() > self.max_bytes) {
            respell::into_description(draft, "enum", self.hints);
        }
    }
}

/// Gives the list of all types to each schema for any value that a rewrite made.
pub(super) struct SpellAnyValue;

impl<'a> Pass<'a> for SpellAnyValue {
    fn edit(&mut self, draft: &mut Draft<'a>, _levels_left: usize) {
        let is_bare = draft.node.keys().all(|name| matches!(name, "title" | "description"));
        if !draft.is_root && draft.node.source().is_none() && is_bare {
            draft.set("type", Types::ALL.to_json());
        }
    }
}
