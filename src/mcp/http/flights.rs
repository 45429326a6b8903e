//! The requests in flight, and those that wait for a thread.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Endpoint;
use super::link::Link;
use super::message::{Id, Message};
use crate::json::MAX_INPUT_BYTES;

const MAX_WORKERS: usize = 64;
const MAX_WAITING: usize = 16_384;
const MAX_SPARE: usize = 8;

#[derive(Default)]
pub(super) struct Flights {
    waiting: VecDeque<Arc<Message>>,
    waiting_bytes: usize,
    running: Vec<(Arc<Message>, Arc<Link>)>,
    /// Answered, and being read to the end so that the connection can be used again.
    draining: VecDeque<Arc<Link>>,
    spare: Vec<Arc<Link>>,
    workers: usize,
}

impl Flights {
    /// Refuses rather than blocks: the running requests may need an answer that is further down the input.
    pub fn enqueue(&mut self, message: &Arc<Message>) -> bool {
        let room = self.waiting.len() < MAX_WAITING && self.waiting_bytes < MAX_INPUT_BYTES;
        if room {
            self.waiting_bytes += message.body.len();
            self.waiting.push_back(message.clone());
        }
        room
    }

    /// Counts one more worker, if there is room. It must call `take` until that gives `None`.
    pub fn hire(&mut self) -> bool {
        let room = self.workers < MAX_WORKERS + self.draining.len();
        self.workers += usize::from(room);
        room
    }

    pub fn take(&mut self, endpoint: &Endpoint) -> Option<(Arc<Message>, Arc<Link>)> {
        let Some(message) = self.waiting.pop_front() else {
            self.workers -= 1;
            return None;
        };
        self.waiting_bytes -= message.body.len();
        let link = self.spare.pop().unwrap_or_else(|| Arc::new(Link::new(endpoint, None)));
        self.running.push((message.clone(), link.clone()));
        Some((message, link))
    }

    /// Some servers never end an answered stream, so only the latest few are waited for.
    pub fn answered(&mut self, link: &Arc<Link>) {
        self.running.retain(|(_, other)| !Arc::ptr_eq(other, link));
        self.draining.push_back(link.clone());
        if self.draining.len() > MAX_SPARE
            && let Some(oldest) = self.draining.pop_front()
        {
            oldest.cut();
        }
    }

    pub fn release(&mut self, link: Arc<Link>) {
        self.draining.retain(|other| !Arc::ptr_eq(other, &link));
        if self.spare.len() < MAX_SPARE && !link.is_cut() {
            self.spare.push(link);
        }
    }

    /// Drops a request or closes its stream. A batch goes on for the sake of its other requests.
    pub fn cancel(&mut self, id: &Id) {
        if let Some(place) = self.waiting.iter().position(|message| message.is_only(id)) {
            self.waiting_bytes -= self.waiting.remove(place).map_or(0, |message| message.body.len());
        }
        self.running.iter().filter(|(message, _)| message.is_only(id)).for_each(|(_, link)| link.cut());
    }

    /// A subscription is never answered, so it is not worth waiting for.
    pub fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.running.iter().all(|(message, _)| message.is("subscriptions/listen"))
    }

    pub fn cut_all(&mut self) {
        self.waiting.clear();
        self.waiting_bytes = 0;
        self.running.iter().map(|(_, link)| link).chain(&self.draining).for_each(|link| link.cut());
    }
}
