//! Python writes `NaN` and `Infinity`, which JSON does not have. While a tool is judged, numbers stand in for them.

use memchr::memmem;

/// Each word with a number near the largest, in a spelling that no program writes.
const STAND_INS: [(&str, &str); 2] = [("Infinity", "1.79769313486231500e308"), ("NaN", "1.79769313486231400e308")];

/// `json` with a number for each of these words outside its strings, or `None` if it has none.
pub(super) fn replace(json: &str) -> Option<String> {
    STAND_INS.iter().find(|(word, _)| memmem::find(json.as_bytes(), word.as_bytes()).is_some())?;
    let (mut out, mut done, mut is_quoted, mut is_escaped) = (String::new(), 0, false, false);
    for (at, character) in json.char_indices() {
        is_quoted ^= character == '"' && !is_escaped;
        is_escaped = is_quoted && character == '\\' && !is_escaped;
        if let Some((word, number)) = STAND_INS.iter().find(|(word, _)| !is_quoted && json[at..].starts_with(word)) {
            out.extend([json.get(done..at)?, number]);
            done = at + word.len();
        }
    }
    (done > 0).then(|| out + &json[done..])
}

/// Puts the words back.
pub(super) fn restore(json: &str) -> String {
    STAND_INS.iter().fold(json.to_owned(), |json, (word, number)| json.replace(number, word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_words_outside_strings_are_replaced() {
        let text = r#"{"NaN": "\" Infinity \\", "a": [-Infinity, NaN]}"#;
        let replaced = replace(text).unwrap();
        assert_eq!(serde_json::from_str::<serde_json::Value>(&replaced).unwrap()["NaN"], "\" Infinity \\");
        assert_eq!((restore(&replaced).as_str(), replace(r#""NaN""#)), (text, None));
    }
}
