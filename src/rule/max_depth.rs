use serde::Deserialize;

use super::lint::{self, Fix, SchemaLint, Subject};
use super::parameters::{Maximum, ParameterError};
use super::{Rule, Violation};
use crate::schema::Count;
use crate::schema::depth::DepthMeter;
use crate::widen::DepthLimit;

pub(super) const RULE: Rule = Rule {
    id: "max-depth",
    summary: "The schema nests too deep",
    why: "Providers refuse the whole request when one schema has too many levels, and differ on what a level is. \
        The rewrite keeps what fits and lets deeper parts accept any value.",
    before: r#"{"a": {"type": "object", "properties": {"b": {"type": "string"}}}}"#,
    after: r#"{"a": {"type": "object", "description": "Shape: {b?: string}"}}"#,
    configure: lint::schema::<MaxDepth>,
};

#[derive(Debug, Deserialize)]
struct MaxDepth {
    limit: Maximum,
    #[serde(default)]
    count: Count,
    /// A schema within this many levels below the limit may or may not pass, and gets a warning.
    #[serde(default)]
    margin: usize,
    /// True only for `--max-depth`, under which recursion counts as too deep. Profiles have a rule for recursion.
    #[serde(skip)]
    counts_recursion: bool,
}

impl SchemaLint for MaxDepth {
    fn check(&self, Subject { schema, .. }: Subject<'_, '_>) -> Option<Violation> {
        let (limit, count) = (self.limit.get(), self.count);
        let depth_limit = Some((limit, count));
        let mut depths = DepthMeter::new(schema, count);
        let depth = match schema.depth(count) {
            None if !self.counts_recursion => Some(depths.without_references().total()),
            depth => depth,
        };
        let levels = if count == Count::default() {
            "levels".to_owned()
        } else {
            format!("levels (counted as `{}`)", count.name())
        };
        let message = match depth {
            None => format!("recursive, so deeper than the limit of {limit} {levels}"),
            Some(depth) if depth > limit => format!("{depth} {levels} deep; the limit is {limit}"),
            Some(depth) if depth > limit.saturating_sub(self.margin) => {
                let message = format!("{depth} {levels} deep, which may or may not pass the limit of {limit}");
                return Some(Violation { is_warning: true, depth_limit, ..Violation::at(depths.deepest(), message) });
            }
            Some(_) => return None,
        };
        Some(Violation { depth_limit, ..Violation::at(depths.deepest(), message) })
    }

    fn validate(&self) -> Result<(), ParameterError> {
        if self.margin < self.limit.get() {
            Ok(())
        } else {
            Err(ParameterError::Contradictory("needs a `limit` above its margin"))
        }
    }

    fn fix(&self) -> Fix {
        Fix::Cut(DepthLimit {
            levels: self.limit.get().saturating_sub(self.margin),
            count: self.count,
            has_slack: self.margin > 0,
        })
    }
}

/// The rule as `--max-depth` enables it.
pub(super) fn from_flag(limit: Maximum, count: Count) -> lint::Lint {
    lint::Lint::Schema(Box::new(MaxDepth { limit, count, margin: 0, counts_recursion: true }))
}
