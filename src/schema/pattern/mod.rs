//! Regular expressions, as JSON Schema has them and as providers' engines read them.
//!
//! `token` splits a pattern into tokens with their meanings. On those, an [`RegexEngine`] says what it would refuse,
//! [`respell`] writes a pattern in syntax that more engines share, and [`is_within`] tells the prover that it matches no less.

mod engine;
mod spelling;
mod token;

pub(crate) use engine::{RegexEngine, has_look_around};
pub(crate) use spelling::{Plainness, respell};
use token::{Meaning, Token};

/// Whether two patterns are spellings of one. `false` only means that their tokens differ.
pub(crate) fn is_same(a: &str, b: &str) -> bool {
    a == b || {
        let (a, b) = (token::read(a), token::read(b));
        a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| a.means_the_same(b))
    }
}

/// Whether `new` matches each text that `old` does. `false` only means that their tokens do not show it.
pub(crate) fn is_within(old: &str, new: &str) -> bool {
    is_same(old, new) || {
        let (old, new) = (token::read(old), token::read(new));
        // Under look-around, flags, an atomic group or a possessive repeat, a larger set may match fewer texts.
        let is_plain = |token: &Token<'_>| match token.meaning {
            Meaning::LookAround => false,
            Meaning::OtherGroup => token.text == "(?:",
            _ => true,
        };
        old.len() == new.len()
            && old.iter().zip(&new).all(|(old, new)| is_plain(old) && old.is_within(new))
            && !old.windows(2).any(|pair| pair[0].meaning == Meaning::Repeat && pair[1].text == "+")
    }
}

/// Whether it has `\d`, `\s`, `\w` or a negation of one, on whose meaning engines differ.
pub(crate) fn has_shorthand(pattern: &str) -> bool {
    token::read(pattern).iter().any(
        |token| matches!(&token.meaning, Meaning::Set { members, .. } if members.iter().any(|it| it.is_shorthand())),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLES: [&str; 18] =
        ["", "a", "m", "-", ".", "/", "[", "]", "^", "7", "a7", "aa", " ", "\n", "\0", "é", "a{", "\u{1F600}"];

    #[test]
    fn a_respelled_pattern_passes_its_engine_and_matches_the_same_texts() {
        for (engine, old, new) in [
            (RegexEngine::Python, r"^(?<n>a)\k<n>$", r"^(a)\1$"),
            (RegexEngine::Python, r"^[\w-.]+$", r"^[\w\x2d.]+$"),
            (RegexEngine::Python, r"^[^]$", r"^(?:[^\n]|\n)$"),
            (RegexEngine::Rust, r"^[a[\]]\d?$", r"^[a\[\]]\d?$"),
            (RegexEngine::Rust, r"^[^/\0]$", r"^[^/\x00]$"),
            (RegexEngine::Rust, r"^a{$", r"^a\{$"),
            (RegexEngine::LlamaCpp, r"^\/|[\.\^]|[a-c\-x]$", r"^/|[.\x5e]|[a-c\x2dx]$"),
            (RegexEngine::LlamaCpp, r"^[\s\S]|\D$", r"^(?:[^\n]|\n)|[^0-9]$"),
        ] {
            let plainness = if engine == RegexEngine::LlamaCpp { Plainness::NoShorthands } else { Plainness::Shared };
            assert_eq!(respell(old, plainness), new);
            assert!(engine.fault(old).is_some() && engine.fault(new).is_none() && is_same(old, new), "{old}");
            let [was, now] = [old, new].map(|pattern| regress::Regex::new(pattern).unwrap());
            assert!(SAMPLES.iter().all(|text| was.find(text).is_some() == now.find(text).is_some()), "{old}");
        }
    }

    #[test]
    fn a_spelled_out_shorthand_matches_all_that_it_does_by_unicode_or_in_javascript() {
        let all = |pattern: &str| match regex_syntax::parse(pattern).unwrap().into_kind() {
            regex_syntax::hir::HirKind::Class(regex_syntax::hir::Class::Unicode(class)) => class,
            other => panic!("{other:?}"),
        };
        for old in [r"\d", r"\w", r"\s", r"\D", r"\W", r"\S", r"[^\W_]", r"[^\s/]", r"[\w.-]", r"[^\D\s]"] {
            let new = respell(old, Plainness::NoShorthands);
            assert!(RegexEngine::LlamaCpp.fault(&new).is_none() && is_within(old, &new), "{old}: {new}");
            let mut missed = all(old);
            missed.difference(&all(&new));
            assert_eq!(missed.ranges(), [], "{old}: {new}");
        }
        assert!(!is_within("[a-c]", "[ab]") && !is_within("(?!a).", "(?![ab]).") && !is_within("a++b", "[ab]++b"));
    }

    #[test]
    fn each_engine_has_its_own_faults() {
        for (pattern, python, rust, llama) in [
            (r"^[a-z\]]+\.(?:txt|md)\+?$", false, false, false),
            (r"^c:\\0\\d$", false, false, false),
            (r"(?P<n>a)", false, false, true),
            (r"(?!a)b(?<=bc)", false, false, true),
            (r"(?<=a+)b", true, false, true),
            (r"(a)\1", false, true, true),
            (r"\p{L}", true, false, true),
            (r"\bword", false, false, true),
            (r"[z-a]", true, true, false),
            (r"(a", true, true, false),
            (r"*a", true, true, false),
            (r"a(?i)b", true, false, true),
        ] {
            let faults = [RegexEngine::Python, RegexEngine::Rust, RegexEngine::LlamaCpp]
                .map(|engine| engine.fault(pattern).is_some());
            assert_eq!(faults, [python, rust, llama], "{pattern}");
        }
        assert!(has_look_around("a(?=b)") && !has_look_around(r"a\(?=b[(?!]"));
    }

    #[test]
    fn different_patterns_are_not_the_same() {
        for (a, b) in [(r"\.", "."), (r"[a\-c]", "[a-c]"), (r"\d", r"\w"), ("(a)", "(?:a)"), (r"a{1\,2}", "a{1,2}")] {
            assert!(!is_same(a, b), "{a}");
        }
    }
}
