//! Turns [`Settings`] into the options of each job, with the job's defaults for what was not given.

use std::collections::BTreeMap;

use super::options::Settings;
use crate::cap::{CapOptions, Limit, Query, Store};
use crate::compact::CompactOptions;
use crate::{Limits, RewriteOptions};

impl Settings {
    pub fn limits(&self) -> Limits {
        let exempted = self.tools.iter().filter(|(_, tool)| !tool.exempt.is_empty());
        let mut limits = Limits {
            max_depth: self.max_depth,
            count: self.count.unwrap_or_default(),
            max_schema_bytes: self.max_schema_bytes,
            max_description_chars: self.max_description_chars,
            max_catalog_tokens: self.max_catalog_tokens,
            only: self.only.clone(),
            hide: self.hide.clone(),
            severities: self.severity.clone(),
            exemptions: exempted.map(|(name, tool)| (name.clone(), tool.exempt.clone())).collect(),
            ..Limits::default()
        };
        self.profiles.iter().for_each(|profile| limits.add_profile(profile.clone()));
        limits
    }

    pub fn rewrite_options(&self) -> RewriteOptions {
        let defaults = RewriteOptions::default();
        RewriteOptions {
            cut: self.cut.unwrap_or(defaults.cut),
            hint_bytes: self.hint_bytes.unwrap_or(defaults.hint_bytes),
            prove: self.prove,
            ..defaults
        }
    }

    /// The limit on one result, if one was given.
    pub fn result_limit(&self) -> Option<Limit> {
        Limit::of(self.max_result_tokens, self.max_result_bytes)
    }

    /// The budget of one reply, if one was given.
    pub fn reply_limit(&self) -> Option<Limit> {
        Limit::of(self.reply_tokens, self.reply_bytes)
    }

    /// By the name of a tool, its own limit on results, or `None` if its results pass.
    pub fn tool_limits(&self) -> BTreeMap<String, Option<Limit>> {
        let own_limit = |(name, tool): (&String, &Self)| match tool.results.as_deref() {
            Some("pass") => Some((name.clone(), None)),
            _ => Some((name.clone(), Some(tool.result_limit()?))),
        };
        self.tools.iter().filter_map(own_limit).collect()
    }

    pub fn cap_options(&self, defaults: CapOptions) -> CapOptions {
        CapOptions {
            limit: self.result_limit().unwrap_or(defaults.limit),
            tokenizer: self.tokenizer.unwrap_or(defaults.tokenizer),
            max_media_bytes: self.max_media_bytes.unwrap_or(defaults.max_media_bytes),
            max_image_side: self.max_image_side.or(defaults.max_image_side),
            keep: self.keep.clone(),
            focus: self.focus.clone(),
            store: (!self.no_store).then(|| self.store()),
            retrieve_tool: self.retrieve_tool.clone(),
            ..defaults
        }
    }

    pub fn compact_options(&self) -> CompactOptions {
        let defaults = CompactOptions::default();
        CompactOptions {
            policy: self.policy.unwrap_or(defaults.policy),
            window: self.window.unwrap_or(defaults.window),
            cap_above: self.cap_above.unwrap_or(defaults.cap_above),
            preview: self.preview.unwrap_or(defaults.preview),
            recent_turns: self.recent_turns.unwrap_or(defaults.recent_turns),
            drop_above_percent: self.drop_above.unwrap_or(defaults.drop_above_percent),
            elide_batch: self.elide_batch.unwrap_or(defaults.elide_batch),
            tokenizer: self.tokenizer.unwrap_or(defaults.tokenizer),
            keep: self.keep.clone(),
            store: (!self.no_store).then(|| self.store()),
            retrieve_tool: self.retrieve_tool.clone(),
            ..defaults
        }
    }

    pub fn store(&self) -> Store {
        let mut store = self.opened_store.clone().unwrap_or_else(Store::in_user_cache);
        store.given_folder.clone_from(&self.store);
        store.max_age = self.store_max_age.unwrap_or(store.max_age);
        store.max_bytes = self.store_max_bytes.unwrap_or(store.max_bytes);
        store
    }

    pub fn query(&self) -> Query {
        Query {
            pointer: self.pointer.clone(),
            lines: self.lines.clone(),
            grep: self.grep.clone(),
            context: self.context.unwrap_or(0),
            ..Query::default()
        }
    }
}
