//! Takes out of a log what costs tokens and tells nothing.

use std::borrow::Cow;

use super::stamps::{Stamp, Stamps};
use crate::preview::codes::{has_codes, without_codes};
use crate::preview::sample::Sample;
use crate::preview::spelling::{is_suspect, judge};
use crate::store::lines::{floor_boundary, spans};

/// In fewer lines than this, a shared start saves little and may be chance.
const MIN_SAMPLES: usize = 12;
const MAX_PREFIX_BYTES: usize = 120;

/// A log without its noise, line for line.
#[derive(Default)]
pub(super) struct Cleaned {
    /// `None` if there was nothing to take out.
    text: Option<String>,
    pub stamps: Stamps,
    /// Whether a CI runner added the stamps.
    pub has_runners_stamps: bool,
    /// What went besides the stamps, in words.
    pub left_out: Vec<String>,
}

impl Cleaned {
    pub fn of(text: &str, sample: &Sample) -> Self {
        let start = if sample.has_gutter { Start::default() } else { Start::of(&sample.spread) };
        // A prefix goes only if every line has it, which the sample cannot tell.
        Self::without(text, &start)
            .or_else(|| Self::without(text, &Start { after: String::new(), ..start.clone() }))
            .or_else(|| Self::without(text, &Start::default()))
            .unwrap_or_default()
    }

    /// `None` if a line lacks one of the prefixes.
    fn without(text: &str, start: &Start) -> Option<Self> {
        let (has_codes, has_returns) = (has_codes(text), memchr::memchr(b'\r', text.as_bytes()).is_some());
        let mut cleaned = Self::default();
        if !has_codes && !has_returns && !start.has_stamp && start.before.is_empty() {
            return Some(cleaned);
        }

        let (mut out, mut is_coloured, mut is_redrawn) = (String::with_capacity(text.len()), false, false);
        for span in spans(text) {
            let whole = text[span.clone()].trim_start_matches('\u{feff}');
            let plain = if has_codes { without_codes(whole) } else { whole.into() };
            is_coloured |= plain.len() < whole.len();
            let (stamp, mut line) = start.split(plain.trim_end_matches('\r'))?;
            if start.has_stamp {
                cleaned.has_runners_stamps |= stamp.is_some_and(|stamp| stamp.is_runners());
                cleaned.stamps.push(stamp);
            }
            let is_drawn_over = has_returns && memchr::memchr(b'\r', line.as_bytes()).is_some();
            if let Some((earlier, last)) = is_drawn_over.then(|| line.trim_end().rsplit_once('\r')).flatten() {
                for failure in earlier.split('\r').filter(|drawn| is_suspect(drawn) && judge(drawn).is_some()) {
                    out.extend([failure, " "]);
                }
                (line, is_redrawn) = (last, true);
            }
            out.push_str(line);
            out.extend((span.end < text.len()).then_some('\n'));
        }

        let kinds = [(is_coloured, "colour codes"), (is_redrawn, "redrawn lines")];
        cleaned.left_out = kinds.iter().filter(|(is_gone, _)| *is_gone).map(|(_, name)| name.to_string()).collect();
        let prefixes = [&start.before, &start.after].into_iter().filter(|prefix| !prefix.is_empty());
        cleaned.left_out.extend(prefixes.map(|prefix| format!("the prefix {:?}", prefix.trim())));
        cleaned.text = Some(out);
        Some(cleaned)
    }

    pub fn text<'t>(&'t self, original: &'t str) -> &'t str {
        self.text.as_deref().unwrap_or(original)
    }
}

/// What lines start with: a prefix, a timestamp, and a prefix after that.
#[derive(Clone, Default)]
struct Start {
    before: String,
    has_stamp: bool,
    after: String,
}

impl Start {
    fn of(samples: &[Cow<'_, str>]) -> Self {
        let mut start = Self::default();
        if samples.len() < MIN_SAMPLES {
            return start;
        }
        let rests = |start: &Self| samples.iter().filter_map(|line| Some(start.split(line)?.1)).collect::<Vec<_>>();
        // The frames of a stack trace have no stamps, and a stamp with nothing after it is data.
        let are_stamped = |mut lines: Vec<&str>| {
            lines.retain(|line| !line.starts_with([' ', '\t']));
            let stamped = lines.iter().filter(|line| Stamp::split(line).is_some_and(|(_, rest)| !rest.is_empty()));
            stamped.count() * 5 >= lines.len().max(MIN_SAMPLES) * 2
        };
        if !are_stamped(rests(&start)) {
            start.before = shared_prefix(&rests(&start));
        }
        if are_stamped(rests(&start)) {
            start.has_stamp = true;
            start.after = shared_prefix(&rests(&start));
        }
        start
    }

    /// The stamp and the rest of `line`, or `None` if it lacks a prefix.
    fn split<'l>(&self, line: &'l str) -> Option<(Option<Stamp<'l>>, &'l str)> {
        let line = without_prefix(line, &self.before)?;
        let (stamp, line) = self
            .has_stamp
            .then(|| Stamp::split(line))
            .flatten()
            .map_or((None, line), |(stamp, rest)| (Some(stamp), rest));
        Some((stamp, without_prefix(line, &self.after)?))
    }
}

fn without_prefix<'l>(line: &'l str, prefix: &str) -> Option<&'l str> {
    if prefix.is_empty() || line.is_empty() {
        return Some(line);
    }
    line.strip_prefix(prefix).or_else(|| (line == prefix.trim_end()).then_some(""))
}

/// The longest label, such as `web | `, that all of `lines` start with.
fn shared_prefix(lines: &[&str]) -> String {
    let first = lines.first().map_or("", |line| &line[..floor_boundary(line, MAX_PREFIX_BYTES)]);
    let labels = first.rmatch_indices([' ', '\t']).map(|(at, _)| &first[..=at]);
    let mut labels = labels.filter(|label| ["\t", "| ", ": ", "] ", "> "].iter().any(|end| label.ends_with(end)));
    let is_shared = |label: &str| lines.iter().all(|line| without_prefix(line, label).is_some());
    let is_name = |label: &str| label.contains(char::is_alphabetic) && !label.contains(['{', '"']);
    labels.find(|label| is_name(label) && is_shared(label) && !is_suspect(label)).unwrap_or_default().to_owned()
}
