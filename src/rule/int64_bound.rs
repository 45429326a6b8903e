use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::Json;
use crate::widen::{Draft, respell};

/// JavaScript clients write a whole number below this one out in full, however the server spelled it.
const MIN_WITH_EXPONENT: f64 = 1e21;

pub(super) const RULE: Rule = Rule {
    id: "int64-bound",
    summary: "A bound is at or past an end of the 64-bit integers",
    why: "Generators write the range of a 64-bit type, and a JavaScript client rounds its ends to numbers that no \
        longer fit. The rewrite drops the bound, since a nearer one would reject valid calls.",
    before: r#"{"a": {"type": "integer", "maximum": 9223372036854775807}}"#,
    after: r#"{"a": {"type": "integer"}}"#,
    configure: lint::node::<Int64Bound>,
};

#[derive(Debug, Deserialize)]
struct Int64Bound {}

impl NodeLint for Int64Bound {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
        let name = bounds.into_iter().find(|name| node.get(name).is_some_and(is_at_an_end))?;
        Some(Violation::on(name, format!("`{name}` is at or past an end of the 64-bit integers")))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn is_at_an_end(bound: &Json<'_>) -> bool {
    let Json::Number(spelling) = bound else { return false };
    if spelling.as_str().contains(['.', 'e', 'E']) {
        return bound.as_f64().is_some_and(|value| (i64::MAX as f64..MIN_WITH_EXPONENT).contains(&value.abs()));
    }
    spelling.as_str().parse::<i64>().ok().is_none_or(|value| value == i64::MAX || value == i64::MIN)
}

fn fix<'a>(draft: &mut Draft<'a>, At { keyword, .. }: At<'_>, context: &Context<'_, 'a>) {
    let is_positive = draft.node.get(keyword).and_then(Json::as_f64).is_some_and(|bound| bound > 0.0);
    // A model needs to be told only of a bound that rules out ordinary numbers.
    if is_positive == keyword.ends_with("aximum") {
        draft.drop(keyword);
    } else {
        respell::into_description(draft, keyword, context.hints);
    }
}
