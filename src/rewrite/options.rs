//! `RewriteOptions`: the choices that a rewrite has.

use crate::widen::Cut;

/// The choices that [`rewrite`](crate::rewrite) has in meeting the limits.
///
/// ```
/// use schemacap::{Cut, RewriteOptions};
///
/// let options = RewriteOptions::default().with_cut(Cut::Keep).with_proof(true);
/// assert!(options.prove);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RewriteOptions {
    /// What becomes of a subschema that cannot be kept whole.
    pub cut: Cut,
    /// The most bytes for the sketch that a cut subschema's description gains. By default 160; 0 means none.
    pub hint_bytes: usize,
    /// Whether each changed schema is put through [`verify`](crate::verify).
    pub prove: bool,
    /// Whether each [`ToolRewrite`](crate::ToolRewrite) says what was lost, or that nothing was. That takes time.
    pub losses: bool,
    /// The proxy's own tool, which no budget cuts, and through which the model gets what a budget did cut.
    pub(crate) own_tool: Option<String>,
    /// Gives the text in which a schema will be served, if the proxy translates it. A budget counts that text.
    pub(crate) served_as: Option<fn(&str) -> Option<String>>,
}

impl RewriteOptions {
    /// Sets [`cut`](Self::cut).
    #[must_use]
    pub fn with_cut(self, cut: Cut) -> Self {
        Self { cut, ..self }
    }

    /// Sets [`hint_bytes`](Self::hint_bytes).
    #[must_use]
    pub fn with_hint_bytes(self, hint_bytes: usize) -> Self {
        Self { hint_bytes, ..self }
    }

    /// Sets [`prove`](Self::prove).
    #[must_use]
    pub fn with_proof(self, prove: bool) -> Self {
        Self { prove, ..self }
    }

    /// Sets [`losses`](Self::losses).
    #[must_use]
    pub fn with_losses(self, losses: bool) -> Self {
        Self { losses, ..self }
    }
}

impl Default for RewriteOptions {
    fn default() -> Self {
        Self { cut: Cut::default(), hint_bytes: 160, prove: false, losses: false, own_tool: None, served_as: None }
    }
}
