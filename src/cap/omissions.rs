//! What one attempt at cutting left out, and the words for it in the notice.

use std::cmp::Reverse;
use std::fmt::Write;
use std::rc::Rc;

use super::rows::Favoured;
use crate::preview::source::ResumePoint;

/// Above so many, the fields that went are counted and not named.
const MAX_NAMED_FIELDS: usize = 12;
const MAX_POINTER_BYTES: usize = 60;

#[derive(Default)]
pub(super) struct Omissions {
    pub containers: Vec<Shortened>,
    /// The fields that went from the rows of a list.
    pub fields: Vec<String>,
    pub rests: Vec<Rest>,
}

/// A list or an object that lost children.
pub(super) struct Shortened {
    pub pointer: String,
    pub total: usize,
    /// The indexes of the children that stay, in order.
    pub kept: Vec<usize>,
    /// `rows`, `items` or `members`.
    pub noun: &'static str,
    pub favoured: Rc<Favoured>,
}

/// Where to read on in a text whose start is shown.
pub(super) struct Rest {
    /// The string in which lines are counted, unless they are those of the whole result.
    pub pointer: Option<String>,
    pub position: ResumePoint,
}

/// How much had been noted at some point.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint([usize; 3]);

impl Omissions {
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint([self.containers.len(), self.fields.len(), self.rests.len()])
    }

    /// Forgets what was noted for a value that is not shown after all.
    pub fn roll_back(&mut self, Checkpoint([containers, fields, rests]): Checkpoint) {
        self.containers.truncate(containers);
        self.fields.truncate(fields);
        self.rests.truncate(rests);
    }

    /// Where to read on, if the result is a text that goes on at one place.
    pub fn rest(&self) -> Option<&Rest> {
        let is_usable = |rest: &&Rest| {
            rest.pointer.as_ref().is_none_or(|at| self.rests.len() == 1 && at.len() <= MAX_POINTER_BYTES)
        };
        self.rests.iter().filter(is_usable).min_by_key(|rest| rest.position).filter(|_| self.containers.is_empty())
    }

    /// Clauses on the list that lost the most and on the fields that went. Unless `detailed`, their length is bounded.
    pub fn describe(&self, detailed: bool) -> String {
        let mut out = String::new();
        let lost = |container: &Shortened| container.total - container.kept.len();
        if let Some(largest) =
            self.containers.iter().min_by_key(|one| (one.favoured.table.is_none(), Reverse(lost(one))))
        {
            let _ = write!(out, "; {} of {} {} omitted", lost(largest), largest.total, largest.noun);
            if detailed && (1..=MAX_POINTER_BYTES).contains(&largest.pointer.len()) {
                let _ = write!(out, " from {}", largest.pointer);
            }
            if let Some(table) = largest.favoured.table.as_ref().filter(|_| detailed) {
                out += &table.summary(|row| largest.kept.binary_search(&row).is_err());
            }
            if detailed && self.containers.len() > 1 {
                let _ = write!(out, "; other places that lost parts: {}", self.containers.len() - 1);
            }
        }
        let mut fields: Vec<&str> = Vec::new();
        let mut known = rustc_hash::FxHashSet::default();
        fields.extend(self.fields.iter().map(String::as_str).filter(|field| known.insert(*field)));
        let _ = match fields.len() {
            0 => Ok(()),
            count if count > MAX_NAMED_FIELDS || !detailed => write!(out, "; fields left out: {count}"),
            _ => write!(out, "; fields left out: {}", fields.join(", ")),
        };
        out
    }
}
