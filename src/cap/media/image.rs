//! Encodes an image again within a size in bytes and pixels, and scales it only as far as that needs.

use std::io::Cursor;

use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig, STANDARD};
use base64::engine::{DecodePaddingMode, Engine};
use fast_image_resize::{FilterType, ResizeAlg, ResizeError, ResizeOptions, Resizer};
use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{
    DynamicImage, GenericImageView, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage, RgbaImage,
};

const MAX_PIXELS: u64 = 100_000_000;
/// Bounds the time that one result can take.
const MAX_PIXELS_IN_RESULT: u64 = 4 * MAX_PIXELS;
/// A filter that keeps text sharp takes 12 bytes a pixel, so a larger image is averaged first.
const MAX_FILTERED_PIXELS: u64 = 20_000_000;
/// Averaging sums a block of pixels in 32 bits, which a much larger block would overflow.
const MAX_AVERAGED_SIDE: u32 = 16;
const JPEG_QUALITY: u8 = 80;
/// A JPEG that takes this share of its limit is not worth making larger.
const GOOD_SHARE: f64 = 0.75;
/// An image with a shorter long side shows nothing.
const MIN_SIDE: u32 = 16;
const DECODER: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Why an image that is over a limit cannot be made to fit. The message is for the model.
#[derive(Debug, thiserror::Error)]
pub(super) enum ScaleError {
    #[error("the image is over a limit, and is broken or of a format that cannot be scaled")]
    Unreadable(#[from] ImageError),
    #[error("the image is over a limit, and could not be scaled")]
    Unscalable(#[from] ResizeError),
    #[error("the image has {0}x{1} pixels, too many to scale")]
    TooManyPixels(u32, u32),
    #[error("the image has {0}x{1} pixels, and no smaller version fits in {2} bytes")]
    NoFit(u32, u32, usize),
}

/// Width and height.
type Dimensions = (u32, u32);

pub(super) struct Scaled {
    pub bytes: Vec<u8>,
    pub mime_type: &'static str,
    original: Dimensions,
    size: Dimensions,
}

impl Scaled {
    pub fn base64(&self) -> String {
        STANDARD.encode(&self.bytes)
    }

    /// A model that points into the image needs the original's size.
    pub fn description(&self) -> String {
        let ((width, height), (new_width, new_height)) = (self.original, self.size);
        match self.original == self.size {
            true => format!("the image above was compressed to fit, and keeps its {width}x{height} pixels"),
            false => {
                format!("the image above was scaled to fit, from {width}x{height} to {new_width}x{new_height} pixels")
            }
        }
    }
}

/// `None` if the image, whose decoded size is `bytes`, fits as it is. One that is small and cannot be read does.
pub(super) fn fit(
    base64: &str,
    bytes: usize,
    max_bytes: usize,
    max_side: usize,
    decoded_pixels: &mut u64,
) -> Result<Option<Scaled>, ScaleError> {
    let unwrapped: Vec<u8> = base64.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    let file = DECODER.decode(unwrapped).unwrap_or_default();
    let mut reader = ImageReader::new(Cursor::new(&file)).with_guessed_format().map_err(ImageError::from)?;
    let mut limits = image::Limits::default();
    // Sixteen bits in each of four channels.
    limits.max_alloc = Some(MAX_PIXELS * 8);
    reader.limits(limits);
    let is_lossless = reader.format() != Some(ImageFormat::Jpeg);
    let max_side = u32::try_from(max_side).unwrap_or(u32::MAX).max(1);
    let mut decoder = match reader.into_decoder() {
        Ok(decoder) if bytes <= max_bytes && long_side(decoder.dimensions()) <= max_side => return Ok(None),
        Err(error) if bytes <= max_bytes && !matches!(error, ImageError::Limits(_)) => return Ok(None),
        decoder => decoder?,
    };
    let (width, height) = decoder.dimensions();
    if pixels((width, height)) > MAX_PIXELS.min(MAX_PIXELS_IN_RESULT.saturating_sub(*decoded_pixels)) {
        return Err(ScaleError::TooManyPixels(width, height));
    }
    *decoded_pixels += pixels((width, height));
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut image = DynamicImage::from_decoder(decoder)?;
    // A camera's note on which way is up does not survive the new encoding.
    image.apply_orientation(orientation);

    let original = image.dimensions();
    image = scaled(image, max_side)?;
    // PNG keeps text and transparency as they are, but is only worth trying if the file would shrink enough.
    let expected_bytes = bytes as f64 * pixels(image.dimensions()) as f64 / pixels(original).max(1) as f64;
    if is_lossless && expected_bytes <= max_bytes as f64 {
        let mut png = Cursor::new(Vec::new());
        if image.write_to(&mut png, ImageFormat::Png).is_ok() && png.get_ref().len() <= max_bytes {
            return Ok(Some(Scaled {
                bytes: png.into_inner(),
                mime_type: "image/png",
                original,
                size: image.dimensions(),
            }));
        }
    }
    let jpeg = jpeg_within(scaled(opaque(image), u16::MAX.into())?, max_bytes)?;
    let (bytes, size) = jpeg.ok_or(ScaleError::NoFit(original.0, original.1, max_bytes))?;
    Ok(Some(Scaled { bytes, mime_type: "image/jpeg", original, size }))
}

/// A JPEG of at most `max_bytes` that is not much smaller than it must be, with its size in pixels.
fn jpeg_within(image: DynamicImage, max_bytes: usize) -> Result<Option<(Vec<u8>, Dimensions)>, ScaleError> {
    let mut side = long_side(image.dimensions());
    let (mut best, mut too_long) = (None, side);
    loop {
        let smaller = (side < long_side(image.dimensions())).then(|| resized(&image, side)).transpose()?;
        let (attempt, mut bytes) = (smaller.as_ref().unwrap_or(&image), Vec::new());
        let (width, height) = attempt.dimensions();
        JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY).encode(
            attempt.as_bytes(),
            width,
            height,
            attempt.color().into(),
        )?;
        let share = bytes.len() as f64 / max_bytes as f64;
        if bytes.len() <= max_bytes {
            best = Some((bytes, (width, height)))
        } else {
            too_long = side
        }
        side = match best.as_ref().map(|(_, size)| long_side(*size)) {
            // The size of a file follows the area of its image, but grain makes this guess too low.
            None => (f64::from(side) / share.sqrt() * 0.95) as u32,
            Some(fitting) if (GOOD_SHARE..=1.0).contains(&share) || too_long - fitting <= fitting / 16 + 1 => {
                return Ok(best);
            }
            Some(fitting) => (f64::from(fitting) * f64::from(too_long)).sqrt().ceil() as u32,
        };
        if side < MIN_SIDE {
            return Ok(best);
        }
    }
}

fn scaled(image: DynamicImage, max_side: u32) -> Result<DynamicImage, ResizeError> {
    if long_side(image.dimensions()) <= max_side { Ok(image) } else { resized(&image, max_side) }
}

fn resized(image: &DynamicImage, side: u32) -> Result<DynamicImage, ResizeError> {
    let scale = f64::from(side) / f64::from(long_side(image.dimensions()));
    let [width, height] = [image.width(), image.height()].map(|it| ((f64::from(it) * scale).round() as u32).max(1));
    if pixels(image.dimensions()) <= MAX_FILTERED_PIXELS {
        return filtered(image, width, height);
    }
    let [min_width, min_height] = [image.width(), image.height()].map(|it| it / MAX_AVERAGED_SIDE);
    let averaged = image.thumbnail_exact(width.max(min_width), height.max(min_height));
    if averaged.dimensions() == (width, height) { Ok(averaged) } else { filtered(&averaged, width, height) }
}

fn filtered(image: &DynamicImage, width: u32, height: u32) -> Result<DynamicImage, ResizeError> {
    let has_alpha = image.color().has_alpha();
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear)).use_alpha(has_alpha);
    let mut small = RgbaImage::new(width, height);
    Resizer::new().resize(&image.to_rgba8(), &mut small, &options)?;
    let small = DynamicImage::from(small);
    Ok(match image.color().channel_count() {
        1 => small.into_luma8().into(),
        3 => small.into_rgb8().into(),
        _ => small,
    })
}

/// JPEG has no transparency, so a clear ground turns white, or black where all that is drawn would vanish on white.
fn opaque(image: DynamicImage) -> DynamicImage {
    if !image.color().has_alpha() {
        return image.into_rgb8().into();
    }
    let clear = image.into_rgba8();
    let mut drawn = clear.pixels().filter(|pixel| pixel[3] > 127).peekable();
    let is_pale = drawn.peek().is_some() && drawn.all(|pixel| pixel.0[..3].iter().all(|&level| level > 215));
    let ground = if is_pale { 0 } else { 255 };
    let flat = RgbImage::from_fn(clear.width(), clear.height(), |x, y| {
        let [red, green, blue, alpha] = clear.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|level| ((level * alpha + ground * (255 - alpha)) / 255) as u8))
    });
    flat.into()
}

fn long_side((width, height): Dimensions) -> u32 {
    width.max(height)
}

fn pixels((width, height): Dimensions) -> u64 {
    u64::from(width) * u64::from(height)
}

#[cfg(test)]
mod tests {
    use image::{GrayImage, Luma};

    use super::*;

    #[test]
    fn a_very_large_white_image_shrinks_to_a_white_pixel() {
        let image = GrayImage::from_raw(4500, 4500, vec![255; 4500 * 4500]).unwrap();
        assert_eq!(resized(&image.into(), 1).unwrap(), GrayImage::from_pixel(1, 1, Luma([255])).into());
    }
}
