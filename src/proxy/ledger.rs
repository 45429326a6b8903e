//! What each recent reply has spent, and which of its calls are in flight. It may be shared through a file.
//!
//! Format 1 is one JSON object. It is scratch data: a file that cannot be read counts as empty.

use std::fs::File;
use std::io::{self, Read, Seek, Write};

use serde::{Deserialize, Serialize};

use crate::cap::{Limit, Share, Spending};

const VERSION: u32 = 1;
const MAX_REPLIES: usize = 128;
/// A reply that is guessed from pauses lasts at most this many of them, so that steady calls are not starved.
const MAX_GAPS: u64 = 5;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    version: u32,
    next_serial: u64,
    /// The one that was last heard of comes last.
    replies: Vec<Reply>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Reply {
    serial: u64,
    /// A digest of the client's id for it; empty without one.
    key: String,
    /// In milliseconds since 1970.
    last_heard: u64,
    #[serde(default)]
    began: u64,
    #[serde(flatten)]
    spending: Spending,
}

impl Ledger {
    /// Changes the ledger in `file` under a lock, which the system releases if this process dies.
    pub fn update_file<T>(mut file: &File, change: impl FnOnce(&mut Self) -> T) -> io::Result<T> {
        #[cfg(not(target_family = "wasm"))]
        fs4::FileExt::lock(file)?;
        let update = || {
            let mut text = Vec::new();
            file.rewind()?;
            file.read_to_end(&mut text)?;
            // A longer, earlier version may follow it, if its writer died before it could truncate.
            let first = serde_json::Deserializer::from_slice(&text).into_iter::<Self>().next();
            let mut ledger = first.and_then(Result::ok).filter(|ledger| ledger.version == VERSION).unwrap_or_default();
            let answer = change(&mut ledger);
            let text = serde_json::to_vec(&Self { version: VERSION, ..ledger })?;
            file.rewind()?;
            file.write_all(&text)?;
            file.set_len(text.len() as u64).map(|()| answer)
        };
        let answer = update();
        #[cfg(not(target_family = "wasm"))]
        fs4::FileExt::unlock(file)?;
        answer
    }

    /// Adds a call to the reply that has `key`, and returns its serial.
    ///
    /// With a `gap`, the reply is a guess, and a new one starts after such a pause or once it has lasted too long.
    pub fn begin(&mut self, key: &str, gap: Option<u64>, now: u64) -> u64 {
        let latest = self.replies.iter().filter(|reply| reply.key == key).max_by_key(|reply| reply.serial);
        let going_on = latest.filter(|reply| {
            gap.is_none_or(|gap| {
                now.abs_diff(reply.last_heard) < gap && now.abs_diff(reply.began) < gap.saturating_mul(MAX_GAPS)
            })
        });
        let serial = going_on.map_or(self.next_serial, |reply| reply.serial);
        self.next_serial = self.next_serial.max(serial.saturating_add(1));
        self.change(serial, now, |reply| {
            key.clone_into(&mut reply.key);
            reply.spending.enter();
        });
        serial
    }

    /// A call will bring no result, or not soon.
    pub fn leave(&mut self, serial: u64) {
        if let Some(reply) = self.replies.iter_mut().find(|reply| reply.serial == serial) {
            reply.spending.leave();
        }
    }

    /// Charges a result an equal share of what is left, until `settle` says what it took.
    pub fn reserve(&mut self, serial: u64, total: Limit, is_in_flight: bool, now: u64) -> Share {
        self.change(serial, now, |reply| reply.spending.reserve(total, is_in_flight))
    }

    pub fn settle(&mut self, serial: u64, reserved: Share, used: (usize, usize), now: u64) {
        self.change(serial, now, |reply| reply.spending.settle(reserved, used));
    }

    fn change<T>(&mut self, serial: u64, now: u64, change: impl FnOnce(&mut Reply) -> T) -> T {
        let known = self.replies.iter().position(|reply| reply.serial == serial);
        let mut reply =
            known.map_or_else(|| Reply { serial, began: now, ..Reply::default() }, |place| self.replies.remove(place));
        reply.last_heard = now;
        let answer = change(&mut reply);
        self.replies.push(reply);
        self.replies.drain(..self.replies.len().saturating_sub(MAX_REPLIES));
        answer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_counts_from_the_last_result() {
        let mut ledger = Ledger::default();
        let first = ledger.begin("", Some(2), 0);
        ledger.reserve(first, Limit::bytes(900), true, 4);
        assert_eq!([5, 6, 9].map(|now| ledger.begin("", Some(2), now) == first), [true, true, false]);
        assert_eq!(ledger.begin("id", None, 15), ledger.begin("id", None, 99));
    }

    #[test]
    fn a_guessed_reply_ends_although_calls_keep_coming() {
        let mut ledger = Ledger::default();
        let serials: Vec<u64> = (0..8).map(|call| ledger.begin("", Some(2000), call * 1500)).collect();
        assert_eq!(serials, [0, 0, 0, 0, 0, 0, 0, 1]);
    }

    #[test]
    fn a_file_that_a_crash_left_torn_or_too_long_is_still_used() {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(b"{\"version\":1,\"next_se").unwrap();
        let serial = Ledger::update_file(&file, |ledger| ledger.begin("a", None, 0)).unwrap();
        file.write_all(b"12}]}").unwrap();
        let share = Ledger::update_file(&file, |ledger| {
            ledger.begin("a", None, 0);
            ledger.reserve(serial, Limit::bytes(4000), true, 0)
        });
        assert_eq!(share.unwrap().limit, Limit::bytes(2000));
    }
}
