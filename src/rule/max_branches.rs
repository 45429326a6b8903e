use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::parameters::Maximum;
use super::{Rule, Violation};
use crate::json::Json;
use crate::widen::{Draft, respell};

pub(super) const RULE: Rule = Rule {
    id: "max-branches",
    summary: "A union has too many branches",
    why: "The rewrite makes it a union of shorter unions, which accepts the same.",
    before: "anyOf: 600 branches",
    after: "anyOf: 2 unions of 300 branches",
    configure: lint::node::<MaxBranches>,
};

#[derive(Debug, Deserialize)]
struct MaxBranches {
    limit: Maximum,
}

impl NodeLint for MaxBranches {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let found = self.limit.check(node.get_items("anyOf").len(), "branches")?;
        Some(Violation { is_unfixable: self.limit.get() < 2, ..Violation::on("anyOf", found.message) })
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn fix<'a>(draft: &mut Draft<'a>, At { keyword, .. }: At<'_>, context: &Context<'_, 'a>) {
    if context.stays_shallow {
        return respell::into_description(draft, keyword, context.hints);
    }
    let branches = draft.node.get_items(keyword);
    let halves = branches.chunks(branches.len().div_ceil(2).max(1));
    let halves = Json::array(halves.map(|half| Json::fields([("anyOf", Json::array(half.iter().cloned()))])));
    draft.note(keyword, "respelled");
    draft.set(keyword, halves);
}
