//! Takes out of a text what costs tokens and tells nothing.

use std::borrow::Cow;
use std::fmt::Write;

use super::blobs;
use crate::preview::spelling::{is_suspect, judge};
use crate::store::lines::{ceil_boundary, floor_boundary, line_breaks, spans};

/// How many lines are looked at to find what nearly all start with.
const SAMPLES: usize = 64;
/// In fewer lines than this, a shared start saves little and may be chance.
const FEWEST_SAMPLES: usize = 12;
const LONGEST_PREFIX: usize = 120;

/// A text without its noise. Its lines are those of the original, except for wrapped base64.
#[derive(Default)]
pub(crate) struct Cleaned {
    /// `None` if there was nothing to take out.
    text: Option<String>,
    /// A line that says what went, or nothing.
    pub note: String,
    /// For each line that stands for several: its index, and how many lines are gone up to its end.
    folds: Vec<(usize, usize)>,
}

impl Cleaned {
    /// With `keeps_starts`, timestamps and prefixes stay, as they must in a table.
    pub fn of(original: &str, keeps_starts: bool) -> Self {
        let mut cleaned = Self::default();
        cleaned.replace_blobs(original);
        let text = cleaned.text(original);
        let start = if keeps_starts { Start::default() } else { Start::of(text) };
        let has = |part: &str| memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some();
        let has_codes = has("\x1b") || has("^[[");
        // Without any line feed, a carriage return may be the end of a line.
        let has_returns = has("\r") && (has("\n") || has("%"));
        if !has_codes && !has_returns && !start.has_stamp && start.before.is_empty() {
            return cleaned;
        }

        let (mut out, mut is_coloured, mut is_redrawn) = (String::with_capacity(text.len()), false, false);
        for span in spans(text) {
            let whole = text[span.clone()].trim_start_matches('\u{feff}');
            let plain = if has_codes { without_codes(whole) } else { whole.into() };
            is_coloured |= plain.len() < whole.len();
            let mut line = start.strip(plain.trim_end_matches('\r'));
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

        let kinds = [(start.has_stamp, "timestamps"), (is_coloured, "colour codes"), (is_redrawn, "redrawn lines")];
        let mut gone: Vec<_> = kinds.iter().filter(|(is_gone, _)| *is_gone).map(|(_, name)| name.to_string()).collect();
        let prefixes = [&start.before, &start.after].into_iter().filter(|prefix| !prefix.is_empty());
        gone.extend(prefixes.map(|prefix| format!("the prefix {:?}", prefix.trim())));
        if !gone.is_empty() {
            cleaned.note = format!("[without {}]\n", gone.join(", "));
        }
        cleaned.text = Some(out);
        cleaned
    }

    fn replace_blobs(&mut self, original: &str) {
        let (mut out, mut from, mut line, mut gone) = (String::new(), 0, 0, 0);
        for blob in blobs::find(original) {
            let (before, folded) = (&original[from..blob.start], line_breaks(&original[blob.clone()]));
            (from, line, gone) = (blob.end, line + line_breaks(before), gone + folded);
            let _ = write!(out, "{before}[{} bytes of base64 omitted", blob.len());
            if folded > 0 {
                self.folds.push((line, gone));
                let _ = write!(out, ", {} lines", folded + 1);
            }
            out.push(']');
        }
        self.text = (from > 0).then(|| out + &original[from..]);
    }

    pub fn text<'t>(&'t self, original: &'t str) -> &'t str {
        self.text.as_deref().unwrap_or(original)
    }

    /// The index in the original of the line with this index.
    pub fn original_line(&self, line: usize) -> usize {
        line + self.folds[..self.folds.partition_point(|&(at, _)| at < line)].last().map_or(0, |&(_, gone)| gone)
    }
}

/// What nearly every line starts with: a prefix, a timestamp, and a prefix after that.
#[derive(Default)]
struct Start {
    before: String,
    has_stamp: bool,
    after: String,
}

impl Start {
    fn of(text: &str) -> Self {
        let samples = samples(text);
        let mut start = Self::default();
        if samples.len() < FEWEST_SAMPLES {
            return start;
        }
        let rests = |start: &Self| samples.iter().map(|line| start.strip(line)).collect::<Vec<_>>();
        let are_stamped =
            |lines: Vec<&str>| lines.iter().filter_map(|line| after_stamp(line)).count() * 5 >= lines.len() * 4;
        if !are_stamped(rests(&start)) {
            start.before = shared_prefix(rests(&start));
        }
        if are_stamped(rests(&start)) {
            start.has_stamp = true;
            start.after = shared_prefix(rests(&start));
        }
        start
    }

    fn strip<'l>(&self, line: &'l str) -> &'l str {
        let line = without_prefix(line, &self.before);
        let line = self.has_stamp.then(|| after_stamp(line)).flatten().unwrap_or(line);
        without_prefix(line, &self.after)
    }
}

fn without_prefix<'l>(line: &'l str, prefix: &str) -> &'l str {
    if prefix.is_empty() { line } else { line.strip_prefix(prefix).unwrap_or(line) }
}

/// The starts of lines from all over the text. They are picked by count, since picking by place favours long ones.
fn samples(text: &str) -> Vec<Cow<'_, str>> {
    let (mut lines, mut from) = (Vec::new(), 0);
    for part in 0..SAMPLES / 4 {
        let place = ceil_boundary(text, text.len() / (SAMPLES / 4) * part);
        if place > from {
            from = text[place..].find('\n').map_or(text.len(), |at| place + at + 1);
        }
        for line in text[from..].split_inclusive('\n').take(4) {
            from += line.len();
            let line = line[..floor_boundary(line, 2 * LONGEST_PREFIX)].trim_end_matches(['\r', '\n']);
            lines.extend((!line.is_empty()).then(|| without_codes(line)));
        }
    }
    lines
}

/// The longest label, such as `web | `, that nine in ten of `lines` start with.
fn shared_prefix(mut lines: Vec<&str>) -> String {
    // A start that most lines share is one of the median's.
    lines.sort_unstable();
    let median = lines.get(lines.len() / 2).map_or("", |line| &line[..floor_boundary(line, LONGEST_PREFIX)]);
    let labels = median.rmatch_indices([' ', '\t']).map(|(at, _)| &median[..=at]);
    let mut labels = labels.filter(|label| ["\t", "| ", ": ", "] ", "> "].iter().any(|end| label.ends_with(end)));
    let is_shared = |label: &str| lines.iter().filter(|line| line.starts_with(label)).count() * 10 >= lines.len() * 9;
    let is_name = |label: &str| label.contains(char::is_alphabetic) && !label.contains(['{', '"']);
    labels.find(|label| is_name(label) && is_shared(label) && !is_suspect(label)).unwrap_or_default().to_owned()
}

/// The rest of a line that starts with a time of day, with or without a date and brackets.
fn after_stamp(line: &str) -> Option<&str> {
    const MONTHS: [&str; 12] =
        ["Jan ", "Feb ", "Mar ", "Apr ", "May ", "Jun ", "Jul ", "Aug ", "Sep ", "Oct ", "Nov ", "Dec "];
    let bytes = line.as_bytes();
    let skip = |from: usize, is_part: fn(u8) -> bool| from + bytes[from..].iter().take_while(|&&b| is_part(b)).count();
    let is_bracketed = line.starts_with('[');
    let mut at = usize::from(is_bracketed);
    if !bytes.get(at)?.is_ascii_digit() {
        at += MONTHS.iter().find(|month| line[at..].starts_with(**month))?.len();
    }
    let colon = skip(at, |byte| matches!(byte, b'0'..=b'9' | b'-' | b'/' | b'T' | b' '));
    let [b'0'..=b'2', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'6', b'0'..=b'9', ..] =
        bytes.get(colon.checked_sub(2).filter(|&hour| hour <= at + 11)?..)?
    else {
        return None;
    };
    let rest = &line[skip(colon, |byte| matches!(byte, b'0'..=b'9' | b':' | b'.' | b',' | b'+' | b'-' | b'Z'))..];
    let rest = if is_bracketed { rest.strip_prefix(']')? } else { rest };
    rest.strip_prefix([' ', '\t']).or(rest.is_empty().then_some(rest))
}

/// `line` without the codes that steer a terminal. Some logs spell the escape character as `^[`.
fn without_codes(line: &str) -> Cow<'_, str> {
    let (bytes, mut out, mut from) = (line.as_bytes(), String::new(), 0);
    for at in memchr::memchr2_iter(0x1b, b'^', bytes) {
        let body = match &bytes[at..] {
            _ if at < from => continue,
            [b'^', b'[', b'[', b'0'..=b'9' | b'?' | b'm' | b'K', ..] => at + 2,
            [0x1b, ..] => at + 1,
            _ => continue,
        };
        let length = match &bytes[body..] {
            [b'[', rest @ ..] => {
                let arguments = rest.iter().take_while(|byte| matches!(byte, b'0'..=b'?')).count();
                1 + arguments + usize::from(matches!(rest.get(arguments), Some(b'@'..=b'~')))
            }
            // A title or a link runs to a bell or to the next escape.
            [b']', rest @ ..] => memchr::memchr2(7, 0x1b, rest).map_or(1, |end| 1 + end + usize::from(rest[end] == 7)),
            [b'(', b'B' | b'0', ..] => 2,
            [b'\\' | b'7' | b'8' | b'=' | b'>' | b'M', ..] => 1,
            _ => 0,
        };
        out.reserve(line.len() - out.len());
        out.push_str(&line[from..at]);
        from = body + length;
    }
    if from == 0 { line.into() } else { (out + &line[from..]).into() }
}
