//! A catalog as a proxy serves it: rewritten, and under a strict profile translated, within one budget.

use crate::calls::StrictSchema;
use crate::catalog::Catalog;
use crate::check::check;
use crate::diagnostic::Severity;
use crate::json::splice;
use crate::limits::Limits;
use crate::profile::Profile;
use crate::rewrite::{RewriteOptions, Rewritten, Unfixed, rewrite};
use crate::rule_set::RuleSet;

/// The outcome of [`serve`]. Each list has the tools in the same order.
pub(crate) struct Served {
    /// The tools as the client gets them.
    pub catalog: Catalog,
    /// What became of each tool. Its errors are those of `catalog`, and its text is that before any translation.
    pub rewritten: Rewritten,
    /// Under a strict profile, the way back from each tool's calls. Otherwise empty.
    pub strict: Vec<Option<StrictSchema>>,
}

/// Rewrites `original` for `limits`, and translates it if a profile is strict. A budget counts the translated text.
pub(crate) fn serve(original: &Catalog, limits: &Limits, options: &RewriteOptions) -> Served {
    if !limits.profiles.iter().any(Profile::is_strict) {
        let rewritten = rewrite(original, limits, options);
        return Served { catalog: original.with_text(rewritten.text().to_owned()), rewritten, strict: Vec::new() };
    }
    let without_budget = Limits { max_catalog_tokens: None, ..limits.clone() };
    let in_full = |text: &str| StrictSchema::parse("", text).ok();
    let mut served = translate(original, rewrite(original, &without_budget, options), in_full);
    if RuleSet::new(limits).token_budget().is_some_and(|budget| served.catalog.tokens() > budget) {
        let served_as = |text: &str| Some(terse(text)?.text().to_owned());
        let options = RewriteOptions { served_as: Some(served_as), ..options.clone() };
        served = translate(original, rewrite(original, limits, &options), terse);
    }
    served.find_errors(limits);
    served
}

fn terse(schema: &str) -> Option<StrictSchema> {
    StrictSchema::parse_terse("", schema).ok()
}

fn translate(original: &Catalog, rewritten: Rewritten, to_strict: fn(&str) -> Option<StrictSchema>) -> Served {
    let loose = original.with_text(rewritten.text().to_owned());
    let strict = loose.map_tools(|tool| to_strict(loose.text().get(tool.schema_span.clone()?)?));
    let edits: Vec<_> = (loose.tools.iter().zip(&strict))
        .filter_map(|(tool, strict)| Some((tool.schema_span.clone()?, strict.as_ref()?.text().to_owned())))
        .collect();
    Served { catalog: loose.with_text(splice(loose.text(), &edits)), rewritten, strict }
}

impl Served {
    /// Replaces the errors of the rewrite, most of which the translation has fixed, with those that are left.
    fn find_errors(&mut self, limits: &Limits) {
        let Rewritten { tools, errors, .. } = &mut self.rewritten;
        errors.clear();
        tools.iter_mut().for_each(|tool| tool.errors.clear());
        for found in check(&self.catalog, limits).findings.into_iter().filter(|it| it.severity == Severity::Error) {
            let tool = tools.iter_mut().find(|tool| Some(&tool.name) == found.tool.as_ref());
            let error = Unfixed { rule: found.rule, pointer: found.pointer, message: found.message };
            tool.map_or(&mut *errors, |tool| &mut tool.errors).push(error);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn catalog() -> Catalog {
        let tool = |n: usize| {
            let record = |inner| json!({"type": "object", "required": ["b"], "properties": {"a": inner, "b": {"type": "string", "description": "A thing. More."}}});
            let schema = (0..2 + n % 5).fold(json!({"enum": [n, "x"]}), |inner, _| record(inner));
            json!({"name": format!("t{n}"), "description": "Does a thing. It is long.", "inputSchema": schema})
        };
        Catalog::parse("tools", (0..20).map(tool).collect::<Value>().to_string()).unwrap()
    }

    fn within(budget: usize) -> Served {
        let limits = Limits::default().with_profile(Profile::builtin("openai-strict").unwrap());
        serve(&catalog(), &limits.with_max_catalog_tokens(budget), &RewriteOptions::default())
    }

    #[test]
    fn a_budget_counts_what_strict_mode_writes() {
        for budget in [3000, 1600, 1000] {
            let served = within(budget);
            assert!((budget * 8 / 10..=budget).contains(&served.catalog.tokens()), "{}", served.catalog.tokens());
            assert!(served.rewritten.errors.is_empty());
            assert!(served.rewritten.tools.iter().all(|tool| tool.errors.is_empty()));
        }
    }

    #[test]
    fn strict_mode_keeps_required_arguments_and_reports_a_budget_that_they_exceed() {
        let served = within(100);
        assert_eq!(served.rewritten.errors[0].rule, "max-catalog-tokens");
        assert!(served.strict.iter().flatten().all(|strict| strict.text().contains(r#""required":["b"]"#)));
    }
}
