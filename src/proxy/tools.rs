//! What becomes of a page of `tools/list`, and what is remembered of it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::bounded::Bounded;
use super::journal::Journal;
use super::{ProxyOptions, retrieve};
use crate::cap::{CapOptions, Capper, NOTICE_KEY, OptionsError, OutputSchema};
use crate::json::{Json, splice};
use crate::mcp::message::Fields;
use crate::rewrite::{Presentation, rewrite, widen_output};
use crate::{Catalog, ToolRewrite};

const MOST_TOOLS: usize = 100_000;
const MOST_NAMES_SHOWN: usize = 50;

/// An output schema as the client holds it. Most are never needed, so it is compiled on first use.
struct Advertised {
    text: String,
    compiled: OnceLock<Option<OutputSchema>>,
}

/// What is remembered of a tool that was listed.
struct Listed {
    name: String,
    /// Its input schema before it was rewritten, if it was.
    original: Option<Arc<str>>,
    output_schema: Option<Arc<Advertised>>,
}

pub(super) struct Tools {
    /// `None` if results are not capped.
    pub capper: Option<Capper>,
    /// The name under which the proxy's own tool is listed.
    pub retrieve_name: String,
    own_cappers: BTreeMap<String, Option<Capper>>,
    listed: Mutex<Bounded<Listed>>,
}

impl Tools {
    pub fn new(options: &ProxyOptions) -> Result<Self, OptionsError> {
        let retrieve_name = retrieve::name_for(options.name.as_deref());
        let capper = |cap: &CapOptions, limit| {
            Capper::new(CapOptions { limit, retrieve_tool: Some(retrieve_name.clone()), ..cap.clone() })
        };
        let mut own_cappers = BTreeMap::new();
        for (name, limit) in &options.tool_limits {
            own_cappers.insert(
                name.clone(),
                options.cap.as_ref().zip(*limit).map(|(cap, limit)| capper(cap, limit)).transpose()?,
            );
        }
        let capper = options.cap.as_ref().map(|cap| capper(cap, cap.limit)).transpose()?;
        Ok(Self { capper, retrieve_name, own_cappers, listed: Mutex::new(Bounded::new(MOST_TOOLS)) })
    }

    /// The same settings, before any list has passed.
    pub fn unlisted(&self) -> Self {
        Self {
            capper: self.capper.clone(),
            retrieve_name: self.retrieve_name.clone(),
            own_cappers: self.own_cappers.clone(),
            listed: Mutex::new(Bounded::new(MOST_TOOLS)),
        }
    }

    /// `None` if the tool's results pass as they are.
    pub fn limit_for(&self, name: &str) -> Option<&Capper> {
        self.own_cappers.get(name).unwrap_or(&self.capper).as_ref()
    }

    /// The same, keeping to the output schema that was advertised.
    pub fn capper_for(&self, name: &str) -> Option<Capper> {
        let capper = self.limit_for(name)?;
        let Some(advertised) = self.listed.lock().get(name).map(|listed| listed.output_schema.clone()) else {
            // The client may hold a list from an earlier process.
            return Some(capper.with_output_schema(OutputSchema::unknown()));
        };
        let Some(advertised) = advertised else { return Some(capper.clone()) };
        let compile = || OutputSchema::of(&Json::parse(&advertised.text).ok()?).ok();
        Some(
            capper.with_output_schema(
                advertised.compiled.get_or_init(compile).clone().unwrap_or_else(OutputSchema::unknown),
            ),
        )
    }

    /// `name` may have a client's prefix. The error is for the model.
    pub fn original_schema(&self, name: &str) -> Result<Arc<str>, String> {
        let listed = self.listed.lock();
        // Clients also replace the characters that providers refuse.
        let plain = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "_");
        let wanted = plain(name);
        let is_meant = |tool: &&Listed| {
            wanted.strip_suffix(&plain(&tool.name)).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('_'))
        };
        if let Some(tool) = listed.values().filter(is_meant).max_by_key(|tool| (tool.name == name, tool.name.len())) {
            return tool
                .original
                .clone()
                .ok_or_else(|| format!("`{}` was not simplified: its listed schema is whole.", tool.name));
        }
        let simplified = listed.values().filter(|tool| tool.original.is_some()).map(|tool| tool.name.as_str());
        Err(match simplified.take(MOST_NAMES_SHOWN).collect::<Vec<_>>().join(", ") {
            _ if listed.values().next().is_none() => {
                "No tool has been listed since this server was started.".to_owned()
            }
            names if names.is_empty() => {
                "This server has no such tool, and none of its schemas was simplified.".to_owned()
            }
            names => format!("This server has no such tool. These were simplified: {names}."),
        })
    }

    /// The new page, and whether the server has a retrieval tool of its own, as a second proxy does.
    pub fn page(
        &self,
        result: &str,
        is_first: bool,
        options: &ProxyOptions,
        journal: &Journal,
    ) -> Option<(String, bool)> {
        let page = Fields::of_line(result)?.0.pop()?;
        let (list, tools) = (page.span_of("tools")?, page.list("tools")?);
        let is_ours =
            |tool: &Fields<'_>| self.capper.is_some() && tool.string("name").as_deref() == Some(&self.retrieve_name);
        let is_chained = tools.iter().any(is_ours);
        let mut edits: Vec<_> =
            tools.iter().filter_map(|tool| Some((tool.span_of("outputSchema")?, self.advertise(tool)?))).collect();
        let added = (is_first && self.capper.is_some()).then(|| retrieve::definition(&self.retrieve_name));
        if is_chained {
            let kept = tools.iter().filter(|tool| !is_ours(tool)).map(|tool| {
                let inside = edits.iter().filter(|(span, _)| tool.span.contains(&span.start));
                let shifted =
                    inside.map(|(span, text)| (span.start - tool.span.start..span.end - tool.span.start, text.clone()));
                splice(tool.text(), &shifted.collect::<Vec<_>>())
            });
            edits = vec![(list, format!("[{}]", kept.chain(added).collect::<Vec<_>>().join(",")))];
        } else if let Some(added) = added {
            edits.push((list.end - 1..list.end - 1, if tools.is_empty() { added } else { format!(",{added}") }));
        }
        let text = splice(result, &edits);

        let Ok(catalog) = Catalog::parse("tools/list", text.as_str()) else { return Some((text, is_chained)) };
        let rewritten = rewrite(&catalog, &options.limits, &options.rewrite);
        for (tool, outcome) in catalog.tools.iter().zip(&rewritten.tools) {
            let is_changed = outcome.presentation != Presentation::Unchanged;
            let text_at = |span: Option<&Range<usize>>| text.get(span?.clone()).filter(|_| self.capper.is_some());
            let output = text_at(tool.output_schema.as_ref().map(|output| &output.value));
            let listed = Listed {
                name: tool.name.clone(),
                original: text_at(tool.schema_span.as_ref().filter(|_| is_changed)).map(Arc::from),
                output_schema: output
                    .map(|text| Arc::new(Advertised { text: text.to_owned(), compiled: OnceLock::new() })),
            };
            self.listed.lock().insert(&tool.name, listed);
            if is_changed {
                journal.record(
                    "rewrite",
                    &tool.name,
                    (outcome.before.bytes, outcome.after.bytes),
                    ("rules", outcome.fixed.clone().into()),
                );
            }
            problems(outcome).for_each(|problem| journal.warn(&format!("`{}`: {problem}", tool.name)));
        }
        summary(&rewritten.tools, tools.len()).inspect(|line| (journal.note)(line));
        rewritten.errors.iter().for_each(|error| journal.warn(&format!("{}: {}", error.rule, error.message)));
        Some((rewritten.text().to_owned(), is_chained))
    }

    /// The output schema to list for a tool whose results may be capped.
    fn advertise(&self, tool: &Fields<'_>) -> Option<String> {
        self.limit_for(&tool.string("name")?)?;
        Some(widen_output(tool.json("outputSchema").filter(Json::is_object)?, NOTICE_KEY))
    }
}

/// One line on a page of `count` tools, if any was rewritten.
fn summary(outcomes: &[ToolRewrite], count: usize) -> Option<String> {
    let changed: Vec<_> = outcomes.iter().filter(|tool| tool.presentation != Presentation::Unchanged).collect();
    let rules: BTreeSet<&str> = changed.iter().flat_map(|tool| tool.fixed.iter().copied()).collect();
    let rules = Vec::from_iter(rules).join(", ");
    (!changed.is_empty()).then(|| format!("rewrote {} of {count} tools, for {rules}", changed.len()))
}

fn problems(outcome: &ToolRewrite) -> impl Iterator<Item = String> {
    let errors = outcome.errors.iter().map(|error| format!("{} is left: {}", error.rule, error.message));
    outcome.warning.clone().into_iter().chain(errors)
}
