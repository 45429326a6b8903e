//! The headers of 2026-07-28 that repeat parts of a request for gateways to route by.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::outgoing::Outgoing;
use crate::json::Json;
use crate::mcp::message::Fields;
use crate::mcp::protocol::header;

const MAX_BYTES: usize = 8 << 20;
const MAX_PARAMS: usize = 128;
const MAX_DEPTH: usize = 64;

/// A header, and the path to the argument that it repeats.
type Param = (HeaderName, Vec<String>);

/// The `x-mcp-header` annotations of the tools seen so far.
#[derive(Default)]
pub(super) struct Mirror {
    tools: HashMap<String, Vec<Param>>,
    bytes: usize,
}

impl Mirror {
    /// Reads the result of a `tools/list`.
    pub fn learn(&mut self, result: &str) {
        for tool in Fields::of_object(result).and_then(|result| result.list("tools")).unwrap_or_default() {
            let (Some(name), Some(schema)) = (&tool.string("name"), &tool.json("inputSchema")) else { continue };
            if let Some(old) = self.tools.remove(name) {
                self.bytes -= size(name, &old);
            }
            let mut params = Vec::new();
            collect(schema, &mut Vec::new(), &mut params);
            let bytes = size(name, &params);
            if params.is_empty() || bytes > MAX_BYTES {
                continue;
            }
            // What is forgotten is learned again when the server misses a header.
            if self.bytes + bytes > MAX_BYTES {
                *self = Self::default();
            }
            self.bytes += bytes;
            self.tools.insert(name.to_owned(), params);
        }
    }

    pub fn headers(&self, message: &Outgoing) -> HeaderMap {
        let mut headers = HeaderMap::new();
        let mut set = |name: HeaderName, value: &str| headers.extend(encode(value).map(|value| (name, value)));
        let Some(method) = message.method.as_deref() else { return HeaderMap::new() };
        set(HeaderName::from_static(header::METHOD), method);
        let key = match method {
            "tools/call" | "prompts/get" => "name",
            "resources/read" => "uri",
            "tasks/get" | "tasks/update" | "tasks/cancel" => "taskId",
            _ => return headers,
        };
        let Some(params) = message.params() else { return headers };
        let Some(name) = params.string(key) else { return headers };
        set(HeaderName::from_static(header::NAME), &name);
        if let Some(mirrored) = self.tools.get(&name).filter(|_| method == "tools/call")
            && let Some(Ok(arguments)) = params.raw("arguments").map(Json::parse)
        {
            for (header, path) in mirrored {
                if let Some(text) = path.iter().try_fold(&arguments, |value, key| value.get(key)).and_then(text_of) {
                    set(header.clone(), &text);
                }
            }
        }
        headers
    }
}

/// Only a chain of `properties` may lead to an annotation.
fn collect<'a>(schema: &'a Json<'_>, path: &mut Vec<&'a str>, params: &mut Vec<Param>) {
    for (key, property) in schema.get_members("properties") {
        path.push(key.as_str());
        if let Some(name) = property.get_str("x-mcp-header").filter(|name| !name.is_empty())
            && let Ok(header) = HeaderName::try_from(format!("{}{name}", header::PARAM_PREFIX))
            && params.len() < MAX_PARAMS
            && params.iter().all(|(taken, _)| *taken != header)
        {
            params.push((header, path.iter().map(|&key| key.to_owned()).collect()));
        }
        if path.len() < MAX_DEPTH {
            collect(property, path, params);
        }
        path.pop();
    }
}

fn size(name: &str, params: &[Param]) -> usize {
    let strings = params.iter().flat_map(|(header, path)| path.iter().map(String::as_str).chain([header.as_str()]));
    strings.chain([name]).map(|text| text.len() + 2 * size_of::<String>()).sum()
}

fn text_of(value: &Json<'_>) -> Option<String> {
    match value {
        Json::String(text) => Some(text.as_str().to_owned()),
        Json::Bool(value) => Some(value.to_string()),
        Json::Number(text) if text.as_str().contains(['.', 'e', 'E']) => Some(value.as_f64()?.to_string()),
        Json::Number(text) => Some(text.as_str().to_owned()),
        _ => None,
    }
}

fn encode(value: &str) -> Option<HeaderValue> {
    let plain = value.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && value.trim() == value
        && !(value.starts_with("=?base64?") && value.ends_with("?="));
    let text = if plain { value.to_owned() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(value)) };
    text.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_encoded_as_the_specification_shows() {
        assert_eq!(encode("us-west1").unwrap(), "us-west1");
        assert_eq!(encode(" padded ").unwrap(), "=?base64?IHBhZGRlZCA=?=");
        assert_eq!(encode("line1\nline2").unwrap(), "=?base64?bGluZTEKbGluZTI=?=");
        assert_eq!(encode("=?base64?literal?=").unwrap(), "=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?=");
    }

    #[test]
    fn memory_is_bounded() {
        let mut mirror = Mirror::default();
        let schema = format!(r#"{{"properties":{{"{}":{{"x-mcp-header":"A"}}}}}}"#, "k".repeat(1 << 20));
        for name in 0..10 {
            mirror.learn(&format!(r#"{{"tools":[{{"name":"{name}","inputSchema":{schema}}}]}}"#));
        }
        assert!(mirror.tools.contains_key("9") && mirror.tools.len() < 8);
    }
}
