//! One budget for all the calls of a reply.
//!
//! [`Spending`] is the policy, which the proxy follows too: each result gets a [`Share`] of what is left, equal to
//! that of each call still running. A [`ReplyBudget`] applies it in one process, with a [`Claim`] for each call.

use std::pin::Pin;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::capper::{Capped, Capper, unreadable};
use super::limit::Limit;
use crate::InputError;

/// What one reply has spent, and how many of its calls are running.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Spending {
    in_flight: usize,
    tokens: usize,
    bytes: usize,
}

/// What one result may take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Share {
    pub limit: Limit,
    /// Too little was left of the whole budget to show anything.
    pub is_spent: bool,
}

impl Spending {
    /// A call has started.
    pub fn enter(&mut self) {
        self.in_flight = self.in_flight.saturating_add(1);
    }

    /// A call will bring no result, or not soon.
    pub fn leave(&mut self) {
        self.in_flight = self.in_flight.saturating_sub(1);
    }

    /// Charges a result an equal share of what is left of `total`, until `settle` says what it took.
    pub fn reserve(&mut self, total: Limit, is_in_flight: bool) -> Share {
        self.in_flight = self.in_flight.saturating_sub(is_in_flight.into());
        let left = total.less(self.tokens, self.bytes);
        let limit = left.divided_by(self.in_flight.saturating_add(1));
        self.tokens = self.tokens.saturating_add(limit.tokens.unwrap_or(0));
        self.bytes = self.bytes.saturating_add(limit.bytes.unwrap_or(0));
        Share { limit, is_spent: left.is_spent() }
    }

    pub fn settle(&mut self, Share { limit, .. }: Share, (tokens, bytes): (usize, usize)) {
        self.tokens = self.tokens.saturating_sub(limit.tokens.unwrap_or(0)).saturating_add(tokens);
        self.bytes = self.bytes.saturating_sub(limit.bytes.unwrap_or(0)).saturating_add(bytes);
    }
}

impl Share {
    /// The tokens and the bytes of a result. Tokens are counted only if the budget is in tokens.
    pub fn measure(&self, counted: &str, capper: &Capper) -> (usize, usize) {
        (self.limit.tokens.map_or(0, |_| capper.options.tokenizer.count(counted)), counted.len())
    }
}

/// The budget that all the tool results of one reply share. Clones share it too, across threads.
///
/// Each result is held to the capper's own limit and to what is left, of which wrapped calls that run together get
/// equal shares. With nothing left, a result may still take [`Limit::MIN_BYTES`], so that it keeps its shape and says
/// where the rest is.
///
/// ```
/// use schemacap::cap::{CapOptions, Capper, Limit, ReplyBudget};
/// use serde_json::json;
///
/// let options = CapOptions::default().with_store(None);
/// let budget = ReplyBudget::new(Capper::new(options)?, Limit::bytes(5000));
/// let read_file = budget.wrap(|lines: usize| json!({"text": "a line\n".repeat(lines)}));
///
/// assert!(read_file(100_000).to_string().len() <= 5000);
/// assert!(read_file(100_000).to_string().len() <= 600);
/// budget.reset(); // The next reply begins.
/// # Ok::<(), schemacap::cap::OptionsError>(())
/// ```
#[derive(Clone, Debug)]
pub struct ReplyBudget {
    capper: Capper,
    total: Limit,
    /// The present reply. A call that outlasts its reply is charged to that one, and not to the next.
    reply: Arc<Mutex<Arc<Mutex<Spending>>>>,
}

/// A running call's claim on the budget of its reply.
pub(crate) struct Claim {
    capper: Capper,
    total: Limit,
    reply: Arc<Mutex<Spending>>,
    is_in_flight: bool,
}

impl ReplyBudget {
    /// A full budget of `total`.
    pub fn new(capper: Capper, total: Limit) -> Self {
        Self { capper, total, reply: Arc::default() }
    }

    /// The same budget, for a tool with its own limit or output schema.
    #[must_use]
    pub fn with_capper(&self, capper: Capper) -> Self {
        Self { capper, ..self.clone() }
    }

    /// Fills the budget for the next reply.
    pub fn reset(&self) {
        *self.reply.lock() = Arc::default();
    }

    /// What is left.
    pub fn remaining(&self) -> Limit {
        let reply = self.reply.lock().clone();
        let Spending { tokens, bytes, .. } = *reply.lock();
        self.total.less(tokens, bytes)
    }

    /// As [`Capper::cap_value`], and charges the budget.
    pub fn cap_value(&self, value: Value) -> Value {
        self.begin().cap_value(value)
    }

    /// As [`Capper::cap_json`], and charges the budget.
    pub fn cap_json<'i>(&self, name: &str, input: &'i [u8]) -> Result<Capped<'i>, InputError> {
        self.begin().cap_json(name, input)
    }

    /// Makes a tool whose results are capped and charged. The tool always runs.
    pub fn wrap<A, F: Fn(A) -> Value>(&self, tool: F) -> impl Fn(A) -> Value + use<A, F> {
        let budget = self.clone();
        move |arguments| budget.begin().cap_value(tool(arguments))
    }

    /// As [`wrap`](Self::wrap), for an async tool under any runtime.
    pub fn wrap_async<A, F, R>(
        &self,
        tool: F,
    ) -> impl Fn(A) -> Pin<Box<dyn Future<Output = Value> + Send>> + use<A, F, R>
    where
        F: Fn(A) -> R,
        R: Future<Output = Value> + Send + 'static,
    {
        let budget = self.clone();
        move |arguments| {
            let (claim, call) = (budget.begin(), tool(arguments));
            Box::pin(async move { claim.cap_value(call.await) })
        }
    }

    /// Holds a share for a call that starts now, until its result is capped or the claim is dropped.
    pub(crate) fn begin(&self) -> Claim {
        let reply = self.reply.lock().clone();
        reply.lock().enter();
        Claim { capper: self.capper.clone(), total: self.total, reply, is_in_flight: true }
    }
}

impl Claim {
    /// As [`Capper::cap_text`], within this call's share.
    pub fn cap_text(self, text: &str) -> Capped<'_> {
        self.spend(|capper, share| {
            let capped = capper.within(share.limit).cap_text(text.as_bytes());
            let counted = String::from_utf8_lossy(&capped.bytes).into_owned();
            (capped, counted)
        })
    }

    /// Charges the text that `read` makes with a capper whose limit is this call's share.
    pub fn page(self, read: impl FnOnce(&Capper) -> String) -> String {
        self.spend(|capper, share| {
            let page = read(&capper.within(share.limit));
            (page.clone(), page)
        })
    }

    pub fn cap_value(self, value: Value) -> Value {
        self.spend(|capper, share| capper.value_in_budget(value, share.limit, share.is_spent))
    }

    pub fn cap_json<'i>(self, name: &str, input: &'i [u8]) -> Result<Capped<'i>, InputError> {
        self.spend(|capper, share| match capper.json_in_budget(input, share.limit, share.is_spent) {
            Ok(mut capped) => {
                let counted = std::mem::take(&mut capped.counted);
                (Ok(capped), counted)
            }
            Err(cause) => (Err(unreadable(name, cause)), String::new()),
        })
    }

    /// `cap` gives its result and the text to charge. The lock is held meanwhile, since a call that starts later has
    /// no share set aside, and would find the budget spent.
    fn spend<T>(mut self, cap: impl FnOnce(&Capper, Share) -> (T, String)) -> T {
        let is_in_flight = std::mem::take(&mut self.is_in_flight);
        let mut reply = self.reply.lock();
        let share = reply.reserve(self.total, is_in_flight);
        let (result, counted) = cap(&self.capper, share);
        reply.settle(share, share.measure(&counted, &self.capper));
        result
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.is_in_flight {
            self.reply.lock().leave();
        }
    }
}
