//! Ever smaller forms of one schema and of one description, from which a catalog's budget chooses.

use super::Presentation;
use super::RewriteOptions;
use super::bytes;
use super::growth;
use super::plan::Plan;
use super::reduce::{Detail, Reduction};
use super::widened::Widened;
use crate::json::Json;
use crate::schema::{Count, Schema, Types};
use crate::widen::{Copies, DepthLimit, Draft, Hints, Pass, engine, prose};

/// The lengths to which descriptions inside a schema are cut in turn.
const PROSE_CHARS: [usize; 4] = [800, 400, 200, 100];
/// A first sentence that is longer than this is cut like any other text.
const FIRST_SENTENCE_CHARS: usize = 200;
const MOST_LEVELS: usize = 14;

/// The order in which things are given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Loss {
    /// What tells a model nothing.
    Nothing,
    Prose,
    Levels,
    Arguments,
    FirstSentence,
}

pub(super) struct Rung<T> {
    pub form: T,
    pub loss: Loss,
    /// For prose, the length of what it shortens.
    pub chars: usize,
}

/// Each rung meets the plan's rules, and is smaller than the one before.
pub(super) fn of_schema<'a>(
    plan: &Plan<'_>,
    original: &Schema<'a>,
    options: &RewriteOptions,
) -> Vec<Rung<Widened<'a>>> {
    let mut rungs: Vec<Rung<Widened<'a>>> = Vec::new();
    let mut offer = |form: Widened<'a>, loss: Loss, chars: usize| {
        let least = rungs.last().map_or(original, |rung| &rung.form.schema).source.bytes();
        let form = (form.bytes() < least).then(|| plan.complete(original, form)).flatten();
        let form = form.filter(|form| form.bytes() < least && plan.broken(&form.schema).next().is_none());
        rungs.extend(form.map(|form| Rung { form, loss, chars }));
    };
    let start = plan.start(original);
    let shortened = |most: usize| start.after(&mut Shorten { most });
    offer(shortened(usize::MAX), Loss::Nothing, 0);
    PROSE_CHARS.into_iter().for_each(|most| offer(shortened(most), Loss::Prose, most));

    let brief = bytes::trim(&start, 0, bytes::SHORT_PROSE_BYTES);
    offer(brief.clone(), Loss::Levels, 0);
    let deepest = brief.schema.depth(Count::Json).unwrap_or(usize::MAX).min(MOST_LEVELS + 1);
    let ceiling = growth::bound(&brief.schema);
    let cuts =
        (2..deepest).map_while(|levels| brief.cut_to(DepthLimit::for_size(levels), Copies::Free, options, ceiling));
    cuts.collect::<Vec<_>>().into_iter().rev().for_each(|cut| offer(cut, Loss::Levels, 0));

    let reduction = Reduction::of(&start.schema, Hints::new(&start.schema, options.cut, 0));
    let reduced = |root: Json<'a>| Widened::new(Schema::new(root), Presentation::Reduced);
    let details = [
        Detail::Prose(bytes::SHORT_PROSE_BYTES),
        Detail::Prose(bytes::SHORT_PROSE_BYTES / 2),
        Detail::Prose(0),
        Detail::Required,
    ];
    details.into_iter().for_each(|detail| offer(reduced(reduction.with(detail)), Loss::Levels, 0));
    if Types::declared(&original.root) == Some(Types::OBJECT) {
        let named = reduction.with(Detail::Prose(0));
        let is_needed = |name: &str, argument: &Json<'a>| {
            engine::has_header(argument) || named.get_items("required").iter().any(|item| item.as_str() == Some(name))
        };
        let open = Json::fields([("type", Types::OBJECT.to_json()), ("additionalProperties", Json::Bool(true))]);
        let with = |keeps: &dyn Fn(&str, &Json<'a>) -> bool| match named.get("properties").map(|all| all.retain(keeps))
        {
            Some(kept) if !kept.members().is_empty() => open.with("properties", kept),
            _ => open.clone(),
        };
        let required = named.get("required").map(|names| with(&is_needed).with("required", names.clone()));
        // A client needs the arguments that it copies into headers.
        let bare = with(&|_, argument| engine::has_header(argument));
        // A translation closes the object, so that the model could not write an argument that is left out.
        let bare = (options.served_as.is_none() || required.is_none()).then_some(bare);
        let forms = required.into_iter().chain(bare);
        forms.for_each(|form| offer(reduced(form), Loss::Arguments, 0));
    }
    rungs
}

pub(super) fn of_description(text: &str) -> Vec<Rung<String>> {
    let first =
        prose::sentence_ends(text).next().map_or(text, |end| &text[..end]).chars().count().min(FIRST_SENTENCE_CHARS);
    let (mut rungs, mut chars) = (Vec::new(), text.chars().count());
    while chars > 0 {
        let (most, loss) = if chars > first {
            ((chars * 7 / 8).max(first), Loss::Prose)
        } else {
            (chars * 2 / 3, Loss::FirstSentence)
        };
        let form =
            if loss == Loss::FirstSentence && most < 16 { String::new() } else { prose::first_sentences(text, most) };
        let shorter = form.chars().count();
        rungs.push(Rung { form, loss, chars });
        chars = shorter;
    }
    rungs
}

/// Drops unused definitions, the root's title and those that repeat a name, and shortens descriptions to so many characters.
struct Shorten {
    most: usize,
}

impl<'a> Pass<'a> for Shorten {
    fn edit(&mut self, draft: &mut Draft<'a>, _room: usize) {
        let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        if draft.node.get_str("title").is_some_and(|title| draft.is_root || letters(title) == letters(&draft.label)) {
            draft.drop("title");
        }
        draft.drop_where(|name, value| name == "$comment" || (name == "examples" && value.bytes() > self.most));
        if let Some(text) = draft.node.get_str("description").filter(|text| text.chars().nth(self.most).is_some()) {
            let short = prose::first_sentences(text, self.most);
            draft.note("description", "shortened");
            draft.set("description", Json::string(&short));
        }
    }

    fn keeps_idle_definitions(&self) -> bool {
        false
    }
}
