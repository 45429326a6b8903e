//! `schemacap retrieve`.

use super::config::Config;
use super::{Outcome, Status, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The offload:// reference from a notice
    #[arg(value_name = "REF")]
    reference: String,
    /// Run a jq filter on the result's data, or on the value at --pointer; strings come without quotes
    #[arg(long, value_name = "FILTER", allow_hyphen_values = true, help_heading = "Selection")]
    jq: Option<String>,
    /// Skip this many bytes of the answer, to go on within a long line
    #[arg(long, value_name = "BYTES", help_heading = "Selection")]
    offset: Option<usize>,
}

pub fn run(arguments: &Arguments, config: &Config) -> Outcome {
    let mut query = config.settings.query();
    query.jq.clone_from(&arguments.jq);
    query.offset = arguments.offset.unwrap_or(0);
    let answer = config.settings.store().retrieve(&arguments.reference, &query)?;
    if answer.is_empty() && query.grep.is_some() {
        output::say("note", "no line matches");
    } else if answer.is_empty() && query.jq.is_some() {
        output::say("note", "the filter gives nothing");
    }
    output::data(answer).map(|()| Status::Fine)
}
