//! `schemacap compact`.

use std::path::PathBuf;

use super::config::Config;
use super::flags::{Format, one_of, positive};
use super::input::Source;
use super::result_flags::CuttingFlags;
use super::{Outcome, Status, output};
use crate::cap::CapOptions;
use crate::compact::{CompactOptions, Log, Policy};
use crate::report;

#[derive(clap::Args)]
pub struct Arguments {
    /// The full log; `-` or nothing reads standard input
    file: Option<PathBuf>,
    /// How much is done [default: full]
    #[arg(long, ignore_case = true, value_parser = one_of::<Policy>(&["naive", "cap", "cap+errors", "full", "cache"]))]
    policy: Option<Policy>,
    /// The model's context window, in tokens
    #[arg(long, value_name = "N", value_parser = positive, default_value_t = CompactOptions::default().window)]
    window: usize,
    /// A result with more tokens becomes a preview
    #[arg(long, value_name = "N", default_value_t = CompactOptions::default().cap_above)]
    cap_above: usize,
    /// The most tokens in a preview
    #[arg(long, value_name = "N", default_value_t = CompactOptions::default().preview)]
    preview: usize,
    /// The last turns, which always stay and keep their results
    #[arg(long, value_name = "N", value_parser = positive, default_value_t = CompactOptions::default().recent_turns)]
    recent_turns: usize,
    /// Above this share of the window, the oldest turns go
    #[arg(long, value_name = "PERCENT", value_parser = percent, default_value_t = CompactOptions::default().drop_above_percent)]
    drop_above: usize,
    /// Elide this many turns at a time, so that a prompt cache lasts between the steps
    #[arg(long, value_name = "N", value_parser = positive, default_value_t = 1)]
    elide_batch: usize,
    /// Print what the whole log costs under each policy, instead of a view
    #[arg(long)]
    replay: bool,
    /// The form of the replay's table
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
    /// Have notices tell the model to call this tool, instead of running `schemacap retrieve`
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    retrieve_tool: Option<String>,
    #[command(flatten)]
    cutting: CuttingFlags,
}

fn percent(text: &str) -> Result<usize, &'static str> {
    positive(text.trim_end_matches('%')).ok().filter(|&share| share <= 100).ok_or("expected a percentage from 1 to 100")
}

impl Arguments {
    fn options(&self, config: &Config) -> CompactOptions {
        let mut cutting = CapOptions::default();
        self.cutting.apply(&mut cutting, config);
        let mut options = CompactOptions::default();
        (options.tokenizer, options.keep, options.store) = (cutting.tokenizer, cutting.keep, cutting.store);
        options.retrieve_tool.clone_from(&self.retrieve_tool);
        options.policy = self.policy.unwrap_or_default();
        options.window = self.window;
        options.cap_above = self.cap_above;
        options.preview = self.preview;
        options.recent_turns = self.recent_turns;
        options.drop_above_percent = self.drop_above;
        options.elide_batch = self.elide_batch;
        options
    }
}

pub fn run(arguments: &Arguments, config: &Config) -> Outcome {
    let source = Source::of(arguments.file.as_deref(), "a conversation log")?;
    let (log, options) = (Log::parse(&source.name(), source.read()?)?, arguments.options(config));
    if arguments.replay {
        let mut policies = log.replay(&options)?;
        policies.retain(|replay| arguments.policy.is_none_or(|only| only == replay.policy));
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
