//! What becomes of a page of `tools/list`, and what is remembered of it.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::bounded::Bounded;
use super::{ProxyOptions, retrieve};
use crate::cap::{CapOptions, Capper, NOTICE_KEY, OptionsError, OutputSchema};
use crate::json::{Json, splice};
use crate::mcp::message::Fields;
use crate::rewrite::{Presentation, rewrite, widen_output};
use crate::{Catalog, ToolRewrite};

const MOST_TOOLS: usize = 100_000;

/// An output schema as the client holds it. Most are never needed, so it is compiled on first use.
struct Advertised {
    text: String,
    compiled: OnceLock<Option<OutputSchema>>,
}

pub(super) struct Tools {
    /// `None` if results are not capped.
    pub capper: Option<Capper>,
    own_cappers: BTreeMap<String, Option<Capper>>,
    output_schemas: Mutex<Bounded<Arc<Advertised>>>,
    /// The original input schemas of the tools that were rewritten.
    originals: Mutex<Bounded<Arc<str>>>,
}

impl Tools {
    pub fn new(options: &ProxyOptions) -> Result<Self, OptionsError> {
        let capper = |cap: &CapOptions, limit| {
            Capper::new(CapOptions { limit, retrieve_tool: Some(retrieve::NAME.into()), ..cap.clone() })
        };
        let mut own_cappers = BTreeMap::new();
        for (name, limit) in &options.tool_limits {
            own_cappers.insert(
                name.clone(),
                options.cap.as_ref().zip(*limit).map(|(cap, limit)| capper(cap, limit)).transpose()?,
            );
        }
        Ok(Self {
            capper: options.cap.as_ref().map(|cap| capper(cap, cap.limit)).transpose()?,
            own_cappers,
            output_schemas: Mutex::new(Bounded::new(MOST_TOOLS)),
            originals: Mutex::new(Bounded::new(MOST_TOOLS)),
        })
    }

    /// `None` if the tool's results pass as they are.
    pub fn limit_for(&self, name: &str) -> Option<&Capper> {
        self.own_cappers.get(name).unwrap_or(&self.capper).as_ref()
    }

    /// The same, keeping to the output schema that was advertised.
    pub fn capper_for(&self, name: &str) -> Option<Capper> {
        let capper = self.limit_for(name)?;
        let advertised = self.output_schemas.lock().get(name).cloned();
        let compile = |text: &str| OutputSchema::of(&Json::parse(text).ok()?).ok();
        let schema = advertised.and_then(|schema| schema.compiled.get_or_init(|| compile(&schema.text)).clone());
        Some(schema.map_or_else(|| capper.clone(), |schema| capper.with_output_schema(schema)))
    }

    pub fn original_schema(&self, name: &str) -> Option<Arc<str>> {
        self.originals.lock().get(name).cloned()
    }

    /// The new page, and whether the server has a retrieval tool of its own, as a second proxy does.
    pub fn page(
        &self,
        result: &str,
        is_first: bool,
        options: &ProxyOptions,
        warn: &dyn Fn(&str),
    ) -> Option<(String, bool)> {
        let page = Fields::of_line(result)?.0.pop()?;
        let (list, tools) = (page.span_of("tools")?, page.list("tools")?);
        let is_ours =
            |tool: &Fields<'_>| self.capper.is_some() && tool.string("name").as_deref() == Some(retrieve::NAME);
        let is_chained = tools.iter().any(is_ours);
        let mut edits: Vec<_> =
            tools.iter().filter_map(|tool| Some((tool.span_of("outputSchema")?, self.advertise(tool)?))).collect();
        let added = (is_first && self.capper.is_some()).then(retrieve::definition);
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
            let original = tool.schema_span.clone().and_then(|span| text.get(span));
            match original.filter(|_| outcome.presentation != Presentation::Unchanged && self.capper.is_some()) {
                Some(original) => self.originals.lock().insert(&tool.name, original.into()),
                None => drop(self.originals.lock().remove(&tool.name)),
            }
            problems(outcome).for_each(|problem| warn(&format!("`{}`: {problem}", tool.name)));
        }
        rewritten.errors.iter().for_each(|error| warn(&format!("{}: {}", error.rule, error.message)));
        Some((rewritten.text().to_owned(), is_chained))
    }

    /// The output schema to list for a tool whose results may be capped.
    fn advertise(&self, tool: &Fields<'_>) -> Option<String> {
        let name = tool.string("name").filter(|name| self.limit_for(name).is_some())?;
        let text = widen_output(tool.json("outputSchema").filter(Json::is_object)?, NOTICE_KEY);
        self.output_schemas
            .lock()
            .insert(&name, Arc::new(Advertised { text: text.clone(), compiled: OnceLock::new() }));
        Some(text)
    }
}

fn problems(outcome: &ToolRewrite) -> impl Iterator<Item = String> {
    let errors = outcome.errors.iter().map(|error| format!("{} is left: {}", error.rule, error.message));
    outcome.warning.clone().into_iter().chain(errors)
}
