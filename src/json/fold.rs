//! Containers that are kept as their text. A tree takes several times the memory of the text that it was read from.

use std::borrow::Cow;

use super::{Json, Reader, Syntax};

/// A container that has been read and let go. It shows its size and its source, but no children.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Folded<'a> {
    pub(super) source: &'a str,
    pub(super) bytes: u32,
    pub(super) levels: u32,
}

impl<'a> Folded<'a> {
    pub(super) fn read(self) -> Json<'a> {
        Reader::new(self.source, Syntax::Lenient).value().unwrap_or(Json::Null)
    }
}

impl<'a> Json<'a> {
    /// A scalar and an edited container have no source, and come back as they are.
    pub fn folded(self) -> Self {
        match (self.source(), u32::try_from(self.bytes()), u32::try_from(self.levels())) {
            (Some(source), Ok(bytes), Ok(levels)) => Self::Folded(Folded { source, bytes, levels }),
            _ => self,
        }
    }

    /// A folded container is read anew, so its parts have new ids.
    pub fn unfolded(&self) -> Cow<'_, Self> {
        if let Self::Folded(folded) = self { Cow::Owned(folded.read()) } else { Cow::Borrowed(self) }
    }

    pub fn as_folded(&self) -> Option<Folded<'a>> {
        if let Self::Folded(folded) = self { Some(*folded) } else { None }
    }

    pub fn is_folded(&self) -> bool {
        matches!(self, Self::Folded(_))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stands_for_what_it_was() {
        let whole = Json::parse_lenient(r#"{"a": [1.50, "\u0041", NaN], "b": {},}"#).unwrap().0;
        let folded = whole.map_children(|_, child| child.clone().folded());
        assert!(folded.children().all(Json::is_folded));
        assert_eq!((folded.bytes(), folded.levels()), (whole.bytes(), whole.levels()));
        assert_eq!((folded.compact(), folded.to_value()), (whole.compact(), whole.to_value()));
        assert_eq!(folded, whole);
    }
}
