//! The check that every changed schema passes before it is written.

use std::collections::HashSet;

use super::outcome::ToolRewrite;
use super::widened::Widened;
use crate::proof::{self, Verdict};
use crate::schema::Schema;

/// A fault of ours in a rewritten schema. Each message is written to follow "its rewrite".
#[derive(Debug, thiserror::Error)]
pub(super) enum Defect {
    #[error("left the reference `{0}` dangling")]
    Dangling(String),
    #[error("was no valid schema ({0})")]
    Invalid(String),
    #[error("rejected the valid call {0}")]
    Narrower(serde_json::Value),
}

impl Defect {
    pub fn warning(&self) -> String {
        format!("its rewrite {self}, and was not written; please report this")
    }
}

/// `widened` if it passes, or else the reduced presentation if that does.
pub(super) fn confirm<'a>(
    original: &Schema<'a>,
    widened: Widened<'a>,
    reduced: impl FnOnce() -> Option<Widened<'a>>,
    prove: bool,
    outcome: &mut ToolRewrite,
) -> Option<Widened<'a>> {
    let (passed, verdict) = match examine(original, &widened.schema, prove) {
        Ok(verdict) => (widened, verdict),
        Err(defect) => {
            outcome.warning = Some(defect.warning());
            let reduced = reduced()?;
            let verdict = examine(original, &reduced.schema, prove).ok()?;
            (reduced, verdict)
        }
    };
    outcome.verdict = verdict;
    Some(passed)
}

/// Looks for a defect that `new` has and `old` lacks. With `prove`, it also gives the prover's verdict.
pub(super) fn examine<'a>(old: &Schema<'a>, new: &Schema<'a>, prove: bool) -> Result<Option<Verdict>, Defect> {
    let dangling: HashSet<&str> = old.unresolved.iter().map(|unresolved| unresolved.reference.as_str()).collect();
    if let Some(added) = new.unresolved.iter().find(|unresolved| !dangling.contains(unresolved.reference.as_str())) {
        return Err(Defect::Dangling(added.reference.clone()));
    }
    let invalid = new.invalidities();
    if !invalid.is_empty() {
        let known: HashSet<String> = old.invalidities().into_iter().map(|found| found.keyword).collect();
        if let Some(added) = invalid.into_iter().find(|found| !known.contains(&found.keyword)) {
            return Err(Defect::Invalid(added.message));
        }
    }
    match prove.then(|| proof::compare(old, new)) {
        Some((_, Some(call))) => Err(Defect::Narrower(call)),
        verdict => Ok(verdict.map(|(verdict, _)| verdict)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Json;
    use crate::{RewriteStep, Size};

    #[test]
    fn a_defective_rewrite_gives_way_to_the_reduced_one() {
        let original = Schema::new(Json::parse(r#"{"type":"object","properties":{"a":{"type":"string"}}}"#).unwrap());
        let reduced = || Some(Widened::new(original.clone(), RewriteStep::Outline));
        let defects = [
            (r#"{"required":["a"]}"#, "valid call {}"),
            (r##"{"$ref":"#/x"}"##, "dangling"),
            (r#"{"type":1}"#, "no valid"),
        ];
        for (text, cause) in defects {
            let schema = Schema::new(Json::parse(text).unwrap());
            let defective = Widened::new(schema, RewriteStep::Fixes);
            let mut outcome = ToolRewrite::unchanged("", "", Size { depth: None, bytes: 0 });
            let written = confirm(&original, defective, reduced, true, &mut outcome).unwrap();
            assert_eq!((written.step, written.schema.root), (RewriteStep::Outline, original.root.clone()));
            assert!(outcome.warning.unwrap().contains(cause));
        }
    }
}
