//! Names as people type them.

/// Below this likeness a suggestion misleads more than it helps.
const LIKENESS: f64 = 0.8;

pub(crate) fn folded(name: &str) -> String {
    name.trim().to_lowercase().replace(['-', '_'], "")
}

/// A name that is none of the known ones. Its message suggests the nearest, or lists them all.
#[derive(Clone, Debug, thiserror::Error)]
#[error("unknown {noun} `{name}`; {advice}")]
pub(crate) struct UnknownName {
    noun: &'static str,
    name: String,
    advice: String,
}

/// The one of `known` that `name` spells, in any letter case and with any word separator.
pub(crate) fn find<'k>(noun: &'static str, name: &str, known: &[&'k str]) -> Result<&'k str, UnknownName> {
    let wanted = folded(name);
    if let Some(found) = known.iter().find(|known| folded(known) == wanted) {
        return Ok(found);
    }
    Err(UnknownName::new(noun, name, known))
}

impl UnknownName {
    pub fn new(noun: &'static str, name: &str, known: &[&str]) -> Self {
        let scored = known.iter().map(|known| (strsim::jaro_winkler(&folded(name), &folded(known)), known));
        let advice = match scored.filter(|(score, _)| *score >= LIKENESS).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, nearest)) => format!("did you mean `{nearest}`?"),
            None => format!("expected one of {}", known.join(", ")),
        };
        Self { noun, name: name.to_owned(), advice }
    }
}

/// The names in a list with commas.
pub(crate) fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|name| !name.is_empty())
}
