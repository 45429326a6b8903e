//! [`MediaLimits`], which follow from the user's options and from what is known of the [`Receiver`].

use super::aside::Media;
use crate::json::Json;

pub(in crate::cap) const DEFAULT_MEDIA_BYTES: usize = 1 << 20;
const DEFAULT_IMAGE_SIDE: usize = 8000;
/// All the media of a result take at most this many times what one may.
const TOTAL_FACTOR: usize = 5;
/// The most that the text of a result takes beside its media, under any client's limit.
const MAX_TEXT_BYTES: usize = 100_000;
/// What the notes and the reply around a result may add.
const MARGIN_BYTES: usize = 2400;

/// What a proxy knows of the client and the provider that get a result.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Receiver {
    pub max_image_side: Option<usize>,
    /// The client refuses a larger result, with its media counted.
    pub max_message_bytes: Option<usize>,
    /// The client shows no embedded file as text, so any counts as media.
    pub takes_files: bool,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::cap) struct MediaLimits {
    pub image_bytes: usize,
    pub image_side: usize,
    /// The most bytes in one item that cannot be scaled.
    pub file_bytes: usize,
    pub total_bytes: usize,
    /// Whether any embedded file is media, and not only an image, a sound or a PDF.
    pub takes_files: bool,
}

impl MediaLimits {
    /// The limits for `result`, under the options `max_bytes` and `max_side`.
    pub fn new(max_bytes: usize, max_side: Option<usize>, receiver: Receiver, result: &Json<'_>) -> Self {
        // Base64 takes four bytes for three.
        let for_media = |message: usize| {
            let text = Media::take(result, receiver.takes_files).0.bytes().min(MAX_TEXT_BYTES) + MARGIN_BYTES;
            message.saturating_sub(text) / 4 * 3
        };
        let total_bytes =
            max_bytes.saturating_mul(TOTAL_FACTOR).min(receiver.max_message_bytes.map_or(usize::MAX, for_media));
        // A file cannot be made smaller, so by default one that the client would have taken may have the whole total.
        let is_raised = receiver.takes_files && max_bytes == DEFAULT_MEDIA_BYTES;
        Self {
            image_bytes: max_bytes,
            image_side: max_side.or(receiver.max_image_side).unwrap_or(DEFAULT_IMAGE_SIDE),
            file_bytes: if is_raised { total_bytes } else { max_bytes },
            total_bytes,
            takes_files: receiver.takes_files,
        }
    }
}
