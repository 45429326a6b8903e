//! Retrieval as a tool: the arguments that a model sends, and the result that it gets.

use super::blocks::text_block;
use super::originals::StoreError;
use super::query::Query;
use super::query_error::QueryError;
use crate::json::Json;

/// Why a call of the tool has no answer. The message is for the model.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RetrievalError {
    #[error("`ref` is required: the offload:// reference from a notice.")]
    NoReference,
    #[error("Unknown reference. Give the offload:// reference from a notice.")]
    UnknownReference,
    #[error("`context` is a number of lines.")]
    Context,
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Query(#[from] QueryError),
}

pub(crate) fn reference_in<'a>(arguments: &'a Json<'_>) -> Result<&'a str, RetrievalError> {
    arguments.get_str("ref").ok_or(RetrievalError::NoReference)
}

pub(crate) fn query_in(arguments: &Json<'_>) -> Result<Query, RetrievalError> {
    let [pointer, jq, lines, grep, context] =
        ["pointer", "jq", "lines", "grep", "context"].map(|name| argument(arguments, name));
    let context = context.map_or(Some(0.0), |count| count.trim().parse().ok()).filter(|&count: &f64| count >= 0.0);
    Ok(Query { pointer, jq, lines, grep, offset: 0, context: context.ok_or(RetrievalError::Context)? as usize })
}

/// Models send "" and null for what they mean to leave out, and mix up numbers and strings.
pub(crate) fn argument(arguments: &Json<'_>, name: &str) -> Option<String> {
    match arguments.get(name)? {
        Json::Null => None,
        value => Some(value.as_str().map_or_else(|| value.compact(), str::to_owned)).filter(|text| !text.is_empty()),
    }
}

/// A result of one block of text, as JSON. `is_modern` is for the protocol whose results have a `resultType`.
pub(crate) fn text_result(text: &str, is_error: bool, is_modern: bool) -> String {
    let kind = is_modern.then(|| ("resultType", Json::string("complete")));
    let flag = is_error.then_some(("isError", Json::Bool(true)));
    let content = ("content", Json::array([text_block(text)]));
    Json::fields(kind.into_iter().chain([content]).chain(flag)).compact()
}
