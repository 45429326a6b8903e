//! One budget for all the results of a model's reply, shared out once they are all in the log.

use std::collections::{BTreeMap, HashMap};

use super::message::{Kind, Message};
use crate::cap::{Limit, Tokenizer};

/// The limits on results in the view of an agent. They take the place of `cap_above` and `preview`.
#[derive(Clone, Debug)]
pub(crate) struct ResultLimits {
    pub each: Limit,
    pub reply: Limit,
    /// By the name of a tool, its own limit, or `None` if its results stay whole and are not charged.
    pub by_tool: BTreeMap<String, Option<Limit>>,
}

/// The limit of each result, by the index of its message and of its piece. A result without one stays whole.
pub(super) type Shares = HashMap<(usize, usize), Limit>;

impl ResultLimits {
    pub(super) fn share_out(&self, messages: &[Message<'_>], turn: usize, tokenizer: Tokenizer) -> Shares {
        let in_turn = messages.iter().enumerate().filter(|(_, message)| message.turn == turn);
        let pieces = in_turn.flat_map(|(index, message)| (0..).map(move |at| (index, at)).zip(&message.pieces));
        let results: Vec<_> = pieces
            .filter(|(_, piece)| piece.kind == Kind::Result)
            .filter_map(|(place, piece)| {
                let own = piece.call.tool.as_ref().and_then(|tool| self.by_tool.get(tool));
                Some((place, piece.text.as_str(), own.copied().unwrap_or(Some(self.each))?))
            })
            .collect();
        let tokens = self.reply.tokens.map(|total| {
            let wanted = |(_, text, own): &(_, &str, Limit)| {
                let max = own.tokens.unwrap_or(total);
                if tokenizer.fits(text, max) { tokenizer.count(text) } else { max }
            };
            largest_share(total, results.iter().map(wanted).collect())
        });
        let bytes = self.reply.bytes.map(|total| {
            let wanted = |(_, text, own): &(_, &str, Limit)| text.len().min(own.bytes.unwrap_or(total));
            largest_share(total, results.iter().map(wanted).collect())
        });
        results.into_iter().map(|(place, _, own)| (place, own.and(Limit { tokens, bytes }))).collect()
    }
}

/// The most that one result may have. The smallest results are served first, so what they leave passes to larger ones.
fn largest_share(total: usize, mut wanted: Vec<usize>) -> usize {
    wanted.sort_unstable();
    let mut left = total;
    for (served, size) in wanted.iter().enumerate() {
        let share = left / (wanted.len() - served);
        if *size > share {
            return share;
        }
        left -= size;
    }
    total
}
