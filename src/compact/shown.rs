//! One message as a view shows it: whole, with previews, with stubs, or as the user's words alone.

use std::collections::HashMap;
use std::rc::Rc;

use super::message::{Fixed, Kind, Message, Piece};
use super::shares::Shares;
use super::{CompactOptions, Policy};
use crate::cap::{self, Capper, CutJob, Limit, ResultBounds, StoreError};
use crate::json::{Json, recurse};
use crate::store::Batch;

/// Shorter arguments stay, since they tell the model what it has done.
const LARGE_ARGUMENT_TOKENS: usize = 250;

const MAX_NAME_CHARS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Whole,
    /// `Full` shows what `CapErrors` does.
    Preview(Policy),
    Stub,
    /// What the user wrote beside results whose calls have left.
    Words,
}

pub(super) struct Shown {
    form: Form,
    /// What stands in the place of each piece, if anything does.
    pub replacements: Vec<Option<String>>,
    tokens: usize,
    thinking_tokens: usize,
}

impl Shown {
    /// What tells it from another showing of the same message.
    pub fn looks(&self) -> (bool, &[Option<String>]) {
        (self.form == Form::Words, &self.replacements)
    }

    pub fn tokens(&self, with_thinking: bool) -> usize {
        self.tokens + if with_thinking { self.thinking_tokens } else { 0 }
    }
}

pub(super) struct Renderer<'v, 'a> {
    pub messages: &'v [Message<'a>],
    pub options: &'v CompactOptions,
    capper: Capper,
    shown: HashMap<(usize, Form), Rc<Shown>>,
    /// By turn, the limits that an agent's budget gives its results.
    shares: HashMap<usize, Shares>,
    /// The most telling failure line of each piece of each message.
    failures: HashMap<usize, Vec<Option<&'v str>>>,
}

impl<'v, 'a> Renderer<'v, 'a> {
    pub fn new(messages: &'v [Message<'a>], options: &'v CompactOptions, capper: Capper) -> Self {
        Self { messages, options, capper, shown: HashMap::new(), shares: HashMap::new(), failures: HashMap::new() }
    }

    /// Stores nothing: a reference depends only on what it refers to.
    pub fn show(&mut self, index: usize, form: Form) -> Rc<Shown> {
        let form = if self.messages[index].pieces.is_empty() && form != Form::Words { Form::Whole } else { form };
        if let Some(shown) = self.shown.get(&(index, form)) {
            return shown.clone();
        }
        if let (Some(limits), Form::Preview(_)) = (&self.options.result_limits, form) {
            let turn = self.messages[index].turn;
            self.shares.entry(turn).or_insert_with(|| limits.share_out(self.messages, turn, self.options.tokenizer));
        }
        let shown = Rc::new(self.build(index, form, self.options.store.is_some()));
        self.shown.insert((index, form), shown.clone());
        shown
    }

    /// Stores what `shown` cuts. If that fails, gives the message without its references instead.
    pub fn store(&self, store: &mut Batch<'_>, index: usize, shown: &Shown) -> Result<(), (Shown, StoreError)> {
        let message = &self.messages[index];
        let mut cut = message.pieces.iter().zip(&shown.replacements).filter(|(_, new)| new.is_some());
        cut.try_for_each(|(piece, _)| store.put(cap::Kind::Text, piece.text.as_bytes()).map(drop))
            .map_err(|error| (self.build(index, shown.form, false), error))
    }

    /// Whether a message still shows the most telling failure line of one of its results.
    pub fn shows_failure(&mut self, index: usize, shown: &Shown) -> bool {
        let failure = |piece: &'v Piece<'a>| {
            let text = Some(&piece.text).filter(|_| piece.kind == Kind::Result)?;
            Some(&text[self.capper.detector.lines(text).first()?.0.span.clone()])
        };
        let pieces = &self.messages[index].pieces;
        let failures = self.failures.entry(index).or_insert_with(|| pieces.iter().map(failure).collect());
        failures.iter().zip(&shown.replacements).any(|(failure, replacement)| {
            failure.is_some_and(|line| replacement.as_ref().is_none_or(|text| text.contains(line)))
        })
    }

    fn build(&self, index: usize, form: Form, is_stored: bool) -> Shown {
        let (message, tokenizer) = (&self.messages[index], self.options.tokenizer);
        if form == Form::Words {
            let mut words = Fixed::default();
            message.words.iter().for_each(|part| words.add_members(part, &[]));
            return Shown { form, replacements: Vec::new(), tokens: words.tokens(tokenizer), thinking_tokens: 0 };
        }
        let replacement = |(at, piece): (usize, &Piece<'a>)| {
            let reference = || is_stored.then(|| cap::Kind::Text.reference(piece.text.as_bytes()));
            match form {
                Form::Stub => self.stub(piece, message.turn, reference),
                // The model had read such a result whole when it signed the thinking after it.
                Form::Preview(policy) if piece.kind == Kind::Result && at >= message.signed_pieces => {
                    match self.shares.get(&message.turn) {
                        Some(shares) => self.within(*shares.get(&(index, at))?, &piece.text, reference),
                        None => self.preview(&piece.text, policy, reference),
                    }
                }
                _ => None,
            }
        };
        let replacements: Vec<_> = message.pieces.iter().enumerate().map(replacement).collect();
        let tokens = |(piece, new): (&Piece<'a>, &Option<String>)| match (piece.kind, new) {
            (Kind::Echo, _) => 0,
            (Kind::Media { tokens }, None) => tokens,
            (_, Some(new)) => tokenizer.count(new) + tokenizer.count(&piece.remainder),
            (_, None) => tokenizer.count(&piece.text),
        };
        let pieces: usize = message.pieces.iter().zip(&replacements).map(tokens).sum();
        let (tokens, thinking_tokens) = (message.prose.tokens(tokenizer) + pieces, message.thinking.tokens(tokenizer));
        Shown { form, replacements, tokens, thinking_tokens }
    }

    fn stub(&self, piece: &Piece<'a>, turn: usize, reference: impl Fn() -> Option<String>) -> Option<String> {
        let (tokenizer, text) = (self.options.tokenizer, &piece.text);
        let tool = piece.call.tool.iter().flat_map(|name| name.chars().take(MAX_NAME_CHARS).chain(", ".chars()));
        let what = if matches!(piece.kind, Kind::Media { .. }) { " of media" } else { "" };
        let stub = format!(
            "[{}turn {turn}: {} bytes{what} elided: {}]",
            tool.collect::<String>(),
            text.len(),
            reference().as_deref().unwrap_or("not stored")
        );
        let saves = match piece.kind {
            Kind::Media { tokens } => tokens > tokenizer.count(&stub),
            Kind::Result => text.len() > stub.len() && !tokenizer.fits(text, tokenizer.count(&stub)),
            Kind::Authored | Kind::Echo => !tokenizer.fits(text, LARGE_ARGUMENT_TOKENS),
        };
        saves.then_some(stub)
    }

    /// A preview within a result's share of its reply's budget, unless the result fits that.
    fn within(&self, share: Limit, text: &str, reference: impl Fn() -> Option<String>) -> Option<String> {
        let (limit, tokenizer) = (share.at_least_a_notice(), self.options.tokenizer);
        if limit.admits(text, tokenizer) {
            return None;
        }
        let (detector, retrieval) = (Some(&self.capper.detector), &self.capper.retrieval(reference()).into());
        Some(
            CutJob { bounds: ResultBounds::new(limit, tokenizer), detector, retrieval, is_spent: share.is_spent() }
                .text(text),
        )
    }

    fn preview(&self, text: &str, policy: Policy, reference: impl Fn() -> Option<String>) -> Option<String> {
        let tokenizer = self.options.tokenizer;
        if tokenizer.fits(text, self.options.cap_above.max(Limit::MIN_TOKENS)) {
            return None;
        }
        let detector = (policy >= Policy::CapErrors).then_some(&self.capper.detector);
        // Writing previews to the cache is most of a run's cost, and those without a failure tell the least.
        let limit = match policy == Policy::Cache && self.capper.detector.lines(text).is_empty() {
            true => Limit::tokens((self.options.preview_tokens() / 5 * 4).max(Limit::MIN_TOKENS)),
            false => self.capper.options.limit,
        };
        let retrieval = &self.capper.retrieval(reference()).into();
        Some(CutJob { bounds: ResultBounds::new(limit, tokenizer), detector, retrieval, is_spent: false }.text(text))
    }
}

/// The JSON of `message` as it is shown; `None` if it held nothing but thinking that must go.
pub(super) fn write<'a>(message: &Message<'a>, shown: &Shown, keeps_thinking: bool) -> Option<Json<'a>> {
    if shown.form == Form::Words {
        let with_words = |holder: &Json<'a>| holder.with(parts_key(holder), Json::array(message.words.iter().cloned()));
        let value = &message.value;
        return Some(value.get("data").map_or_else(|| with_words(value), |data| value.with("data", with_words(data))));
    }
    let mut edits = Edits { pieces: HashMap::new(), removed: if keeps_thinking { &[] } else { &message.thoughts } };
    for (piece, text) in message.pieces.iter().zip(&shown.replacements) {
        if let Some(text) = text {
            edits.pieces.entry(piece.holder).or_default().push((piece, text));
        }
    }
    let value = edits.apply(&message.value);
    let body = value.get("data").unwrap_or(&value);
    let is_empty = body.get_items(parts_key(body)).is_empty() && body.get_items("tool_calls").is_empty();
    (edits.removed.is_empty() || !is_empty).then_some(value)
}

fn parts_key(message: &Json<'_>) -> &'static str {
    if message.has("parts") { "parts" } else { "content" }
}

struct Edits<'e, 'a> {
    pieces: HashMap<usize, Vec<(&'e Piece<'a>, &'e str)>>,
    removed: &'e [usize],
}

impl<'a> Edits<'_, 'a> {
    fn apply(&self, value: &Json<'a>) -> Json<'a> {
        let own = self.pieces.get(&value.id()).into_iter().flatten();
        let mut value = own.fold(value.clone(), |holder, (piece, text)| (piece.write)(&holder, text));
        if value.items().iter().any(|item| self.removed.contains(&item.id())) {
            value = Json::array(value.items().iter().filter(|item| !self.removed.contains(&item.id())).cloned());
        }
        value.map_children(|_, child| recurse(|| self.apply(child)))
    }
}
