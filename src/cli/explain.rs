//! `schemacap explain`.

use super::flags::Format;
use super::source::Source;
use super::{Failure, Outcome, Status, names, output};
use crate::json::encoding::decode_lossy;
use crate::names::find;
use crate::report::recognise::Diagnosis;
use crate::{Rule, report};

#[derive(clap::Args)]
pub struct Arguments {
    /// The id of a rule, such as max-depth, or a provider's error text, or - to read that from standard input;
    /// without it, the rules are listed
    #[arg(value_name = "RULE | ERROR")]
    words: Vec<String>,
    /// As JSON, the answer is the rules, the profiles and the command to run next
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let is_json = arguments.format == Format::Json;
    let text = match arguments.words.as_slice() {
        [] if is_json => return output::data(Diagnosis::of_all_rules().json()).map(|()| Status::Fine),
        [] => return output::data(report::rules_text()).map(|()| Status::Fine),
        [dash] if dash == "-" => decode_lossy(&Source::Stdin.read()?).into_owned(),
        words => words.join(" "),
    };
    let id = find("rule", &text, &names::rule_ids());
    output::data(match id.as_ref().ok().and_then(|id| Rule::find(id)) {
        Some(rule) if is_json => Diagnosis::of_rule(rule).json(),
        Some(rule) => report::explain_text(rule),
        None => {
            let diagnosis = Diagnosis::of_error(&text).ok_or_else(|| {
                let cause = match id {
                    Err(unknown) if text.split_whitespace().count() == 1 => unknown.to_string(),
                    _ => "this is no rule, and no error text that is known".to_owned(),
                };
                Failure(format!("{cause} (to check your servers, run `schemacap doctor --profile auto`)"))
            })?;
            if is_json { diagnosis.json() } else { diagnosis.text() }
        }
    })?;
    Ok(Status::Fine)
}
