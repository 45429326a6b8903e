//! Keeps the values of variables and headers out of what is printed.

use super::document::Node;

pub const MASK: &str = "[redacted]";
pub const ENVIRONMENT_KEYS: [&str; 2] = ["env", "environment"];
pub const HEADER_KEYS: [&str; 2] = ["headers", "http_headers"];
/// In names and pointers, a shorter value is far more likely a word that happens to be the same.
const LONG: usize = 8;

#[derive(Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// A server may echo a part alone, such as the token after `Bearer`, or escape the value.
    pub fn add(&mut self, value: &str) {
        let parts =
            value.split(|c: char| c.is_whitespace() || "\"',;=:@&".contains(c)).filter(|part| part.len() >= LONG);
        let escaped = serde_json::Value::from(value).to_string();
        let encoded = percent_encoding::utf8_percent_encode(value, percent_encoding::NON_ALPHANUMERIC).to_string();
        let forms = [value, escaped.trim_matches('"'), &encoded].into_iter().chain(value.lines()).chain(parts);
        self.0.extend(forms.map(str::trim).filter(|form| !form.is_empty()).map(str::to_owned));
        // The longest goes first, so that a shorter one inside it does not leave the rest showing.
        self.0.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
        self.0.dedup();
    }

    /// The values as they are written in a server's entry.
    pub fn add_from(&mut self, entry: &Node) {
        let tables = ENVIRONMENT_KEYS.iter().chain(&HEADER_KEYS).filter_map(|key| entry.get(key));
        tables.flat_map(Node::members).filter_map(|member| member.node.scalar()).for_each(|value| self.add(value));
    }

    /// For text that has to stay exact where it can, such as the name of a tool.
    pub fn hide_long(&self, text: &str) -> String {
        self.0.iter().filter(|value| value.len() >= LONG).fold(text.to_owned(), |text, value| text.replace(value, MASK))
    }

    /// For a server's own words. A value such as `1` is hidden only where it stands alone.
    pub fn hide_all(&self, text: &str) -> String {
        let (mut out, mut rest) = (String::new(), text);
        while let Some(next) = rest.chars().next() {
            let after = self.0.iter().find_map(|value| {
                let after = rest.strip_prefix(value.as_str())?;
                let is_alone = !out.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
                (value.len() >= 4 || is_alone).then_some(after)
            });
            let (first, others) = rest.split_at(next.len_utf8());
            out += if after.is_some() { MASK } else { first };
            rest = after.unwrap_or(others);
        }
        out
    }
}
