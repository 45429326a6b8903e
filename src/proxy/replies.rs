//! Tells which calls belong to one reply of the model, which MCP itself does not say, and shares out its budget.

use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::ledger::Ledger;
use crate::cap::{Capped, Capper, Limit, Share};
use crate::json::Json;
use crate::store::Kind;

/// Where clients put an id, and whether it spans a user's whole turn, so that a pause still starts a new reply.
const KNOWN_PATHS: [(&str, bool); 2] = [("x-codex-turn-metadata.turn_id", true), ("vscode.requestId", false)];

pub(super) struct Replies {
    total: Limit,
    own_path: Option<String>,
    gap: Duration,
    /// The file is the ledger that other proxies share. The other is used without one, or when it fails.
    ledgers: Mutex<(Option<File>, Ledger)>,
}

/// One call's claim on the budget of its reply.
pub(super) struct Ticket {
    replies: Arc<Replies>,
    serial: u64,
    is_in_flight: AtomicBool,
    /// What its result was given when it first came. A task's may come again, and is not charged again.
    share: OnceLock<Share>,
}

impl Replies {
    pub fn new(total: Limit, own_path: Option<String>, gap: Duration, shared: Option<File>) -> Arc<Self> {
        Arc::new(Self { total, own_path, gap, ledgers: Mutex::new((shared, Ledger::default())) })
    }

    /// The same settings, with a budget that nobody shares. Calls that may be anybody's are grouped only by an id.
    pub fn separate(&self, is_anonymous: bool) -> Arc<Self> {
        Self::new(self.total, self.own_path.clone(), if is_anonymous { Duration::ZERO } else { self.gap }, None)
    }

    /// The ticket for a call with this `_meta`.
    pub fn begin(self: &Arc<Self>, meta: Option<&Json<'_>>) -> Ticket {
        let own_path = self.own_path.as_deref().map(|path| (path.strip_prefix("_meta.").unwrap_or(path), false));
        let found =
            own_path.into_iter().chain(KNOWN_PATHS).find_map(|(path, pauses)| Some((id_at(meta?, path)?, pauses)));
        // An id may be of any length, and is no business of other proxies.
        let (key, pauses) =
            found.map_or((String::new(), true), |(id, pauses)| (Kind::Text.short_hash(id.as_bytes()), pauses));
        let serial = self.update(|ledger| ledger.begin(&key, pauses.then(|| milliseconds(self.gap)), now()));
        Ticket { replies: self.clone(), serial, is_in_flight: true.into(), share: OnceLock::new() }
    }

    fn update<T>(&self, change: impl Fn(&mut Ledger) -> T) -> T {
        let (file, own) = &mut *self.ledgers.lock();
        file.as_ref().and_then(|file| Ledger::update_file(file, &change).ok()).unwrap_or_else(|| change(own))
    }
}

impl Ticket {
    /// Stops holding a share for this call. A result that still comes gets one then.
    pub fn leave(&self) {
        if self.is_in_flight.swap(false, Ordering::Relaxed) {
            self.replies.update(|ledger| ledger.leave(self.serial));
        }
    }

    /// Caps a result to its share of the budget, and charges what it took. `None` if it cannot be read.
    pub fn cap<'i>(&self, capper: &Capper, input: &'i [u8]) -> Option<Capped<'i>> {
        let mut is_first = false;
        let share = self.share.get_or_init(|| {
            is_first = true;
            let is_in_flight = self.is_in_flight.swap(false, Ordering::Relaxed);
            self.replies.update(|ledger| ledger.reserve(self.serial, self.replies.total, is_in_flight, now()))
        });
        let capped = capper.json_in_budget(input, share.limit, share.is_spent).ok();
        if is_first {
            let counted = capped.as_ref().map_or("", |capped| &capped.counted);
            let used = share.measure(counted, capper);
            self.replies.update(|ledger| ledger.settle(self.serial, *share, used, now()));
        }
        capped
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.leave();
    }
}

fn now() -> u64 {
    milliseconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

fn milliseconds(time: Duration) -> u64 {
    time.as_millis().try_into().unwrap_or(u64::MAX)
}

/// A key may hold dots itself, and a value may be JSON in a string.
fn id_at(value: &Json<'_>, path: &str) -> Option<String> {
    if let Some(text) = value.as_str() {
        return id_at(&Json::parse(text).ok().filter(Json::is_object)?, path);
    }
    value.members().iter().find_map(|(key, inner)| match path.strip_prefix(key.as_str())? {
        "" => (*inner != Json::Null).then(|| inner.compact()),
        rest => id_at(inner, rest.strip_prefix('.')?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_groups_calls_and_a_pause_parts_them_unless_the_id_is_of_one_reply() {
        let are_together = |gap: Duration, first: &str, second: &str| {
            let replies = Replies::new(Limit::bytes(5000), Some("a.b/turn".into()), gap, None);
            let [first, second] = [first, second].map(|meta| replies.begin(Json::parse(meta).ok().as_ref()).serial);
            first == second
        };
        let codex =
            [r#"{"x-codex-turn-metadata":{"turn_id":"t"}}"#, r#"{"x-codex-turn-metadata":"{\"turn_id\":\"t\"}"}"#];
        let own = [r#"{"a.b/turn":7}"#, r#"{"a":{"b/turn":7},"vscode.requestId":"new"}"#];
        for ([first, second], after_a_pause) in [(["{}", "{}"], false), (codex, false), (own, true)] {
            assert!(are_together(Duration::MAX, first, second));
            assert_eq!(are_together(Duration::ZERO, first, second), after_a_pause);
        }
        assert!(!are_together(Duration::MAX, codex[0], own[0]));
    }
}
