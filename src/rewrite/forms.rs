//! Ever smaller forms of one schema and of one description, from which a catalog's budget chooses.

use super::growth;
use super::options::RewriteOptions;
use super::plan::Plan;
use super::steps::{SHORT_PROSE_CHARS, StepMaker};
use super::widened::{RewriteStep, Widened};
use crate::schema::{Count, Schema, Types};
use crate::widen::prose;

/// The lengths to which the descriptions inside a schema are cut in turn.
const PROSE_CHARS: [usize; 4] = [800, 400, 200, SHORT_PROSE_CHARS];
/// A first sentence that is longer than this is cut like any other text.
const FIRST_SENTENCE_CHARS: usize = 200;
const MAX_LEVELS: usize = 14;
/// No real schema has more bytes to a token.
const MAX_TOKEN_BYTES: usize = 16;

/// The order in which the schemas and descriptions of all tools give things up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sacrifice {
    /// What tells a model nothing.
    Nothing,
    Prose,
    Levels,
    Arguments,
    FirstSentence,
}

pub(super) struct Smaller<T> {
    pub form: T,
    pub sacrifice: Sacrifice,
    /// For prose, the length of what was shortened.
    pub chars: usize,
}

/// Each form meets the plan's rules, and is smaller than the one before.
pub(super) fn of_schema<'a>(
    plan: &Plan<'_>,
    original: &Schema<'a>,
    options: &RewriteOptions,
    budget_tokens: usize,
) -> Vec<Smaller<Widened<'a>>> {
    let (start, unsketched) = (plan.start(original), options.clone().with_hint_bytes(0));
    let (steps, outlines) = (StepMaker::new(&start, options), StepMaker::new(&start, &unsketched));
    let can_open = Types::declared(&original.root) == Some(Types::OBJECT);
    // A translation closes the object, and the model could then not write a required argument.
    let can_lose_required = can_open && (options.served_as.is_none() || original.root.get_items("required").is_empty());
    let size = |schema: &Schema<'a>| {
        let served = options.served_as.and_then(|served_as| served_as(&schema.source.compact()));
        served.map_or(schema.source.bytes(), |text| text.len())
    };
    let (mut forms, mut smallest) = (Vec::new(), size(original));
    for step in RewriteStep::ALL {
        let (sacrifice, amounts) = match step {
            RewriteStep::Clutter => (Sacrifice::Nothing, vec![0]),
            RewriteStep::Examples => (Sacrifice::Prose, vec![0]),
            RewriteStep::LongProse => (Sacrifice::Prose, PROSE_CHARS.into()),
            RewriteStep::ArgumentProse => (Sacrifice::Levels, vec![SHORT_PROSE_CHARS]),
            RewriteStep::Types => (Sacrifice::Levels, vec![0]),
            RewriteStep::Levels => {
                let depth = steps.brief().schema.depth(Count::Json).unwrap_or(usize::MAX);
                (Sacrifice::Levels, (2..depth.min(MAX_LEVELS + 1)).rev().collect())
            }
            RewriteStep::Outline => (Sacrifice::Levels, vec![SHORT_PROSE_CHARS, SHORT_PROSE_CHARS / 2, 0]),
            RewriteStep::OptionalArguments if can_open => (Sacrifice::Arguments, vec![0]),
            RewriteStep::Arguments if can_lose_required => (Sacrifice::Arguments, vec![0]),
            _ => continue,
        };
        let steps = if step < RewriteStep::Outline { &steps } else { &outlines };
        // A form that is larger than the whole budget is of no use, unless it is among the last that are left.
        let max_bytes =
            if step < RewriteStep::Outline { budget_tokens.saturating_mul(MAX_TOKEN_BYTES) } else { usize::MAX };
        let max_bytes = max_bytes.min(growth::bound(original));
        // No trim of the prose alone is smaller than the brief form.
        if step <= RewriteStep::ArgumentProse && steps.brief().bytes() > max_bytes {
            continue;
        }
        // From the smallest up, since no deeper cut can be made once one has grown too large.
        let made = amounts.into_iter().rev().map_while(|amount| Some((amount, steps.form(step, amount, max_bytes)?)));
        for (amount, form) in made.collect::<Vec<_>>().into_iter().rev() {
            let is_of_use = form.bytes() <= max_bytes && size(&form.schema) < smallest;
            let form = is_of_use.then(|| plan.complete(original, form).ok()).flatten();
            let form = form.filter(|form| size(&form.schema) < smallest && plan.broken(&form.schema).next().is_none());
            smallest = form.as_ref().map_or(smallest, |form| size(&form.schema));
            let chars = if step == RewriteStep::Examples { PROSE_CHARS[0] } else { amount };
            forms.extend(form.map(|form| Smaller { form, sacrifice, chars }));
        }
    }
    forms
}

pub(super) fn of_description(text: &str) -> Vec<Smaller<String>> {
    let first =
        prose::sentence_ends(text).next().map_or(text, |end| &text[..end]).chars().count().min(FIRST_SENTENCE_CHARS);
    let (mut forms, mut chars) = (Vec::new(), text.chars().count());
    while chars > 0 {
        let (form, sacrifice) = if chars > first {
            (prose::first_sentences(text, (chars * 7 / 8).max(first)), Sacrifice::Prose)
        } else {
            (prose::worth_keeping(text, chars * 2 / 3).unwrap_or_default(), Sacrifice::FirstSentence)
        };
        let shorter = form.chars().count();
        forms.push(Smaller { form, sacrifice, chars });
        chars = shorter;
    }
    forms
}
