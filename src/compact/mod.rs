//! Builds the view of a conversation log that a model reads next. The log itself is never edited.
//!
//! ```
//! use schemacap::compact::{CompactOptions, Log};
//! use serde_json::json;
//!
//! let log = json!([
//!     {"role": "user", "content": "Run the tests."},
//!     {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "test", "arguments": "{}"}}]},
//!     {"role": "tool", "tool_call_id": "1", "content": "ok\n".repeat(9000)},
//! ]);
//! let mut options = CompactOptions::default();
//! options.store = None;
//! let view = Log::parse("log.json", log.to_string())?.compact(&options)?;
//! assert!(view.fits && view.tokens < 800);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod content;
mod conversation;
mod fields;
mod form;
mod loading;
mod media;
mod message;
mod order;
mod replay;
mod shares;
mod shown;
mod turns;
mod view;

use serde::{Deserialize, Serialize};

pub(crate) use media::is_inline as is_inline_media;
pub use replay::Replay;
pub(crate) use shares::ResultLimits;

use crate::cap::{CapOptions, Capper, Limit, OptionsError, Store, StoreError, Tokenizer};
use crate::json::encoding::{self, Encoding};
use crate::{InputError, InputErrorKind};
use conversation::{Conversation, LogError};
use shown::Renderer;
use view::Viewer;

/// How many of the largest things in a view are named.
const MAX_NAMED: usize = 3;

/// How much is done to a log. Each policy includes the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Policy {
    /// Changes nothing.
    Naive,
    /// A large tool result becomes a preview of its head and tail.
    Cap,
    /// A preview keeps the failure lines too.
    #[serde(rename = "cap+errors")]
    CapErrors,
    /// Old results, images and large arguments become stubs, and near the window's end the oldest turns go.
    #[default]
    Full,
    /// Old messages change only when that pays under prompt caching, or when the window needs it.
    Cache,
}

impl Policy {
    /// The name that `--policy` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Naive => "naive",
            Self::Cap => "cap",
            Self::CapErrors => "cap+errors",
            Self::Full => "full",
            Self::Cache => "cache",
        }
    }
}

/// How a view is built. Sizes are in tokens.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompactOptions {
    /// How much is done.
    pub policy: Policy,
    /// The model's context window. By default 32,000.
    pub window: usize,
    /// A larger result becomes a preview. By default 1,500.
    pub cap_above: usize,
    /// The size of a preview, with its notice. By default 750.
    pub preview: usize,
    /// The last turns, which are never dropped and whose results never become stubs. By default 2.
    pub recent_turns: usize,
    /// Above this percentage of the window, the oldest turns go. By default 85.
    pub drop_above_percent: usize,
    /// Turns are elided and dropped this many at a time. By default 1.
    pub elide_batch: usize,
    /// How tokens are counted.
    pub tokenizer: Tokenizer,
    /// Regular expressions for further lines to keep as failure lines.
    pub keep: Vec<String>,
    /// Where the results that are cut go. By default the user's cache folder.
    pub store: Option<Store>,
    /// The tool through which the model retrieves. With `None` the notices name the command.
    pub retrieve_tool: Option<String>,
    pub(crate) result_limits: Option<ResultLimits>,
}

impl Default for CompactOptions {
    fn default() -> Self {
        Self {
            policy: Policy::default(),
            window: 32_000,
            cap_above: 1500,
            preview: 750,
            recent_turns: 2,
            drop_above_percent: 85,
            elide_batch: 1,
            tokenizer: Tokenizer::default(),
            keep: Vec::new(),
            store: Some(Store::in_user_cache()),
            retrieve_tool: None,
            result_limits: None,
        }
    }
}

impl CompactOptions {
    /// Sets [`policy`](Self::policy).
    #[must_use]
    pub fn with_policy(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    /// Sets [`window`](Self::window).
    #[must_use]
    pub fn with_window(self, tokens: usize) -> Self {
        Self { window: tokens, ..self }
    }

    /// Sets [`store`](Self::store).
    #[must_use]
    pub fn with_store(self, store: Option<Store>) -> Self {
        Self { store, ..self }
    }

    /// Sets [`retrieve_tool`](Self::retrieve_tool).
    #[must_use]
    pub fn with_retrieve_tool(self, name: impl Into<String>) -> Self {
        Self { retrieve_tool: Some(name.into()), ..self }
    }

    /// A preview is never larger than a result that needs one.
    fn preview_tokens(&self) -> usize {
        self.preview.min(self.cap_above.max(Limit::MIN_TOKENS))
    }

    fn capper(&self) -> Result<Capper, OptionsError> {
        let (limit, keep, store) = (Limit::tokens(self.preview_tokens()), self.keep.clone(), self.store.clone());
        let retrieve_tool = self.retrieve_tool.clone();
        Capper::new(CapOptions {
            limit,
            tokenizer: self.tokenizer,
            keep,
            store,
            retrieve_tool,
            ..CapOptions::default()
        })
    }
}

/// What the model reads next.
#[derive(Debug)]
#[non_exhaustive]
pub struct View {
    /// The messages, in the form and encoding of the log.
    pub bytes: Vec<u8>,
    /// The tokens of all that a model reads: tools and system prompt too, and media by an estimate.
    pub tokens: usize,
    /// The turns that were left out.
    pub dropped_turns: usize,
    /// Whether the window holds the view.
    pub fits: bool,
    /// What takes the most tokens, largest first: a key of the request, or a message by its number in the log.
    pub largest: Vec<(String, usize)>,
    /// Why a result could not be stored.
    pub store_error: Option<StoreError>,
    /// The key under which a request holds the messages.
    pub(crate) list_key: Option<&'static str>,
    /// For each message, its index in the log if it is unchanged.
    pub(crate) unchanged: Vec<Option<usize>>,
}

impl View {
    /// Says why the window does not hold the view, if it does not.
    pub(crate) fn excess(&self, options: &CompactOptions) -> Option<String> {
        let largest: Vec<_> = self.largest.iter().map(|(what, tokens)| format!("{what} {tokens}")).collect();
        let hint = if options.policy < Policy::Full { "; only the policies full and cache drop turns" } else { "" };
        let (tokens, window, largest) = (self.tokens, options.window, largest.join(", "));
        (!self.fits).then(|| {
            format!("the view's {tokens} tokens do not fit the window of {window}; the most go to {largest}{hint}")
        })
    }
}

/// A full conversation, in the form of OpenAI chat or Responses, Anthropic, Bedrock, Gemini, Ollama, the Vercel AI SDK,
/// the OpenAI Agents SDK, pydantic-ai or LangChain, or as `{turn, role, text}` records.
#[derive(Clone, Debug)]
pub struct Log {
    text: String,
    encoding: Encoding,
}

impl Log {
    /// Reads an array of messages, a request that holds one, or JSON Lines.
    pub fn parse(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, InputError> {
        let (text, encoding) = encoding::decode(bytes.into()).map_err(|cause| InputError::new(name, cause))?;
        Conversation::read(&text).map_err(|error| {
            let kind =
                if matches!(error, LogError::Syntax(_)) { InputErrorKind::Syntax } else { InputErrorKind::Invalid };
            InputError::caused_by(kind, name, error)
        })?;
        Ok(Self { text, encoding })
    }

    /// The log is read anew, since a conversation borrows from its text. [`Self::parse`] has shown that it can be.
    fn conversation(&self) -> Result<Conversation<'_>, OptionsError> {
        Conversation::read(&self.text).map_err(|error| OptionsError::Invalid(error.to_string()))
    }

    /// The view for the next call.
    pub fn compact(&self, options: &CompactOptions) -> Result<View, OptionsError> {
        let conversation = self.conversation()?;
        let mut renderer = Renderer::new(&conversation.messages, options, options.capper()?);
        let mut sizes = conversation.head_tokens(options.tokenizer);
        let mut viewer = Viewer::new(&mut renderer, options.policy, &sizes);
        viewer.advance(usize::MAX);

        let (mut messages, mut store_error) = (Vec::new(), None);
        let mut batch = options.store.as_ref().map(Store::batch);
        batch.iter_mut().for_each(|batch| batch.keep_references_in(&self.text));
        for (&index, entry) in &viewer.entries {
            let unstored = batch.as_mut().and_then(|batch| viewer.renderer.store(batch, index, &entry.shown).err());
            let shown = unstored.as_ref().map_or(&*entry.shown, |unstored| &unstored.0);
            let message = &conversation.messages[index];
            messages.extend(shown::write(message, shown, entry.keeps_thinking).map(|value| (index, value)));
            sizes.push((format!("message {} ({})", index + 1, message.label()), shown.tokens(entry.keeps_thinking)));
            store_error = unstored.map(|unstored| unstored.1).or(store_error);
        }
        let tokens = sizes.iter().map(|(_, tokens)| tokens).sum();
        sizes.sort_by_key(|(_, tokens)| std::cmp::Reverse(*tokens));
        sizes.truncate(MAX_NAMED);
        let ordered = order::restore(&conversation.messages, messages).into_iter();
        let (unchanged, messages) = ordered
            .map(|(index, value)| (value.is(&conversation.messages[index].value).then_some(index), value))
            .unzip();
        Ok(View {
            list_key: conversation.list_key(),
            unchanged,
            bytes: self.encoding.encode(conversation.write(&self.text, messages)),
            tokens,
            dropped_turns: viewer.dropped_turns(),
            fits: tokens <= options.window,
            largest: sizes,
            store_error,
        })
    }

    /// What every call of the log would have cost under each policy. Nothing is stored.
    pub fn replay(&self, options: &CompactOptions) -> Result<Vec<Replay>, OptionsError> {
        let conversation = self.conversation()?;
        let mut renderer = Renderer::new(&conversation.messages, options, options.capper()?);
        let head = conversation.head_tokens(options.tokenizer);
        let policies = [Policy::Naive, Policy::Cap, Policy::CapErrors, Policy::Full, Policy::Cache];
        let replay = |policy| {
            let viewer = Viewer::new(&mut renderer, policy, &head);
            replay::replay(viewer, policy, conversation.last_turn(), options.window)
        };
        Ok(policies.map(replay).into())
    }
}
