//! A transparent proxy that rewrites a server's input schemas and caps its tool results.
//!
//! ```
//! use schemacap::proxy::{ProxyOptions, Session};
//!
//! let session = Session::new(ProxyOptions::default(), |warning| eprintln!("{warning}"))?;
//! session.from_client(br#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#);
//! let listed = session.from_server(br#"{"jsonrpc":"2.0","id":1,"result":{"tools":[]}}"#);
//! assert!(String::from_utf8_lossy(&listed).contains("schemacap_retrieve"));
//! # Ok::<(), schemacap::cap::OptionsError>(())
//! ```

#[cfg(not(target_family = "wasm"))]
mod blocking;
mod bounded;
mod calling;
#[cfg(not(target_family = "wasm"))]
mod filtering;
mod journal;
mod ledger;
#[cfg(all(feature = "http", not(target_family = "wasm")))]
mod listen;
mod listing;
#[cfg(not(target_family = "wasm"))]
mod pump;
mod replies;
mod results;
mod retrieve;
mod session;
mod settings;
mod survey;
mod tools;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

#[cfg(all(feature = "http", not(target_family = "wasm")))]
pub use listen::ListenOptions;
pub use session::{Routed, Session};
pub(crate) use survey::Survey;

use crate::calls::CallMode;
use crate::cap::{CapOptions, Limit};
use crate::{Limits, RewriteOptions};

/// The limit for a result that no client cuts again. OpenCode keeps about 50 KB, and Codex 48 KB.
const RESULT_LIMIT: Limit = Limit { tokens: Some(10_000), bytes: Some(45_000) };
/// The budget of a reply that is shared but not set: three full results.
const SHARED_BUDGET: Limit = Limit { tokens: Some(30_000), bytes: None };

/// What a [`Session`] does to the messages that pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProxyOptions {
    /// What input schemas are held to.
    pub limits: Limits,
    /// How they are rewritten.
    pub rewrite: RewriteOptions,
    /// What is done with a call that the original schema rejects.
    pub calls: CallMode,
    /// How results are capped: by default to 10,000 tokens and 45,000 bytes. With `None`, results and output schemas pass, and no tool is added.
    pub cap: Option<CapOptions>,
    /// By the name of a tool, another limit for its results, or `None` to let them pass.
    pub tool_limits: BTreeMap<String, Option<Limit>>,
    /// The budget that the calls of one reply share. By default there is none.
    pub reply_budget: Option<Limit>,
    /// A dotted path in `_meta` to an id that the calls of one reply share, tried before the known ones.
    pub reply_id: Option<String>,
    /// Without an id for one reply, a pause this long starts a new reply. By default 2 seconds.
    pub reply_gap: Duration,
    /// Proxies with the same store and this name share the budget, which is then 30,000 tokens by default.
    pub share: Option<String>,
    /// Tells this proxy from others under one client: its own tool is listed as `schemacap_retrieve_NAME`.
    pub name: Option<String>,
    /// A file to which a JSON line is appended for each rewritten tool and each cut result.
    pub log: Option<PathBuf>,
}

impl ProxyOptions {
    /// The defaults for `limits`, whose profiles may name clients that take smaller results.
    pub(crate) fn within(limits: Limits) -> Self {
        let bytes = limits.profiles.iter().filter_map(crate::Profile::max_result_bytes).min();
        let limit = RESULT_LIMIT.and(Limit { tokens: None, bytes });
        Self { limits, cap: Some(CapOptions { limit, ..CapOptions::default() }), ..Self::default() }
    }

    fn is_strict(&self) -> bool {
        self.limits.profiles.iter().any(crate::Profile::is_strict)
    }

    fn reads_calls(&self) -> bool {
        self.calls != CallMode::Pass || self.is_strict()
    }
}

impl Default for ProxyOptions {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            rewrite: RewriteOptions::default(),
            cap: Some(CapOptions { limit: RESULT_LIMIT, ..CapOptions::default() }),
            calls: CallMode::default(),
            tool_limits: BTreeMap::new(),
            reply_budget: None,
            reply_id: None,
            reply_gap: Duration::from_secs(2),
            share: None,
            name: None,
            log: None,
        }
    }
}

#[cfg(feature = "cli")]
pub(crate) use retrieve::name_for as retrieve_tool_name;
