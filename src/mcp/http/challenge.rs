//! What a `WWW-Authenticate` header asks for.

use reqwest::header::{HeaderMap, WWW_AUTHENTICATE};

const MAX_SCOPE_BYTES: usize = 1000;

/// The `scope` of the first challenge that has one.
pub(super) fn scope(headers: &HeaderMap) -> Option<String> {
    let values =
        headers.get_all(WWW_AUTHENTICATE).into_iter().filter_map(|value| str::from_utf8(value.as_bytes()).ok());
    let scope = values.flat_map(parameters).find_map(|parameter| {
        let (name, value) = parameter.split_once('=')?;
        // The first parameter of a challenge has the scheme before it.
        name.split_whitespace().next_back()?.eq_ignore_ascii_case("scope").then(|| value.trim().trim_matches('"'))
    })?;
    let is_printable = scope.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    (is_printable && (1..=MAX_SCOPE_BYTES).contains(&scope.len())).then(|| scope.to_owned())
}

/// Splits at the commas outside quotes.
fn parameters(value: &str) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    value.split(move |character| {
        is_quoted ^= character == '"' && !is_escaped;
        is_escaped = is_quoted && character == '\\' && !is_escaped;
        character == ',' && !is_quoted
    })
}
