//! The limit is hard, JSON stays JSON, and what is not cut comes back byte for byte.
#![no_main]

use schemacap::cap::{CapOptions, Capper, Limit};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Each `~` repeats what stands since the previous one, so that short inputs are over the limit.
    let parts = bytes.split(|&byte| byte == b'~').enumerate();
    let input: Vec<u8> = parts.flat_map(|(index, part)| part.repeat(if index % 2 == 1 { 60 } else { 1 })).collect();
    let limit = Limit::MIN_BYTES + bytes.len() % 7 * 150;
    let mut options = CapOptions::default();
    (options.limit, options.store, options.max_media_bytes) = (Limit::bytes(limit), None, 0);
    let capper = Capper::new(options).unwrap();

    let text = capper.cap_text(&input);
    assert!(text.bytes.len() <= limit && (text.is_cut || text.bytes == input));
    if let Ok(json) = capper.cap_json("fuzz", &input) {
        let is_reply = String::from_utf8_lossy(&json.bytes).contains("\"jsonrpc\"");
        assert!(if json.is_cut { is_reply || json.bytes.len() <= limit } else { json.bytes == input });
        assert!(!capper.cap_json("again", &json.bytes).unwrap().is_cut);
    }
});
