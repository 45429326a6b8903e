//! `schemacap compact`.

use std::path::PathBuf;

use super::config::Config;
use super::flags::Format;
use super::input::Source;
use super::{Outcome, Status, output};
use crate::compact::{Log, Policy};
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
    if !view.fits {
        let largest: Vec<_> = view.largest.iter().map(|(what, tokens)| format!("{what} {tokens}")).collect();
        let hint = if options.policy < Policy::Full { "; only --policy full and cache drop turns" } else { "" };
        let (name, tokens, window, largest) = (source.name(), view.tokens, options.window, largest.join(", "));
        let size = format!("the view's {tokens} tokens do not fit the window of {window}");
        output::say("error", &format!("{name}: {size}; the most go to {largest}{hint}"));
    }
    Ok(Status::attention_if(!view.fits))
}
