//! From byte offsets to lines and columns.

/// A place in a text. Lines and columns count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub line: usize,
    pub column: usize,
}

/// Moves through a text, so that places asked for in order cost one pass in all.
pub(crate) struct Cursor<'t> {
    text: &'t str,
    offset: usize,
    position: Position,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, offset: 0, position: Position { line: 1, column: 1 } }
    }

    pub fn advance_to(&mut self, offset: usize) -> Position {
        if offset < self.offset {
            *self = Self::new(self.text);
        }
        let Some(mut passed) = self.text.get(self.offset..offset) else { return self.position };
        if let Some(last) = memchr::memrchr(b'\n', passed.as_bytes()) {
            self.position.line += memchr::memchr_iter(b'\n', passed.as_bytes()).count();
            self.position.column = 1;
            passed = &passed[last + 1..];
        }
        self.position.column += passed.chars().count();
        self.offset = offset;
        self.position
    }
}
