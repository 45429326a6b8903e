//! The view as it changes from call to call. It depends on the log and the options alone, so the
//! views that earlier calls were sent can be rebuilt, with their cache and their signatures.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Policy;
use super::message::{Kind, Message};
use super::shown::{Form, Renderer, Shown};
use super::turns::Turns;

/// The prices of a token that is read from, and written to, a prompt cache, in hundredths.
pub(super) const CACHE_READ: usize = 10;
pub(super) const CACHE_WRITE: usize = 125;

/// Stubs pay once the old text has cost as much as they would, counting this many calls ahead.
const CALLS_AHEAD: usize = 2;

/// Half of the smallest limit that a provider puts on one request.
const MAX_OLD_MEDIA_BYTES: usize = 10_000_000;

pub(super) struct Entry {
    pub shown: Rc<Shown>,
    pub keeps_thinking: bool,
    shows_failure: bool,
}

impl Entry {
    fn looks(&self) -> ((bool, &[Option<String>]), bool) {
        (self.shown.looks(), self.keeps_thinking)
    }

    pub fn tokens(&self) -> usize {
        self.shown.tokens(self.keeps_thinking)
    }
}

pub(super) struct Viewer<'r, 'v, 'a> {
    pub renderer: &'r mut Renderer<'v, 'a>,
    messages: &'v [Message<'a>],
    policy: Policy,
    /// The view depends on the views before it, so each change should last.
    is_steady: bool,
    /// Only a replay asks which views show a failure.
    pub finds_failures: bool,
    /// The messages that are still to come, the next one last.
    coming: Vec<usize>,
    /// The messages that no call has seen.
    arrived: Vec<usize>,
    turns: Turns,
    /// The messages with pieces that are no stubs yet.
    unstubbed: BTreeSet<usize>,
    /// The messages in view whose signed thinking is valid.
    thinking: BTreeSet<usize>,
    /// The turns that left, in the steps that they left in.
    dropped: Vec<Vec<usize>>,
    is_dropped: BTreeSet<usize>,
    /// The user's messages that have followed their turns out of the view.
    forgotten: BTreeSet<usize>,
    /// What reading the old text from the cache has cost since the last stubs.
    wasted: usize,
    /// What the last call saw of each message that was set since.
    sent: BTreeMap<usize, Option<Entry>>,
    pub entries: BTreeMap<usize, Entry>,
    pub tokens: usize,
    pub failures: usize,
}

impl<'r, 'v, 'a> Viewer<'r, 'v, 'a> {
    pub fn new(renderer: &'r mut Renderer<'v, 'a>, policy: Policy, head: &[(String, usize)]) -> Self {
        let messages = renderer.messages;
        let mut coming: Vec<usize> = (0..messages.len()).collect();
        coming.sort_by_key(|&index| std::cmp::Reverse((messages[index].turn, index)));
        Self {
            renderer,
            messages,
            policy,
            is_steady: policy == Policy::Cache,
            finds_failures: false,
            coming,
            arrived: Vec::new(),
            turns: Turns::default(),
            unstubbed: BTreeSet::new(),
            thinking: BTreeSet::new(),
            dropped: Vec::new(),
            is_dropped: BTreeSet::new(),
            forgotten: BTreeSet::new(),
            wasted: 0,
            sent: BTreeMap::new(),
            entries: BTreeMap::new(),
            tokens: head.iter().map(|(_, tokens)| tokens).sum(),
            failures: 0,
        }
    }

    /// Moves on to the call that sees the turns below `call`. Returns how many tokens at the end of
    /// its view the last view did not have in their place.
    pub fn advance(&mut self, call: usize) -> usize {
        while let Some(index) = self.coming.pop_if(|index| self.messages[*index].turn < call) {
            let message = &self.messages[index];
            let is_signed = !message.thoughts.is_empty() && self.policy >= Policy::Full;
            // The model wrote this message at a call of its own.
            if is_signed || self.is_steady && message.turn > self.turns.last {
                self.settle();
            }
            self.is_steady |= is_signed;
            self.add(index);
        }
        self.settle();
        let mut sent = std::mem::take(&mut self.sent).into_iter();
        let changed =
            sent.find(|(index, sent)| sent.as_ref().map(Entry::looks) != self.entries.get(index).map(Entry::looks));
        changed.map_or(0, |(index, _)| self.tokens_from(index))
    }

    pub fn dropped_turns(&self) -> usize {
        let has_left =
            |&&turn: &&usize| self.turns.messages(turn).iter().any(|index| !self.entries.contains_key(index));
        self.is_dropped.iter().filter(has_left).count()
    }

    fn tokens_from(&self, index: usize) -> usize {
        self.entries.range(index..).map(|(_, entry)| entry.tokens()).sum()
    }

    fn add(&mut self, index: usize) {
        let message = &self.messages[index];
        for request in self.turns.add(index, message).into_iter().flatten() {
            // A steady view would rather keep an old request until other turns leave.
            if !self.is_steady && self.is_dropped.contains(&self.messages[request].turn) {
                self.arrived.push(request);
            }
        }
        self.arrived.push(index);
        if !message.pieces.is_empty() {
            self.unstubbed.insert(index);
        }
        if !message.thoughts.is_empty() {
            self.thinking.insert(index);
        }
    }

    fn settle(&mut self) {
        let arrived = std::mem::take(&mut self.arrived);
        let Some(&first_new) = arrived.iter().min() else { return };
        if self.policy < Policy::Full {
            return arrived.into_iter().for_each(|index| self.refresh(index));
        }
        let old = self.old_messages();
        if !self.is_steady {
            // Before the new messages are shown, so that no preview is built in vain.
            self.stub(&old);
        }
        for index in arrived {
            self.refresh(index);
            // A second result may come for a call that has left.
            let is_answer = !self.messages[index].answers.is_empty();
            while is_answer
                && !self.turns.group(self.messages[index].turn).is_disjoint(&self.is_dropped)
                && self.restore()
            {}
        }
        let options = self.renderer.options;
        let target = options.window.saturating_mul(options.drop_above_percent) / 100;
        if self.is_steady && (self.tokens > target || self.should_stub(&old, first_new)) {
            self.stub(&old);
        }
        if !self.is_steady {
            self.recall_words(target);
            while self.tokens <= target && self.restore() {}
        }
        if self.tokens > target {
            // A steady view frees space for some calls, since each drop ends the cache and the signatures.
            let low = if self.is_steady { target / 4 * 3 } else { target };
            self.drop_to(low);
            if !self.is_steady {
                self.recall_words(target);
            }
            if self.tokens > target {
                self.forget_words(low);
            }
        }
    }

    fn is_old(&self, turn: usize) -> bool {
        turn.saturating_add(self.renderer.options.recent_turns) <= self.turns.last
    }

    /// The messages whose pieces may become stubs now.
    fn old_messages(&self) -> Vec<usize> {
        let options = self.renderer.options;
        let last_old = self.turns.last.saturating_sub(options.recent_turns);
        let last_old = last_old - last_old % options.elide_batch.max(1);
        let may_change = |&index: &usize| {
            let message = &self.messages[index];
            last_old > 0
                && message.turn <= last_old
                && !self.turns.stays(index, message)
                && !self.turns.is_running(index)
        };
        self.unstubbed.iter().copied().filter(may_change).collect()
    }

    /// Whether to change old messages although the window is not full.
    fn should_stub(&mut self, old: &[usize], first_new: usize) -> bool {
        let (mut first, mut saved, mut media_bytes) = (None, 0, 0);
        for &index in old {
            let Some(entry) = self.entries.get(&index).filter(|entry| !entry.shown.looks().0) else { continue };
            let stub = self.renderer.show(index, Form::Stub);
            if stub.replacements != entry.shown.replacements {
                first.get_or_insert(index);
                saved += entry.shown.tokens(false).saturating_sub(stub.tokens(false));
            }
            let media = self.messages[index].pieces.iter().filter(|piece| matches!(piece.kind, Kind::Media { .. }));
            media_bytes += media.map(|piece| piece.text.len()).sum::<usize>();
        }
        let Some(first) = first else { return true };
        self.wasted += saved * CACHE_READ;
        let pays = self.policy != Policy::Cache || {
            let rewritten = self.tokens_from(first).saturating_sub(self.tokens_from(first_new) + saved);
            self.wasted + CALLS_AHEAD * saved * CACHE_READ >= rewritten * (CACHE_WRITE - CACHE_READ)
        };
        media_bytes > MAX_OLD_MEDIA_BYTES || pays && (self.turns.is_at_request || !self.is_signed_after(first))
    }

    fn stub(&mut self, old: &[usize]) {
        self.wasted = 0;
        for &index in old {
            self.unstubbed.remove(&index);
            if self.entries.contains_key(&index) {
                self.refresh(index);
            }
        }
    }

    fn drop_to(&mut self, target: usize) {
        let in_view = self.entries.keys().map(|&index| self.messages[index].turn);
        let old: BTreeSet<usize> = in_view.filter(|&turn| self.is_old(turn)).collect();
        let mut step = Vec::new();
        for turn in old {
            let group = self.turns.group(turn);
            if group.iter().any(|&turn| !self.is_old(turn) || self.turns.is_held(turn, self.messages)) {
                continue;
            }
            step.extend(group.iter().filter(|&&turn| self.is_dropped.insert(turn)));
            group.iter().for_each(|&turn| self.refresh_turn(turn));
            if turn % self.renderer.options.elide_batch.max(1) == 0 {
                self.dropped.extend((!step.is_empty()).then(|| std::mem::take(&mut step)));
                if self.tokens <= target && (self.is_steady || self.forgotten.is_empty()) {
                    break;
                }
            }
        }
        self.dropped.extend((!step.is_empty()).then_some(step));
    }

    /// Takes out the user's words from the turns that have left, oldest first. They are the last to go.
    fn forget_words(&mut self, target: usize) {
        let may_go = |&index: &usize| {
            let message = &self.messages[index];
            self.is_dropped.contains(&message.turn) && !self.turns.stays(index, message)
        };
        for index in self.entries.keys().copied().filter(may_go).collect::<Vec<_>>() {
            if self.tokens <= target {
                break;
            }
            self.forgotten.insert(index);
            self.refresh(index);
        }
    }

    /// Brings back the user's words, newest first, until the view is above `target`.
    fn recall_words(&mut self, target: usize) {
        while self.tokens <= target
            && let Some(index) = self.forgotten.pop_last()
        {
            self.refresh(index);
        }
    }

    /// Brings back the turns that left last, if any have.
    fn restore(&mut self) -> bool {
        let Some(step) = self.dropped.pop() else { return false };
        for turn in step {
            self.is_dropped.remove(&turn);
            self.refresh_turn(turn);
        }
        true
    }

    fn refresh_turn(&mut self, turn: usize) {
        for index in self.turns.messages(turn).to_vec() {
            self.refresh(index);
        }
    }

    /// Whether a change to the pieces of a message would make a signature stale.
    fn is_signed_after(&self, index: usize) -> bool {
        self.thinking
            .last()
            .is_some_and(|&last| last > index || last == index && self.messages[index].signed_pieces > 0)
    }

    /// Shows a message as it should be now, or takes it out.
    fn refresh(&mut self, index: usize) {
        let message = &self.messages[index];
        let has_left = self.is_dropped.contains(&message.turn) && !self.turns.stays(index, message);
        let is_in_view = !has_left || message.has_users_words() && !self.forgotten.contains(&index);
        let form = match self.policy {
            _ if has_left && message.has_results() => Form::Words,
            Policy::Naive => Form::Whole,
            _ if !self.unstubbed.contains(&index) => Form::Stub,
            Policy::Full => Form::Preview(Policy::CapErrors),
            policy => Form::Preview(policy),
        };
        let shown = is_in_view.then(|| self.renderer.show(index, form));
        let before = self.entries.get(&index).map(|entry| entry.shown.looks());
        if before == shown.as_ref().map(|shown| shown.looks()) {
            return;
        }
        let was_sent = before.is_some() || self.entries.last_key_value().is_some_and(|(&last, _)| last > index);
        if was_sent && self.policy >= Policy::Full && self.is_signed_after(index) {
            // Blocks go from the front, so those before a stale one go too.
            for signed in std::mem::take(&mut self.thinking) {
                let shown = self.entries.get(&signed).map(|entry| entry.shown.clone());
                self.set(signed, shown);
            }
        }
        if shown.is_none() {
            self.thinking.remove(&index);
        }
        self.set(index, shown);
    }

    fn set(&mut self, index: usize, shown: Option<Rc<Shown>>) {
        let before = self.entries.remove(&index);
        if let Some(entry) = &before {
            self.tokens -= entry.tokens();
            self.failures -= usize::from(entry.shows_failure);
        }
        if let Some(shown) = shown {
            let shows_failure = self.finds_failures && self.renderer.shows_failure(index, &shown);
            let entry = Entry { shown, keeps_thinking: self.thinking.contains(&index), shows_failure };
            self.tokens += entry.tokens();
            self.failures += usize::from(shows_failure);
            self.entries.insert(index, entry);
        }
        self.sent.entry(index).or_insert(before);
    }
}
