//! Whatever the two sides send, one line gives one line, and only answers to our requests change.
#![no_main]

use schemacap::cap::Limit;
use schemacap::proxy::{ProxyOptions, Session};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut options = ProxyOptions::default();
    (options.limits.max_depth, options.reply_budget) = (Some(3), Some(Limit::bytes(900)));
    options.cap.iter_mut().for_each(|cap| (cap.limit, cap.store) = (Limit::bytes(Limit::MIN_BYTES), None));
    let session = Session::new(options, |_| {}).unwrap();
    let is_json = |line: &[u8]| serde_json::from_slice::<serde_json::Value>(line).is_ok();
    let mut has_asked = false;
    for (index, line) in bytes.split(|&byte| byte == b'\n').enumerate() {
        if index % 2 == 0 {
            let routed = session.from_client(line);
            assert!(routed.to_client.is_some() || routed.to_server.as_deref() == Some(line));
            assert!(routed.to_client.is_none_or(|answer| answer.iter().filter(|&&byte| byte == b'\n').count() == 1));
            has_asked |= line.contains(&b'{');
        } else {
            let passed = session.from_server(line);
            assert!(!passed.contains(&b'\n') && (!is_json(line) || is_json(&passed)));
            assert!(
                has_asked || &*passed == line || line.windows(5).any(|word| word == b"tasks") || line.contains(&b'\\')
            );
        }
    }
});
