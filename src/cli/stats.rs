//! `schemacap stats`.

use std::cmp::Reverse;

use super::config::Config;
use super::flags::Format;
use super::input::InputFlags;
use super::{Outcome, Status, output};
use crate::ToolCost;
use crate::report::json::stats_json;
use crate::report::stats::stats_text;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: InputFlags,
    /// The form of the report
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
    /// The order of the tools; figures go from worst to best
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    sort: Sort,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Sort {
    #[default]
    Tokens,
    Bytes,
    Depth,
    Name,
}

pub fn run(arguments: &Arguments, config: &Config) -> Outcome {
    let count = config.settings.count.unwrap_or_default();
    let tokenizer = config.settings.tokenizer.unwrap_or_default();
    let mut inputs = arguments.input.inputs(config)?;
    let mut tools: Vec<ToolCost> = Vec::new();
    inputs.each(|_, catalog| {
        tools.extend(crate::stats(&catalog, count, tokenizer));
        Ok(())
    });
    match arguments.sort {
        Sort::Tokens => tools.sort_by_key(|tool| Reverse(tool.tokens)),
        Sort::Bytes => tools.sort_by_key(|tool| Reverse(tool.bytes)),
        Sort::Depth => tools.sort_by_key(|tool| Reverse((tool.depth.unwrap_or(usize::MAX), tool.tokens))),
        Sort::Name => tools.sort_by(|a, b| a.name.cmp(&b.name)),
    }
    match arguments.format {
        // A total of 0 would read as a measurement.
        Format::Text if inputs.status == Status::Failed && tools.is_empty() => {}
        Format::Text => output::data(stats_text(&tools, inputs.skipped))?,
        Format::Json => output::data(stats_json(&tools, tokenizer, inputs.skipped))?,
    }
    Ok(inputs.status)
}
