//! Compares two catalogs, tool by tool.

use std::collections::{HashMap, VecDeque};

use serde::Serialize;

use crate::catalog::{Catalog, Tool};
use crate::proof::{self, Verdict};
use crate::schema::Schema;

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
    // Tools that share a name are paired in order.
    let mut by_name: HashMap<&str, VecDeque<&Tool>> = HashMap::new();
    new.tools.iter().for_each(|tool| by_name.entry(&tool.name).or_default().push_back(tool));
    let nameless = (old.is_bare_schema() || new.is_bare_schema()) && old.tools.len() == 1 && new.tools.len() == 1;
    let verified = |tool: &Tool| {
        let counterpart = if nameless {
            new.tools.first()
        } else {
            by_name.get_mut(tool.name.as_str()).and_then(VecDeque::pop_front)
        };
        let (verdict, witness) = counterpart.map_or((Verdict::Missing, None), |counterpart| {
            let compare = |was, now| proof::compare(&Schema::new(old.value_at(was)), &Schema::new(new.value_at(now)));
            let others = tool.other_schemas.iter().map(|(key, span)| {
                let namesake = counterpart.other_schemas.iter().find(|(other, _)| other == key);
                compare(Some(span), namesake.map(|(_, span)| span).or(counterpart.schema_span.as_ref()))
            });
            let main = compare(tool.schema_span.as_ref(), counterpart.schema_span.as_ref());
            others.fold(main, |worst, next| if doubt(next.0) > doubt(worst.0) { next } else { worst })
        });
        Verified { name: tool.name.clone(), verdict, witness }
    };
    old.tools.iter().map(verified).collect()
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
