//! What a filter reads, as JSON.

use crate::json::Json;
use crate::store::{blocks, reading};

/// The data of a result, without the protocol around it.
pub fn of_result(result: &Json<'_>, filter: &str) -> String {
    let Some(blocks) = blocks::blocks(result) else { return of_value(result) };
    let texts: Vec<&str> = blocks.iter().filter_map(blocks::text_of).collect();
    let data = match result.get("structuredContent").filter(|data| !matches!(data, Json::Null)) {
        Some(data) => of_value(data),
        None if texts.is_empty() => return result.compact(),
        None => of_texts(&texts),
    };
    // A model that saw the whole result counts from its root.
    let first_key = filter.trim_start_matches(['[', '(', ' ']).strip_prefix('.').unwrap_or_default();
    let first_key = first_key.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
    let means_result = matches!(first_key, "content" | "structuredContent")
        && !Json::parse(&data).is_ok_and(|data| data.has(first_key));
    if means_result { result.compact() } else { data }
}

pub fn of_value(value: &Json<'_>) -> String {
    value.as_str().map_or_else(|| value.compact(), of_text)
}

/// JSON is read, JSON Lines become an array, and other text stays a string.
pub fn of_text(text: &str) -> String {
    parsed(text).unwrap_or_else(|| Json::string(text).compact())
}

/// Servers put a sentence before their data, or give each item a block.
fn of_texts(texts: &[&str]) -> String {
    let mut documents: Vec<String> = texts.iter().filter_map(|text| parsed(text)).collect();
    match documents.len() {
        0 => Json::string(&texts.join("\n")).compact(),
        1 => documents.remove(0),
        _ => format!("[{}]", documents.join(",")),
    }
}

fn parsed(text: &str) -> Option<String> {
    if let Some(document) = reading::inner_json(text) {
        return Some(of_value(&document));
    }
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let records: Vec<String> = lines.map(|line| Some(reading::inner_json(line)?.compact())).collect::<Option<_>>()?;
    (!records.is_empty()).then(|| format!("[{}]", records.join(",")))
}
