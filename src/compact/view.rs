//! Decides which messages a call sees, and in which form.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::body::map_results;
use super::message::Conversation;
use super::{CompactOptions, Policy};
use crate::cap::{Capper, Job, Kind, Limit, StoreError};
use crate::json::Json;

/// How the results of a message are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Form {
    Whole,
    Preview { failure_lines: bool },
    Stub,
}

/// One message in one form.
#[derive(PartialEq, Eq)]
pub(super) struct Shown {
    index: usize,
    /// What stands in the place of each result, if anything does.
    replacements: Vec<Option<String>>,
    pub tokens: usize,
}

pub(super) struct Plan {
    pub system_tokens: usize,
    pub shown: Vec<Rc<Shown>>,
    pub dropped_turns: usize,
    /// The size of what must stay.
    pub least_tokens: usize,
}

impl Plan {
    pub fn tokens(&self) -> usize {
        self.system_tokens + self.shown.iter().map(|shown| shown.tokens).sum::<usize>()
    }
}

pub(super) struct Viewer<'v, 'a> {
    conversation: &'v Conversation<'a>,
    options: &'v CompactOptions,
    capper: Capper,
    /// A replay only needs to know how long a reference is.
    stores: bool,
    system_tokens: usize,
    shown: HashMap<(usize, Form), Rc<Shown>>,
    /// The most telling failure line of each result of each message.
    failures: HashMap<usize, Vec<Option<&'v str>>>,
    pub store_error: Option<StoreError>,
}

impl<'v, 'a> Viewer<'v, 'a> {
    pub fn new(conversation: &'v Conversation<'a>, options: &'v CompactOptions, capper: Capper, stores: bool) -> Self {
        let system_tokens = options.tokenizer.count(&conversation.system);
        Self {
            conversation,
            options,
            capper,
            stores,
            system_tokens,
            shown: HashMap::new(),
            failures: HashMap::new(),
            store_error: None,
        }
    }

    /// The view of the call that sees the turns below `call`.
    pub fn plan(&mut self, policy: Policy, call: usize) -> Plan {
        let messages = &self.conversation.messages;
        let visible = || messages.iter().enumerate().filter(|(_, message)| message.turn < call);
        let last_turn = visible().map(|(_, message)| message.turn).max().unwrap_or(0);
        let last_old_turn = last_turn.saturating_sub(self.options.recent_turns);
        let batch = self.options.elide_batch.max(1);
        let last_elided = last_old_turn - last_old_turn % batch;

        let form = |turn: usize| match policy {
            Policy::Naive => Form::Whole,
            Policy::Full if turn <= last_elided && last_elided > 0 => Form::Stub,
            _ => Form::Preview { failure_lines: policy >= Policy::CapErrors },
        };
        let shown: Vec<_> = visible().map(|(index, message)| self.show(index, form(message.turn))).collect();
        let mut plan = Plan { system_tokens: self.system_tokens, shown, dropped_turns: 0, least_tokens: 0 };

        // The tokens that go with each old turn, and the last turn that must go with it.
        let mut turns: BTreeMap<usize, (usize, usize)> = BTreeMap::new();
        for shown in plan.shown.iter().filter(|shown| !messages[shown.index].stays) {
            let message = &messages[shown.index];
            turns.entry(message.turn).or_default().0 += shown.tokens;
            let tied = &mut turns.entry(message.answers_turn).or_default().1;
            *tied = message.turn.max(*tied);
        }
        let is_old = |turn: usize| turn + self.options.recent_turns <= last_turn;
        let target = self.options.window.saturating_mul(self.options.drop_above_percent) / 100;
        let (mut left, mut tied_to, mut dropped_through) = (plan.tokens(), 0, None);
        let mut dropping = policy == Policy::Full && left > target;
        plan.least_tokens = left;
        for (count, (&turn, &(tokens, tied))) in (1..).zip(turns.iter().take_while(|(turn, _)| is_old(**turn))) {
            (left, tied_to) = (left - tokens, tied_to.max(tied));
            if tied_to <= turn {
                plan.least_tokens = left;
                if dropping {
                    (plan.dropped_turns, dropped_through) = (count, Some(turn));
                    dropping = left > target || turn % batch != 0;
                }
            }
        }
        plan.shown.retain(|shown| messages[shown.index].stays || Some(messages[shown.index].turn) > dropped_through);
        plan
    }

    pub fn messages(&self, plan: &Plan) -> Vec<Json<'a>> {
        let message = |shown: &Rc<Shown>| {
            let mut replacements = shown.replacements.iter();
            map_results(&self.conversation.messages[shown.index].value, |_| replacements.next()?.clone())
        };
        plan.shown.iter().map(message).collect()
    }

    /// Whether a message still shows the most telling failure line of one of its results.
    pub fn shows_failure(&mut self, shown: &Shown) -> bool {
        let results = &self.conversation.messages[shown.index].results;
        let failure = |text: &'v String| Some(&text[self.capper.detector.lines(text).first()?.0.span.clone()]);
        let failures = self.failures.entry(shown.index).or_insert_with(|| results.iter().map(failure).collect());
        failures.iter().zip(&shown.replacements).any(|(failure, replacement)| {
            failure.is_some_and(|line| replacement.as_ref().is_none_or(|text| text.contains(line)))
        })
    }

    fn show(&mut self, index: usize, form: Form) -> Rc<Shown> {
        let message = &self.conversation.messages[index];
        let form = if message.results.is_empty() { Form::Whole } else { form };
        if let Some(shown) = self.shown.get(&(index, form)) {
            return shown.clone();
        }
        let replacements: Vec<_> = message.results.iter().map(|text| self.replace(text, form)).collect();
        let results = message.results.iter().zip(&replacements).map(|(text, new)| new.as_ref().unwrap_or(text));
        let tokens = message.prose.iter().chain(results).map(|text| self.options.tokenizer.count(text)).sum();
        self.shown.entry((index, form)).or_insert(Rc::new(Shown { index, replacements, tokens })).clone()
    }

    fn replace(&mut self, text: &str, form: Form) -> Option<String> {
        let tokenizer = self.options.tokenizer;
        let stub = |reference: Option<String>| {
            format!("[{} bytes elided: {}]", text.len(), reference.as_deref().unwrap_or("not stored"))
        };
        match form {
            Form::Whole => None,
            Form::Stub => {
                let reference = self.options.store.as_ref().map(|_| Kind::Text.reference(text.as_bytes()));
                let saves = !tokenizer.fits(text, tokenizer.count(&stub(reference.clone())))
                    && text.len() > stub(reference).len();
                saves.then(|| stub(self.store(text)))
            }
            Form::Preview { .. } if tokenizer.fits(text, self.options.cap_above.max(Limit::MIN_TOKENS)) => None,
            Form::Preview { failure_lines } => {
                let reference = self.store(text);
                let detector = failure_lines.then_some(&self.capper.detector);
                let retrieval = &self.capper.retrieval(reference);
                Some(
                    Job { limit: self.capper.options.limit, tokenizer, detector, retrieval, is_spent: false }
                        .text(text),
                )
            }
        }
    }

    fn store(&mut self, text: &str) -> Option<String> {
        let store = self.options.store.as_ref()?;
        if !self.stores {
            return Some(Kind::Text.reference(text.as_bytes()));
        }
        store.put(Kind::Text, text.as_bytes()).map_err(|error| self.store_error = Some(error)).ok()
    }
}
