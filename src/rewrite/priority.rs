//! Where profiles conflict, the first is met whole, and each later one as far as it can be.

use super::options::RewriteOptions;
use super::plan::Plan;
use super::widened::Widened;
use crate::rule_set::{EnabledRule, ToolRules};
use crate::schema::Schema;

pub(super) struct Resolved<'p, 'a> {
    pub plan: Plan<'p>,
    /// `None` if the bound on size allows no rewrite.
    pub widened: Option<Widened<'a>>,
    pub given_up: Vec<&'p EnabledRule<'p>>,
}

pub(super) fn widen<'p, 'a>(
    tool: &'p ToolRules<'p>,
    options: &'p RewriteOptions,
    original: &Schema<'a>,
) -> Resolved<'p, 'a> {
    let attempt = |left_out: &[&EnabledRule<'_>]| {
        let rules = tool.fixed().filter(|rule| !left_out.iter().any(|other| std::ptr::eq(*other, *rule)));
        let plan = Plan::new(tool, rules.collect(), options, original);
        let widened = plan.widen(original).ok();
        (plan.broken(widened.as_ref().map_or(original, |widened| &widened.schema)).count(), plan, widened)
    };
    let (broken, plan, widened) = attempt(&[]);
    let mut waiting: Vec<&EnabledRule<'_>> = tool.fixed().filter(|rule| rule.rank > 0).collect();
    if broken == 0 || waiting.is_empty() {
        return Resolved { plan, widened, given_up: Vec::new() };
    }

    let (unfixable, mut plan, mut widened) = attempt(&waiting);
    let mut given_up = Vec::new();
    waiting.reverse();
    while let Some(rule) = waiting.pop() {
        if tool.needs_fix(rule, widened.as_ref().map_or(original, |widened| &widened.schema)) {
            match attempt(&[&waiting[..], &given_up].concat()) {
                (broken, better_plan, better) if broken <= unfixable => (plan, widened) = (better_plan, better),
                _ => given_up.push(rule),
            }
        }
    }
    Resolved { plan, widened, given_up }
}
