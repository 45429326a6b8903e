//! [`Session`]: the state of one connection between a client and a server.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;

use super::access::Access;
use super::bounded::Bounded;
use super::journal::Journal;
use super::options::ProxyOptions;
use super::peer::Peer;
use super::replies::Replies;
use super::requests::{Call, Requests};
use super::tools::{Cappers, Tools};
use crate::cap::{Limit, OptionsError};
use crate::settings::{Host, LogFile, Native};

const MAX_TASKS: usize = 16_384;
/// The budget of a reply that is shared but not set: three full results.
const SHARED_BUDGET: Limit = Limit { tokens: Some(30_000), bytes: None };

/// The state of one connection between a client and a server. Both directions may run at once.
pub struct Session {
    pub(super) options: Arc<ProxyOptions>,
    pub(super) cappers: Arc<Cappers>,
    pub(super) journal: Journal,
    pub(super) access: Access,
    pub(super) replies: Option<Arc<Replies>>,
    /// What the client said of itself in `initialize`.
    pub(super) greeting: Mutex<Peer>,
    pub(super) tools: Tools,
    pub(super) requests: Requests,
    /// The call behind each task.
    pub(super) tasks: Mutex<Bounded<String, Call>>,
    /// False where the server's notifications do not pass, so that a remembered list may be out of date.
    pub(super) hears_changes: bool,
    /// The server is another proxy, and may know references that this one does not.
    pub(super) is_chained: AtomicBool,
    /// Until the server issues an empty cursor, a client that sends one means the first page.
    pub(super) issued_empty_cursor: AtomicBool,
    #[cfg(not(target_family = "wasm"))]
    pub(super) permits: Permits,
}

/// Keeps one client from doing the same slow thing many times at once.
#[cfg(not(target_family = "wasm"))]
pub(super) struct Permits {
    pub listing: tokio::sync::Mutex<()>,
    /// For jq filters and large results.
    pub blocking: Arc<tokio::sync::Semaphore>,
}

impl Session {
    /// `warn` is told what could not be fixed or stored. Its text may come from the server.
    pub fn new(options: ProxyOptions, warn: impl Fn(&str) + Send + Sync + 'static) -> Result<Self, OptionsError> {
        Self::on_host(options, &Native, warn)
    }

    /// As [`new`](Self::new), with a log that `host` opens.
    pub(crate) fn on_host(
        options: ProxyOptions,
        host: &dyn Host,
        warn: impl Fn(&str) + Send + Sync + 'static,
    ) -> Result<Self, OptionsError> {
        let cappers = Cappers::new(&options)?;
        let open_ledger = |name: &String| match cappers.store() {
            Some(store) => store.open_ledger(name).map_err(|error| OptionsError::Invalid(error.to_string())),
            None => Err(OptionsError::Invalid("a shared budget needs a store".into())),
        };
        let ledger = options.share.as_ref().map(open_ledger).transpose()?;
        let total = options.reply_budget.or(ledger.as_ref().map(|_| SHARED_BUDGET)).filter(|_| options.cap.is_some());
        let replies = total.map(|total| Replies::new(total, options.reply_id.clone(), options.reply_gap, ledger));
        let log = options.log.as_ref().map(|path| {
            host.open_log(path).map_err(|error| OptionsError::Invalid(format!("{}: {error}", path.display())))
        });
        let (warn, note) = (Arc::new(warn), Arc::new(|_: &str| {}));
        let journal = Journal { warn, note, proxy_name: options.name.clone(), log: log.transpose()? };
        Ok(Self::of(Arc::new(options), Arc::new(cappers), journal, Access::Any, replies))
    }

    fn of(
        options: Arc<ProxyOptions>,
        cappers: Arc<Cappers>,
        journal: Journal,
        access: Access,
        replies: Option<Arc<Replies>>,
    ) -> Self {
        Self {
            options,
            cappers,
            journal,
            access,
            replies,
            greeting: Mutex::default(),
            tools: Tools::new(),
            requests: Requests::new(),
            tasks: Mutex::new(Bounded::new(MAX_TASKS)),
            hears_changes: true,
            is_chained: AtomicBool::new(false),
            issued_empty_cursor: AtomicBool::new(false),
            #[cfg(not(target_family = "wasm"))]
            permits: Permits { listing: Default::default(), blocking: Arc::new(tokio::sync::Semaphore::new(2)) },
        }
    }

    /// `note` is told in one line of each list in which tools were rewritten.
    #[must_use]
    pub fn with_notes(mut self, note: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.journal.note = Arc::new(note);
        self
    }

    pub(crate) fn with_log(mut self, log: Arc<dyn LogFile>) -> Self {
        self.journal.log = Some(log);
        self
    }

    /// A fresh session for one of several callers, with its own tools and its own budget.
    ///
    /// Callers that are `is_anonymous` share the session, so only an id groups their calls into a reply.
    pub(crate) fn for_caller(&self, access: Access, is_anonymous: bool) -> Self {
        let replies = self.replies.as_ref().map(|replies| replies.separate(is_anonymous));
        Self::of(self.options.clone(), self.cappers.clone(), self.journal.clone(), access, replies)
    }

    /// For a transport on which `notifications/tools/list_changed` may not pass through this session.
    pub(crate) fn without_notifications(self) -> Self {
        Self { hears_changes: false, ..self }
    }

    pub(super) fn warn(&self, warning: &str) {
        self.journal.warn(warning);
    }

    pub(crate) fn is_own_tool(&self, name: &str) -> bool {
        self.cappers.is_own_tool(name)
    }

    /// Whether the store has `reference`, and this session's client may read it.
    pub(crate) fn serves(&self, reference: &str) -> bool {
        self.cappers.store().is_some_and(|store| self.access.allows(reference, store) && store.has(reference))
    }
}
