//! Forms that describe tools and yet cannot be checked.

use std::path::Path;

use super::error::{InputError, InputErrorKind};
use crate::json::{Json, Reader, Syntax};

/// Replaces the cause of `error` with advice, if the input has one of these forms.
pub(super) fn explain(mut error: InputError, text: &str) -> InputError {
    if let Some(form) = form(&error.name, text) {
        error.cause = format!("this is {form}; name the server itself instead, with `-- COMMAND`");
        error.kind = InputErrorKind::Unsupported;
    }
    error
}

/// The name of the form, if an input that is no catalog has a known one.
fn form(name: &str, text: &str) -> Option<&'static str> {
    let extension = Path::new(name).extension().unwrap_or_default().to_ascii_lowercase();
    if extension == "mcpb" || extension == "dxt" {
        return Some("an MCPB bundle, whose manifest lists tools without their schemas");
    }
    let Ok(json) = Reader::new(text, Syntax::Relaxed).document() else {
        let is_yaml = extension == "yaml" || extension == "yml" || (extension != "snap" && looks_like_yaml(text));
        return is_yaml.then_some("YAML, which is not read");
    };
    let is_versioned = ["manifest_version", "mcpb_version", "dxt_version"].iter().any(|key| json.has(key));
    // A browser extension has a `manifest_version` too.
    if is_versioned && (json.has("server") || json.has("tools")) {
        return Some("an MCPB manifest, which lists tools without their schemas");
    }
    let is_dockers = |tool: &Json<'_>| tool.has("name") && tool.get("arguments").is_some_and(Json::is_array);
    let is_named_so = Path::new(name).ends_with("tools.json") && json.items().iter().any(|tool| tool.has("name"));
    (is_named_so || json.items().iter().chain(json.get_items("tools")).any(is_dockers))
        .then_some("Docker's tools.json, which lists arguments without their schemas")
}

fn looks_like_yaml(text: &str) -> bool {
    let starts = ["tools:", "- name:", "inputSchema:", "input_schema:"];
    !text.trim_start().starts_with(['{', '['])
        && text.lines().take(200).any(|line| starts.iter().any(|start| line.trim_start().starts_with(start)))
}
