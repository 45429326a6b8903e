//! `schemacap explain`.

use schemacap::{Rule, report};

use super::{Outcome, Status, names, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The id of a rule, such as max-depth; without it, the rules are listed
    rule: Option<String>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let id = arguments.rule.as_deref().map(|rule| names::find("rule", rule, &names::rule_ids())).transpose()?;
    output::data(id.and_then(Rule::find).map_or_else(report::rules_text, report::explain_text))?;
    Ok(Status::Fine)
}
