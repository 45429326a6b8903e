//! One budget for all the calls of a reply.

use std::pin::Pin;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::capper::{Capped, Capper};
use super::limit::Limit;
use crate::InputError;

/// The room that all the tool results of one reply share. Clones share it too, across threads.
///
/// Each result is held to the capper's own limit and to what is left. With nothing left, it may
/// still take [`Limit::MIN_BYTES`], so that it keeps its shape and says where the rest is.
///
/// ```
/// use schemacap::cap::{CapOptions, Capper, Limit, ReplyBudget};
/// use serde_json::json;
///
/// let mut options = CapOptions::default();
/// options.store = None;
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
    left: Arc<Mutex<Limit>>,
}

impl ReplyBudget {
    /// A full budget of `total`.
    pub fn new(capper: Capper, total: Limit) -> Self {
        Self { capper, total, left: Arc::new(Mutex::new(total)) }
    }

    /// The same budget, for a tool with its own limit or output schema.
    #[must_use]
    pub fn with_capper(&self, capper: Capper) -> Self {
        Self { capper, ..self.clone() }
    }

    /// Fills the budget for the next reply.
    pub fn reset(&self) {
        *self.left.lock() = self.total;
    }

    /// What is left.
    pub fn remaining(&self) -> Limit {
        *self.left.lock()
    }

    /// As [`Capper::cap_value`], and charges the budget.
    pub fn cap_value(&self, value: Value) -> Value {
        self.spend(|left| self.capper.value_in_budget(value, left))
    }

    /// As [`Capper::cap_json`], and charges the budget.
    pub fn cap_json<'i>(&self, name: &str, input: &'i [u8]) -> Result<Capped<'i>, InputError> {
        self.spend(|left| match self.capper.json_in_budget(input, left, left.is_spent()) {
            Ok(mut capped) => {
                let counted = std::mem::take(&mut capped.counted);
                (Ok(capped), counted)
            }
            Err(cause) => (Err(InputError::new(name, cause)), String::new()),
        })
    }

    /// Makes a tool whose results are capped and charged. The tool always runs.
    pub fn wrap<A, F: Fn(A) -> Value>(&self, tool: F) -> impl Fn(A) -> Value + use<A, F> {
        let budget = self.clone();
        move |arguments| budget.cap_value(tool(arguments))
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
            let (budget, call) = (budget.clone(), tool(arguments));
            Box::pin(async move { budget.cap_value(call.await) })
        }
    }

    /// The lock is held while a result is cut, so no two results count on the same room.
    fn spend<T>(&self, cap: impl FnOnce(Limit) -> (T, String)) -> T {
        let mut left = self.left.lock();
        let (result, counted) = cap(*left);
        left.bytes = left.bytes.map(|bytes| bytes.saturating_sub(counted.len()));
        left.tokens = left.tokens.map(|tokens| tokens.saturating_sub(self.capper.options.tokenizer.count(&counted)));
        result
    }
}
