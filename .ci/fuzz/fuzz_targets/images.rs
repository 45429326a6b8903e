//! Any bytes as an image: no panic, and what comes back is within the limit and passes a second time as it is.
#![no_main]

use base64::prelude::{BASE64_STANDARD, Engine};
use schemacap::cap::{CapOptions, Capper};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let max_bytes = 400 + bytes.len() % 5 * 1000;
    let mut options = CapOptions::default();
    (options.store, options.max_media_bytes, options.max_image_side) = (None, max_bytes, Some(1 + bytes.len() % 40));
    let capper = Capper::new(options).unwrap();

    let image = json!({"type": "image", "mimeType": "image/png", "data": BASE64_STANDARD.encode(bytes)});
    let fitted = capper.cap_value(json!({"content": [image]}));
    let data = fitted["content"][0]["data"].as_str().unwrap_or_default();
    assert!(BASE64_STANDARD.decode(data).unwrap().len() <= max_bytes);
    assert_eq!(capper.cap_value(fitted.clone()), fitted);
});
