//! Images are made to fit, and other media pass as media.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{DynamicImage, GenericImageView, ImageFormat, Rgba, RgbaImage};
use schemacap::cap::{CapOptions, Capper, Limit};
use serde_json::{Value, json};

use crate::support::{Sandbox, reference_in};

/// Red with grain on the left, and clear on the right.
fn picture(width: u32, height: u32, format: ImageFormat) -> Vec<u8> {
    let grain = |x: u32, y: u32| ((x * 7919 + y * 104_729).wrapping_mul(2_654_435_761) >> 27) as u8;
    let pixel = |x, y| if x < width / 2 { Rgba([220 + grain(x, y), 0, 0, 255]) } else { Rgba([0; 4]) };
    let mut file = Cursor::new(Vec::new());
    DynamicImage::from(RgbaImage::from_fn(width, height, pixel)).write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn block(kind: &str, file: &[u8]) -> Value {
    json!({"type": kind, "mimeType": format!("{kind}/png"), "data": BASE64_STANDARD.encode(file)})
}

fn embedded(mime_type: &str, file: &[u8]) -> Value {
    json!({"type": "resource", "resource": {"uri": "file:///a", "mimeType": mime_type, "blob": BASE64_STANDARD.encode(file)}})
}

fn capped(result: &Value, max_bytes: usize, max_side: usize) -> Value {
    let mut options = CapOptions::default();
    (options.limit, options.store) = (Limit::bytes(9000), None);
    (options.max_media_bytes, options.max_image_side) = (max_bytes, Some(max_side));
    Capper::new(options).unwrap().cap_value(result.clone())
}

fn files_in(result: &Value) -> Vec<Vec<u8>> {
    let data =
        |block: &Value| BASE64_STANDARD.decode(block["data"].as_str().or(block["resource"]["blob"].as_str())?).ok();
    result["content"].as_array().unwrap().iter().filter_map(data).collect()
}

#[test]
fn an_image_with_too_long_a_side_is_scaled_and_its_size_is_told() {
    for format in [ImageFormat::Png, ImageFormat::Gif, ImageFormat::WebP] {
        let file = picture(40, 300, format);
        for result in [block("image", &file), embedded("image/png", &file)].map(|block| json!({"content": [block]})) {
            assert_eq!(capped(&result, 1 << 20, 300), result);
            let fitted = capped(&result, 1 << 20, 150);
            assert_eq!(image::load_from_memory(&files_in(&fitted)[0]).unwrap().dimensions(), (20, 150));
            assert!(fitted["content"][1]["text"].as_str().unwrap().contains("from 40x300 to 20x150"));
        }
    }
}

#[test]
fn an_image_with_too_many_bytes_is_compressed_before_it_is_scaled_and_what_is_clear_turns_white() {
    let result = json!({"content": [block("image", &picture(320, 200, ImageFormat::Png))]});
    for (max_bytes, is_scaled) in [(12_000, false), (1500, true)] {
        let fitted = capped(&result, max_bytes, 8000);
        let file = files_in(&fitted).remove(0);
        let image = image::load_from_memory(&file).unwrap();
        assert!(file.len() <= max_bytes && fitted["content"][0]["mimeType"] == "image/jpeg");
        assert_eq!(image.width() < 320, is_scaled);
        let (left, right) = (image.get_pixel(2, 2), image.get_pixel(image.width() - 2, 2));
        assert!(left[0] > 200 && left[1] < 40 && right[1] > 240, "{left:?} {right:?}");
    }
}

#[test]
fn white_grain_on_a_clear_ground_stays_visible_and_uses_most_of_its_limit() {
    let grain = |x: u32, y: u32| ((x * x * 7919 + y * y * 10_729 + x * y).wrapping_mul(2_654_435_761) >> 24) as u8;
    let mut file = Cursor::new(Vec::new());
    let image = RgbaImage::from_fn(300, 200, |x, y| Rgba([255, 255, 255, if x < 40 { 0 } else { grain(x, y) }]));
    image.write_to(&mut file, ImageFormat::Png).unwrap();
    let fitted = files_in(&capped(&json!({"content": [block("image", file.get_ref())]}), 5000, 8000)).remove(0);
    assert!((3500..=5000).contains(&fitted.len()), "{}", fitted.len());
    let image = image::load_from_memory(&fitted).unwrap();
    assert!(image.get_pixel(1, 1)[0] < 20 && image.get_pixel(image.width() / 2, 9)[0] > 40);
}

#[test]
fn scaling_keeps_the_colours_of_any_shape_and_kind_of_image() {
    let grey = |width, height| DynamicImage::from(RgbaImage::from_pixel(width, height, Rgba([90, 90, 90, 255])));
    // The clear columns hide a green that must not show.
    let striped = RgbaImage::from_fn(40, 40, |x, _| Rgba(if x % 2 == 0 { [90, 90, 90, 255] } else { [0, 255, 0, 0] }));
    for (image, size) in [
        (grey(30_000, 1).into_rgb8().into(), (10, 1)),
        (grey(1, 30_000).into_luma8().into(), (1, 10)),
        (grey(50, 25).into_rgba16().into(), (10, 5)),
        (DynamicImage::from(striped), (10, 10)),
    ] {
        let mut file = Cursor::new(Vec::new());
        image.write_to(&mut file, ImageFormat::Png).unwrap();
        let fitted = capped(&json!({"content": [block("image", file.get_ref())]}), 1 << 20, 10);
        let scaled = image::load_from_memory(&files_in(&fitted)[0]).unwrap();
        assert_eq!((scaled.dimensions(), scaled.color().has_alpha()), (size, image.color().has_alpha()));
        assert!(scaled.pixels().all(|(.., pixel)| pixel.0[..3].iter().all(|level| level.abs_diff(90) < 3)));
    }
}

#[test]
fn all_the_media_of_a_result_take_five_times_the_limit() {
    let file = picture(120, 80, ImageFormat::Png);
    let result = json!({"content": vec![block("image", &file); 12]});
    let files = files_in(&capped(&result, file.len(), 8000));
    assert!(files.len() == 12 && files.concat().len() <= 5 * file.len());
    let sounds = capped(&json!({"content": vec![block("audio", &[7; 1000]); 12]}), 1000, 8000);
    assert!(files_in(&sounds).len() == 5 && sounds.to_string().contains("too much media"));
}

#[test]
fn a_pdf_passes_as_media_and_any_other_blob_is_counted() {
    let pdf = json!({"content": [embedded("application/pdf", &[1; 60_000])]});
    assert!(capped(&pdf, 1 << 20, 8000) == pdf);
    assert!(
        files_in(&capped(&json!({"content": [embedded("application/zip", &[1; 60_000])]}), 1 << 20, 8000)).is_empty()
    );
}

#[test]
fn a_broken_image_over_a_limit_becomes_a_note_and_its_original_is_kept() {
    let sandbox = Sandbox::new();
    let result = json!({"content": [block("image", &picture(300, 20, ImageFormat::Png)[..80])]}).to_string();
    assert_eq!(sandbox.pipe("cap", &result).stdout, result);
    let note = sandbox.pipe("cap --max-image-side 100", &result).stdout;
    assert!(note.contains("broken") && !note.contains("iVBOR"), "{note}");
    assert_eq!(sandbox.run(&format!("retrieve {}", reference_in(&note))).stdout, result);
}

#[test]
fn a_copy_of_an_image_goes_without_a_notice_of_a_cut() {
    let content = json!([block("image", &picture(200, 100, ImageFormat::Png))]);
    let fitted = capped(&json!({"content": content, "structuredContent": {"content": content}}), 1 << 20, 8000);
    assert!(fitted["content"] == content && !fitted.to_string().contains("[schemacap"));
    assert!(fitted["structuredContent"].to_string().len() < 200);
}
