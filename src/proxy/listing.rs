//! What becomes of a page of `tools/list`.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::tools::{Listed, Tools};
use super::{ProxyOptions, Session, retrieve};
use crate::calls::{CallMode, StrictSchema};
use crate::cap::NOTICE_KEY;
use crate::json::{Json, splice};
use crate::mcp::message::Fields;
use crate::rewrite::{Presentation, RewriteOptions, Rewritten, rewrite, widen_output};
use crate::rule_set::RuleSet;
use crate::{Catalog, Limits, Severity, check};

/// A strict schema is longer than the one that it is made from, so a budget for it is found by trying.
const MOST_STRICT_TRIES: usize = 6;

/// The tools as the client gets them.
struct Advertised {
    catalog: Catalog,
    rewritten: Rewritten,
    /// One for each tool, in strict mode.
    strict: Vec<Option<StrictSchema>>,
}

impl Session {
    /// The new page, and whether the server has a retrieval tool of its own, as a second proxy does.
    pub(super) fn page(&self, result: &str, is_first: bool) -> Option<(String, bool)> {
        let (tools, limits) = (&self.tools, &self.options.limits);
        let page = Fields::of_line(result)?.0.pop()?;
        let (list, served) = (page.span_of("tools")?, page.list("tools")?);
        let names: Vec<String> = served.iter().map(|tool| tool.string("name").unwrap_or_default()).collect();
        if is_first && page.string("nextCursor").is_none() {
            limits.idle_globs_among(&names).for_each(|glob| self.warn(&format!("`{glob}` matches no tool")));
        }
        let is_ours = |name: &String| tools.capper.is_some() && *name == tools.retrieve_name;
        let kept = served.iter().zip(&names).filter(|(_, name)| !is_ours(name) && !limits.hides(name));
        let mut kept: Vec<String> = kept.map(|(tool, _)| with_room_for_notice(tool, tools)).collect();
        let count = kept.len();
        if is_first && tools.capper.is_some() {
            match RuleSet::new(limits).refuses_count(count + 1) {
                true => {
                    self.warn(&format!("{} is not listed, since the provider takes no more tools", tools.retrieve_name))
                }
                false => kept.extend(retrieve::definition(tools)),
            }
        }
        let is_same = kept.len() == served.len() && kept.iter().zip(&served).all(|(new, old)| new == old.text());
        let text = if is_same { result.to_owned() } else { splice(result, &[(list, format!("[{}]", kept.join(",")))]) };

        let is_chained = names.iter().any(is_ours);
        let Ok(original) = Catalog::parse("tools/list", text.as_str()) else { return Some((text, is_chained)) };
        let advertised = advertise(&original, &self.options, tools.capper.as_ref().map(|_| &tools.retrieve_name));
        self.remember(&original, &advertised);
        self.report(&advertised, count);
        Some((advertised.catalog.text().to_owned(), is_chained))
    }

    fn remember(&self, original: &Catalog, Advertised { catalog, rewritten, strict }: &Advertised) {
        let judges_calls = self.options.calls != CallMode::Pass;
        for (index, (old, new)) in original.tools.iter().zip(&catalog.tools).enumerate() {
            let text_at = |catalog: &Catalog, span: Option<&Range<usize>>| {
                catalog.text().get(span?.clone()).map(Arc::<str>::from)
            };
            let strict = strict.get(index).cloned().flatten();
            let is_simplified = strict.is_some()
                || rewritten.tools.get(index).is_some_and(|tool| tool.presentation != Presentation::Unchanged);
            let description =
                original.description_of(old).filter(|text| Some(text) != catalog.description_of(new).as_ref());
            self.tools.remember(Listed {
                name: old.name.clone(),
                is_simplified,
                input_schema: text_at(original, old.schema_span.as_ref().filter(|_| is_simplified || judges_calls)),
                description: description.as_ref().and_then(Json::as_str).map(str::to_owned),
                output_schema: text_at(
                    catalog,
                    new.output_schema.as_ref().map(|output| &output.value).filter(|_| self.tools.capper.is_some()),
                ),
                strict,
                ..Listed::default()
            });
        }
    }

    fn report(&self, Advertised { catalog, rewritten, strict }: &Advertised, count: usize) {
        let changed: Vec<_> =
            rewritten.tools.iter().filter(|tool| tool.presentation != Presentation::Unchanged).collect();
        for tool in &changed {
            self.journal.record(
                "rewrite",
                &tool.name,
                (tool.before.bytes, tool.after.bytes),
                ("rules", tool.fixed.clone().into()),
            );
        }
        let rules: BTreeSet<&str> = changed.iter().flat_map(|tool| tool.fixed.iter().copied()).collect();
        if !strict.is_empty() {
            (self.journal.note)(&format!("translated {count} tools for strict mode"));
        } else if !changed.is_empty() {
            (self.journal.note)(&format!(
                "rewrote {} of {count} tools, for {}",
                changed.len(),
                Vec::from_iter(rules).join(", ")
            ));
        }

        let warn = |tool: Option<&String>, rule: &str, message: &str| {
            self.warn(&tool.map_or_else(|| format!("{rule}: {message}"), |name| {
                format!("`{name}`: {rule} is left: {message}. That can fail every request; `--hide {name}` saves the other tools")
            }));
        };
        for tool in &rewritten.tools {
            tool.warning.iter().for_each(|warning| self.warn(&format!("`{}`: {warning}", tool.name)));
            tool.errors
                .iter()
                .filter(|_| strict.is_empty())
                .for_each(|error| warn(Some(&tool.name), error.rule, &error.message));
        }
        if strict.is_empty() {
            return rewritten.errors.iter().for_each(|error| warn(None, error.rule, &error.message));
        }
        let findings = check(catalog, &self.options.limits).findings;
        findings
            .iter()
            .filter(|found| found.severity == Severity::Error)
            .for_each(|found| warn(found.tool.as_ref(), found.rule, &found.message));
    }
}

/// The tool with an output schema that its capped results satisfy.
fn with_room_for_notice(tool: &Fields<'_>, tools: &Tools) -> String {
    let edit = || {
        tools.limit_for(&tool.string("name")?)?;
        let (span, widened) = (
            tool.span_of("outputSchema")?,
            widen_output(tool.json("outputSchema").filter(Json::is_object)?, NOTICE_KEY),
        );
        Some((span.start - tool.span.start..span.end - tool.span.start, widened))
    };
    splice(tool.text(), edit().as_slice())
}

fn advertise(original: &Catalog, options: &ProxyOptions, own_tool: Option<&String>) -> Advertised {
    let rewrite_options = RewriteOptions { own_tool: own_tool.cloned(), ..options.rewrite.clone() };
    let attempt = |limits: &Limits| {
        let rewritten = rewrite(original, limits, &rewrite_options);
        let catalog = original.with_text(rewritten.text().to_owned());
        if !options.is_strict() {
            return Advertised { catalog, rewritten, strict: Vec::new() };
        }
        let strict =
            catalog.map_tools(|tool| StrictSchema::parse("", catalog.text().get(tool.schema_span.clone()?)?).ok());
        let edits = catalog
            .tools
            .iter()
            .zip(&strict)
            .filter_map(|(tool, strict)| Some((tool.schema_span.clone()?, strict.as_ref()?.text().to_owned())));
        Advertised { catalog: catalog.with_text(splice(catalog.text(), &edits.collect::<Vec<_>>())), rewritten, strict }
    };
    let mut advertised = attempt(&options.limits);
    if let Some(budget) = options.limits.max_catalog_tokens.filter(|_| options.is_strict()) {
        let mut limits = options.limits.clone();
        for _ in 0..MOST_STRICT_TRIES {
            let tokens = advertised.catalog.tokens();
            if tokens <= budget {
                break;
            }
            let loose = original.with_text(advertised.rewritten.text().to_owned()).tokens();
            limits.max_catalog_tokens = Some((loose as f64 * 0.97 * budget as f64 / tokens as f64) as usize);
            advertised = attempt(&limits);
        }
    }
    advertised
}
