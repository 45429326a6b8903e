//! Writing a tree, compactly or in the manner of the text around it.

use super::{Json, Text, recurse};

/// How a text lays out its containers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout<'t> {
    /// Empty when everything stands on one line.
    newline: &'t str,
    /// The indentation of the line on which the value starts.
    margin: &'t str,
    indent: &'t str,
    colon: &'t str,
    comma: &'t str,
    /// Whether a container that nobody edited is copied from the source.
    copies: bool,
    /// Whether strings lose the escapes that JSON does not require.
    respells: bool,
}

impl<'t> Layout<'t> {
    pub const COMPACT: Layout<'static> =
        Layout { newline: "", margin: "", indent: "", colon: ":", comma: ",", copies: false, respells: false };

    /// One member or item to a line.
    pub const INDENTED: Layout<'static> = Layout { newline: "\n", indent: "  ", colon: ": ", ..Layout::COMPACT };

    /// The layout of `source`, the text of one object.
    pub fn of(source: &'t str) -> Self {
        let after_key = source.find("\":").map_or("", |at| &source[at + 2..]);
        let spaces = after_key.bytes().take_while(|&byte| byte == b' ').count();
        let colon = [":", ": ", ":  "].get(spaces).unwrap_or(&": ");
        let Some((first_line, rest)) = source.split_once('\n') else {
            let comma = if spaces == 0 { "," } else { ", " };
            return Self { colon, comma, copies: true, ..Layout::COMPACT };
        };
        let margin = closing_margin(source);
        let inner = leading_blanks(rest.trim_start_matches(['\r', '\n']));
        let newline = if first_line.ends_with('\r') { "\r\n" } else { "\n" };
        let indent = inner.strip_prefix(margin).unwrap_or("  ");
        Self { newline, margin, indent, colon, comma: ",", copies: true, respells: false }
    }

    pub fn write(&self, value: &Json<'_>, out: &mut String) {
        self.value(value, 0, out);
    }

    fn value(&self, value: &Json<'_>, level: usize, out: &mut String) {
        match value {
            Json::Null => out.push_str("null"),
            Json::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
            Json::Number(spelling) => out.push_str(spelling.as_str()),
            Json::String(text) => self.text(text, out),
            Json::Folded(folded) => self.value(&folded.read(), level, out),
            _ => match value.source().filter(|source| self.can_copy(source, level)) {
                Some(source) => out.push_str(source),
                None if value.is_array() => {
                    self.container(['[', ']'], value.items().iter().map(|item| (None, item)), level, out);
                }
                None => {
                    let members = value.members().iter().map(|(key, value)| (Some(key), value));
                    self.container(['{', '}'], members, level, out);
                }
            },
        }
    }

    fn text(&self, text: &Text<'_>, out: &mut String) {
        if self.respells { text.write_plainly(out) } else { text.write_as_spelled(out) }
    }

    fn can_copy(&self, source: &str, level: usize) -> bool {
        let in_place = || closing_margin(source).len() == self.margin.len() + level * self.indent.len();
        self.copies && (self.newline.is_empty() || !source.contains('\n') || in_place())
    }

    fn container<'v, 'a: 'v>(
        &self,
        [open, close]: [char; 2],
        entries: impl Iterator<Item = (Option<&'v Text<'a>>, &'v Json<'a>)>,
        level: usize,
        out: &mut String,
    ) {
        out.push(open);
        let mut any = false;
        for (key, value) in entries {
            if any {
                out.push_str(self.comma);
            }
            any = true;
            self.break_line(level + 1, out);
            if let Some(key) = key {
                self.text(key, out);
                out.push_str(self.colon);
            }
            recurse(|| self.value(value, level + 1, out));
        }
        if any {
            self.break_line(level, out);
        }
        out.push(close);
    }

    fn break_line(&self, level: usize, out: &mut String) {
        if !self.newline.is_empty() {
            out.push_str(self.newline);
            out.push_str(self.margin);
            out.extend(std::iter::repeat_n(self.indent, level));
        }
    }
}

/// `text` with each span replaced. The spans are in order.
pub(crate) fn splice(text: &str, replacements: &[(std::ops::Range<usize>, String)]) -> String {
    let (removed, added) =
        replacements.iter().fold((0, 0), |(removed, added), (span, new)| (removed + span.len(), added + new.len()));
    let mut out = String::with_capacity(text.len().saturating_sub(removed) + added);
    let mut copied = 0;
    for (span, replacement) in replacements {
        out.push_str(text.get(copied..span.start).unwrap_or_default());
        out.push_str(replacement);
        copied = span.end;
    }
    out.push_str(text.get(copied..).unwrap_or_default());
    out
}

fn leading_blanks(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn closing_margin(source: &str) -> &str {
    leading_blanks(source.rsplit('\n').next().unwrap_or_default())
}

impl Json<'_> {
    /// Compact JSON, as a client would write it again. Numbers keep their spelling.
    pub fn compact(&self) -> String {
        let mut out = String::with_capacity(self.bytes());
        self.write_compact(&mut out);
        out
    }

    pub fn write_compact(&self, out: &mut String) {
        Layout { respells: true, ..Layout::COMPACT }.write(self, out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_member_added(source: &str) -> String {
        let mut out = String::new();
        let edited = Json::parse(source).unwrap().with("z", Json::array([Json::count(1)]));
        Layout::of(source).write(&edited, &mut out);
        out
    }

    #[test]
    fn follows_the_source() {
        assert_eq!(with_member_added(r#"{"a":[1.50]}"#), r#"{"a":[1.50],"z":[1]}"#);
        assert_eq!(with_member_added(r#"{"a": 1, "b": 2}"#), r#"{"a": 1, "b": 2, "z": [1]}"#);
        assert_eq!(
            with_member_added("{\r\n\t\t\"a\": [1, 2]\r\n\t}"),
            "{\r\n\t\t\"a\": [1, 2],\r\n\t\t\"z\": [\r\n\t\t\t1\r\n\t\t]\r\n\t}"
        );
    }
}
