//! Finds the lines and rows that tell of a failure.

use std::ops::Range;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::codes::without_codes;
use super::ranking::{Ranking, Signature};
use super::spelling::{CANDIDATE, Strength, is_bad_status, judge};
use crate::json::{Json, recurse};
use crate::store::lines::{WHOLE_LINE, WINDOW, ceil_boundary, floor_boundary, line_around};
use crate::threads;

/// Below this, a second thread costs more than it saves.
pub(crate) const SPLIT_BYTES: usize = 256 << 10;

/// Whether each container that has been judged tells of a failure, by its id.
pub(crate) type Signatures = FxHashMap<usize, Option<Signature>>;

/// A failure line, or the part of a long one around its mark.
#[derive(Clone, Debug)]
pub(crate) struct FailureLine {
    pub span: Range<usize>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Detector {
    /// The user's own patterns.
    pub keep: Option<Regex>,
    pub focus: super::focus::Focus,
}

impl Detector {
    /// The failure lines of `text`, the most telling first, each with whether it is a mere repeat.
    pub fn lines(&self, text: &str) -> Vec<(FailureLine, bool)> {
        let mut ranking = Ranking::default();
        for (pattern, asked) in [(self.keep.as_ref(), true), (Some(&*CANDIDATE), false)] {
            let Some(pattern) = pattern else { continue };
            let second = second_half(text);
            let in_second = || first_match_from(pattern, text, second);
            // A long log is mostly free of failures, so a second thread finds out how far that goes.
            let in_first = || scan(&text[..second], 0, pattern, asked, &mut ranking);
            let ((), resume) = threads::join(second < text.len(), in_first, in_second);
            scan(text, resume, pattern, asked, &mut ranking);
        }
        ranking.ranked()
    }

    /// Whether a JSON value under `key` tells of a failure.
    pub(crate) fn row(&self, key: &str, value: &Json<'_>, known: &mut Signatures) -> Option<Signature> {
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
        if value.levels() == 0 {
            return None;
        }
        if value.is_folded() {
            // Its parts live no longer than this call, and others will get their ids.
            return self.row(key, &value.unfolded(), &mut FxHashMap::default());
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
            *signature = texts.fold(*signature, |all, text| all.followed_by(&text[..floor_boundary(text, WINDOW)]));
        }
        if value.bytes() > 1024 {
            known.insert(value.id(), signature);
        }
        signature
    }

    fn in_string(&self, text: &str, is_status: bool) -> Option<Signature> {
        let asked = self.keep.as_ref().is_some_and(|keep| keep.is_match(text));
        if !asked && is_status && is_bad_status(text) {
            return Some(Signature::of(text, Strength::Certain));
        }
        if !asked && !CANDIDATE.is_match(text) {
            return None;
        }
        let words = if text.len() <= WINDOW { text } else { &text[self.lines(text).first()?.0.span.clone()] };
        let strength = if asked { Strength::Asked } else { judge(&without_codes(words))? };
        Some(Signature::of(words, if is_status { strength.min(Strength::Certain) } else { strength }))
    }
}

/// The start of a line near the middle of a long text, or else the end of the text.
fn second_half(text: &str) -> usize {
    let middle = Some(text.len() / 2).filter(|_| text.len() > SPLIT_BYTES);
    middle
        .and_then(|middle| Some(middle + memchr::memchr(b'\n', &text.as_bytes()[middle..])? + 1))
        .unwrap_or(text.len())
}

fn first_match_from(pattern: &Regex, text: &str, from: usize) -> usize {
    pattern.find_at(text, from).map_or(text.len(), |found| found.start())
}

fn scan(text: &str, mut from: usize, pattern: &Regex, asked: bool, ranking: &mut Ranking<FailureLine>) {
    while let Some(mark) = Some(first_match_from(pattern, text, from)).filter(|&mark| mark < text.len()) {
        let whole = Some(line_around(text, mark, WHOLE_LINE + 8)).filter(|span| span.len() <= WHOLE_LINE);
        let span = whole.unwrap_or_else(|| line_around(text, mark, WINDOW));
        from = ceil_boundary(text, span.end.max(mark + 1));
        let words = without_codes(&text[span.clone()]);
        if let Some(strength) = if asked { Some(Strength::Asked) } else { judge(&words) } {
            ranking.add(FailureLine { span }, Signature::of(&words, strength));
        }
    }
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
            "  1) Cart applies the coupon",
            "rspec ./spec/cart_spec.rb:3 # Cart",
            "expected: 90, got: 0",
            "e: A.kt:3:1 Unresolved reference: x",
            "./a.go:3:1: undefined: x",
            "WARNING: DATA RACE",
            "Bail out! no database",
            "E0101 12:00:00.1 a.go:3] boom",
            "Uncaught ReferenceError x",
            "undefined method `y' for nil (NoMethodError)",
            "connect ECONNREFUSED",
            "Test timeout of 30000ms exceeded.",
            "exited with status 2",
            "\u{1b}[2KFAIL my test",
            "PASSWORD check FAILED",
            "Tests: 1 failed, 3 PASSED",
        ];
        for line in lines {
            assert_eq!(found(&format!("before\r\n{line}\r\nafter")), [line]);
        }
    }

    #[test]
    fn passes_over_healthy_lines() {
        let text = "PASS reports an error\ntest fails_cleanly ... ok\n12 passed; 0 failed\nerrors: 0\nno errors\nberry\n✓ throws TypeError: x\n\
            ok 3 - reports an error\na.py::test_it[error] PASSED\ntimeout=30\nexited with code 0";
        assert_eq!(found(text), [""; 0]);
    }

    #[test]
    fn noise_cannot_crowd_out_a_rare_failure() {
        let word = |n: usize| n.to_string().bytes().map(|digit| char::from(digit + 49)).collect::<String>();
        let noise: String =
            (0..500).map(|n| format!("{n} ERROR retry {n}\nERROR cache miss for key x{}\n", word(n))).collect();
        assert_eq!(found(&format!("{noise}ERROR disk is full\n{noise}"))[0], "ERROR disk is full");
    }

    #[test]
    fn noise_is_known_wherever_its_words_vary() {
        let word = |n: usize| n.to_string().bytes().map(|digit| char::from(digit + 49)).collect::<String>();
        for form in ["ERROR [x#] harmless retry", "ERROR x# y# lost", "shop web worker ERROR cache miss for x#"] {
            let noise: String = (0..500).map(|n| form.replace('#', &word(n)) + "\n").collect();
            for real in ["ERROR disk is full", "shop web worker ERROR disk is full"] {
                assert_eq!(found(&format!("{noise}{real}\n{noise}"))[0], real, "{form}");
            }
        }
    }
}
