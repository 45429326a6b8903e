//! The limit on each tool's results, and what is remembered of the tools that were listed.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::bounded::Bounded;
use super::{ProxyOptions, retrieve};
use crate::calls::{InputSchema, StrictSchema};
use crate::cap::{CapOptions, Capper, OptionsError, OutputSchema};
use crate::json::Json;

const MOST_TOOLS: usize = 100_000;
const MOST_NAMES_SHOWN: usize = 50;

#[derive(Default)]
pub(super) struct Listed {
    pub name: String,
    /// The client did not get all of it.
    pub is_simplified: bool,
    /// As the server gave them, where they may be needed.
    pub input_schema: Option<Arc<str>>,
    pub description: Option<String>,
    /// As the client holds them.
    pub output_schema: Option<Arc<str>>,
    pub strict: Option<StrictSchema>,
    /// Most schemas are never needed, so each is compiled on first use.
    pub compiled_input: OnceLock<Option<InputSchema>>,
    pub compiled_output: OnceLock<OutputSchema>,
}

pub(super) struct Tools {
    /// `None` if results are not capped.
    pub capper: Option<Capper>,
    /// The name under which the proxy's own tool is listed.
    pub retrieve_name: String,
    own_cappers: BTreeMap<String, Option<Capper>>,
    listed: Mutex<Bounded<Arc<Listed>>>,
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
        // The client may hold a list from an earlier process.
        let Some(listed) = self.listed(name) else { return Some(capper.with_output_schema(OutputSchema::unknown())) };
        let Some(text) = &listed.output_schema else { return Some(capper.clone()) };
        let compile = || {
            Json::parse(text)
                .ok()
                .and_then(|schema| OutputSchema::of(&schema).ok())
                .unwrap_or_else(OutputSchema::unknown)
        };
        Some(capper.with_output_schema(listed.compiled_output.get_or_init(compile).clone()))
    }

    pub fn remember(&self, tool: Listed) {
        self.listed.lock().insert(&tool.name.clone(), Arc::new(tool));
    }

    pub fn listed(&self, name: &str) -> Option<Arc<Listed>> {
        self.listed.lock().get(name).cloned()
    }

    /// The tool that was simplified. `name` may have a client's prefix. The error is for the model.
    pub fn simplified(&self, name: &str) -> Result<Arc<Listed>, String> {
        let listed = self.listed.lock();
        // Clients also replace the characters that providers refuse.
        let plain = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "_");
        let wanted = plain(name);
        let is_meant = |tool: &&Arc<Listed>| {
            wanted.strip_suffix(&plain(&tool.name)).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('_'))
        };
        if let Some(tool) = listed.values().filter(is_meant).max_by_key(|tool| (tool.name == name, tool.name.len())) {
            return tool
                .is_simplified
                .then(|| tool.clone())
                .ok_or_else(|| format!("`{}` was not simplified: its listed schema is whole.", tool.name));
        }
        let simplified = listed.values().filter(|tool| tool.is_simplified).map(|tool| tool.name.as_str());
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
}
