//! From a provider's error text, as pasted, to the rules that it speaks of.

use super::explain_text;
use crate::{Profile, Rule};

/// The telling words of errors that vary too much for a profile to quote. Each `…` stands for any text.
const PHRASES: &[(&str, &str)] = &[
    ("max-depth", "maximum nesting depth"),
    ("max-depth", "maximum allowed nesting depth"),
    ("max-depth", "levels of nesting"),
    ("max-depth", "schema … too deeply nested"),
    ("recursion", "recursive … schemas … not … supported"),
    ("max-tools", "tools array too long"),
    ("max-tools", "at most function declarations"),
    ("max-tools", "more than tools"),
    ("max-tools", "too many tools"),
    ("max-tools", "maximum … tools … reached"),
    ("tool-name", "name string too long"),
    ("tool-name", "name string does not match pattern"),
    ("tool-name", "name string should match pattern"),
    ("tool-name", "name string should have at most"),
    ("tool-name", "toolspec name failed to satisfy constraint"),
    ("tool-name", "invalid function name"),
    ("duplicate-tool", "tool names must be unique"),
    ("duplicate-tool", "duplicate tool names"),
    ("duplicate-tool", "duplicate function declaration"),
    ("duplicate-tool", "already defined at toolconfig tools"),
    ("property-name", "property keys should match pattern"),
    ("not-2020-12", "must match json schema draft"),
    ("root-combinator", "oneof … anyof … at the top level"),
    ("root-not-object", "schema must be a json schema of type object"),
    ("root-not-object", "input schema type field required"),
    ("array-items", "array schema is missing items"),
    ("array-items", "items missing field"),
    ("enum-value", "enum only allowed for string type"),
    ("enum-value", "enum cannot be empty"),
    ("enum-value", "enum type string"),
    ("object-keyword", "only allowed for object type"),
    ("undeclared-required", "required property is not defined"),
    ("open-object", "additionalproperties is required to be supplied and to be false"),
    ("optional-property", "required is required to be supplied"),
    ("untyped", "schema must have a type key"),
    ("untyped", "specify the schema type field"),
    ("untyped", "type must be specified when not using"),
    ("unsupported-keyword", "invalid schema … is not permitted"),
    ("malformed-keyword", "invalid schema … is not of type array"),
    ("pattern-syntax", "invalid schema … is not a regex"),
    ("old-dialect", "outputschema … unsupported dialect"),
];

/// Lower-case words with a space on each side. Numbers, quotes and escapes differ from one paste to the next.
fn words(text: &str) -> String {
    let text = ["\\n", "\\t", "\\r", "\\u"].iter().fold(text.to_lowercase(), |text, escape| text.replace(escape, " "));
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.fold(" ".to_owned(), |all, word| all + word + " ")
}

/// How many letters of `known` the text has, if it has all its parts in order, or is itself a long piece of it.
fn likeness(known: &str, text: &str) -> Option<usize> {
    let parts: Vec<String> = known.split('…').map(words).filter(|part| part != " ").collect();
    let in_order = parts.iter().try_fold(text, |rest, part| rest.get(rest.find(part)? + part.len() - 1..));
    if in_order.is_some() {
        return Some(parts.iter().map(String::len).sum());
    }
    // A long error is often pasted without its start or its end.
    let runs = parts.iter().flat_map(|part| {
        let all: Vec<&str> = part.split_whitespace().collect();
        all.windows(8).map(|run| format!(" {} ", run.join(" "))).collect::<Vec<_>>()
    });
    let shared = runs.filter(|run| text.contains(run) && !run.contains("moonshot") && !run.contains("flavored"));
    let is_piece = text.split_whitespace().count() >= 4 && parts.iter().any(|part| part.contains(text));
    shared.map(|run| run.len()).max().or(is_piece.then_some(text.len()))
}

struct Match<'p> {
    rule: &'static Rule,
    profile: Option<&'p str>,
    known: String,
    likeness: usize,
}

/// The explanation of each rule that `error` speaks of, and what to run next; `None` if it is not known.
pub fn error_text(error: &str) -> Option<String> {
    let (text, profiles) = (words(error), Profile::builtins());
    let quoted = profiles.iter().flat_map(|profile| {
        profile
            .rules()
            .filter_map(move |(rule, _, entry)| Some((rule, Some(profile.name()), entry.errors.first()?.as_str())))
    });
    let phrases = PHRASES.iter().filter_map(|&(id, phrase)| Some((Rule::find(id)?, None, phrase)));
    let mut matches: Vec<Match<'_>> = quoted
        .chain(phrases)
        .filter_map(|(rule, profile, known)| {
            Some(Match { rule, profile, likeness: likeness(known, &text)?, known: words(known) })
        })
        .collect();
    matches.sort_by_key(|found| std::cmp::Reverse(found.likeness));
    let mut best: Vec<&Match<'_>> = Vec::new();
    for found in &matches {
        // "must be an object" says nothing more once "items must be an object" has matched.
        if !best.iter().any(|better| better.rule.id == found.rule.id || better.known.contains(&found.known)) {
            best.push(found);
        }
    }
    let rule = best.first()?.rule;
    let speakers = matches.iter().filter(|found| found.rule.id == rule.id).filter_map(|found| found.profile);
    let holders = profiles.iter().filter(|profile| profile.rules().any(|(held, ..)| held.id == rule.id));
    let holders: Vec<&str> = holders.map(Profile::name).collect();
    // Profiles that extend another speak its words too.
    let is_base = |name: &&str| {
        profiles.iter().any(|one| one.name() == *name && one.0.file.extends.is_none() && one.is_rewritable())
    };
    let speakers: Vec<&str> = speakers.collect();
    let profile = match (speakers.iter().copied().find(is_base).or(speakers.first().copied()), holders.as_slice()) {
        (Some(profile), _) | (None, &[profile]) => profile,
        (None, _) => "all",
    };
    let explanations: String = best.iter().map(|found| explain_text(found.rule) + "\n").collect();
    Some(format!("{explanations}To find the server and the tool, run:\n\n    schemacap doctor --profile {profile}\n"))
}
