//! Finds the lines and rows that tell of a failure, and ranks them.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHasher};

use crate::json::{Json, recurse};

/// The bytes of a long line that are kept on each side of the word that marks it.
const WINDOW: usize = 200;
/// Repeats beyond these could never all be shown, so they are not remembered.
const MOST_REPEATS: usize = 2000;
const MOST_FAILURES: usize = 200_000;

/// Every line that might be a failure has one of these. Plain words keep the scan fast.
static CANDIDATE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let words = r"(?i-u:err|fail|fatal|panic|exception|traceback|assert|abort|crash|critical|denied|refused|timed out|segmentation|sigsegv|killed|not ok|not found|no such|cannot |undefined reference|exit (?:code|status)|out of memory)";
    Regex::new(&format!(r"{words}|[✗✘✕✖×❌●]|\*\*\* |(?m:^E  )")).ok()
});

/// What test runners, compilers and runtimes write when something did go wrong.
static CERTAIN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern = r"(?x)
        (?-u:\b)(?:FAIL(?:ED|URES?)?|FATAL|PANIC|CRITICAL|SIGSEGV|SIGABRT|Segmentation\ fault|not\ ok|panicked|Traceback)(?-u:\b)
        | (?-u:\b)(?:error|fatal|panic|Error|Fatal|Failure)(?:\[[A-Z0-9]+\]|\ [A-Z]+[0-9]+|\ error|/Error)?:
        | [A-Za-z](?:Error|Exception)(?::|$|\ \[) | Exception\ in\ thread | [Aa]ssert(?:ion)?.*failed | AssertionError
        | [✗✘✕✖❌] | ^[\ \t]*[●×]\  | ^E\ \  | npm\ ERR! | make[\[\]0-9]*:\ \*\*\* | undefined\ reference | Sanitizer:";
    Regex::new(pattern).ok()
});

/// Words that healthy logs use too. A match takes in a negation, as in `0 failed` or `errors: 0`.
static LIKELY: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern = r"(?ix-u)
        (?:\b(?:0|no|without)\ )? \b(?:err|errors?|errno|fail(?:s|ed|ing|ures?)?|fatal|panic|exceptions?|traceback|abort(?:ed)?
            |crash(?:ed)?|denied|refused|timed\ out|killed|not\ found|no\ such\ file|cannot|out\ of\ memory
            |exit\ (?:code|status):?\ [1-9][0-9]*)\b (?:\x22?[:=]\ ?(?:0|null|false|none)\b)?";
    Regex::new(pattern).ok()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Asked,
    Certain,
    Likely,
}

/// What tells one failure from another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Signature {
    strength: Strength,
    /// Of all its words without digits, and of the first few, which name its kind.
    words: u64,
    opening: u64,
}

impl Signature {
    fn of(text: &str, strength: Strength) -> Self {
        let mut hasher = FxHasher::default();
        let mut opening = None;
        let words = text.as_bytes().split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
        for (index, word) in words.filter(|word| word.len() > 1 && !word.iter().any(u8::is_ascii_digit)).enumerate() {
            word.hash(&mut hasher);
            opening = opening.or((index == 2).then(|| hasher.finish()));
        }
        Self { strength, words: hasher.finish(), opening: opening.unwrap_or(hasher.finish()) }
    }
}

/// Collects failures, and orders them so that no kind of noise can crowd out another kind.
pub(super) struct Ranking<T> {
    /// Each with how many equal ones, and how many distinct ones of its kind, came before it.
    entries: Vec<(T, Signature, usize, usize)>,
    equals: FxHashMap<u64, usize>,
    /// For each opening, the distinct failures and all failures.
    kinds: FxHashMap<u64, (usize, usize)>,
}

impl<T> Ranking<T> {
    pub fn new() -> Self {
        Self { entries: Vec::new(), equals: FxHashMap::default(), kinds: FxHashMap::default() }
    }

    pub fn add(&mut self, item: T, signature: Signature) {
        let repeats = self.equals.entry(signature.words).or_default();
        let (distinct, all) = self.kinds.entry(signature.opening).or_default();
        if *all == 0 || (*repeats < MOST_REPEATS && self.entries.len() < MOST_FAILURES) {
            self.entries.push((item, signature, *repeats, *distinct));
        }
        *distinct += usize::from(*repeats == 0);
        *repeats += 1;
        *all += 1;
    }

    /// The most telling first, each with whether it repeats an earlier one.
    pub fn ranked(mut self) -> Vec<(T, bool)> {
        self.entries.sort_by_cached_key(|&(_, Signature { strength, opening, .. }, repeats, of_its_kind)| {
            let turn = if strength == Strength::Likely { of_its_kind } else { of_its_kind / 8 };
            let rarity = self.kinds.get(&opening).map(|&(_, all)| all);
            (repeats > 0, strength != Strength::Asked, repeats, turn, strength, rarity)
        });
        // Failing tests that differ only in a number are each worth reading.
        let is_noise = |signature: Signature, repeats| repeats > 0 && signature.strength == Strength::Likely;
        self.entries.into_iter().map(|(item, signature, repeats, _)| (item, is_noise(signature, repeats))).collect()
    }
}

/// A failure line, or the part of a long one around its mark.
#[derive(Clone, Debug)]
pub(crate) struct FailureLine {
    pub span: Range<usize>,
    /// Counted from 0.
    pub line: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Detector {
    /// The user's own patterns.
    pub keep: Option<Regex>,
}

impl Detector {
    /// The failure lines of `text`, the most telling first, each with whether it is a mere repeat.
    pub fn lines(&self, text: &str) -> Vec<(FailureLine, bool)> {
        let mut ranking = Ranking::new();
        for (pattern, asked) in [(self.keep.as_ref(), true), (CANDIDATE.as_ref(), false)] {
            let (mut from, mut counted, mut line) = (0, 0, 0);
            while let Some(found) =
                pattern.filter(|_| from < text.len()).and_then(|pattern| pattern.find_at(text, from))
            {
                let span = line_around(text, found.start(), WINDOW);
                line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..found.start()]).count();
                counted = found.start();
                from = ceil_boundary(text, span.end.max(found.start() + 1));
                let words = &text[span.clone()];
                if let Some(strength) = if asked { Some(Strength::Asked) } else { judge(words) } {
                    ranking.add(FailureLine { span, line }, Signature::of(words, strength));
                }
            }
        }
        ranking.ranked()
    }

    /// Whether a JSON value under `key` tells of a failure.
    pub(super) fn row(
        &self,
        key: &str,
        value: &Json<'_>,
        known: &mut FxHashMap<usize, Option<Signature>>,
    ) -> Option<Signature> {
        let is = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(key));
        let flagged = match value {
            Json::Bool(false) => is(&["ok", "success", "succeeded", "passed", "pass", "healthy"]),
            Json::Bool(true) => is(&["isError", "is_error", "error", "failed"]),
            Json::Number(_) if is(&["status", "statusCode", "status_code"]) => {
                value.as_f64().is_some_and(|code| (400.0..600.0).contains(&code))
            }
            Json::Number(_) => {
                is(&["exitCode", "exit_code", "returncode", "failed", "failures", "errors"])
                    && value.as_f64() != Some(0.0)
            }
            Json::Null => false,
            _ => value.bytes() > 2 && is(&["error", "errors", "exception", "failure", "failures"]),
        };
        if flagged {
            return Some(Signature::of(
                value.as_str().map_or(key, |text| &text[..floor_boundary(text, WINDOW)]),
                Strength::Certain,
            ));
        }
        if let Some(text) = value.as_str() {
            return self.in_string(text, is(&["status", "state", "result", "outcome", "conclusion"]));
        }
        if let Some(signature) = known.get(&value.id()) {
            return *signature;
        }
        let members = value.members().iter().map(|(key, value)| (key.as_str(), value));
        let children = members.chain(value.items().iter().map(|item| ("", item)));
        let mut signature = recurse(|| {
            children.filter_map(|(key, child)| self.row(key, child, known)).min_by_key(|found| found.strength)
        });
        if let Some(signature) = signature.as_mut().filter(|_| value.is_object()) {
            // Rows with one status are told apart by their messages.
            let texts = value.children().filter_map(Json::as_str).filter(|text| text.contains(' '));
            texts.for_each(|text| {
                signature.words ^=
                    Signature::of(&text[..floor_boundary(text, WINDOW)], signature.strength).words.rotate_left(7)
            });
        }
        if value.bytes() > 1024 && value.levels() > 0 {
            known.insert(value.id(), signature);
        }
        signature
    }

    fn in_string(&self, text: &str, is_status: bool) -> Option<Signature> {
        let asked = self.keep.as_ref().is_some_and(|keep| keep.is_match(text));
        if !asked && !CANDIDATE.as_ref()?.is_match(text) {
            return None;
        }
        let words = if text.len() <= WINDOW { text } else { &text[self.lines(text).first()?.0.span.clone()] };
        let strength = if asked { Strength::Asked } else { judge(words)? };
        Some(Signature::of(words, if is_status { strength.min(Strength::Certain) } else { strength }))
    }
}

fn judge(line: &str) -> Option<Strength> {
    let plain;
    let line = if line.contains('\u{1b}') {
        let after_code = |part: &'_ str| part.split_once('m').map_or(part, |(_, rest)| rest).to_owned();
        let mut parts = line.split('\u{1b}');
        plain = parts.next().unwrap_or_default().to_owned() + &parts.map(after_code).collect::<String>();
        &plain
    } else {
        line
    };
    let line_start = line.trim_start();
    // A passing test may have any word in its name.
    let passes = ["PASS", "--- PASS", "ok ", "✓", "✔", "√"].iter().any(|mark| line_start.starts_with(mark));
    if passes || line.ends_with("... ok") || line.contains(" PASSED") && !line.contains("FAILED") {
        return None;
    }
    if CERTAIN.as_ref()?.is_match(line) {
        return Some(Strength::Certain);
    }
    let likely = LIKELY.as_ref()?;
    let negated = |words: &str| {
        let words = words.to_ascii_lowercase();
        words.contains([':', '=']) && !words.starts_with("exit")
            || ["0 ", "no ", "without "].iter().any(|none| words.starts_with(none)) && !words.starts_with("no such")
    };
    likely.find_iter(line).any(|found| !negated(found.as_str())).then_some(Strength::Likely)
}

/// The line that holds `offset`, without its line end, and no more than `reach` bytes of it on each side.
pub(super) fn line_around(text: &str, offset: usize, reach: usize) -> Range<usize> {
    let (low, high) =
        (ceil_boundary(text, offset.saturating_sub(reach)), floor_boundary(text, offset.saturating_add(reach)));
    let start = memchr::memrchr(b'\n', &text.as_bytes()[low..offset]).map_or(low, |at| low + at + 1);
    let end = memchr::memchr(b'\n', &text.as_bytes()[offset..high]).map_or(high, |at| offset + at);
    start..start + text[start..end].trim_end_matches('\r').len()
}

pub(super) fn floor_boundary(text: &str, offset: usize) -> usize {
    (0..=offset.min(text.len())).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

pub(super) fn ceil_boundary(text: &str, offset: usize) -> usize {
    (offset..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<&str> {
        Detector::default().lines(text).into_iter().map(|(failure, _)| &text[failure.span]).collect()
    }

    #[test]
    fn knows_the_usual_spellings() {
        let lines = [
            "--- FAIL: TestCart (0.00s)",
            "test cart::total ... FAILED",
            "FAILED tests/test_a.py::test_b - assert 1 == 2",
            "E       assert 90 == 100",
            "src/a.c:3:1: error: expected ';'",
            "a.ts(3,1): error TS2322: no",
            "panic: nil map",
            "java.lang.NullPointerException",
            "  ● cart › applies the coupon",
            "  ✗ applies it",
            "npm ERR! code 1",
            "make: *** [all] Error 2",
            "Segmentation fault (core dumped)",
            "\u{1b}[31mFAIL\u{1b}[0m cart",
            "1 failing",
            "[ERROR] Tests run: 3",
            "Process finished with exit code 137",
            "cat: x: No such file or directory",
            r#"{"level":"error","msg":"boom"}"#,
            "Assertion `x > 0' failed.",
            "level=fatal msg=down",
            "Failure/Error: expect(a)",
        ];
        for line in lines {
            assert_eq!(found(&format!("before\r\n{line}\r\nafter")), [line]);
        }
    }

    #[test]
    fn passes_over_healthy_lines() {
        let text = "PASS reports an error\ntest fails_cleanly ... ok\n12 passed; 0 failed\nerrors: 0\nno errors\nberry\n✓ throws TypeError: x";
        assert_eq!(found(text), [""; 0]);
    }

    #[test]
    fn noise_cannot_crowd_out_a_rare_failure() {
        let word = |n: usize| n.to_string().bytes().map(|digit| char::from(digit + 49)).collect::<String>();
        let noise: String =
            (0..500).map(|n| format!("{n} ERROR retry {n}\nERROR cache miss for key x{}\n", word(n))).collect();
        assert_eq!(found(&format!("{noise}ERROR disk is full\n{noise}"))[0], "ERROR disk is full");
    }
}
