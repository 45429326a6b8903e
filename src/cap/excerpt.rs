//! A long text in pieces that each fit the limit.

use super::bounds::Attempt;
use super::capper::Capper;
use crate::store::lines::floor_boundary;

impl Capper {
    /// As much of the start of `text` as fits once `wrap` has made a result of it.
    pub(crate) fn start_of(&self, text: &str, wrap: impl Fn(&str) -> String) -> String {
        self.longest_piece(text, wrap, |allowance| text[..floor_boundary(text, allowance)].to_owned())
    }

    /// As much of `text` from `offset` on as fits once `wrap` has made a result of it, and where to go on.
    pub(crate) fn excerpt(&self, text: &str, offset: usize, wrap: impl Fn(&str) -> String) -> String {
        let start = floor_boundary(text, offset);
        let rest = &text[start..];
        self.longest_piece(rest, wrap, |allowance| {
            let max = floor_boundary(rest, allowance);
            let end = rest[..max].rfind('\n').map(|at| at + 1).filter(|&at| at >= max / 2).unwrap_or(max);
            let (next, total) = (start + end, text.len());
            let footer = format!(
                "[bytes {start}-{next} of {total}. To continue, call again with the same arguments and offset {next}]"
            );
            format!("{}\n{footer}", &rest[..end])
        })
    }

    /// The result that `wrap` makes of `whole` if that fits, and else of the longest `piece` that does.
    fn longest_piece(&self, whole: &str, wrap: impl Fn(&str) -> String, piece: impl Fn(usize) -> String) -> String {
        let bounds = self.bounds();
        let attempt = |shown: &str| {
            let made = wrap(shown);
            Attempt { load: bounds.load(&made, shown), made }
        };
        let fitting = (whole.len() <= bounds.longest()).then(|| attempt(whole)).filter(|whole| whole.load <= 1.0);
        let cut = || bounds.search(whole.len(), |allowance| attempt(&piece(allowance)));
        fitting.map(|whole| whole.made).or_else(cut).unwrap_or_else(|| wrap(&piece(0)))
    }
}
