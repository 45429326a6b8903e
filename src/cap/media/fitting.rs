//! Brings the media of a result within [`MediaLimits`]: an image is scaled, and anything else gives way to a note.

use super::block::Binary;
use super::limits::MediaLimits;
use crate::json::{Json, recurse};
use crate::store::blocks::{blocks, text_block};
use crate::store::strings::is_short;

/// No image is squeezed below this fraction of what one may take. The last ones are left out instead.
const MIN_FRACTION: usize = 16;

/// What becomes of one item.
enum Outcome {
    Kept,
    #[cfg(feature = "images")]
    Scaled(super::image::Scaled),
    /// The reason, to follow "left out: ".
    LeftOut(String),
}

/// `result` with media that fit, or `None` if they do already. `reference` stores the original.
pub(in crate::cap) fn fit<'a>(
    result: &Json<'a>,
    limits: MediaLimits,
    reference: &dyn Fn() -> Option<String>,
) -> Option<Json<'a>> {
    let blocks = blocks(result)?;
    let media: Vec<_> = blocks
        .iter()
        .enumerate()
        .filter_map(|(at, block)| Some((at, Binary::media(block, limits.takes_files)?)))
        .collect();
    let outcomes = share_out(media.iter().map(|(_, item)| item).collect(), limits);
    outcomes.iter().find(|outcome| !matches!(outcome, Outcome::Kept))?;

    let stored = reference().map(|reference| format!(" The original is stored as {reference}.")).unwrap_or_default();
    let note = |text: String| text_block(&format!("[schemacap: {text}.{stored}]"));
    let mut replacements: Vec<Vec<Json<'a>>> = blocks.iter().map(|block| vec![block.clone()]).collect();
    for ((at, item), outcome) in media.iter().zip(outcomes) {
        replacements[*at] = match outcome {
            Outcome::Kept => continue,
            #[cfg(feature = "images")]
            Outcome::Scaled(scaled) => {
                vec![item.with(Json::string(&scaled.base64()), Some(scaled.mime_type)), note(scaled.description())]
            }
            Outcome::LeftOut(reason) => {
                vec![note(format!("{} bytes were left out ({}): {reason}", item.bytes(), item.description()))]
            }
        };
    }
    Some(result.with("content", Json::array(replacements.into_iter().flatten())))
}

/// The outcome for each item. Those that cannot be scaled are served first, and the images share what is left.
fn share_out(media: Vec<&Binary<'_, '_>>, limits: MediaLimits) -> Vec<Outcome> {
    let mut left = limits.total_bytes;
    let too_large = |item: &Binary<'_, '_>| {
        Outcome::LeftOut(match item.bytes() > limits.file_bytes {
            true => format!("the limit is {} bytes", limits.file_bytes),
            false => "the result has too much media".to_owned(),
        })
    };
    let is_scalable = |item: &Binary<'_, '_>| cfg!(feature = "images") && item.is_image();
    let mut outcomes: Vec<Outcome> = media.iter().map(|item| too_large(item)).collect();
    for (item, outcome) in media.iter().zip(&mut outcomes).filter(|(item, _)| !is_scalable(item)) {
        if item.bytes() <= limits.file_bytes.min(left) {
            (left, *outcome) = (left - item.bytes(), Outcome::Kept);
        }
    }
    let sizes =
        media.iter().filter(|item| is_scalable(item)).map(|item| item.bytes().min(limits.image_bytes)).collect();
    let floor = limits.image_bytes.min(left) / MIN_FRACTION;
    let share = equal_share(sizes, left).max(floor).min(limits.image_bytes);
    let mut scaler = Scaler::default();
    for (item, outcome) in media.iter().zip(&mut outcomes).filter(|(item, _)| is_scalable(item)) {
        if item.bytes() <= share.min(left) || (left >= floor && left > 0) {
            let (bytes, fitted) = scaler.fit(item, share.min(left), limits.image_side);
            (left, *outcome) = (left.saturating_sub(bytes), fitted);
        }
    }
    outcomes
}

/// The most that any of `sizes` may have if all are to fit in `total`. What a small one does not need goes to the others.
fn equal_share(mut sizes: Vec<usize>, mut total: usize) -> usize {
    sizes.sort_unstable();
    for (done, size) in sizes.iter().enumerate() {
        let share = total / (sizes.len() - done);
        if *size > share {
            return share;
        }
        total -= size;
    }
    usize::MAX
}

/// Scales the images of one result.
#[derive(Default)]
struct Scaler {
    #[cfg(feature = "images")]
    decoded_pixels: u64,
}

impl Scaler {
    /// The bytes that the image then takes, and what became of it.
    #[cfg(feature = "images")]
    fn fit(&mut self, image: &Binary<'_, '_>, max_bytes: usize, max_side: usize) -> (usize, Outcome) {
        match super::image::fit(image.base64, image.bytes(), max_bytes, max_side, &mut self.decoded_pixels) {
            Ok(None) => (image.bytes(), Outcome::Kept),
            Ok(Some(scaled)) => (scaled.bytes.len(), Outcome::Scaled(scaled)),
            Err(error) => (0, Outcome::LeftOut(error.to_string())),
        }
    }

    /// Without the codecs no image is scalable, so none comes here.
    #[cfg(not(feature = "images"))]
    fn fit(&mut self, image: &Binary<'_, '_>, _max_bytes: usize, _max_side: usize) -> (usize, Outcome) {
        (image.bytes(), Outcome::Kept)
    }
}

/// `result` without the copies that its `structuredContent` has of the media in `original`. `None` if it has none.
///
/// A copy becomes a marker, or an empty string if only that `is_valid`.
pub(in crate::cap) fn without_copies<'a>(
    result: &Json<'a>,
    original: &Json<'_>,
    is_valid: impl Fn(&Json<'_>) -> bool,
) -> Option<Json<'a>> {
    let data = result.get("structuredContent")?;
    let media = blocks(original)?.iter().filter_map(Binary::of).map(|item| item.base64);
    let media: Vec<&str> = media.filter(|base64| !is_short(base64)).collect();
    let markers: [fn(usize) -> String; 2] = [|bytes| format!("[{bytes} bytes of base64 omitted]"), |_| String::new()];
    let mut ways =
        markers.into_iter().take_while(|_| !media.is_empty()).map(|marker| replace_copies(data, &media, marker));
    ways.find(|changed| changed.bytes() < data.bytes() && is_valid(changed))
        .map(|data| result.with("structuredContent", data))
}

fn replace_copies<'a>(value: &Json<'a>, media: &[&str], marker: fn(usize) -> String) -> Json<'a> {
    let is_copy = |text: &str| {
        let base64 = text.strip_prefix("data:").and_then(|url| url.split_once(',')).map_or(text, |(_, base64)| base64);
        media.contains(&base64)
    };
    match value.as_str() {
        Some(text) if is_copy(text) => Json::string(&marker(text.len())),
        _ if value.is_folded() => value.clone(),
        _ => recurse(|| value.map_children(|_, child| replace_copies(child, media, marker))),
    }
}
