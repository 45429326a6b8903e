//! [`Cappers`] holds the limit on each tool's results, and [`Tools`] what is remembered of each [`Listed`] tool.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::bounded::Bounded;
use super::options::ProxyOptions;
use crate::calls::{InputSchema, StrictSchema};
use crate::cap::{CapOptions, Capper, NOTICE_KEY, OptionsError, OutputSchema};
use crate::json::Json;
use crate::store::{Kind, Store};

/// The name of the proxy's own tool, before the server's name is added.
pub(super) const RETRIEVE_TOOL: &str = "schemacap_retrieve";
/// A client puts the server's name before ours too, and with a longer one the whole would pass 64 characters.
const MAX_SERVER_NAME_CHARS: usize = 19;
const MAX_TOOLS: usize = 100_000;

/// The name under which the proxy before `server` lists its own tool.
pub(crate) fn retrieve_tool_name(server: Option<&str>) -> String {
    match server.filter(|server| !server.is_empty()) {
        None => RETRIEVE_TOOL.to_owned(),
        Some(server) if server.len() <= MAX_SERVER_NAME_CHARS && server.is_ascii() => long_name(server),
        Some(server) => format!("retrieve_{:.4}", Kind::Text.short_hash(server.as_bytes())),
    }
}

fn long_name(server: &str) -> String {
    format!("{RETRIEVE_TOOL}_{}", server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_"))
}

pub(super) struct Cappers {
    /// `None` if results are not capped.
    pub default: Option<Capper>,
    /// The name under which the proxy's own tool is listed.
    pub retrieve_name: String,
    long_name: Option<String>,
    by_tool: BTreeMap<String, Option<Capper>>,
}

impl Cappers {
    pub fn new(options: &ProxyOptions) -> Result<Self, OptionsError> {
        let retrieve_name = retrieve_tool_name(options.name.as_deref());
        let capper = |cap: &CapOptions, limit| {
            Capper::new(CapOptions { limit, retrieve_tool: Some(retrieve_name.clone()), ..cap.clone() })
        };
        let mut by_tool = BTreeMap::new();
        for (name, limit) in &options.tool_limits {
            let own = options.cap.as_ref().zip(*limit).map(|(cap, limit)| capper(cap, limit));
            by_tool.insert(name.clone(), own.transpose()?);
        }
        let default = options.cap.as_ref().map(|cap| capper(cap, cap.limit)).transpose()?;
        Ok(Self { default, retrieve_name, long_name: options.name.as_deref().map(long_name), by_tool })
    }

    /// `None` if the tool's results pass as they are.
    pub fn of(&self, tool: &str) -> Option<&Capper> {
        self.by_tool.get(tool).unwrap_or(&self.default).as_ref()
    }

    pub fn store(&self) -> Option<&Store> {
        self.default.as_ref()?.options.store.as_ref()
    }

    /// Whether `tool` is one of the names under which the proxy's own tool can be called.
    pub fn is_own_tool(&self, tool: &str) -> bool {
        self.default.is_some()
            && (tool == RETRIEVE_TOOL || tool == self.retrieve_name || self.long_name.as_deref() == Some(tool))
    }
}

#[derive(Default)]
pub(super) struct Listed {
    /// The server's name for it.
    pub name: String,
    pub alias: Option<String>,
    /// The client did not get all of it.
    pub is_simplified: bool,
    /// Whether a call can be judged by its input schema.
    pub is_checkable: bool,
    /// As the server gave them, where they may be needed.
    pub input_schema: Option<Arc<str>>,
    pub description: Option<String>,
    pub meta: Option<String>,
    /// As the client holds them.
    pub output_schema: Option<Arc<str>>,
    pub strict: Option<StrictSchema>,
    /// Most schemas are never needed, so each is compiled on first use.
    pub compiled_input: OnceLock<Option<InputSchema>>,
    pub compiled_output: OnceLock<OutputSchema>,
}

impl Listed {
    pub fn meta(&self) -> Option<Json<'_>> {
        Json::parse(self.meta.as_deref()?).ok()
    }

    /// The schema that a capped result must satisfy, if the tool has one.
    pub fn output_schema(&self) -> Option<OutputSchema> {
        let text = self.output_schema.as_deref()?;
        let compile = || {
            let schema = Json::parse(text).ok()?;
            // In a map, a notice would pass for one more entry.
            let no_notice = || schema.with("properties", Json::fields([(NOTICE_KEY, Json::Bool(false))]));
            OutputSchema::of(&if is_map(&schema) { no_notice() } else { schema.clone() }).ok()
        };
        Some(self.compiled_output.get_or_init(|| compile().unwrap_or_else(OutputSchema::unknown)).clone())
    }
}

/// Whether an output schema is that of a map: any keys, with values of one kind.
pub(super) fn is_map(schema: &Json<'_>) -> bool {
    schema.get_members("properties").is_empty()
        && schema.get("additionalProperties").is_some_and(|values| !values.members().is_empty())
}

/// Who sees a tool's result, by the `_meta.ui` of MCP Apps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Audience {
    Model,
    /// The model reads the text, and a view gets the rest.
    ModelAndView,
    /// Only an app can call the tool.
    App,
}

impl Audience {
    pub fn of(tool_meta: Option<&Json<'_>>, shows_apps: bool) -> Self {
        let Some(meta) = tool_meta else { return Self::Model };
        let visibility = meta.get("ui").map_or(&[][..], |ui| ui.get_items("visibility"));
        if !visibility.is_empty() && visibility.iter().all(|who| who.as_str() == Some("app")) {
            Self::App
        } else if shows_apps && (meta.has("ui") || meta.has("ui/resourceUri")) {
            Self::ModelAndView
        } else {
            Self::Model
        }
    }
}

pub(super) struct Tools(Mutex<Known>);

struct Known {
    /// Each tool with the version of the list that it came in.
    listed: Bounded<String, (u64, Arc<Listed>)>,
    /// The server's name for each alias.
    aliases: Bounded<String, String>,
    /// Counts the times that the server has said that its list changed.
    version: u64,
    has_first_page: bool,
    has_last_page: bool,
    /// How many lists of our own have failed in a row.
    failures: u32,
}

impl Tools {
    pub fn new() -> Self {
        let (listed, aliases) = (Bounded::new(MAX_TOOLS), Bounded::new(MAX_TOOLS));
        Self(Mutex::new(Known {
            listed,
            aliases,
            version: 0,
            has_first_page: false,
            has_last_page: false,
            failures: 0,
        }))
    }

    pub fn remember(&self, tool: Listed) {
        let known = &mut *self.0.lock();
        tool.alias.iter().for_each(|alias| known.aliases.insert(alias, tool.name.clone()));
        known.listed.insert(&tool.name.clone(), (known.version, Arc::new(tool)));
    }

    pub fn note_page(&self, is_first: bool, is_last: bool) {
        let known = &mut *self.0.lock();
        known.has_first_page |= is_first;
        known.has_last_page |= is_last && known.has_first_page;
        known.failures = 0;
    }

    pub fn note_failure(&self) {
        let known = &mut *self.0.lock();
        known.failures = known.failures.saturating_add(1);
    }

    /// The server's list has changed, so no call is judged by what is remembered.
    pub fn note_change(&self) {
        let known = &mut *self.0.lock();
        (known.version, known.has_first_page, known.has_last_page, known.failures) =
            (known.version + 1, false, false, 0);
    }

    /// Whether every page of the present list has passed.
    pub fn is_complete(&self) -> bool {
        self.0.lock().has_last_page
    }

    pub fn failures(&self) -> u32 {
        self.0.lock().failures
    }

    /// The tool as it was last listed, which is how the client may still hold it.
    pub fn listed(&self, name: &str) -> Option<Arc<Listed>> {
        self.0.lock().listed.get(name).map(|(_, tool)| tool.clone())
    }

    /// The tool, unless the server's list has changed since it was listed.
    pub fn current(&self, name: &str) -> Option<Arc<Listed>> {
        let Known { listed, version, .. } = &mut *self.0.lock();
        listed.get(name).filter(|(listed_in, _)| listed_in == version).map(|(_, tool)| tool.clone())
    }

    /// The server's name for the tool that has this alias.
    pub fn behind_alias(&self, alias: &str) -> Option<String> {
        self.0.lock().aliases.get(alias).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Listed>> {
        self.0.lock().listed.values().map(|(_, tool)| tool.clone()).collect()
    }
}
