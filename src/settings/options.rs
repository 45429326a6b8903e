//! The options. A new one is one entry here, and one line where it takes effect.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use super::declaration::Declaration;
use super::declaration::Job::{
    Agent, Budget, Cap, Check, Compact, Doctor, Protect, Proxy, Retrieve, Rewrite, Stats, Tool,
};
use super::form::Form::{
    Age, Choice, Command, Globs, Json, Name, Number, Path, Paths, Percent, Profiles, Rules, Severities, Switch, Text,
    Texts, Time, Tools,
};
use crate::calls::CallMode;
use crate::cap::{Limit, Store, Tokenizer};
use crate::compact::Policy;
use crate::{Count, Cut, Profile, Severity};

/// Makes [`Settings`] and [`OPTIONS`] from one list. An entry is
/// `name: Type = Form, [jobs], key "in the file", default "in words";` after its help.
macro_rules! options {
    (@optional) => { None };
    (@optional $text:literal) => { Some($text) };
    ($($heading:literal { $(
        $(#[doc = $doc:literal])+
        $name:ident: $type:ty = $form:expr, $jobs:tt $(, key $key:literal)? $(, default $default:literal)?;
    )+ })+) => {
        /// The options that were given. One that was not is `None`, empty or false.
        #[derive(Clone, Debug, Default, Deserialize)]
        #[serde(default)]
        pub(crate) struct Settings {
            $($($(#[doc = $doc])+ pub $name: $type,)+)+
            /// The profiles that `profile` names.
            #[serde(skip)]
            pub profiles: Vec<Profile>,
            /// What was wrong with a profile's file, but did not stop it from loading.
            #[serde(skip)]
            pub warnings: Vec<String>,
            /// The host's store at `store`.
            #[serde(skip)]
            pub(super) opened_store: Option<Store>,
        }

        /// Every option, in the order of `--help`.
        pub const OPTIONS: &[Declaration] = &[$($(Declaration {
            name: stringify!($name),
            heading: $heading,
            jobs: &$jobs,
            form: $form,
            key: options!(@optional $($key)?),
            default: options!(@optional $($default)?),
            doc_comment: concat!($($doc),+),
        },)+)+];

        impl Settings {
            /// Lays `over` on these settings: each option that it gives wins, and only `hide` adds to the earlier list.
            pub fn update(&mut self, mut over: Self) {
                over.hide.splice(..0, self.hide.drain(..));
                if over.store.is_some() || self.opened_store.is_none() {
                    self.opened_store = over.opened_store;
                }
                if over.profile.is_given() {
                    self.profiles = over.profiles;
                }
                self.warnings.append(&mut over.warnings);
                $($(if over.$name.is_given() {
                    self.$name = over.$name;
                })+)+
            }
        }
    };
}

options! {
    "Input" {
        /// The catalogs or folders that `check`, `rewrite`, `tree` and `stats` read when none is named.
        paths: Vec<PathBuf> = Paths, [], key "paths";
        /// The command that `--live` starts, in the folder of the file.
        server: Vec<String> = Command, [], key "server";
    }
    "Schema limits" {
        /// The providers that must load the tools: names from `schemacap profiles`, or files.
        profile: Vec<String> = Profiles, [Check, Doctor, Rewrite, Proxy, Protect, Agent], key "profiles";
        /// The most levels that a schema may have.
        max_depth: Option<usize> = Number(1), [Check, Doctor, Rewrite, Proxy, Protect, Agent], key "max-depth",
            default "10, unless a profile is given";
        /// What counts as a level.
        count: Option<Count> = Choice(&["json", "written", "containers"]), [Check, Doctor, Rewrite, Stats, Proxy, Protect, Agent],
            key "count", default "json";
        /// The most bytes that a schema may have, as compact JSON.
        max_schema_bytes: Option<usize> = Number(1), [Check, Doctor, Rewrite, Proxy, Protect, Agent], key "max-schema-bytes";
        /// The most characters in the description of a tool.
        max_description_chars: Option<usize> = Number(1), [Check, Doctor, Rewrite, Proxy, Protect, Agent], key "max-description-chars";
        /// The most tokens in all names, descriptions and input schemas together.
        max_catalog_tokens: Option<usize> = Number(1), [Check, Doctor, Rewrite, Proxy, Protect, Agent], key "max-catalog-tokens";
        /// Keep only the tools whose names match.
        only: Vec<String> = Globs, [Check, Doctor, Rewrite, Proxy, Protect], key "only";
        /// Leave out the tools whose names match.
        hide: Vec<String> = Globs, [Check, Doctor, Rewrite, Proxy, Protect], key "hide";
        /// By rule id, `error`, `warning` or `off`. Only an error fails a check or causes a rewrite.
        severity: BTreeMap<String, Option<Severity>> = Severities, [], key "severity";
    }
    "Widening" {
        /// What becomes of a subschema that cannot be kept whole.
        cut: Option<Cut> = Choice(&["portable", "keep", "any", "types"]), [Check, Rewrite, Proxy, Protect, Agent], key "cut",
            default "portable";
        /// The most bytes for the sketch that describes a cut subschema; 0 for none.
        hint_bytes: Option<usize> = Number(0), [Check, Rewrite, Proxy, Protect, Agent], key "hint-bytes", default "160";
        /// Prove that each changed schema accepts every call that the original accepts.
        prove: bool = Switch, [Rewrite, Proxy, Protect, Agent];
    }
    "Proxy" {
        /// The server's name, which keeps this server's retrieval tool apart from those of others.
        name: Option<String> = Text("NAME"), [Proxy, Protect];
        /// What to do with a call that the original schema rejects.
        calls: Option<CallMode> = Choice(&["pass", "repair", "check"]), [Proxy, Protect], key "calls", default "pass";
        /// Let results and output schemas pass, and add no tool.
        no_result_cap: bool = Switch, [Proxy, Protect];
        /// Also cap the text of `resources/read`.
        cap_resources: bool = Switch, [Proxy, Protect], key "results.cap-resources";
        /// The file that gets a JSON line for each rewritten tool, cut result and retrieval.
        log: Option<PathBuf> = Path("FILE"), [Proxy, Protect], default "for the proxy, one in the user's cache folder";
        /// Write no log.
        no_log: bool = Switch, [Proxy];
        /// By the name of a tool, the options for that tool alone.
        tools: BTreeMap<String, Settings> = Tools, [Protect, Agent], key "tools";
    }
    "One tool" {
        /// The rules that do not apply to this tool: ids, globs for them, or `*` for all.
        exempt: Vec<String> = Rules, [Tool];
        /// With `pass`, this tool's results and output schema are left alone.
        results: Option<String> = Choice(&["cap", "pass"]), [Tool], default "cap";
    }
    "Result limits" {
        /// The most tokens in a result.
        max_result_tokens: Option<usize> = Number(Limit::MIN_TOKENS), [Cap, Proxy, Protect, Budget, Tool, Agent],
            key "results.max-tokens", default "10000 unless a limit in bytes is given; a proxy follows its client";
        /// The most bytes in a result.
        max_result_bytes: Option<usize> = Number(Limit::MIN_BYTES), [Cap, Proxy, Protect, Budget, Tool, Agent],
            key "results.max-bytes";
        /// The most bytes in an image, a sound or a PDF, which count toward no other limit. A larger image is scaled down.
        max_media_bytes: Option<usize> = Number(0), [Cap, Proxy, Protect, Budget], key "results.max-media-bytes", default "1 MiB";
        /// The most pixels on either side of an image. A larger image is scaled down.
        max_image_side: Option<usize> = Number(1), [Cap, Proxy, Protect, Budget], key "results.max-image-side",
            default "8000, or less if a profile says so";
        /// Put the lines and records that contain this text first.
        focus: Vec<String> = Texts("TEXT"), [Cap, Proxy, Protect, Budget];
        /// Keep the lines that match, as if they were failures. The syntax is that of Rust's `regex` crate.
        keep: Vec<String> = Texts("REGEX"), [Cap, Compact, Proxy, Protect, Budget, Agent], key "results.keep";
        /// How tokens are counted.
        tokenizer: Option<Tokenizer> = Choice(&["o200k", "chars4"]), [Stats, Cap, Compact, Proxy, Protect, Budget, Agent],
            key "results.tokenizer", default "o200k";
        /// Take the input as plain text, such as a test log.
        text: Option<bool> = Switch, [Cap], default "in the packages, true for a string";
        /// The tool's output schema, which `structuredContent` must go on satisfying.
        output_schema: Option<serde_json::Value> = Json, [Cap];
        /// Have notices tell the model to call the tool of this name, instead of running `schemacap retrieve`.
        retrieve_tool: Option<String> = Name, [Cap, Compact, Budget, Agent];
    }
    "Reply budget" {
        /// The most tokens that all the results of one model reply may have.
        reply_tokens: Option<usize> = Number(1), [Proxy, Budget, Agent], key "results.reply-tokens",
            default "none in a proxy, 30000 in a `Budget`, and for an agent a quarter of its window up to 30000";
        /// The most bytes that all the results of one model reply may have.
        reply_bytes: Option<usize> = Number(1), [Proxy, Budget, Agent], key "results.reply-bytes";
        /// A dotted path in `_meta` to the id that the calls of one reply share.
        reply_id: Option<String> = Text("PATH"), [Proxy], key "results.reply-id";
        /// Without an id, a pause this long starts a new reply. A bare number is seconds.
        reply_gap: Option<Duration> = Time, [Proxy], key "results.reply-gap", default "2s";
        /// Share one budget with the proxies that have the same store and this name. It has 30000 tokens unless set.
        share: Option<String> = Text("NAME"), [Proxy];
    }
    "View" {
        /// How much is done to the conversation. An agent's line leaves old turns alone until its window is nearly full.
        policy: Option<Policy> = Choice(&["naive", "cap", "cap+errors", "full", "cache"]), [Compact, Agent], default "full";
        /// The model's context window, in tokens. An agent's line assumes none.
        window: Option<usize> = Number(1), [Compact, Agent], default "32000";
        /// A result with more tokens than this becomes a preview.
        cap_above: Option<usize> = Number(0), [Compact], default "1500";
        /// The most tokens in a preview.
        preview: Option<usize> = Number(0), [Compact], default "750";
        /// How many of the last turns always stay and keep their results.
        recent_turns: Option<usize> = Number(1), [Compact, Agent], default "2";
        /// Above this percentage of the window, the oldest turns go.
        drop_above: Option<usize> = Percent, [Compact, Agent], default "85";
        /// Shorten this many turns at a time, so that a prompt cache lasts between the steps.
        elide_batch: Option<usize> = Number(1), [Compact, Agent], default "1";
    }
    "Selection" {
        /// Only the value at this JSON Pointer.
        pointer: Option<String> = Text("POINTER"), [Retrieve];
        /// Only these lines of the decoded text, counted from 1: `7`, `7-20`, or `7-` for all from there.
        lines: Option<String> = Text("A-B"), [Retrieve];
        /// Only the lines that match, with their numbers. The syntax is that of Rust's `regex` crate.
        grep: Option<String> = Text("REGEX"), [Retrieve];
        /// Also this many lines before and after each match.
        context: Option<usize> = Number(0), [Retrieve];
    }
    "Store" {
        /// The folder that keeps the originals of what is cut.
        store: Option<PathBuf> = Path("DIR"), [Cap, Retrieve, Compact, Proxy, Protect, Budget, Agent], key "results.store",
            default "schemacap/store in the user's cache folder";
        /// How long an original is kept, such as 12h or 30d.
        store_max_age: Option<Duration> = Age, [Cap, Retrieve, Compact, Proxy, Protect, Budget, Agent],
            key "results.store-max-age", default "7d";
        /// Above this size, the oldest originals go.
        store_max_bytes: Option<u64> = Number(1), [Cap, Retrieve, Compact, Proxy, Protect, Budget, Agent],
            key "results.store-max-bytes", default "1 GiB";
        /// Store nothing, so that what is cut cannot be retrieved.
        no_store: bool = Switch, [Cap, Compact, Proxy, Protect, Budget];
    }
}

/// Tells an option that was given from one that was left out.
trait Given {
    fn is_given(&self) -> bool;
}

impl<T> Given for Option<T> {
    fn is_given(&self) -> bool {
        self.is_some()
    }
}

impl<T> Given for Vec<T> {
    fn is_given(&self) -> bool {
        !self.is_empty()
    }
}

impl<K, V> Given for BTreeMap<K, V> {
    fn is_given(&self) -> bool {
        !self.is_empty()
    }
}

impl Given for bool {
    fn is_given(&self) -> bool {
        *self
    }
}
