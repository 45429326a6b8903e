//! `schemacap retrieve`.

use super::config::Config;
use super::result_flags::StoreFlags;
use super::{Outcome, Status, output};
use crate::cap::Query;

#[derive(clap::Args)]
pub struct Arguments {
    /// The offload:// reference from a notice
    #[arg(value_name = "REF")]
    reference: String,
    /// Only the lines that match, with their numbers
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    grep: Option<String>,
    /// Also this many lines before and after each match
    #[arg(long, short = 'C', value_name = "N", requires = "grep")]
    context: Option<usize>,
    /// Only these lines of the decoded text, counted from 1
    #[arg(long, value_name = "A-B")]
    lines: Option<String>,
    /// Only the value at this JSON Pointer
    #[arg(long)]
    pointer: Option<String>,
    /// Run a jq filter on the result's data, or on the value at --pointer; strings come without quotes
    #[arg(long, value_name = "FILTER", allow_hyphen_values = true)]
    jq: Option<String>,
    #[command(flatten)]
    store: StoreFlags,
}

pub fn run(arguments: &Arguments, config: &Config) -> Outcome {
    let mut query = Query::default();
    (query.grep, query.lines, query.pointer) =
        (arguments.grep.clone(), arguments.lines.clone(), arguments.pointer.clone());
    (query.jq, query.context) = (arguments.jq.clone(), arguments.context.unwrap_or(0));
    let answer = arguments.store.store(config).retrieve(&arguments.reference, &query)?;
    if answer.is_empty() && query.grep.is_some() {
        output::say("note", "no line matches");
    } else if answer.is_empty() && query.jq.is_some() {
        output::say("note", "the filter gives nothing");
    }
    output::data(answer).map(|()| Status::Fine)
}
