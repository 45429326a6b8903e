//! What each MCP client does, and its configuration files.
//!
//! A [`Client`] is one file of `schemas/clients`. The proxy finds it by the name in `clientInfo`, and asks where it
//! cuts a result ([`result_limit`]) and what it calls a tool ([`Client::sent_name`]). Each section of such a file has
//! a `source` and a `date`, which only people read.

#[cfg(feature = "cli")]
pub(crate) mod config;
mod data;
mod habits;
mod names;
mod results;

pub(crate) use data::{Client, auto_profile};
pub(crate) use results::ResultShape;

use crate::cap::TextLimit;
use crate::json::Json;
use crate::rule_set::RuleSet;

/// The name under which the proxy lists `tool`, if a provider would refuse its own name as `client` sends it.
pub(crate) fn alias(
    rules: &RuleSet<'_>,
    client: Option<&Client>,
    server: Option<&str>,
    tool: &str,
    is_taken: &dyn Fn(&str) -> bool,
) -> Option<String> {
    // No provider takes an empty name, so it stands for a tool that the client drops.
    let sent_as =
        |name: &str| client.map_or(Some(name.to_owned()), |client| client.sent_name(server, name)).unwrap_or_default();
    rules.refuses_name(tool, &sent_as(tool)).then(|| rules.alias(tool, &sent_as, is_taken)).flatten()
}

/// The most text that `client` shows whole in one copy of a result. The limit is empty if it cuts nothing, and
/// `None` for a call that a script makes.
///
/// `call_meta` and `tool_meta` are the `_meta` of the call's parameters and of the tool's definition.
pub(crate) fn result_limit(
    client: Option<&Client>,
    shape: ResultShape,
    call_meta: Option<&Json<'_>>,
    tool_meta: Option<&Json<'_>>,
) -> Option<TextLimit> {
    client.map_or(Some(TextLimit::OF_UNKNOWN_CLIENT), |client| client.results.limit(shape, call_meta, tool_meta))
}
