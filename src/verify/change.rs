//! What a release does to the callers of a tool.

use serde::Serialize;

use crate::diagnostic::Severity;

/// A kind of [`ReleaseChange`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ReleaseChangeKind {
    /// The new catalog lacks the tool.
    RemovedTool,
    /// An argument, or a member of one, is no longer declared.
    RemovedArgument,
    /// An argument is required that was optional or unknown.
    RequiredArgument,
    /// A value that was valid is refused.
    NarrowerArgument,
    /// The output no longer promises what it did.
    WeakerOutput,
    /// Neither a proof nor a break was found.
    Unproved,
    /// A call that leaves the argument out may now do something else. A warning.
    ChangedDefault,
    /// A schema was cut by a rewrite, which hides changes below the cut. A warning.
    CappedSchema,
}

/// One change that callers of the old version may notice.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReleaseChange {
    /// What happened.
    pub kind: ReleaseChangeKind,
    /// An error breaks callers.
    pub severity: Severity,
    /// The argument or the member of the output, as in `filter.tags[]`; empty for the whole tool.
    pub argument: String,
    /// The same in words.
    pub message: String,
}

impl ReleaseChange {
    pub(super) fn new(kind: ReleaseChangeKind, message: impl Into<String>) -> Self {
        let is_warning = matches!(kind, ReleaseChangeKind::ChangedDefault | ReleaseChangeKind::CappedSchema);
        let severity = if is_warning { Severity::Warning } else { Severity::Error };
        Self { kind, severity, argument: String::new(), message: message.into() }
    }

    /// `words` read on from the name of the argument.
    pub(super) fn about(kind: ReleaseChangeKind, argument: String, words: &str) -> Self {
        let message = if argument.is_empty() { format!("the tool {words}") } else { format!("`{argument}` {words}") };
        Self { argument, ..Self::new(kind, message) }
    }
}
