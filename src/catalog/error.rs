//! [`InputError`], the error for every input that cannot be used, and its [`InputErrorKind`].

use std::error::Error;
use std::fmt::{self, Display};
use std::sync::Arc;

/// Why an input cannot be used. It displays as `name: cause`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InputError {
    /// The name of the input.
    pub name: String,
    /// What is wrong with it, in words.
    pub cause: String,
    /// What is wrong with it, for a program to match.
    pub kind: InputErrorKind,
    /// True if the input does not look meant as a tool list, so that a search through many files may skip it.
    pub unrelated: bool,
    source: Option<Arc<dyn Error + Send + Sync>>,
}

/// The kinds of [`InputError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputErrorKind {
    /// A file, a socket or a process could not be opened, read or started.
    Io,
    /// The bytes are not UTF-8 or UTF-16 text.
    Encoding,
    /// The input is larger than a stated limit.
    TooLarge,
    /// The text is not JSON.
    Syntax,
    /// The input is well formed, but is not what was expected.
    Invalid,
    /// The input describes tools in a form that cannot be checked, such as YAML. The cause names the form.
    Unsupported,
    /// The input holds several tools where one is needed, and none was named.
    Ambiguous,
    /// A server failed, refused or did not answer in time.
    Server,
}

impl InputError {
    /// An error of the kind [`InputErrorKind::Invalid`].
    pub(crate) fn new(name: &str, cause: impl Display) -> Self {
        Self::of_kind(InputErrorKind::Invalid, name, cause)
    }

    pub(crate) fn of_kind(kind: InputErrorKind, name: &str, cause: impl Display) -> Self {
        Self { name: name.to_owned(), cause: cause.to_string(), kind, unrelated: false, source: None }
    }

    /// An error whose cause is the message of `source`.
    pub(crate) fn caused_by(kind: InputErrorKind, name: &str, source: impl Error + Send + Sync + 'static) -> Self {
        Self::of_kind(kind, name, &source).with_source(source)
    }

    /// Keeps the cause as it is worded, and adds the error that [`Error::source`] returns.
    pub(crate) fn with_source(self, source: impl Error + Send + Sync + 'static) -> Self {
        Self { source: Some(Arc::new(source)), ..self }
    }
}

impl Display for InputError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.name, self.cause)
    }
}

// A derived `source` would return the `Arc`, which a caller cannot downcast to the error inside it.
impl Error for InputError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.source.as_deref().map(|source| source as _)
    }
}
