//! What the packages' line for an agent framework needs beside a rewrite of its tools.
//!
//! The framework's history keeps every result whole, and each model call gets a view of it. The view shares one budget
//! among the results of each reply. So nothing is kept between calls, and runs that share an agent share no budget.

use super::budget::{self, DEFAULT_REPLY_TOKENS};
use super::jobs::{self, Answer};
use super::output::EmbedError;
use crate::cap::{Capper, Limit};
use crate::compact::{CompactOptions, ResultLimits};
use crate::json::Json;
use crate::settings::Settings;

/// By default the recent turns, which always stay, take at most half of the window.
fn reply_limit(settings: &Settings) -> Limit {
    let CompactOptions { window, recent_turns, .. } = settings.compact_options();
    settings.reply_limit().unwrap_or(Limit::tokens((window / 2 / recent_turns.max(1)).min(DEFAULT_REPLY_TOKENS)))
}

/// A page of retrieval fits the budget of a reply, so that the view need not cut it again.
fn capper(settings: &Settings) -> Result<Capper, EmbedError> {
    budget::capper(settings, reply_limit(settings).at_least_a_notice())
}

pub(super) fn view(request: &str, settings: &mut Settings) -> Answer {
    let capper = capper(settings)?;
    let limits =
        ResultLimits { each: capper.options.limit, reply: reply_limit(settings), by_tool: settings.tool_limits() };
    let retrieve_tool = capper.options.retrieve_tool.clone();
    let options = CompactOptions { result_limits: Some(limits), retrieve_tool, ..settings.compact_options() };
    jobs::view(request, &options, &mut settings.warnings)
}

pub(super) fn retrieve_tool(_: &str, settings: &mut Settings) -> Answer {
    Ok(Some(budget::tool_definition(&capper(settings)?)))
}

pub(super) fn retrieve(arguments: &str, settings: &mut Settings) -> Answer {
    Ok(Some(Json::string(&budget::answer(&capper(settings)?, arguments)).compact()))
}
