//! `schemacap retrieve`.

use schemacap::cap::Query;

use super::config::Config;
use super::result_flags::StoreFlags;
use super::{Outcome, Status, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The offload:// reference from a notice
    #[arg(value_name = "REF")]
    reference: String,
    /// Only the lines that match, with their numbers
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    grep: Option<String>,
    /// Only these lines of the decoded text, counted from 1
    #[arg(long, value_name = "A-B")]
    lines: Option<String>,
    /// Only the value at this JSON Pointer
    #[arg(long)]
    pointer: Option<String>,
    #[command(flatten)]
    store: StoreFlags,
}

pub fn run(arguments: &Arguments, config: &Config) -> Outcome {
    let mut query = Query::default();
    (query.grep, query.lines, query.pointer) =
        (arguments.grep.clone(), arguments.lines.clone(), arguments.pointer.clone());
    let answer = arguments.store.store(config).retrieve(&arguments.reference, &query)?;
    if answer.is_empty() && query.grep.is_some() {
        output::say("note", "no line matches");
    }
    output::data(answer).map(|()| Status::Fine)
}
