//! The [`Capper`], which decides whether a result fits, stores the original of one that does not, and has it cut.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::bounds::ResultBounds;
use super::content::{self, ProtocolMeta};
use super::fit::CutJob;
use super::limit::{Limit, TextLimit};
use super::media::{self, Media, MediaLimits, Receiver};
use super::notice::Retrieval;
use super::options::{CapOptions, OptionsError};
use super::output_schema::OutputSchema;
use crate::json::{Json, Layout, Member, encoding};
use crate::preview::failure::Detector;
use crate::preview::focus::Focus;
use crate::store::reading::{self, ReadError};
use crate::store::{Kind, StoreError, query};
use crate::{InputError, InputErrorKind, threads};

/// What the smallest result takes, without the name of a store in its notice.
const BARE_NOTICE_TOKENS: usize = 110;
const BARE_NOTICE_BYTES: usize = 350;
/// Storing a larger original takes longer than starting a thread for it.
const THREAD_BYTES: usize = 64 << 10;

/// A bounded result.
#[derive(Debug)]
#[non_exhaustive]
pub struct Capped<'i> {
    /// The input itself if it fits; otherwise UTF-8, and compact if it is JSON.
    pub bytes: Cow<'i, [u8]>,
    /// Whether anything was cut.
    pub is_cut: bool,
    /// The `offload://` reference to the original, if it was cut and stored.
    pub reference: Option<String>,
    /// Why the original could not be stored. The result is bounded all the same.
    pub store_error: Option<StoreError>,
    /// No value that satisfies the output schema fits, so this one does not satisfy it.
    pub breaks_schema: bool,
    /// The reference to the original with its media, if they were made to fit.
    pub(crate) media_reference: Option<String>,
    /// The text to charge to a budget.
    pub(crate) counted: String,
}

/// Bounds results. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Capper {
    pub(crate) options: Arc<CapOptions>,
    pub(crate) detector: Detector,
    schema: Option<OutputSchema>,
    /// Takes the place of the limit in the options.
    each_copy: Option<TextLimit>,
    /// Empty, or ` --store DIR` quoted for a shell.
    store_flag: Arc<str>,
    receiver: Receiver,
}

impl Capper {
    /// Fails if the limit cannot hold a notice, or a pattern is no regular expression.
    pub fn new(options: CapOptions) -> Result<Self, OptionsError> {
        let Limit { tokens, bytes } = options.limit;
        let store_flag = store_flag(&options);
        let min_tokens = Limit::MIN_TOKENS.max(BARE_NOTICE_TOKENS + options.tokenizer.count(&store_flag));
        let min_bytes = Limit::MIN_BYTES.max(BARE_NOTICE_BYTES + Json::string(&store_flag).bytes());
        for (given, minimum, unit) in [(tokens, min_tokens, "tokens"), (bytes, min_bytes, "bytes")] {
            if let Some(given) = given.filter(|&given| given < minimum) {
                return Err(OptionsError::LimitTooSmall { given, minimum, unit });
            }
        }
        let is_name = |name: &String| {
            name.len() <= 64 && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        };
        if !options.retrieve_tool.as_ref().is_none_or(is_name) {
            return Err(OptionsError::ToolName);
        }
        let patterns: Vec<String> = options
            .keep
            .iter()
            .map(|pattern| query::pattern(pattern).map(|_| format!("(?:{pattern})")))
            .collect::<Result<_, _>>()?;
        let keep = (!patterns.is_empty()).then(|| query::pattern(&patterns.join("|"))).transpose()?;
        let detector = Detector { keep, focus: Focus::on(&options.focus) };
        Ok(Self {
            options: Arc::new(options),
            detector,
            schema: None,
            each_copy: None,
            store_flag: store_flag.into(),
            receiver: Receiver::default(),
        })
    }

    /// A capper that ignores the limit in its options, and holds `content` and `structuredContent` each to `limit`.
    /// A copy that fits and all other members pass. A share of a budget still binds the whole result.
    pub(crate) fn for_each_copy(&self, limit: TextLimit) -> Self {
        Self { each_copy: Some(limit.at_least_a_notice()), ..self.clone() }
    }

    /// A capper whose media suit this client and its provider.
    pub(crate) fn with_receiver(self, receiver: Receiver) -> Self {
        Self { receiver, ..self }
    }

    /// This capper, held also to a `share` of a budget.
    pub(super) fn within(&self, share: Limit) -> Self {
        let limit = share.at_least_a_notice().and(self.options.limit);
        Self { options: Arc::new(CapOptions { limit, ..CapOptions::clone(&self.options) }), ..self.clone() }
    }

    pub(super) fn bounds(&self) -> ResultBounds {
        let whole = if self.each_copy.is_some() { Limit::default() } else { self.options.limit };
        ResultBounds { whole, each_copy: self.each_copy, tokenizer: self.options.tokenizer }
    }

    /// A capper for a tool whose `structuredContent` must go on satisfying `schema`.
    #[must_use]
    pub fn with_output_schema(&self, schema: OutputSchema) -> Self {
        Self { schema: Some(schema), ..self.clone() }
    }

    /// A capper that also puts first what contains one of `terms`, such as the arguments of the call.
    #[must_use]
    pub fn with_focus(&self, terms: &[String]) -> Self {
        let focus = Focus::on(&[&self.options.focus, terms].concat());
        Self { detector: Detector { focus, ..self.detector.clone() }, ..self.clone() }
    }

    /// Caps a tool result, its JSON-RPC reply, or any other JSON. `name` stands for it in an error.
    pub fn cap_json<'i>(&self, name: &str, input: &'i [u8]) -> Result<Capped<'i>, InputError> {
        self.json_in_budget(input, Limit::default(), false).map_err(|error| unreadable(name, error))
    }

    /// Caps plain text, such as a test log. Text that is JSON stays JSON.
    pub fn cap_text<'i>(&self, input: &'i [u8]) -> Capped<'i> {
        let (text, bounds) = (encoding::decode_lossy(input), self.bounds());
        let is_short = input.len() <= bounds.whole.bytes.unwrap_or(usize::MAX);
        if is_short && bounds.whole.admits(&text, bounds.tokenizer) && bounds.admits_copy(&text) {
            return Capped::whole(input, String::new());
        }
        self.cut(input, Kind::Text, bounds, |job, _| job.text(&text))
    }

    /// Caps a value. One that fits comes back as it is.
    pub fn cap_value(&self, value: Value) -> Value {
        self.value_in_budget(value, Limit::default(), false).0
    }

    /// The capped value, and the text that it counts as.
    pub(super) fn value_in_budget(&self, value: Value, share: Limit, is_spent: bool) -> (Value, String) {
        let input = value.to_string();
        match self.json_in_budget(input.as_bytes(), share, is_spent) {
            Ok(capped) if !capped.is_cut => (value, capped.counted),
            Ok(capped) => {
                let cut = Json::parse(&String::from_utf8_lossy(&capped.bytes)).map(|cut| cut.to_value());
                (cut.unwrap_or_default(), capped.counted)
            }
            // It is nested too deep to be read, so it goes as one string.
            Err(_) => self.value_in_budget(input.into(), share, is_spent),
        }
    }

    /// Holds a result to its own limit and to its `share` of a budget, which `is_spent` if too little is left of it.
    pub(crate) fn json_in_budget<'i>(
        &self,
        input: &'i [u8],
        share: Limit,
        is_spent: bool,
    ) -> Result<Capped<'i>, ReadError> {
        encoding::refuse_unmarked_utf16(input).map_err(ReadError::Encoding)?;
        let text = encoding::decode_lossy(input);
        let document = reading::document(&text)?;
        let cap = |capper: &Self| capper.document_in_budget(input, &text, &document, share, is_spent);
        let payload = content::payload(&document.0);
        let result = payload.map_or(&document.0, |(_, value)| value);

        let limits = MediaLimits::new(self.options.max_media_bytes, self.options.max_image_side, self.receiver, result);
        let stored = OnceCell::new();
        let store = || self.options.store.as_ref().map(|store| store.put(Kind::Json, input));
        let fitted = media::fit(result, limits, &|| stored.get_or_init(store).as_ref()?.as_ref().ok().cloned());
        let is_valid = |data: &Json<'_>| self.schema.as_ref().is_none_or(|schema| schema.accepts(data));
        let trial =
            || Self { options: Arc::new(CapOptions { store: None, ..(*self.options).clone() }), ..self.clone() };
        // A result that must be cut anyway is cut as it came, so that its reference gives the very original.
        let is_enough = |lighter: &Json<'_>| {
            cap(&trial()).is_cut
                && !trial().document_in_budget(&[], "", &(lighter.clone(), false), share, is_spent).is_cut
        };
        let without_copies = media::without_copies(fitted.as_ref().unwrap_or(result), result, is_valid);
        let Some(result) = without_copies.filter(|lighter| fitted.is_some() || is_enough(lighter)).or(fitted) else {
            return Ok(cap(self));
        };

        let text = payload.map_or_else(|| result.compact(), |(key, _)| document.0.with(key, result.clone()).compact());
        let capped = self.document_in_budget(text.as_bytes(), &text, &reading::document(&text)?, share, is_spent);
        let (media_reference, store_error) = match stored.into_inner().flatten() {
            Some(Ok(reference)) => (Some(reference), capped.store_error),
            other => (None, other.and_then(Result::err).or(capped.store_error)),
        };
        let (bytes, reference) = (capped.bytes.into_owned().into(), capped.reference.or(media_reference.clone()));
        let (breaks_schema, counted) = (capped.breaks_schema, capped.counted);
        Ok(Capped { bytes, is_cut: true, reference, media_reference, store_error, breaks_schema, counted })
    }

    /// As `json_in_budget`, for a result whose media fit. `document` is `input` as it was read from `text`.
    fn document_in_budget<'i>(
        &self,
        input: &'i [u8],
        text: &str,
        &(ref document, hides_text): &(Json<'_>, bool),
        share: Limit,
        is_spent: bool,
    ) -> Capped<'i> {
        let bounds = self.bounds();
        let (limit, tokenizer) = (share.at_least_a_notice().and(bounds.whole), bounds.tokenizer);
        let payload = content::payload(document);
        let (value, media) = Media::take(payload.map_or(document, |(_, value)| value), self.receiver.takes_files);
        let fitting = |value: &Json<'_>, limit: Limit| {
            let counted = (value.bytes() <= limit.longest() && bounds.admits_copies(value)).then(|| value.compact())?;
            // Another reader may take what a repeated key or a comment hides from ours.
            let admits = |all: &str| limit.admits(all, tokenizer) && bounds.admits_copy(all);
            let is_all = || !hides_text || admits(&media.without_data(text));
            (limit.admits(&counted, tokenizer) && is_all()).then_some(counted)
        };
        if let Some(counted) = fitting(&value, limit) {
            return Capped::whole(input, counted);
        }
        let (value, protocol) = ProtocolMeta::take(&value, limit, bounds.whole, tokenizer);
        let limit = protocol.leaves_of(limit, tokenizer).at_least_a_notice();
        let limit = limit.and(protocol.leaves_of(bounds.whole, tokenizer));
        if let Some(counted) = protocol.is_present().then(|| fitting(&value, limit)).flatten() {
            return Capped::whole(input, counted);
        }
        let value = if self.schema.as_ref().is_some_and(OutputSchema::is_unknown) {
            content::with_data_as_text(&value)
        } else {
            value
        };
        self.cut(input, Kind::Json, ResultBounds { whole: limit, ..bounds }, |job, capped| {
            let is_error = payload.is_some_and(|(key, _)| key == "error");
            let fitted =
                CutJob { is_spent, ..job }.json(&value, &media, self.schema.as_ref().filter(|_| !is_error), is_error);
            (capped.counted, capped.breaks_schema) = (fitted.counted, fitted.breaks_schema);
            let cut = (payload.is_some() || protocol.is_present()).then(|| Json::parse(&fitted.text).ok()).flatten();
            match (cut.map(|cut| protocol.put_back(&cut)), payload) {
                (Some(cut), Some((key, _))) => document.with(key, cut).compact(),
                (Some(cut), None) => cut.compact(),
                (None, _) if limit == Limit::default() => spelled_as_in(document, &fitted.text),
                (None, _) => fitted.text.clone(),
            }
        })
    }

    /// Stores the original while `cut` makes what is sent in its place. The notice waits for the store.
    fn cut<'i>(
        &self,
        input: &[u8],
        kind: Kind,
        bounds: ResultBounds,
        cut: impl FnOnce(CutJob<'_>, &mut Capped<'i>) -> String,
    ) -> Capped<'i> {
        let mut capped = Capped { is_cut: true, ..Capped::whole(&[], String::new()) };
        let (store, retrieval) = (self.options.store.as_ref(), OnceLock::new());
        let put = || {
            let stored = store.map(|store| store.put(kind, input)).transpose();
            retrieval.get_or_init(|| self.retrieval(stored.as_ref().ok().cloned().flatten()));
            stored
        };
        let job = CutJob { bounds, detector: Some(&self.detector), retrieval: &retrieval, is_spent: false };
        let (text, stored) =
            threads::join(store.is_some() && input.len() > THREAD_BYTES, || cut(job, &mut capped), put);
        match stored {
            Ok(reference) => capped.reference = reference,
            Err(error) => capped.store_error = Some(error),
        }
        capped.bytes = text.into_bytes().into();
        capped
    }

    pub(crate) fn retrieval(&self, reference: Option<String>) -> Retrieval {
        match (reference, &self.options.retrieve_tool) {
            (Some(reference), Some(tool)) => Retrieval::Tool(tool.clone(), reference),
            (Some(reference), None) => Retrieval::Command { reference, store_flag: self.store_flag.to_string() },
            (None, _) => Retrieval::Lost,
        }
    }
}

/// The error for a result called `name`.
pub(super) fn unreadable(name: &str, error: ReadError) -> InputError {
    let kind = if matches!(error, ReadError::Encoding(_)) { InputErrorKind::Encoding } else { InputErrorKind::Syntax };
    InputError::caused_by(kind, name, error)
}

/// What makes a notice's command find the store from any folder. A tool needs no such flag.
fn store_flag(options: &CapOptions) -> String {
    let store = options.store.as_ref().filter(|_| options.retrieve_tool.is_none());
    let Some(folder) = store.and_then(|store| store.given_folder.as_deref()) else { return String::new() };
    let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
    let folder = folder.to_string_lossy();
    // Double quotes suit all of Windows' shells.
    let quoted = if cfg!(windows) { Some(format!("\"{folder}\"").into()) } else { shlex::try_quote(&folder).ok() };
    quoted.map(|folder| format!(" --store {folder}")).unwrap_or_default()
}

/// The tool result `cut`, in which each member that equals the original's has the original's very text.
fn spelled_as_in(original: &Json<'_>, cut: &str) -> String {
    let is_result = content::blocks(original).is_some();
    let Some((cut, _)) = reading::document(cut).ok().filter(|_| is_result) else { return cut.to_owned() };
    let same = |(key, value): &Member<'_>| {
        original.members().iter().find(|(name, whole)| name.as_str() == key.as_str() && whole == value)
    };
    let members = cut.members().iter().map(|own| same(own).unwrap_or(own).clone());
    let mut out = String::new();
    Layout::of("{}").write(&Json::object(members), &mut out);
    out
}

impl<'i> Capped<'i> {
    fn whole(input: &'i [u8], counted: String) -> Self {
        Self {
            bytes: input.into(),
            is_cut: false,
            reference: None,
            media_reference: None,
            store_error: None,
            breaks_schema: false,
            counted,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tokens::Tokenizer;

    fn capper(limit: TextLimit) -> Capper {
        let options = CapOptions { limit: Limit::bytes(600), store: None, ..CapOptions::default() };
        Capper::new(options).unwrap().for_each_copy(limit)
    }

    fn prose(lines: usize) -> String {
        (0..lines).map(|line| format!("\"Größe\" {}\n", "深🙂 ".repeat(line % 7))).collect()
    }

    fn result(text: &str, data: &str) -> Value {
        json!({"content": [{"type": "text", "text": text}], "structuredContent": {"text": data}, "_meta": prose(900)})
    }

    fn copies(result: &Value) -> [String; 2] {
        let texts: Vec<_> = result["content"].as_array().unwrap().iter().filter_map(|b| b["text"].as_str()).collect();
        [texts.join("\n\n"), result["structuredContent"].to_string()]
    }

    #[test]
    fn each_copy_is_held_to_each_kind_of_limit() {
        let none = TextLimit::default();
        for limit in [
            TextLimit { characters: Some(5000), ..none },
            TextLimit { bytes: Some(5000), ..none },
            TextLimit { tokens: Some(2000), ..none },
            TextLimit { lines: Some(100), bytes: Some(20_000), ..none },
        ] {
            let (capper, whole) = (capper(limit), result(&prose(3000), &prose(3000)));
            let cut = capper.cap_value(whole.clone());
            assert_eq!(cut["_meta"], whole["_meta"]);
            let page = capper.excerpt(&prose(3000), 0, |text| json!([text]).to_string());
            let [page]: [String; 1] = serde_json::from_str(&page).unwrap();
            for copy in copies(&cut).into_iter().chain([page]) {
                let load = limit.load(&copy, Tokenizer::default());
                assert!((0.8..=1.0).contains(&load), "{limit:?}: {load}");
            }
        }
    }

    #[test]
    fn a_copy_that_fits_stays_as_it_was_spelled() {
        let capper = capper(TextLimit { bytes: Some(5000), ..TextLimit::default() });
        let both = result(&prose(120), &prose(120));
        assert_eq!(capper.cap_value(both.clone()), both);
        assert_eq!(capper.cap_value(result("short", &prose(3000)))["content"], result("short", "")["content"]);

        let data = r#""structuredContent":{ "a": "\u00e9" }"#;
        let input = format!(r#"{{"content":[{}],{data}}}"#, json!({"type": "text", "text": prose(3000)}));
        let cut = capper.cap_json("test", input.as_bytes()).unwrap();
        assert!(cut.is_cut && String::from_utf8_lossy(&cut.bytes).contains(data));
    }

    #[test]
    fn a_share_of_a_budget_binds_the_whole() {
        let capper = capper(TextLimit { bytes: Some(5000), ..TextLimit::default() });
        let (cut, _) = capper.value_in_budget(result(&prose(120), &prose(3000)), Limit::bytes(3000), false);
        assert!((2000..=3000).contains(&cut.to_string().len()));
    }
}
