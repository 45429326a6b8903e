//! `schemacap explain`.

use super::input::Source;
use super::{Failure, Outcome, Status, names, output};
use crate::json::encoding::decode_lossy;
use crate::names::find;
use crate::report::recognise::error_text;
use crate::{Rule, report};

#[derive(clap::Args)]
pub struct Arguments {
    /// The id of a rule, such as max-depth, or a provider's error text, or - to read that from standard input;
    /// without it, the rules are listed
    #[arg(value_name = "RULE | ERROR")]
    words: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let text = match arguments.words.as_slice() {
        [] => return output::data(report::rules_text()).map(|()| Status::Fine),
        [dash] if dash == "-" => decode_lossy(&Source::Stdin.read()?).into_owned(),
        words => words.join(" "),
    };
    let explanation = match find("rule", &text, &names::rule_ids()) {
        Ok(id) => Rule::find(id).map(report::explain_text),
        Err(unknown) if text.split_whitespace().count() == 1 => Some(error_text(&text).ok_or(unknown)?),
        Err(_) => error_text(&text),
    };
    let unknown =
        "this is no rule, and no error text that is known; `schemacap doctor --profile all` checks your servers";
    output::data(explanation.ok_or_else(|| Failure(unknown.into()))?)?;
    Ok(Status::Fine)
}
