//! What may not leave a view, and which turns can only leave together, as a log grows.

use std::collections::{BTreeSet, HashMap};

use super::message::{Call, Message, Role};

#[derive(Default)]
struct Turn {
    messages: Vec<usize>,
    is_held: bool,
    /// The turns that it answers or that answer it.
    tied: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Turns {
    turns: HashMap<usize, Turn>,
    /// The message and the turn of each call, by its id.
    made: HashMap<String, (usize, usize)>,
    /// The calls that have no last result yet, by their message.
    running: HashMap<usize, Vec<Call>>,
    /// The last message that called each tool.
    last_caller: HashMap<String, (usize, usize)>,
    first_request: Option<usize>,
    request: Option<usize>,
    /// Later words that came with a result. They may be the user's, or a harness's.
    aside: Option<usize>,
    follows_result: bool,
    /// The newest message is a user's request.
    pub is_at_request: bool,
    pub last: usize,
}

impl Turns {
    /// Returns the earlier requests that this message may take the place of.
    pub fn add(&mut self, index: usize, message: &Message<'_>) -> [Option<usize>; 2] {
        self.last = self.last.max(message.turn);
        let turn = self.turns.entry(message.turn).or_default();
        turn.messages.push(index);
        turn.is_held |= message.holds_turn || message.is_pinned && message.role == Role::Assistant;
        for call in &message.calls {
            let Some(id) = &call.id else { continue };
            let is_echo = self.made.insert(id.clone(), (index, message.turn)).is_some_and(|(at, _)| at == index);
            self.last_caller.extend(call.tool.clone().map(|tool| (tool, (index, message.turn))));
            if !is_echo {
                self.running.entry(index).or_default().push(call.clone());
            }
        }
        for answer in &message.answers {
            self.answer(&answer.call, answer.is_running, message.turn);
        }

        let before = [self.request, self.aside];
        let is_user = message.role == Role::User;
        // OpenAI chat has no image in a result, so a screenshot comes in a user's message after it.
        let is_aside = message.has_results() || self.follows_result && !message.pieces.is_empty();
        self.is_at_request = is_user && !is_aside;
        if self.is_at_request {
            self.first_request.get_or_insert(index);
        }
        if self.is_at_request && message.has_words() {
            (self.request, self.aside) = (Some(index), None);
        } else if self.is_at_request || is_user && message.has_words() {
            self.aside = Some(index);
        }
        self.follows_result = is_aside && message.role != Role::Assistant;
        before
    }

    fn answer(&mut self, call: &Call, is_running: bool, turn: usize) {
        let by_id = call.id.as_ref().and_then(|id| self.made.get(id));
        let Some(&(index, made_in)) = by_id.or_else(|| self.last_caller.get(call.tool.as_ref()?)) else { return };
        let running = self.running.entry(index).or_default();
        let at =
            running.iter().position(|open| if by_id.is_some() { open.id == call.id } else { open.tool == call.tool });
        if let Some(at) = at.filter(|_| !is_running) {
            running.swap_remove(at);
        }
        if made_in != turn {
            self.turns.entry(made_in).or_default().tied.push(turn);
            self.turns.entry(turn).or_default().tied.push(made_in);
        }
    }

    pub fn messages(&self, turn: usize) -> &[usize] {
        self.turns.get(&turn).map_or(&[], |turn| &turn.messages)
    }

    /// A system prompt or a request that stays when its turn leaves.
    pub fn stays(&self, index: usize, message: &Message<'_>) -> bool {
        message.role == Role::System || (message.is_pinned || self.is_request(index)) && !message.has_results()
    }

    /// The first request, or one that is current.
    pub fn is_request(&self, index: usize) -> bool {
        [self.first_request, self.request, self.aside].contains(&Some(index))
    }

    pub fn is_running(&self, index: usize) -> bool {
        self.running.get(&index).is_some_and(|calls| !calls.is_empty())
    }

    /// `turn` and all that are tied to it.
    pub fn group(&self, turn: usize) -> BTreeSet<usize> {
        let (mut group, mut next) = (BTreeSet::new(), vec![turn]);
        while let Some(turn) = next.pop() {
            if group.insert(turn) {
                next.extend(self.turns.get(&turn).into_iter().flat_map(|turn| &turn.tied));
            }
        }
        group
    }

    pub fn is_held(&self, turn: usize, messages: &[Message<'_>]) -> bool {
        let holds = |&index: &usize| {
            let message = &messages[index];
            self.is_running(index) || (message.is_pinned || self.is_request(index)) && message.has_results()
        };
        self.turns.get(&turn).is_some_and(|turn| turn.is_held || turn.messages.iter().any(holds))
    }
}
