//! What the packages' line for an agent framework needs beside a rewrite of its tools.
//!
//! The framework's history keeps every result whole, and each model call gets a view of it. The view shares one budget
//! among the results of each reply. So nothing is kept between calls, and runs that share an agent share no budget.

use super::budget::{self, DEFAULT_REPLY_TOKENS};
use super::jobs::{self, Answer};
use super::output::EmbedError;
use crate::cap::{Capper, Limit};
use crate::compact::{CompactOptions, Log, Policy, ResultLimits};
use crate::json::Json;
use crate::proxy::retrieve_tool_name;
use crate::settings::Settings;

/// The window is unbounded unless one is given, since a guess would drop what the model has room for.
fn compact_options(settings: &Settings) -> CompactOptions {
    CompactOptions { window: settings.window.unwrap_or(usize::MAX), ..settings.compact_options() }
}

/// By default the recent turns, which always stay, take at most half of the window.
fn reply_limit(settings: &Settings) -> Limit {
    let CompactOptions { window, recent_turns, .. } = compact_options(settings);
    settings.reply_limit().unwrap_or(Limit::tokens((window / 2 / recent_turns.max(1)).min(DEFAULT_REPLY_TOKENS)))
}

/// A page of retrieval fits the budget of a reply, so that the view need not cut it again.
fn capper(settings: &mut Settings) -> Result<Capper, EmbedError> {
    // A protected server among the agent's tools has the usual name, and a store of its own.
    settings.retrieve_tool.get_or_insert_with(|| retrieve_tool_name(Some("agent")));
    budget::capper(settings, reply_limit(settings).at_least_a_notice())
}

/// Unless a policy is given, old turns stay as they were sent for as long as the window has room for them.
pub(super) fn view(request: &str, settings: &mut Settings) -> Answer {
    let limits = ResultLimits {
        each: capper(settings)?.options.limit,
        reply: reply_limit(settings),
        by_tool: settings.tool_limits(),
    };
    let policy = settings.policy.unwrap_or(Policy::CapErrors);
    let mut options = CompactOptions { policy, result_limits: Some(limits), ..compact_options(settings) };
    let log = Log::parse("messages", request)?;
    let mut view = log.compact(&options)?;
    if settings.policy.is_none() && view.tokens > options.window.saturating_mul(options.drop_above_percent) / 100 {
        options.policy = Policy::Full;
        view = log.compact(&options)?;
    }
    Ok(Some(jobs::view_json(&view, &options, &mut settings.warnings)))
}

pub(super) fn retrieve_tool(_: &str, settings: &mut Settings) -> Answer {
    Ok(Some(budget::tool_definition(&capper(settings)?)))
}

pub(super) fn retrieve(arguments: &str, settings: &mut Settings) -> Answer {
    Ok(Some(Json::string(&budget::answer(&capper(settings)?, arguments)).compact()))
}
