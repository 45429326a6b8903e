//! Any text, repeated until it is over a limit with space for an outline: no panic, and the limit is hard.
#![no_main]

use schemacap::cap::{CapOptions, Capper, Limit};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let limit = 1200 + bytes.len() % 5 * 500;
    let mut options = CapOptions::default().with_limit(Limit::bytes(limit));
    options.store = None;
    let text = bytes.repeat(1 + 2 * limit / bytes.len().max(1));
    let capped = Capper::new(options).unwrap().cap_text(&text);
    assert!(capped.bytes.len() <= limit && (bytes.is_empty() || str::from_utf8(&capped.bytes).is_ok()));
});
