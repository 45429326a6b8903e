//! The command line's flags, read from a JSON object whose keys are in any language's spelling.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Host;
use crate::cap::{CapOptions, Limit, OutputSchema, Query, Store};
use crate::proxy::ProxyOptions;
use crate::{Limits, Profile, RewriteOptions, names};

pub(super) struct Options<'h> {
    unread: Map<String, Value>,
    /// The names that the job has asked for.
    known: Vec<&'static str>,
    host: &'h dyn Host,
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum Strings {
    One(String),
    Many(Vec<String>),
}

impl<'h> Options<'h> {
    pub fn parse(json: &str, host: &'h dyn Host) -> Result<Self, String> {
        let given: Option<_> = serde_json::from_str(json).map_err(|_| "the options must be an object")?;
        Ok(Self { unread: given.unwrap_or_default(), known: Vec::new(), host, warnings: Vec::new() })
    }

    /// Null counts as not given.
    pub fn take<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<Option<T>, String> {
        self.known.push(name);
        let key = self.unread.keys().find(|key| names::folded(key) == names::folded(name)).cloned();
        let Some((key, value)) = key.and_then(|key| self.unread.remove_entry(&key)) else { return Ok(None) };
        serde_json::from_value(value).map_err(|error| format!("the option `{key}`: {error}"))
    }

    fn positive(&mut self, name: &'static str) -> Result<Option<usize>, String> {
        Ok(self.take(name)?.map(std::num::NonZeroUsize::get))
    }

    fn strings(&mut self, name: &'static str) -> Result<Vec<String>, String> {
        Ok(match self.take(name)? {
            Some(Strings::One(text)) => vec![text],
            Some(Strings::Many(texts)) => texts,
            None => Vec::new(),
        })
    }

    /// Strings that may each be a list with commas.
    fn words(&mut self, name: &'static str) -> Result<Vec<String>, String> {
        Ok(self.strings(name)?.iter().flat_map(|list| names::words(list)).map(str::to_owned).collect())
    }

    pub fn refuse_unread(&self) -> Result<(), String> {
        let Some(key) = self.unread.keys().next() else { return Ok(()) };
        let is_camel_case = key.contains(char::is_uppercase) && !key.contains('_');
        let spelled: Vec<String> =
            self.known.iter().map(|&name| if is_camel_case { camel_case(name) } else { name.to_owned() }).collect();
        let known = names::find("option", key, &spelled.iter().map(String::as_str).collect::<Vec<_>>())?.to_owned();
        Err(format!("the option `{known}` is given twice"))
    }

    pub fn limits(&mut self) -> Result<Limits, String> {
        let mut limits = Limits {
            max_depth: self.positive("max_depth")?,
            count: self.take("count")?.unwrap_or_default(),
            max_schema_bytes: self.positive("max_schema_bytes")?,
            max_description_chars: self.positive("max_description_chars")?,
            max_catalog_tokens: self.positive("max_catalog_tokens")?,
            only: self.words("only")?,
            hide: self.words("hide")?,
            ..Limits::default()
        };
        for name in self.words("profile")? {
            limits.add_profile(self.profile(&name)?);
        }
        Ok(limits)
    }

    fn profile(&mut self, name: &str) -> Result<Profile, String> {
        Profile::find(name).or_else(|unknown| {
            let cannot_read =
                |error| if name.contains(['/', '\\', '.']) { format!("{name}: {error}") } else { unknown };
            let bytes = self.host.read(Path::new(name)).map_err(cannot_read)?;
            let profile = Profile::parse(name, bytes).map_err(|error| error.to_string())?;
            self.warnings.extend(profile.warnings().iter().map(|warning| format!("{name}: {warning}")));
            Ok(profile)
        })
    }

    pub fn widening(&mut self) -> Result<RewriteOptions, String> {
        let defaults = RewriteOptions::default();
        Ok(RewriteOptions {
            cut: self.take("cut")?.unwrap_or(defaults.cut),
            hint_bytes: self.take("hint_bytes")?.unwrap_or(defaults.hint_bytes),
            prove: self.take("prove")?.unwrap_or(defaults.prove),
            ..defaults
        })
    }

    pub fn capping(&mut self, defaults: CapOptions) -> Result<CapOptions, String> {
        let limit = Limit::of(self.take("max_result_tokens")?, self.take("max_result_bytes")?);
        let (store, no_store) = (self.store()?, self.take("no_store")?.unwrap_or(false));
        Ok(CapOptions {
            limit: limit.unwrap_or(defaults.limit),
            tokenizer: self.take("tokenizer")?.unwrap_or(defaults.tokenizer),
            max_media_bytes: self.take("max_media_bytes")?.unwrap_or(defaults.max_media_bytes),
            keep: self.strings("keep")?,
            focus: self.strings("focus")?,
            store: (!no_store).then_some(store),
            ..defaults
        })
    }

    pub fn store(&mut self) -> Result<Store, String> {
        let mut store = self.host.store(self.take::<PathBuf>("store")?.as_deref());
        if let Some(age) = self.take::<String>("store_max_age")? {
            store.max_age = humantime::parse_duration(&age).map_err(|error| format!("the store's age: {error}"))?;
        }
        store.max_bytes = self.take("store_max_bytes")?.map_or(store.max_bytes, std::num::NonZeroU64::get);
        Ok(store)
    }

    pub fn output_schema(&mut self) -> Result<Option<OutputSchema>, String> {
        let parse = |schema: Value| OutputSchema::parse("the output schema", schema.to_string());
        self.take("output_schema")?.map(parse).transpose().map_err(|error| error.to_string())
    }

    pub fn query(&mut self) -> Result<Query, String> {
        Ok(Query {
            pointer: self.take("pointer")?,
            lines: self.take("lines")?,
            grep: self.take("grep")?,
            context: self.take("context")?.unwrap_or(0),
            jq: None,
        })
    }

    pub fn proxy(&mut self) -> Result<ProxyOptions, String> {
        let mut proxy = ProxyOptions::within(self.limits()?);
        let capping = self.capping(proxy.cap.take().unwrap_or_default())?;
        proxy.cap = (self.take("no_result_cap")? != Some(true)).then_some(capping);
        proxy.rewrite = self.widening()?;
        proxy.calls = self.take("calls")?.unwrap_or_default();
        proxy.name = self.take("name")?;
        Ok(proxy)
    }
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |joined, word| joined + &word[..1].to_uppercase() + &word[1..])
}
