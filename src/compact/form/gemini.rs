//! Gemini's `contents`, with the REST API's keys or the Python SDK's.

use super::{FormError, role};
use crate::compact::fields::given;
use crate::compact::media;
use crate::compact::message::{Call, Kind, Message};
use crate::json::Json;

pub(super) fn message<'a>(value: &Json<'a>) -> Result<Message<'a>, FormError> {
    let mut message = Message::new(value, role(value.get_str("role").unwrap_or("user"))?);
    for part in value.get_items("parts") {
        if let Some((_, made)) = given(part, &["functionCall", "function_call"]) {
            let name = made.get_str("name");
            message.call(&Call::new(made.get_str("id").or(name), name), made, "args");
        } else if let Some((_, answer)) = given(part, &["functionResponse", "function_response"]) {
            response(&mut message, answer);
        } else if let Some((_, result)) = given(part, &["codeExecutionResult", "code_execution_result"]) {
            message.typed_result(&Call::new(None, Some("code_execution")), result);
        } else if given(part, &["text", "executableCode", "executable_code"]).is_some() {
            message.prose.add_members(part, &[]);
            message.words.push(part.clone());
        } else if media::of(part).is_none() {
            message.unknown(part);
        } else if given(part, &["thoughtSignature", "thought_signature"]).is_some() {
            // A signature is valid only on the part that it came with.
            message.prose.add(part);
        } else {
            message.media(&Call::default(), part);
        }
    }
    Ok(message)
}

fn response<'a>(message: &mut Message<'a>, answer: &Json<'a>) {
    let call = Call::new(answer.get_str("id"), answer.get_str("name"));
    message.answer(&call, answer);
    let Some(response) = answer.get("response").filter(|response| response.is_object()) else {
        return message.prose.add_members(answer, &[]);
    };
    let (key, text) = match response.members() {
        [(key, Json::String(text))] => (key.as_str().to_owned(), text.as_str().to_owned()),
        _ => (if given(response, &["error"]).is_some() { "error" } else { "output" }.into(), response.compact()),
    };
    // A response may point at its media by name, and then neither can change alone.
    let media: Option<Vec<_>> = answer.get_items("parts").iter().map(media::of).collect();
    let media = media.filter(|media| !media.is_empty());
    if media.is_some() && text.contains("\"$ref\"") {
        return message.prose.add_members(answer, &[]);
    }
    message.piece(Kind::Result, text, &call, answer, move |old, text| {
        old.with("response", Json::empty().with(&key, Json::string(text)))
    });
    let Some((media, parts)) = media.zip(answer.get("parts")) else {
        return message.prose.add_members(answer, &["response"]);
    };
    // These parts cannot be text, so their stub goes into the response.
    let kind = Kind::Media { tokens: media.iter().map(|media| media.tokens).sum() };
    message.piece(kind, parts.compact(), &call, answer, |old, stub| {
        let response = old.get("response").map_or(Json::Null, |response| response.with("elided", Json::string(stub)));
        old.retain(|key, _| key != "parts").with("response", response)
    });
    message.prose.add_members(answer, &["response", "parts"]);
}
