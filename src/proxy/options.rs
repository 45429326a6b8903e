//! [`ProxyOptions`], and how the settings of the command or of `protect` become them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::peer::Peer;
use crate::calls::CallMode;
use crate::cap::{CapOptions, Limit};
use crate::client::auto_profile;
use crate::settings::Settings;
use crate::{Limits, Profile, RewriteOptions};

/// What a [`Session`](super::Session) does to the messages that pass.
///
/// ```
/// use schemacap::calls::CallMode;
/// use schemacap::cap::Limit;
/// use schemacap::proxy::ProxyOptions;
///
/// let options = ProxyOptions::default().with_name("files").with_calls(CallMode::Repair).with_limit(Limit::tokens(4000));
/// assert_eq!(options.cap.map(|cap| cap.limit), Some(Limit::tokens(4000)));
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProxyOptions {
    /// What input schemas are held to.
    pub limits: Limits,
    /// How they are rewritten.
    pub rewrite: RewriteOptions,
    /// What is done with a call that the original schema rejects.
    pub calls: CallMode,
    /// How results are capped. Its limit is empty by default, and each copy of a result is then held to what the
    /// client shows whole. With `None`, results and output schemas pass, and no tool is added.
    pub cap: Option<CapOptions>,
    /// Whether the text of `resources/read` is capped too.
    pub cap_resources: bool,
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
    /// The server's name in the client's configuration. It keeps this proxy's own tool apart from those of others.
    pub name: Option<String>,
    /// A file to which a JSON line is appended for each rewritten tool, cut result and retrieval.
    pub log: Option<PathBuf>,
}

impl Default for ProxyOptions {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            rewrite: RewriteOptions::default(),
            calls: CallMode::default(),
            cap: Some(CapOptions { limit: Limit::default(), ..CapOptions::default() }),
            cap_resources: false,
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

impl ProxyOptions {
    /// Sets [`limits`](Self::limits).
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets [`calls`](Self::calls).
    #[must_use]
    pub fn with_calls(self, calls: CallMode) -> Self {
        Self { calls, ..self }
    }

    /// Sets the limit of [`cap`](Self::cap), which is then hard on the whole of each result.
    #[must_use]
    pub fn with_limit(self, limit: Limit) -> Self {
        Self { cap: Some(CapOptions { limit, ..self.cap.clone().unwrap_or_default() }), ..self }
    }

    /// Sets [`reply_budget`](Self::reply_budget).
    #[must_use]
    pub fn with_reply_budget(self, budget: Limit) -> Self {
        Self { reply_budget: Some(budget), ..self }
    }

    /// Sets [`name`](Self::name).
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    pub(crate) fn from_settings(settings: &Settings) -> Self {
        let (defaults, limits) = (Self::default(), settings.limits());
        // A profile for a client may bring that client's limit on results.
        let limit = Limit::of(None, limits.max_result_bytes()).unwrap_or_default();
        Self {
            rewrite: settings.rewrite_options(),
            calls: settings.calls.unwrap_or(defaults.calls),
            cap: (!settings.no_result_cap).then(|| settings.cap_options(CapOptions { limit, ..CapOptions::default() })),
            cap_resources: settings.cap_resources,
            tool_limits: settings.tool_limits(),
            reply_budget: settings.reply_limit(),
            reply_id: settings.reply_id.clone(),
            reply_gap: settings.reply_gap.unwrap_or(defaults.reply_gap),
            share: settings.share.clone(),
            name: settings.name.clone(),
            log: settings.log.clone(),
            limits,
        }
    }

    /// The limits, with the profile `auto` replaced by that of the client's provider.
    pub(super) fn limits_for(&self, peer: Peer) -> Cow<'_, Limits> {
        match self.limits.has_auto() {
            true => Cow::Owned(self.limits.for_provider(Some(auto_profile(peer.client)))),
            false => Cow::Borrowed(&self.limits),
        }
    }

    pub(super) fn is_strict(&self) -> bool {
        self.limits.profiles.iter().any(Profile::is_strict)
    }

    /// Whether the arguments of a call are judged or translated, which takes the tool's schema.
    pub(super) fn reads_calls(&self) -> bool {
        self.calls != CallMode::Pass || self.is_strict()
    }
}
