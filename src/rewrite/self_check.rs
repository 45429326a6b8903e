//! A rewrite is checked before it is written.

use std::collections::HashSet;

use super::ToolRewrite;
use super::widened::Widened;
use crate::proof::{self, Verdict};
use crate::schema::Schema;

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
            outcome.warning = Some(format!("its rewrite {defect}, and was not written; please report this"));
            let reduced = reduced()?;
            let verdict = examine(original, &reduced.schema, prove).ok()?;
            (reduced, verdict)
        }
    };
    outcome.verdict = verdict;
    Some(passed)
}

fn examine<'a>(old: &Schema<'a>, new: &Schema<'a>, prove: bool) -> Result<Option<Verdict>, String> {
    let dangling: HashSet<&str> = old.unresolved.iter().map(|unresolved| unresolved.reference.as_str()).collect();
    if let Some(added) = new.unresolved.iter().find(|unresolved| !dangling.contains(unresolved.reference.as_str())) {
        return Err(format!("left the reference `{}` dangling", added.reference));
    }
    let invalid = new.invalidities();
    if !invalid.is_empty() {
        let known: HashSet<String> = old.invalidities().into_iter().map(|found| found.keyword).collect();
        if let Some(added) = invalid.iter().find(|found| !known.contains(&found.keyword)) {
            return Err(format!("was no valid schema ({})", added.message));
        }
    }
    match prove.then(|| proof::compare(old, new)) {
        Some((_, Some(call))) => Err(format!("rejected the valid call {call}")),
        verdict => Ok(verdict.map(|(verdict, _)| verdict)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Json;
    use crate::{Presentation, Size};

    #[test]
    fn a_defective_rewrite_gives_way_to_the_reduced_one() {
        let original = Schema::new(Json::parse(r#"{"type":"object","properties":{"a":{"type":"string"}}}"#).unwrap());
        let reduced = || Some(Widened::new(original.clone(), Presentation::Reduced));
        let defects = [
            (r#"{"required":["a"]}"#, "valid call {}"),
            (r##"{"$ref":"#/x"}"##, "dangling"),
            (r#"{"type":1}"#, "no valid"),
        ];
        for (text, cause) in defects {
            let schema = Schema::new(Json::parse(text).unwrap());
            let defective = Widened::new(schema, Presentation::Capped);
            let mut outcome = ToolRewrite::unchanged("", "", Size { depth: None, bytes: 0 });
            let written = confirm(&original, defective, reduced, true, &mut outcome).unwrap();
            assert_eq!((written.presentation, written.schema.root), (Presentation::Reduced, original.root.clone()));
            assert!(outcome.warning.unwrap().contains(cause));
        }
    }
}
