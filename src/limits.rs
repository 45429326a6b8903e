//! What a catalog is held to.

use crate::schema::Count;

const DEFAULT_MAX_DEPTH: usize = 10;

/// What [`check`](crate::check) reports and [`rewrite`](crate::rewrite) mends.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Limits {
    /// The most levels that a schema may have. `None` means 10, and 0 is taken as 1.
    pub max_depth: Option<usize>,
    /// What counts as a level.
    pub count: Count,
    /// The most bytes that a schema may have as compact JSON.
    pub max_schema_bytes: Option<usize>,
}

/// One limit on depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DepthLimit {
    pub levels: usize,
    pub count: Count,
}

impl Limits {
    pub(crate) fn depth(&self) -> DepthLimit {
        DepthLimit { levels: self.max_depth.unwrap_or(DEFAULT_MAX_DEPTH).max(1), count: self.count }
    }
}
