//! All the limits on one result, and the search for the most of it that they admit.
//!
//! Cutting works with allowances of bytes. The search measures each attempt exactly, so a limit is hard
//! however roughly the bytes were shared out.

use super::limit::{Limit, TextLimit};
use crate::json::Json;
use crate::store::blocks::{self, is_emptied_media, text_of};
use crate::tokens::Tokenizer;

const MAX_ATTEMPTS: usize = 12;
/// An attempt that takes this share of the limit ends the search.
const FULL_ENOUGH: f64 = 0.975;

/// A limit on the whole result as compact JSON, and one on each copy that a client might show to a model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ResultBounds {
    pub whole: Limit,
    pub each_copy: Option<TextLimit>,
    pub tokenizer: Tokenizer,
}

/// A result that was made from an allowance.
pub(super) struct Attempt<T> {
    pub made: T,
    /// The share of the tightest limit that it takes: above 1, it does not fit.
    pub load: f64,
}

impl ResultBounds {
    pub fn new(whole: Limit, tokenizer: Tokenizer) -> Self {
        Self { whole, each_copy: None, tokenizer }
    }

    /// The load of `sent`, in which a model reads the text `shown`.
    pub(super) fn load(&self, sent: &str, shown: &str) -> f64 {
        self.whole.load(sent, self.tokenizer).max(self.copy_load(shown))
    }

    pub(super) fn copy_load(&self, shown: &str) -> f64 {
        self.each_copy.map_or(0.0, |limit| limit.load(shown, self.tokenizer))
    }

    /// The load of `value`, whose compact JSON is `sent`.
    pub(super) fn json_load(&self, value: &Json<'_>, sent: &str) -> f64 {
        match (self.each_copy, blocks::blocks(value)) {
            (Some(_), Some(blocks)) => {
                let data = value.get("structuredContent").map_or(0.0, |data| self.copy_load(&data.compact()));
                self.load(sent, &shown_text(blocks)).max(data)
            }
            _ => self.load(sent, sent),
        }
    }

    pub(super) fn admits_copy(&self, shown: &str) -> bool {
        self.each_copy.is_none_or(|limit| limit.admits(shown, self.tokenizer))
    }

    pub(super) fn admits_blocks(&self, blocks: &[Json<'_>]) -> bool {
        self.each_copy.is_none_or(|limit| {
            let least: usize = blocks.iter().filter_map(text_of).map(str::len).sum();
            least <= limit.in_bytes().longest() && self.admits_copy(&shown_text(blocks))
        })
    }

    pub(super) fn admits_data(&self, data: &Json<'_>) -> bool {
        self.each_copy
            .is_none_or(|limit| data.bytes() <= limit.in_bytes().longest() && self.admits_copy(&data.compact()))
    }

    /// Whether each copy of a tool result is within its limit. Any other value is one copy.
    pub(super) fn admits_copies(&self, value: &Json<'_>) -> bool {
        match blocks::blocks(value) {
            Some(blocks) => {
                self.admits_blocks(blocks) && value.get("structuredContent").is_none_or(|data| self.admits_data(data))
            }
            None => self.admits_data(value),
        }
    }

    /// No text longer than this can fit.
    pub(super) fn longest(&self) -> usize {
        self.whole.and(self.each_copy.unwrap_or_default().in_bytes()).longest()
    }

    /// The fullest attempt that fits. `attempt` makes one from an allowance of up to `total` bytes.
    pub(super) fn search<T>(&self, total: usize, mut attempt: impl FnMut(usize) -> Attempt<T>) -> Option<T> {
        let copy = self.each_copy.unwrap_or_default();
        let by_tokens = self.whole.and(copy.in_bytes()).tokens.map(|tokens| tokens.saturating_mul(3));
        let guess = by_tokens.into_iter().chain(copy.characters).fold(self.longest(), usize::min);
        let mut allowance = guess.min(total) * 7 / 8;
        let (mut fitting, mut too_much) = (0, total + 1);
        let mut best: Option<Attempt<T>> = None;
        for round in 0..MAX_ATTEMPTS {
            let tried = attempt(allowance);
            let load = tried.load;
            if load > 1.0 {
                too_much = allowance;
            } else {
                fitting = allowance;
                best = best.filter(|fullest| fullest.load > load).or(Some(tried));
            }
            if (FULL_ENOUGH..=1.0).contains(&load) || too_much <= fitting + 8 + fitting / 64 {
                break;
            }
            let aimed = (allowance as f64 * (0.99 / load).min(4.0)) as usize;
            allowance = if round < 3 && fitting < aimed && aimed < too_much {
                aimed
            } else {
                fitting.midpoint(too_much.min(fitting * 4 + allowance))
            };
        }
        best.or_else(|| Some(attempt(0)).filter(|least| least.load <= 1.0)).map(|found| found.made)
    }
}

/// The text that a model reads in `blocks`. A block that is neither text nor media counts as its JSON.
pub(super) fn shown_text(blocks: &[Json<'_>]) -> String {
    let text = |block: &Json<'_>| text_of(block).map_or_else(|| block.compact(), str::to_owned);
    blocks.iter().filter(|block| !is_emptied_media(block)).map(text).collect::<Vec<_>>().join("\n\n")
}
