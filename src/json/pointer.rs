//! JSON Pointers (RFC 6901).

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Json, Reader, Text};

pub(crate) fn push(pointer: &mut String, token: &str) {
    pointer.push('/');
    if token.contains(['~', '/']) {
        pointer.push_str(&token.replace('~', "~0").replace('/', "~1"));
    } else {
        pointer.push_str(token);
    }
}

/// Appends the key or the index of the child of `container` at `index`.
pub(crate) fn push_child(pointer: &mut String, container: &Json<'_>, index: usize) {
    match container.members().get(index) {
        Some((key, _)) => push(pointer, key.as_str()),
        None => push(pointer, &index.to_string()),
    }
}

pub(crate) fn join(pointer: &str, token: &str) -> String {
    let mut joined = pointer.to_owned();
    push(&mut joined, token);
    joined
}

pub(crate) fn tokens(pointer: &str) -> impl Iterator<Item = Cow<'_, str>> {
    pointer.split('/').skip(1).map(|token| match token.contains('~') {
        true => token.replace("~1", "/").replace("~0", "~").into(),
        false => token.into(),
    })
}

/// The member or item of `value` that one token names.
pub(crate) fn step<'v, 'a>(value: &'v Json<'a>, token: &str) -> Option<&'v Json<'a>> {
    if value.is_array() { value.items().get(token.parse::<usize>().ok()?) } else { value.get(token) }
}

pub(crate) fn get<'v, 'a>(root: &'v Json<'a>, pointer: &str) -> Option<&'v Json<'a>> {
    follow(root, pointer, step)
}

fn follow<'v, 'a>(
    root: &'v Json<'a>,
    pointer: &str,
    mut step: impl FnMut(&'v Json<'a>, &str) -> Option<&'v Json<'a>>,
) -> Option<&'v Json<'a>> {
    if !pointer.is_empty() && !pointer.starts_with('/') {
        return None;
    }
    tokens(pointer).try_fold(root, |value, token| step(value, &token))
}

/// Follows many pointers into one value. It keeps an index of each large object, so that each step stays cheap.
#[derive(Default)]
pub(crate) struct Finder<'v> {
    indexes: FxHashMap<usize, FxHashMap<&'v str, usize>>,
}

impl<'v> Finder<'v> {
    pub fn step<'a>(&mut self, value: &'v Json<'a>, token: &str) -> Option<&'v Json<'a>> {
        if value.members().len() < 64 {
            return step(value, token);
        }
        let index = self.indexes.entry(value.id()).or_insert_with(|| value.keys().zip(0..).collect());
        value.members().get(*index.get(token)?).map(|(_, member)| member)
    }

    pub fn get<'a>(&mut self, root: &'v Json<'a>, pointer: &str) -> Option<&'v Json<'a>> {
        follow(root, pointer, |value, token| self.step(value, token))
    }
}

/// `root` with the value at `pointer` changed. A pointer that leads nowhere changes nothing.
pub(crate) fn edit<'a>(root: &Json<'a>, pointer: &str, change: &dyn Fn(&Json<'a>) -> Json<'a>) -> Json<'a> {
    let Some(token) = tokens(pointer).next() else { return change(root) };
    let (wanted, rest) = (step(root, &token), pointer[1..].find('/').map_or("", |end| &pointer[end + 1..]));
    root.map_children(|_, child| match wanted.is_some_and(|wanted| std::ptr::eq(wanted, child)) {
        true => super::recurse(|| edit(child, rest, change)),
        false => child.clone(),
    })
}

/// Where `pointer` leads in the source text of `root`, relative to the start of that text.
/// A pointer that leads nowhere gives the last container on its way.
pub(crate) fn locate(root: &Json<'_>, pointer: &str, syntax: super::Syntax) -> Range<usize> {
    let span_of = |text: &str| {
        let start = text.as_ptr().addr().saturating_sub(root.origin().as_ptr().addr());
        start..start + text.len()
    };
    let mut holder = root;
    for token in tokens(pointer) {
        match step(holder, &token) {
            Some(child) if child.levels() > 0 => holder = child,
            _ => {
                // A scalar does not know its place, so its holder is read again.
                let whole = span_of(holder.origin());
                let inside = scalar_span(Reader::new(holder.origin(), syntax), &token);
                return inside.map_or(whole.clone(), |span| whole.start + span.start..whole.start + span.end);
            }
        }
    }
    span_of(holder.origin())
}

fn scalar_span(mut reader: Reader<'_>, token: &str) -> Option<Range<usize>> {
    let (mut found, mut index) = (None, 0_usize);
    let mut visit = |reader: &mut Reader<'_>, key: Option<Text<'_>>| {
        let span = reader.skip()?;
        if key.map_or_else(|| token.parse() == Ok(index), |key| key.as_str() == token) {
            found = Some(span);
        }
        index += 1;
        Ok(())
    };
    match reader.peek()? {
        b'{' => reader.object(|reader, key| visit(reader, Some(key))).ok()?,
        _ => reader.array(|reader| visit(reader, None)).ok()?,
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finder_follows_pointers_as_get_does() {
        let members: Vec<_> = (0..100).map(|n| format!(r#""a/{n}":[{n},{{"b":true}}]"#)).collect();
        let text = format!("{{{}}}", members.join(","));
        let (root, mut finder) = (Json::parse(&text).unwrap(), Finder::default());
        assert_eq!(finder.get(&root, "/a~177/0").and_then(Json::as_f64), Some(77.0));
        for pointer in ["", "a", "/a", "/a~10/1/b", "/a~199/2", "/a~1100"] {
            assert_eq!(finder.get(&root, pointer), get(&root, pointer), "{pointer}");
        }
    }
}
