//! Tells which calls belong to one reply of the model. MCP itself does not say.

use std::time::{Duration, Instant};

use super::bounded::Bounded;
use crate::cap::{Capper, Limit, ReplyBudget};
use crate::json::Json;

/// Where Codex and VS Code put the id of a turn.
const KNOWN_PATHS: [&str; 2] = ["x-codex-turn-metadata.turn_id", "vscode.requestId"];
const MOST_REPLIES: usize = 1024;

pub(super) struct Replies {
    capper: Capper,
    total: Limit,
    own_path: Option<String>,
    gap: Duration,
    by_id: Bounded<ReplyBudget>,
    /// The reply that has no id, and when it was last heard of.
    unnamed: Option<(ReplyBudget, Instant)>,
}

impl Replies {
    pub fn new(capper: Capper, total: Limit, own_path: Option<String>, gap: Duration) -> Self {
        Self { capper, total, own_path, gap, by_id: Bounded::new(MOST_REPLIES), unnamed: None }
    }

    /// The budget for a call with this `_meta`.
    pub fn budget(&mut self, meta: Option<&Json<'_>>, now: Instant) -> ReplyBudget {
        let fresh = || ReplyBudget::new(self.capper.clone(), self.total);
        let own_path = self.own_path.as_deref().map(|path| path.strip_prefix("_meta.").unwrap_or(path));
        if let Some(id) = own_path.into_iter().chain(KNOWN_PATHS).find_map(|path| id_at(meta?, path)) {
            let budget = self.by_id.remove(&id).unwrap_or_else(fresh);
            self.by_id.insert(&id, budget.clone());
            return budget;
        }
        let current = self.unnamed.take().filter(|(_, last)| now.saturating_duration_since(*last) < self.gap);
        self.unnamed.insert((current.map_or_else(fresh, |(budget, _)| budget), now)).0.clone()
    }

    /// A pause counts from the last result, so that a slow call is no pause.
    pub fn note_result(&mut self, now: Instant) {
        self.unnamed.iter_mut().for_each(|(_, last)| *last = now);
    }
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
    use crate::cap::CapOptions;

    #[test]
    fn an_id_groups_calls_and_without_one_a_pause_parts_them() {
        let capper = Capper::new(CapOptions { store: None, ..CapOptions::default() }).unwrap();
        let mut replies = Replies::new(capper, Limit::bytes(5000), Some("a.b/turn".into()), Duration::from_secs(2));
        let start = Instant::now();
        let mut is_fresh = |meta: &str, second: u64| {
            let budget = replies.budget(Json::parse(meta).ok().as_ref(), start + Duration::from_secs(second));
            let was_full = budget.remaining() == Limit::bytes(5000);
            budget.cap_value("spent".into());
            was_full
        };
        assert_eq!([0, 1, 2, 5].map(|second| is_fresh("{}", second)), [true, false, false, true]);
        assert!(is_fresh(r#"{"x-codex-turn-metadata":{"turn_id":"t"}}"#, 5));
        assert!(!is_fresh(r#"{"x-codex-turn-metadata":"{\"turn_id\":\"t\"}"}"#, 99));
        assert!(is_fresh(r#"{"a.b/turn":7}"#, 99) && !is_fresh(r#"{"a":{"b/turn":7},"vscode.requestId":"new"}"#, 99));
    }
}
