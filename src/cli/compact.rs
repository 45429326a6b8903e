//! `schemacap compact`: prints the view of a log, or what the log costs under each policy.

use std::path::PathBuf;

use super::config::Config;
use super::flags::Format;
use super::source::Source;
use super::{Outcome, Status, output};
use crate::compact::Log;
use crate::report;

#[derive(clap::Args)]
pub struct Arguments {
    /// The full log; `-` or nothing reads standard input
    file: Option<PathBuf>,
    /// Print what the whole log costs under each policy, instead of a view
    #[arg(long)]
    replay: bool,
    /// The form of the replay's table
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
}

pub fn run(arguments: &Arguments, config: &Config) -> Outcome {
    let source = Source::of(arguments.file.as_deref(), "a conversation log")?;
    let (log, options) = (Log::parse(&source.name(), source.read()?)?, config.settings.compact_options());
    if arguments.replay {
        let mut policies = log.replay(&options)?;
        policies.retain(|replay| config.settings.policy.is_none_or(|only| only == replay.policy));
        let render = if arguments.format == Format::Json { report::replay_json } else { report::replay_text };
        return output::data(render(&policies)).map(|()| Status::Fine);
    }

    let view = log.compact(&options)?;
    output::data(&view.bytes)?;
    if let Some(error) = &view.store_error {
        output::say("warning", &format!("what was cut cannot be retrieved: {error}"));
    }
    if view.dropped_turns > 0 {
        output::say("note", &format!("oldest turns left out: {}", view.dropped_turns));
    }
    if let Some(excess) = view.excess(&options) {
        output::say("error", &format!("{}: {excess}", source.name()));
    }
    Ok(Status::attention_if(!view.fits))
}
