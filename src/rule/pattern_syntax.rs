use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::parameters::{ParameterError, TextPattern};
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::pattern::{self, Plainness, RegexEngine};
use crate::widen::{Draft, Facts, respell};

pub(super) const RULE: Rule = Rule {
    id: "pattern-syntax",
    summary: "A regular expression uses syntax that the provider lacks",
    why: "Each provider reads patterns with an engine of its own. Where another spelling means the same, such as `(` \
        for a named group, the rewrite uses that and keeps the check. A shorthand such as `\\w` becomes a class that \
        also takes what Python reads into it, such as `é`. Otherwise, as with look-around or Unicode classes, the \
        rewrite moves the pattern into the description.",
    before: r#"{"a": {"type": "string", "pattern": "^(?<year>[0-9]{4})$"}}"#,
    after: r#"{"a": {"type": "string", "pattern": "^([0-9]{4})$"}}"#,
    configure: lint::node::<PatternSyntax>,
};

#[derive(Debug, Deserialize)]
struct PatternSyntax {
    /// The engine that must take each pattern.
    engine: Option<RegexEngine>,
    /// `false` if look-ahead and look-behind are refused.
    look_around: Option<bool>,
    /// What a pattern must not contain.
    pattern: Option<TextPattern>,
}

impl PatternSyntax {
    /// What is wrong with `written`, in words that follow the keyword.
    fn fault(&self, written: &str) -> Option<String> {
        if self.look_around == Some(false) && pattern::has_look_around(written) {
            return Some("uses look-around".to_owned());
        }
        let listed = self.pattern.as_ref().and_then(|refused| refused.find(written));
        let by_engine =
            |engine: RegexEngine| Some(format!("is refused by {}: {}", engine.name(), engine.fault(written)?));
        listed.map(|found| format!("uses `{}`", found.as_str())).or_else(|| by_engine(self.engine?))
    }
}

impl NodeLint for PatternSyntax {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let in_names =
            || Some(("patternProperties", node.get("patternProperties")?.keys().find_map(|it| self.fault(it))?));
        let in_value = node.get_str("pattern").and_then(|written| Some(("pattern", self.fault(written)?)));
        let (name, fault) = in_value.or_else(in_names)?;
        Some(Violation::on(name, format!("`{name}` {fault}")))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }

    fn validate(&self) -> Result<(), ParameterError> {
        let judges = self.engine.is_some() || self.pattern.is_some() || self.look_around == Some(false);
        judges.then_some(()).ok_or(ParameterError::Contradictory("needs an `engine` or a `pattern`"))
    }
}

pub(super) fn fix<'a>(draft: &mut Draft<'a>, At { keyword, .. }: At<'_>, context: &Context<'_, 'a>) {
    let keyword = if keyword == "pattern" { "pattern" } else { "patternProperties" };
    let Some(value) = draft.node.get(keyword).cloned() else { return };
    let is_widening =
        |plainness: Plainness, written: &str| plainness == Plainness::NoShorthands && pattern::has_shorthand(written);
    let respelled = |plainness: Plainness| match value.as_str() {
        Some(written) => Some((plainness, Json::string(&pattern::respell(written, plainness)))),
        // A wider key would hold more properties to its schema.
        None if value.keys().any(|written| is_widening(plainness, written)) => None,
        None => {
            let keys: Vec<String> = value.keys().map(|written| pattern::respell(written, plainness)).collect();
            let are_distinct = keys.iter().collect::<std::collections::HashSet<_>>().len() == keys.len();
            let members = keys.iter().zip(value.children()).map(|(key, schema)| (key.as_str().into(), schema.clone()));
            are_distinct.then(|| (plainness, value.with_members(members.collect())))
        }
    };
    let mut spellings = Plainness::ALL.into_iter().filter_map(respelled);
    let Some((plainness, plain)) = spellings.find(|(_, plain)| context.allows(keyword, plain.clone())) else {
        return respell::into_description(draft, keyword, context.hints);
    };
    draft.note(keyword, "respelled");
    draft.set(keyword, plain);
    if let Some(written) = value.as_str().filter(|written| is_widening(plainness, written)) {
        draft.answer(keyword, Facts { wider: true, lost_annotations: false });
        // The class is too wide, and too hard to read, to tell a model what is meant.
        draft.describe(&format!("Must match {written}"));
    }
}
