//! The bounds and the pattern that a list of values implies.

use super::dialect::Dialect;
use super::types::listed_values;
use crate::json::Json;

/// A longer pattern costs a model more than it tells.
const MAX_PATTERN_BYTES: usize = 600;

/// `node` with what its `enum` or `const` implies for strings and numbers.
pub(crate) fn with_values_as_bounds<'a>(node: &Json<'a>, dialect: Dialect) -> Json<'a> {
    let bounds = listed_values(node, dialect).map(bounds_of).unwrap_or_default();
    bounds
        .into_iter()
        .fold(node.clone(), |node, (name, value)| if node.has(name) { node } else { node.with(name, value) })
}

/// A `pattern` for the strings among `values`, and a `minimum` and `maximum` for the numbers.
pub(crate) fn bounds_of<'a>(values: &[Json<'a>]) -> Vec<(&'static str, Json<'a>)> {
    // Beyond 15 digits, floats cannot tell which of two numbers is larger.
    let numbers = || values.iter().filter(|value| value.as_f64().is_some());
    let by_size =
        |a: &&Json<'a>, b: &&Json<'a>| a.as_f64().unwrap_or_default().total_cmp(&b.as_f64().unwrap_or_default());
    let comparable = numbers().all(|number| number.bytes() <= 15);
    let bounds = [
        ("pattern", pattern_of(values.iter().filter_map(Json::as_str))),
        ("minimum", numbers().min_by(by_size).filter(|_| comparable).cloned()),
        ("maximum", numbers().max_by(by_size).filter(|_| comparable).cloned()),
    ];
    bounds.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

/// A pattern for exactly these words, in the syntax that all engines share.
pub(crate) fn pattern_of<'w, 'a>(words: impl Iterator<Item = &'w str>) -> Option<Json<'a>> {
    let mut pattern = String::from("^(");
    for word in words {
        for character in word.chars() {
            if character.is_control() || character == char::REPLACEMENT_CHARACTER || pattern.len() > MAX_PATTERN_BYTES {
                return None;
            }
            pattern.extend(r"^$\.*+?()[]{}|".contains(character).then_some('\\'));
            pattern.push(character);
        }
        pattern.push('|');
    }
    Some(Json::string(&format!("{})$", pattern.strip_suffix('|')?)))
}
