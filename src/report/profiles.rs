//! Profiles and rules, for people.

use std::collections::HashSet;
use std::fmt::Write;

use serde_json::Value;

use super::{brief, counted, grouped, printable, table};
use crate::diagnostic::Field;
use crate::profile::{AnyValue, RuleEntry};
use crate::rule::Parameters;
use crate::{Checked, Finding, Profile, Rule, Severity};

/// A line for each profile.
pub fn profiles_text(profiles: &[Profile]) -> String {
    let row = |profile: &Profile| vec![brief(profile.name(), 40), brief(&profile.0.file.title, 160)];
    table(&profiles.iter().map(row).collect::<Vec<_>>(), &[0, 1])
}

/// The rules of one profile, with their sources.
pub fn profile_text(profile: &Profile) -> String {
    let file = &profile.0.file;
    let any_value = if profile.any_value() == AnyValue::Types { "the list of all types" } else { "{}" };
    let mut lines = vec![format!("{}: {}", file.name, file.title)];
    lines.push(match profile.is_rewritable() {
        false => "It can be checked, but no widening can meet it.".to_owned(),
        true => format!("A rewrite spells any value as {any_value}."),
    });
    lines.extend(
        file.extends.iter().map(|base| format!("It has the rules of {base}, but for those that it sets itself.")),
    );
    if !file.members.is_empty() {
        lines.push(format!("It stands for these, of which the earlier wins a conflict: {}.", file.members.join(", ")));
    }
    for (rule, _, entry) in profile.rules() {
        let warning = if entry.severity == Some(Severity::Warning) { " (a warning)" } else { "" };
        lines.extend([
            String::new(),
            format!("{}{}{warning}{}", rule.id, field_text(entry), parameters_text(&entry.parameters)),
        ]);
        lines.extend(entry.errors.iter().map(|words| format!("  error: \"{words}\"")));
        lines.extend(entry.effect.iter().map(|effect| format!("  effect: {effect}")));
        if !entry.source.is_empty() {
            lines.push(format!("  source: {} ({}, {})", entry.source, entry.confidence, entry.date));
        }
    }
    for other in &file.other_errors {
        lines.extend([String::new(), format!("error of no one rule: \"{}\"", other.error)]);
        lines.extend((!other.source.is_empty()).then(|| format!("  source: {}", other.source)));
    }
    if !file.unknown.is_empty() {
        lines.extend([String::new(), "Not known or not covered:".to_owned()]);
        lines.extend(file.unknown.iter().map(|gap| format!("  {gap}")));
    }
    lines.iter().map(|line| printable(line).into_owned() + "\n").collect()
}

fn field_text(entry: &RuleEntry) -> &'static str {
    if entry.field == Field::OutputSchema { " in outputSchema" } else { "" }
}

fn parameters_text(parameters: &Parameters) -> String {
    let text = |name: &str| parameters.get(name)?.as_str();
    let limit = parameters.get("limit").and_then(Value::as_u64).and_then(|limit| usize::try_from(limit).ok());
    let limit = limit.map(|limit| format!("at most {}", grouped(limit)));
    let count = text("count").map(|count| format!("counted as {count}"));
    let but = if parameters.get("only") == Some(&Value::Bool(true)) { "all but " } else { "" };
    let keywords = parameters
        .get("keywords")
        .or(parameters.get("formats"))
        .and_then(Value::as_array)
        .filter(|keywords| !keywords.is_empty());
    let keywords =
        keywords.map(|all| format!("{but}{}", all.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")));
    let engine = text("engine").map(|engine| format!("read by {engine}"));
    let look_around = (parameters.get("look_around") == Some(&Value::Bool(false))).then(|| "no look-around".to_owned());
    let parts: Vec<String> = [limit, count, keywords, engine, look_around, text("pattern").map(str::to_owned)]
        .into_iter()
        .flatten()
        .collect();
    if parts.is_empty() { String::new() } else { format!(": {}", parts.join(", ")) }
}

/// A line for each rule.
pub fn rules_text() -> String {
    table(
        &Rule::all().iter().map(|rule| vec![rule.id.to_owned(), rule.summary.to_owned()]).collect::<Vec<_>>(),
        &[0, 1],
    )
}

/// The reason for a rule, a before and after, and the built-in profiles that have it. It is Markdown too.
pub fn explain_text(rule: &Rule) -> String {
    let Rule { id, summary, why, before, after, .. } = rule;
    let mut out = format!("## {id}\n\n{summary}. {why}\n\n    before: {before}\n    after:  {after}\n");
    let mut separator = "\n";
    for profile in Profile::builtins() {
        for (.., entry) in profile.rules().filter(|(listed, ..)| listed.id == *id) {
            let parameters = parameters_text(&entry.parameters)
                .strip_prefix(": ")
                .map(|parameters| format!(" (`{parameters}`)"))
                .unwrap_or_default();
            let words = entry.errors.iter().map(|words| format!(": `{words}`")).chain(
                entry
                    .effect
                    .iter()
                    .filter(|&effect| Some(effect) != profile.0.file.effect.as_ref())
                    .map(|effect| format!(": {effect}")),
            );
            let _ = writeln!(
                out,
                "{}- {}{}{parameters}{}",
                std::mem::take(&mut separator),
                profile.name(),
                field_text(entry),
                words.collect::<String>()
            );
        }
    }
    out
}

/// For each provider, whether it takes the catalog. One bad tool fails the whole request, so there is no "most".
pub fn providers_text(checked: &Checked, profiles: &[Profile]) -> String {
    let row = |profile: &Profile| {
        let minds = |finding: &&Finding| {
            finding.profiles.is_empty() || finding.profiles.iter().any(|name| name == profile.name() || name == "mcp")
        };
        let errors = || checked.findings.iter().filter(|finding| finding.severity == Severity::Error).filter(minds);
        let refused: HashSet<_> = errors().map(|finding| (&finding.source, finding.tool.as_ref())).collect();
        let tools = refused.iter().filter(|(_, tool)| tool.is_some()).count();
        let verdict = match (refused.is_empty(), tools) {
            (true, _) => "passes".to_owned(),
            (false, 0) => "fails as a whole".to_owned(),
            (false, _) => format!("fails, over {} of {}", grouped(tools), counted(checked.tools.len(), "tool")),
        };
        let mut seen = HashSet::new();
        let causes: Vec<&str> = errors().map(|finding| finding.rule).filter(|rule| seen.insert(*rule)).collect();
        vec![brief(profile.name(), 40), verdict, causes.join(", ")]
    };
    let head = ["provider", "catalog", "errors"].map(str::to_owned).into();
    table(
        &[head].into_iter().chain(profiles.iter().flat_map(Profile::providers).map(row)).collect::<Vec<_>>(),
        &[0, 1, 2],
    )
}
