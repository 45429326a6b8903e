//! The passes that mend the rules of profiles.

use super::draft::Draft;
use super::engine::Pass;
use super::hull::is_any;
use super::reduce::flatten_root;
use super::respell;
use super::sketch::Hints;
use crate::inspect::Demand;
use crate::json::{Json, pointer};
use crate::rule::{Breach, Site};
use crate::schema::{Dialect, Schema, Types, keyword};

/// A node that still breaks a rule after this many edits is caught between two.
const MOST_EDITS: usize = 64;

/// A rule whose mend another one undid.
pub(super) struct Conflict {
    pub rule: &'static str,
    pub with: String,
}

pub(super) fn title(demand: &Demand<'_>) -> String {
    let profile = demand.profile.map(|(profile, _)| format!(" of {}", profile.name()));
    format!("`{}`{}", demand.rule.id, profile.unwrap_or_default())
}

pub(super) struct Mends<'m, 'a> {
    schema: &'m Schema<'a>,
    demands: &'m [&'m Demand<'m>],
    hints: Hints<'m, 'a>,
    /// Whether a mend must add no level, since a limit on depth undid the ones that did.
    pub stays_shallow: bool,
    conflicts: &'m mut Vec<Conflict>,
}

impl<'m, 'a> Mends<'m, 'a> {
    pub fn new(
        schema: &'m Schema<'a>,
        demands: &'m [&'m Demand<'m>],
        hint_bytes: usize,
        conflicts: &'m mut Vec<Conflict>,
    ) -> Self {
        Self { schema, demands, hints: Hints::new(schema, hint_bytes), stays_shallow: false, conflicts }
    }

    fn has(&self, id: &str) -> bool {
        self.demands.iter().any(|demand| demand.rule.id == id)
    }

    fn refuses(&self, name: &str) -> bool {
        self.demands.iter().any(|demand| demand.rule.id == "unsupported-keyword" && demand.terms.refuses(name))
    }

    fn first_breach(&self, draft: &Draft<'a>) -> Option<(&'m Demand<'m>, Breach)> {
        let site = Site { node: &draft.node, is_root: draft.is_root };
        // `link` moves the targets.
        let mut demands = self.demands.iter().filter(|demand| demand.rule.id != "ref-location");
        demands.find_map(|demand| Some((*demand, demand.in_node(site).filter(|breach| !breach.is_final)?)))
    }

    fn mend(&self, draft: &mut Draft<'a>, demand: &Demand<'_>, breach: &Breach) {
        let name = pointer::tokens(&breach.pointer).next().unwrap_or_default();
        match demand.rule.id {
            "root-combinator" | "type-sibling" if draft.is_root && keyword::lookup(&name).evaluates() => {
                flatten_root(self.schema, draft, self.hints);
            }
            "array-items" | "type-list" if self.stays_shallow && !draft.is_root => {
                respell::into_description(draft, "type", self.hints)
            }
            "enum-type" | "undeclared-required" if self.stays_shallow => {
                respell::into_description(draft, &name, self.hints)
            }
            "object-keyword" if self.stays_shallow && !draft.is_root => {
                respell::into_description(draft, &name, self.hints)
            }
            "unsupported-keyword" if self.stays_shallow && name == "const" => {
                respell::into_description(draft, &name, self.hints)
            }
            "type-sibling" => respell::move_type_into_branches(draft),
            "boolean-schema" => respell::booleans_as_objects(draft, &name),
            "array-items" => respell::add_open(draft, "items", Json::empty()),
            "implicitly-closed" => respell::add_open(draft, "additionalProperties", Json::Bool(true)),
            "tuple-items" => respell::tuple_as_list(draft, self.hints),
            "undeclared-required" => respell::declare_required(draft),
            "type-list" | "enum-type" | "object-keyword" => respell::one_type_each(draft, &name),
            "unsupported-keyword" => {
                // Applicators first, since merging them brings in further keywords.
                let mut refused: Vec<String> = draft
                    .node
                    .keys()
                    .filter(|name| demand.terms.refuses(name) && *name != "x-mcp-header")
                    .map(str::to_owned)
                    .collect();
                refused.sort_by_key(|name| !matches!(name.as_str(), "$ref" | "allOf"));
                refused.iter().for_each(|name| {
                    respell::without(self.schema, draft, name, self.hints, |other| !self.refuses(other))
                });
            }
            _ => respell::into_description(draft, &name, self.hints),
        }
    }
}

impl<'a> Pass<'a> for Mends<'_, 'a> {
    fn edit(&mut self, draft: &mut Draft<'a>, _room: usize) {
        let leaves_dialect = draft.dialect != Dialect::Draft2020 && self.refuses("$schema");
        let dangles = draft.has("$ref") && self.schema.target(&draft.node).is_none();
        if dangles && (self.has("unresolved-ref") || self.has("ref-location")) {
            draft.drop("$ref");
        }
        if draft.is_root && self.has("root-not-object") {
            respell::root_as_object(draft);
        }
        if self.has("object-keyword")
            && Types::declared(&draft.node) == Some(Types::OBJECT)
            && !self.has("type-sibling")
        {
            respell::type_branches(draft);
        }
        let mut last: Option<&Demand<'_>> = None;
        for count in 0..=MOST_EDITS {
            if leaves_dialect {
                respell::as_draft_2020(draft, self.hints);
            }
            let Some((demand, breach)) = self.first_breach(draft) else { return };
            if count == MOST_EDITS {
                let other = last.filter(|last| last.rule.id != demand.rule.id);
                self.conflicts.extend(other.map(|other| Conflict { rule: demand.rule.id, with: title(other) }));
            } else {
                self.mend(draft, demand, &breach);
                last = Some(demand);
            }
        }
    }

    fn gathers_targets(&self) -> bool {
        self.has("ref-location")
    }

    fn keeps_idle_definitions(&self) -> bool {
        !self.refuses("$defs") && !self.refuses("definitions")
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
