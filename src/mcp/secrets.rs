//! Keeps the values of variables and headers out of what is printed.

use std::collections::BTreeSet;
use std::ops::Range;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

pub(crate) const MASK: &str = "[redacted]";
/// A shorter value, such as `Bearer` or `true`, is far more likely a word that happens to be the same.
const LONG: usize = 8;

#[derive(Clone, Default)]
pub(crate) struct Secrets(BTreeSet<String>);

impl Secrets {
    /// A server may echo a part alone, such as the token after `Bearer`, or spell the value another way.
    pub fn add(&mut self, value: &str) {
        let parts =
            value.split(|c: char| c.is_whitespace() || "\"',;=:@&".contains(c)).filter(|part| part.len() >= LONG);
        for plain in [value].into_iter().chain(value.lines()).chain(parts).map(str::trim) {
            let escaped = serde_json::Value::from(plain).to_string();
            let forms = [
                plain.to_owned(),
                escaped.trim_matches('"').to_owned(),
                utf8_percent_encode(plain, NON_ALPHANUMERIC).to_string(),
                percent_decode_str(plain).decode_utf8_lossy().into_owned(),
            ];
            self.0.extend(forms.into_iter().filter(|form| !form.trim().is_empty()));
        }
    }

    /// For text that has to stay exact where it can, such as the name of a tool.
    pub fn hide_long(&self, text: &str) -> String {
        self.hide(text, |place| place.len() >= LONG)
    }

    /// For a server's own words. A value such as `1` is hidden only where it stands alone.
    pub fn hide_all(&self, text: &str) -> String {
        self.hide(text, |place| {
            let (before, after) = (&text[..place.start], &text[place.end..]);
            place.len() >= 4 || !(before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric))
        })
    }

    /// All places are found before any is masked, since masking one secret could break up another.
    fn hide(&self, text: &str, is_hidden: impl Fn(&Range<usize>) -> bool) -> String {
        let matches = self.0.iter().flat_map(|secret| text.match_indices(secret.as_str()));
        let mut places: Vec<_> = matches.map(|(at, found)| at..at + found.len()).filter(is_hidden).collect();
        places.sort_by_key(|place| place.start);
        let (mut out, mut done) = (String::new(), 0);
        for place in places {
            if place.start >= done {
                out.extend([&text[done..place.start], MASK]);
            }
            done = done.max(place.end);
        }
        out + &text[done..]
    }
}

impl<S: AsRef<str>> Extend<S> for Secrets {
    fn extend<I: IntoIterator<Item = S>>(&mut self, values: I) {
        values.into_iter().for_each(|value| self.add(value.as_ref()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(values: &[&str]) -> Secrets {
        let mut secrets = Secrets::default();
        secrets.extend(values);
        secrets
    }

    #[test]
    fn nothing_is_left_of_secrets_that_overlap() {
        let secrets = of(&["acme-corp", "acme-corp-key-4711", "4711-and-more", "redacted"]);
        assert_eq!(secrets.hide_long("é acme-corp-key-4711-and-more, acme-corp"), "é [redacted], [redacted]");
    }

    #[test]
    fn parts_and_other_spellings_are_hidden() {
        let secrets = of(&["Bearer tok/en+4711", "open%20sesame", r"back\slash"]);
        for text in ["tok/en+4711", "tok%2Fen%2B4711", "open sesame", r"back\\slash"] {
            assert_eq!(secrets.hide_long(text), MASK);
        }
        assert_eq!(secrets.hide_all("a Bearer token"), "a Bearer token");
    }

    #[test]
    fn a_short_value_is_hidden_only_in_a_servers_words_and_where_it_stands_alone() {
        let secrets = of(&["1", "", "9021"]);
        assert_eq!(secrets.hide_all("v1 of 1, pin9021"), "v1 of [redacted], pin[redacted]");
        assert_eq!(secrets.hide_long("1 9021"), "1 9021");
    }
}
