//! Compares two catalogs, tool by tool.

mod change;
mod declared;
mod place;
mod rejection;
mod release;

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use serde::Serialize;

use crate::catalog::{Catalog, Tool};
use crate::json::{Cursor, Json};
use crate::proof::{self, Verdict};
use crate::schema::{Schema, walk};
use crate::widen::has_sketch;
pub use change::{ReleaseChange, ReleaseChangeKind};
pub use release::verify_release;

/// The verdict on one tool of the old catalog.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verified {
    /// The name of the tool.
    pub name: String,
    /// Whether the new schema accepts every call that the old one accepts.
    pub verdict: Verdict,
    /// For [`Verdict::Narrower`], a call that the old schema accepts and the new one rejects.
    pub witness: Option<serde_json::Value>,
    /// What [`verify_release`] found.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<ReleaseChange>,
    /// The catalog and the line where the tool stands now, or stood if it is gone.
    #[serde(skip)]
    pub(crate) source: String,
    #[serde(skip)]
    pub(crate) line: usize,
}

impl Verified {
    /// Whether every old call is sure to go on working.
    pub fn is_safe(&self) -> bool {
        matches!(self.verdict, Verdict::Same | Verdict::Proved)
    }
}

/// Says for each tool of `old` whether `new` accepts every call that `old` accepts.
///
/// ```
/// use schemacap::{Catalog, Verdict, verify};
///
/// let old = Catalog::parse("old", r#"{"type": "object"}"#)?;
/// let new = Catalog::parse("new", r#"{"type": "object", "required": ["id"]}"#)?;
/// assert_eq!(verify(&new, &old)[0].verdict, Verdict::Proved);
/// assert_eq!(verify(&old, &new)[0].witness, Some(serde_json::json!({})));
/// # Ok::<(), schemacap::InputError>(())
/// ```
pub fn verify(old: &Catalog, new: &Catalog) -> Vec<Verified> {
    let verified = |(mut verified, tool, counterpart): (Verified, &Tool, Option<&Tool>)| {
        let compare = |(was, now)| proof::compare(&Schema::new(old.value_at(was)), &Schema::new(new.value_at(now)));
        let outcomes = counterpart.into_iter().flat_map(|counterpart| input_pairs(tool, counterpart)).map(compare);
        if let Some(worst) = outcomes.reduce(|worst, next| if doubt(next.0) > doubt(worst.0) { next } else { worst }) {
            (verified.verdict, verified.witness) = worst;
        }
        verified
    };
    pairs(old, new).into_iter().map(verified).collect()
}

/// Each old tool with its counterpart, and a verdict that starts as `Missing`.
fn pairs<'c>(old: &'c Catalog, new: &'c Catalog) -> Vec<(Verified, &'c Tool, Option<&'c Tool>)> {
    let with_lines = |catalog: &'c Catalog| {
        let mut cursor = Cursor::new(catalog.text());
        catalog.tools.iter().map(move |tool| (tool, cursor.advance_to(tool.name_span.start).line))
    };
    let nameless = (old.is_bare_schema() || new.is_bare_schema()) && old.tools.len() == 1 && new.tools.len() == 1;
    let key = |tool: &'c Tool| if nameless { "" } else { tool.name.as_str() };
    // Tools that share a name are paired in order.
    let mut by_name: HashMap<&str, VecDeque<(&Tool, usize)>> = HashMap::new();
    with_lines(new).for_each(|(tool, line)| by_name.entry(key(tool)).or_default().push_back((tool, line)));
    let pair = |(tool, line): (&'c Tool, usize)| {
        let counterpart = by_name.get_mut(key(tool)).and_then(VecDeque::pop_front);
        let (source, line) = counterpart.map_or((old.name(), line), |(_, line)| (new.name(), line));
        let (name, source) = (tool.name.clone(), source.to_owned());
        let verified = Verified { name, verdict: Verdict::Missing, witness: None, changes: Vec::new(), source, line };
        (verified, tool, counterpart.map(|(tool, _)| tool))
    };
    with_lines(old).map(pair).collect()
}

type Span<'t> = Option<&'t Range<usize>>;

/// Each input schema of `tool`, with the one that replaces it.
fn input_pairs<'t>(tool: &'t Tool, counterpart: &'t Tool) -> impl Iterator<Item = (Span<'t>, Span<'t>)> {
    let others = tool.other_schemas.iter().map(|(key, span)| {
        let namesake = counterpart.other_schemas.iter().find(|(other, _)| other == key);
        (Some(span), namesake.map(|(_, span)| span).or(counterpart.schema_span.as_ref()))
    });
    std::iter::once((tool.schema_span.as_ref(), counterpart.schema_span.as_ref())).chain(others)
}

/// Whether any tool shows that a rewrite cut its schema.
pub fn has_capped_schema(catalog: &Catalog) -> bool {
    catalog.tools.iter().any(|tool| is_capped(catalog, tool))
}

fn is_capped(catalog: &Catalog, tool: &Tool) -> bool {
    let description = catalog.description_of(tool);
    let mut found = description.as_ref().and_then(Json::as_str).is_some_and(|text| text.contains("Full: schema://"));
    walk::descend(&catalog.schema_of(tool), |_, node| found |= has_sketch(node));
    found
}

/// A tool with several input schemas gets the most doubtful of their verdicts.
fn doubt(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Same => 0,
        Verdict::Proved => 1,
        Verdict::Unproved => 2,
        Verdict::Narrower | Verdict::Missing => 3,
    }
}
