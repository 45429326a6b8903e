//! What a rewrite did.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::losses::{self, Loss};
use super::widened::{RewriteStep, Widened};
use crate::diagnostic::{Field, Severity};
use crate::json::encoding::Encoding;
use crate::json::{Json, pointer, recurse};
use crate::proof::{self, Verdict};
use crate::rule_set::Diagnostic;
use crate::schema::{Count, Schema, depth};
use crate::widen::Note;

/// The outcome of [`rewrite`](crate::rewrite).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rewritten {
    /// Every tool, in the catalog's order.
    pub tools: Vec<ToolRewrite>,
    /// The errors in the catalog as a whole, such as too many tools.
    pub errors: Vec<Unfixed>,
    /// The names of the tools that were left out, since the limits hide them.
    pub hidden: Vec<String>,
    pub(super) text: String,
    pub(super) encoding: Encoding,
}

impl Rewritten {
    /// Whether any tool changed or was left out.
    pub fn is_changed(&self) -> bool {
        !self.hidden.is_empty() || self.tools.iter().any(|tool| tool.presentation != Presentation::Unchanged)
    }

    /// The new catalog as text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The new catalog in the encoding of the old one.
    pub fn into_bytes(self) -> Vec<u8> {
        self.encoding.encode(self.text)
    }
}

/// How much of its schema a tool still shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Presentation {
    /// All of it, byte for byte.
    Unchanged,
    /// All that the limits allow.
    Capped,
    /// Only its arguments, with their types and as much description as fits.
    Reduced,
}

/// What became of one tool.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ToolRewrite {
    /// The name of the catalog.
    pub source: String,
    /// The name of the tool.
    pub name: String,
    /// How much of its schema it still shows.
    pub presentation: Presentation,
    /// The last step that its input schema needed; `None` if that schema did not change.
    pub step: Option<RewriteStep>,
    /// The original schema.
    pub before: Size,
    /// The schema that was written.
    pub after: Size,
    /// The ids of the rules that it broke and no longer breaks.
    pub fixed: Vec<&'static str>,
    /// What was dropped or respelled, and where.
    pub changes: Vec<Change>,
    /// Whether the old and the new input schema are proved to accept the same calls. `None` unless the options ask.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lossless: Option<bool>,
    /// Each place at which a check was given up, if the options ask, and at most 2,000.
    pub lost: Vec<Loss>,
    /// The errors that are left.
    pub errors: Vec<Unfixed>,
    /// Whether the change was proved a widening; `None` unless it changed and a proof was asked for.
    pub verdict: Option<Verdict>,
    /// Why the first rewrite failed its own check and was not written.
    pub warning: Option<String>,
}

/// The size of a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Size {
    /// By the count in the limits; `None` if the schema is recursive.
    pub depth: Option<usize>,
    /// As compact JSON.
    pub bytes: usize,
}

/// One edit to one keyword.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The subschema, as a JSON Pointer into the original schema.
    pub pointer: String,
    /// The keyword in it.
    pub keyword: String,
    /// `dropped`, `renamed` and the like. Later releases may add actions.
    pub action: &'static str,
    #[serde(skip_serializing_if = "Field::is_input_schema")]
    pub(crate) field: Field,
}

impl Change {
    fn is_true_of<'v>(&self, original: &'v Json<'_>, finder: &mut pointer::Finder<'v>) -> bool {
        let makes_keyword = matches!(self.action, "added" | "hoisted");
        makes_keyword || (original.is_object() && finder.step(original, &self.keyword).is_some())
    }

    /// A change to a field of the tool as a whole.
    pub(super) fn of_field(field: Field, action: &'static str) -> Self {
        Self { pointer: String::new(), keyword: field.name().to_owned(), action, field }
    }
}

/// An error that the rewrite did not fix.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Unfixed {
    /// The id of the rule.
    pub rule: &'static str,
    /// The place, as a JSON Pointer into the schema that was written.
    pub pointer: String,
    /// What is wrong.
    pub message: String,
}

impl Size {
    pub(super) fn of(schema: &Schema<'_>, count: Count) -> Self {
        Self { depth: schema.depth(count), bytes: schema.source.bytes() }
    }

    pub(super) fn max(self, other: Self) -> Self {
        Self { depth: depth::deeper(self.depth, other.depth), bytes: self.bytes.max(other.bytes) }
    }
}

impl Unfixed {
    pub(super) fn of(diagnostic: Diagnostic) -> Option<Self> {
        let mut message = diagnostic.message();
        let Diagnostic { rule, severity, violation, profiles, .. } = diagnostic;
        if !profiles.is_empty() {
            message += &format!(" (for {})", profiles.join(", "));
        }
        (severity == Severity::Error).then_some(Self { rule, pointer: violation.pointer, message })
    }
}

impl ToolRewrite {
    pub(super) fn unchanged(source: &str, name: &str, size: Size) -> Self {
        Self {
            source: source.to_owned(),
            name: name.to_owned(),
            presentation: Presentation::Unchanged,
            step: None,
            before: size,
            after: size,
            fixed: Vec::new(),
            changes: Vec::new(),
            lossless: None,
            lost: Vec::new(),
            errors: Vec::new(),
            verdict: None,
            warning: None,
        }
    }

    /// Adds what became of a further schema of the same tool.
    pub(super) fn absorb(&mut self, other: Self) {
        if self.presentation == Presentation::Unchanged || other.presentation == Presentation::Reduced {
            self.presentation = other.presentation;
        }
        self.step = self.step.max(other.step);
        other.fixed.into_iter().for_each(|rule| self.add_fixed(rule));
        self.changes.extend(other.changes);
        self.errors.extend(other.errors);
        self.verdict = self.verdict.filter(|verdict| *verdict != Verdict::Proved).or(other.verdict).or(self.verdict);
        self.warning = self.warning.take().or(other.warning);
    }

    /// Adds the account of what `new` no longer checks.
    pub(super) fn record_losses<'a>(&mut self, old: &Schema<'a>, new: &Schema<'a>) {
        let lost = losses::between(old, new);
        let is_proved =
            || proof::is_wider(new, old) && (self.verdict == Some(Verdict::Proved) || proof::is_wider(old, new));
        self.lossless = Some(self.lossless != Some(false) && lost.is_empty() && is_proved());
        for loss in lost {
            // A tool may carry the same schema under two keys.
            if self.lost.len() < losses::MAX_LOSSES && !self.lost.contains(&loss) {
                self.lost.push(loss);
            }
        }
    }

    /// Forgets each change to a keyword that `original` lacks there. One pass may undo what another has added.
    pub(super) fn keep_true_changes(&mut self, original: &Json<'_>) {
        let mut finder = pointer::Finder::default();
        self.changes.retain(|change| {
            finder.get(original, &change.pointer).is_some_and(|node| change.is_true_of(node, &mut finder))
        });
    }

    pub(super) fn add_fixed(&mut self, rule: &'static str) {
        if !self.fixed.contains(&rule) {
            self.fixed.push(rule);
        }
    }

    pub(super) fn record_fixed(&mut self, found: &[Diagnostic], left: &[Diagnostic]) {
        let is_error = |diagnostic: &&Diagnostic| diagnostic.severity == Severity::Error;
        let is_gone = |old: &&Diagnostic| {
            left.iter().filter(is_error).all(|new| (new.rule, &new.profiles) != (old.rule, &old.profiles))
        };
        found.iter().filter(is_error).filter(is_gone).for_each(|gone| self.add_fixed(gone.rule));
    }

    /// Records that a field was replaced or dropped whole, which ends what was `found` in it.
    pub(super) fn record_whole(&mut self, change: Change, found: &[Diagnostic]) {
        if self.presentation == Presentation::Unchanged {
            self.presentation = Presentation::Capped;
        }
        self.changes.push(change);
        self.record_fixed(found, &[]);
    }

    pub(super) fn record(&mut self, field: Field, original: &Schema<'_>, widened: &Widened<'_>, count: Count) {
        self.presentation =
            if widened.step < RewriteStep::Outline { Presentation::Capped } else { Presentation::Reduced };
        self.step = field.is_input_schema().then_some(widened.step);
        self.after = Size::of(&widened.schema, count);

        let mut pointers = widened.notes.iter().map(|note| (note.origin, None)).collect();
        find_origins(&original.source, &mut String::new(), &mut pointers);
        let (mut seen, mut finder) = (FxHashSet::default(), pointer::Finder::default());
        for Note { origin, keyword, action } in &widened.notes {
            if let Some(Some((pointer, node))) = pointers.get(origin)
                && seen.insert((origin, keyword.as_str(), action))
            {
                let change = Change { pointer: pointer.clone(), keyword: keyword.as_str().to_owned(), action, field };
                self.changes.extend(Some(change).filter(|change| change.is_true_of(node, &mut finder)));
            }
        }
    }
}

/// Fills in each container, with the pointer to it, whose source text starts at one of the addresses.
fn find_origins<'v, 'a>(
    value: &'v Json<'a>,
    at: &mut String,
    pointers: &mut FxHashMap<usize, Option<(String, &'v Json<'a>)>>,
) {
    if let Some(wanted) = pointers.get_mut(&value.origin().as_ptr().addr()) {
        *wanted = Some((at.clone(), value));
    }
    for (index, child) in value.children().enumerate().filter(|(_, child)| child.levels() > 0) {
        let length = at.len();
        pointer::push_child(at, value, index);
        recurse(|| find_origins(child, at, pointers));
        at.truncate(length);
    }
}
