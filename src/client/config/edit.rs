//! Edits of one member or item of a [`Document`], in the layout of its neighbours.
//!
//! `keys` lead from the root to a table or a list. An edit gives `None` if the file's layout does not allow it.
//! Removing what was just added restores the same bytes, and no removal takes a comment with it.

use std::ops::Range;

use super::document::{Document, Edits, Member, Node};

/// A JSON string is a TOML string too, once DEL is escaped.
pub(super) fn literal(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7F}', "\\u007f")
}

/// The literals of `texts`, with commas between them.
pub(super) fn literals(texts: &[impl AsRef<str>]) -> String {
    texts.iter().map(|text| literal(text.as_ref())).collect::<Vec<_>>().join(", ")
}

fn whole(member: &Member) -> Range<usize> {
    member.key_span.start..member.node.span.end
}

impl Document {
    pub(super) fn rename(&mut self, keys: &[&str], old: &str, new: &str) -> Option<()> {
        self.edit(vec![(self.at(keys)?.member(old)?.key_span.clone(), self.key(new))])
    }

    pub(super) fn set(&mut self, keys: &[&str], key: &str, value: &str) -> Option<()> {
        self.edit(vec![(self.at(keys)?.get(key)?.span.clone(), value.to_owned())])
    }

    pub(super) fn insert_after(&mut self, keys: &[&str], sibling: &str, key: &str, value: &str) -> Option<()> {
        let table = self.at(keys)?;
        let (offset, lead) = self.place_after(table, table.member(sibling)?, key);
        self.edit(vec![(offset..offset, lead + value)])
    }

    pub(super) fn append(&mut self, keys: &[&str], key: &str, value: &str) -> Option<()> {
        let table = self.at(keys).filter(|table| table.is_table())?;
        let (offset, lead) = match table.members().iter().rfind(|member| !self.is_header(member)) {
            Some(last) => self.place_after(table, last, key),
            None if self.has_braces(table) => (table.span.start + 1, self.assignment(key)),
            None => (self.line_end(table.span.start), self.newline().to_owned() + &self.assignment(key)),
        };
        self.edit(vec![(offset..offset, lead + value)])
    }

    pub(super) fn remove(&mut self, keys: &[&str], key: &str) -> Option<()> {
        let table = self.at(keys)?;
        let index = table.members().iter().rposition(|member| member.key == key)?;
        let edits = if self.has_braces(table) {
            self.without(&table.members().iter().map(whole).collect::<Vec<_>>(), index, table.span.end)
        } else {
            self.without_lines(table.members().get(index)?)
        };
        self.edit(edits)
    }

    pub(super) fn push(&mut self, keys: &[&str], value: &str) -> Option<()> {
        let list = self.at(keys).filter(|list| list.is_list())?;
        let (offset, lead) = match list.items().last() {
            Some(last) => (last.span.end, self.separator(last.span.start)),
            None => (list.span.start + 1, String::new()),
        };
        self.edit(vec![(offset..offset, lead + value)])
    }

    pub(super) fn remove_item(&mut self, keys: &[&str], index: usize) -> Option<()> {
        let list = self.at(keys)?;
        let spans: Vec<_> = list.items().iter().map(|item| item.span.clone()).collect();
        self.edit(self.without(&spans, index, list.span.end))
    }

    /// A table on one line, with these keys and the literals of their values.
    pub(super) fn inline_table(&self, members: &[(&str, String)]) -> String {
        let members: Vec<String> = members.iter().map(|(key, value)| self.assignment(key) + value).collect();
        if self.is_toml() { format!("{{ {} }}", members.join(", ")) } else { format!("{{{}}}", members.join(", ")) }
    }

    /// Where a member goes that follows `sibling`, and the text before its value.
    pub(super) fn place_after(&self, table: &Node, sibling: &Member, key: &str) -> (usize, String) {
        let (start, end) = (sibling.key_span.start, sibling.node.span.end);
        if self.has_braces(table) {
            return (end, self.separator(start) + &self.assignment(key));
        }
        // The new line follows any comment on the sibling's. With dotted keys, the lead holds the table's name.
        (self.line_end(end), format!("{}{}{}", self.newline(), self.lead(start), self.assignment(key)))
    }

    /// The edits that remove one of the comma-separated `spans`, which end before `end`.
    fn without(&self, spans: &[Range<usize>], index: usize, end: usize) -> Edits {
        let Some(own) = spans.get(index).cloned() else { return Vec::new() };
        let previous = index.checked_sub(1).and_then(|index| spans.get(index)).map(|span| span.end..own.start);
        let next = spans.get(index + 1).map(|span| own.end..span.start);
        let is_plain = |gap: &&Range<usize>| self.source((*gap).clone()).trim() == ",";
        let removed = match (previous.as_ref().filter(is_plain), next.as_ref().filter(is_plain)) {
            (Some(gap), _) => vec![Some(gap.start..own.end)],
            (None, Some(gap)) => vec![Some(own.start..gap.end)],
            (None, None) => {
                let comma = self.comma_in(next.unwrap_or(own.end..end)).or_else(|| self.comma_in(previous?));
                vec![Some(own), comma]
            }
        };
        removed.into_iter().flatten().map(|span| (span, String::new())).collect()
    }

    /// The edits that remove a TOML member that has its own line, or its own header and lines.
    fn without_lines(&self, member: &Member) -> Edits {
        let start = member.key_span.start - self.lead(member.key_span.start).len();
        let is_spread = member.node.is_table() && !self.has_braces(&member.node);
        let mut edits = Vec::new();
        if is_spread {
            edits.extend(member.node.members().iter().flat_map(|inner| self.without_lines(inner)));
        }
        let end = match self.is_header(member) {
            true => self
                .source(member.key_span.end..self.text.len())
                .find(']')
                .map_or(start, |at| member.key_span.end + at + 1),
            false if is_spread => return edits,
            false => member.node.span.end,
        };
        let before = self.source(0..start);
        let has_comment = !self.source(end..self.line_end(end)).trim().is_empty();
        let line_break = before.strip_suffix("\r\n").or(before.strip_suffix('\n')).filter(|_| !has_comment);
        edits.push((line_break.map_or(start, str::len)..end, String::new()));
        edits
    }

    /// The comma among the space and comments that follow an item.
    pub(super) fn comma_in(&self, gap: Range<usize>) -> Option<Range<usize>> {
        let mut rest = self.source(gap.clone()).trim_start();
        while !rest.starts_with(',') {
            rest = rest.split_once(if rest.starts_with("/*") { "*/" } else { "\n" })?.1.trim_start();
        }
        Some(gap.end - rest.len()..gap.end - rest.len() + 1)
    }

    fn has_braces(&self, table: &Node) -> bool {
        self.source(table.span.clone()).starts_with('{')
    }

    /// Whether the member is a TOML table whose key stands in a header.
    fn is_header(&self, member: &Member) -> bool {
        self.is_toml() && self.lead(member.key_span.start).trim_start().starts_with('[')
    }

    /// What stands before `offset` on its line.
    fn lead(&self, offset: usize) -> &str {
        self.source(0..offset).rsplit('\n').next().unwrap_or_default()
    }

    fn line_end(&self, offset: usize) -> usize {
        self.source(offset..self.text.len()).find(['\r', '\n']).map_or(self.text.len(), |length| offset + length)
    }

    fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// A comma, and a new line if the neighbour at `offset` starts one.
    fn separator(&self, offset: usize) -> String {
        let lead = self.lead(offset);
        if lead.trim().is_empty() { format!(",{}{lead}", self.newline()) } else { ", ".to_owned() }
    }

    fn key(&self, key: &str) -> String {
        let is_bare = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if self.is_toml() && is_bare { key.to_owned() } else { literal(key) }
    }

    fn assignment(&self, key: &str) -> String {
        self.key(key) + if self.is_toml() { " = " } else { ": " }
    }
}
