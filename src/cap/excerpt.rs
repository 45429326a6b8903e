//! A long text in pieces that each fit the limit.

use super::capper::Capper;
use super::fit::Job;
use super::notice::Retrieval;
use crate::store::lines::floor_boundary;

impl Capper {
    /// As much of the start of `text` as fits once `wrap` has made a result of it.
    pub(crate) fn start_of(&self, text: &str, wrap: impl Fn(&str) -> String) -> String {
        let (limit, tokenizer) = (self.options.limit, self.options.tokenizer);
        let job = Job { limit, tokenizer, detector: None, retrieval: &Retrieval::Lost, is_spent: false };
        let start = |allowance: usize| ((), wrap(&text[..floor_boundary(text, allowance)]));
        Some(wrap(text))
            .filter(|whole| limit.admits(whole, tokenizer))
            .unwrap_or_else(|| job.search(text.len(), start).unwrap_or_else(|| start(0)).1)
    }

    /// As much of `text` from `offset` on as fits once `wrap` has made a result of it, and where to go on.
    pub(crate) fn excerpt(&self, text: &str, offset: usize, wrap: impl Fn(&str) -> String) -> String {
        let (limit, tokenizer) = (self.options.limit, self.options.tokenizer);
        let start = floor_boundary(text, offset);
        let rest = &text[start..];
        let whole = (rest.len() <= limit.longest()).then(|| wrap(rest));
        if let Some(whole) = whole.filter(|whole| limit.admits(whole, tokenizer)) {
            return whole;
        }
        let piece = |allowance: usize| {
            let most = floor_boundary(rest, allowance);
            let end = rest[..most].rfind('\n').map(|at| at + 1).filter(|&at| at >= most / 2).unwrap_or(most);
            let (next, total) = (start + end, text.len());
            let footer = format!(
                "[bytes {start}-{next} of {total}. To continue, call again with the same arguments and offset {next}]"
            );
            ((), wrap(&format!("{}\n{footer}", &rest[..end])))
        };
        let job = Job { limit, tokenizer, detector: None, retrieval: &Retrieval::Lost, is_spent: false };
        job.search(rest.len(), piece).unwrap_or_else(|| piece(0)).1
    }
}
