//! Images, audio and binary documents, in the spelling of any SDK.

use super::fields::given;
use crate::json::Json;
use crate::store::strings::is_base64;

/// About what the large providers charge for a screenshot or a photograph.
pub(super) const IMAGE_TOKENS: usize = 1600;

/// A page of a PDF costs some 2,000 tokens, and takes some 64 KB.
const BASE64_CHARS_PER_TOKEN: usize = 43;

const PART_TYPES: &[&str] = &[
    "image",
    "image_url",
    "input_image",
    "image-data",
    "image-url",
    "image-file-id",
    "computer_screenshot",
    "image_generation_call",
    "audio",
    "input_audio",
    "video",
    "media",
    "file",
    "input_file",
    "file-data",
    "file-url",
    "file-id",
    "document",
];
const PAYLOAD_KEYS: &[&str] = &[
    "source",
    "data",
    "base64",
    "image",
    "image_url",
    "url",
    "uri",
    "file",
    "file_id",
    "fileId",
    "file_url",
    "file_data",
    "input_audio",
    "result",
];
const GEMINI_KEYS: &[&str] = &["inlineData", "inline_data", "fileData", "file_data"];
const BEDROCK_KEYS: &[&str] = &["image", "audio", "video", "document"];
const BEDROCK_TEXT_FORMATS: &[&str] = &["txt", "md", "csv", "html"];
const PYDANTIC_AI_KINDS: &[&str] = &["binary", "image-url", "audio-url", "video-url", "document-url", "uploaded-file"];
const MIME_KEYS: &[&str] = &["mediaType", "mimeType", "mime_type", "media_type"];

pub(super) struct Media {
    pub is_image: bool,
    pub tokens: usize,
    is_text: bool,
}

/// Whether `part` holds the bytes of an image or another file that a model does not read as text.
pub(crate) fn is_inline(part: &Json<'_>) -> bool {
    let is_encoded = |value: &Json<'_>| value.as_str().is_some_and(|text| is_base64(text, true));
    let holds = |value: &Json<'_>| is_encoded(value) || value.members().iter().any(|(_, child)| is_encoded(child));
    let has_bytes = |(_, payload): (_, &Json<'_>)| holds(payload) || payload.get("source").is_some_and(holds);
    of(part).is_some_and(|media| !media.is_text) && kind_and_payload(part).is_some_and(has_bytes)
}

fn kind_and_payload<'v, 'a>(part: &'v Json<'a>) -> Option<(&'v str, &'v Json<'a>)> {
    Some(match part.get_str("type") {
        Some(kind) if PART_TYPES.contains(&kind) => (kind, given(part, PAYLOAD_KEYS)?.1),
        Some(_) => return None,
        None => match (part.get_str("kind"), given(part, BEDROCK_KEYS)) {
            (Some(kind), _) if PYDANTIC_AI_KINDS.contains(&kind) && part.has("media_type") => (kind, part),
            (_, Some((kind, payload))) if payload.get("source").is_some_and(Json::is_object) => (kind, payload),
            _ => ("", given(part, GEMINI_KEYS).filter(|(_, payload)| payload.is_object())?.1),
        },
    })
}

pub(super) fn of(part: &Json<'_>) -> Option<Media> {
    let (kind, payload) = kind_and_payload(part)?;
    let has_text_source = payload.get("source").is_some_and(|source| source.has("text") || source.has("content"));
    if has_text_source || matches!(payload.get_str("type"), Some("text" | "content")) {
        return None;
    }
    let mime = [part, payload].into_iter().find_map(|holder| MIME_KEYS.iter().find_map(|key| holder.get_str(key)));
    let mime = mime.unwrap_or_default();
    let is_image = kind.contains("image") || kind == "computer_screenshot" || mime.starts_with("image");
    let is_text = mime.starts_with("text/")
        || payload.get_str("format").is_some_and(|format| BEDROCK_TEXT_FORMATS.contains(&format));
    let tokens = match is_image {
        true => IMAGE_TOKENS,
        // A model reads a text file as text: base64 takes four characters for three bytes.
        false if is_text => part.bytes() * 3 / 16,
        false => IMAGE_TOKENS.max(part.bytes() / BASE64_CHARS_PER_TOKEN),
    };
    Some(Media { is_image, tokens, is_text })
}
