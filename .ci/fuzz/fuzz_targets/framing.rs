//! Whatever the two sides send, one line gives one line, and only answers about tools and tasks change.
#![no_main]

use schemacap::cap::Limit;
use schemacap::proxy::{ProxyOptions, Session};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut options = ProxyOptions::default();
    (options.limits.max_depth, options.reply_budget) = (Some(3), Some(Limit::bytes(900)));
    options.cap.iter_mut().for_each(|cap| (cap.limit, cap.store) = (Limit::bytes(Limit::MIN_BYTES), None));
    let session = Session::new(options, |_| {}).unwrap();
    // The ids of requests whose answer may change, and whether `serde_json` may have missed one.
    let (mut asked, mut is_unsure) = (Vec::new(), false);
    for (index, line) in bytes.split(|&byte| byte == b'\n').enumerate() {
        let read = messages(line);
        if index % 2 == 0 {
            let routed = session.from_client(line);
            assert!(routed.to_client.is_some() || routed.to_server.as_deref() == Some(line));
            assert!(routed.to_client.is_none_or(|answer| answer.iter().filter(|&&byte| byte == b'\n').count() == 1));
            is_unsure |= read.is_none() && line.windows(6).any(|word| word == b"method" || word.starts_with(b"\\u"));
            let may_change =
                |method: &str| matches!(method, "tools/list" | "tools/call" | "tasks/result" | "tasks/get");
            let requests = read.iter().flatten().filter(|message| message["method"].as_str().is_some_and(may_change));
            asked.extend(requests.map(|request| request["id"].clone()));
            continue;
        }
        let passed = session.from_server(line);
        assert!(!passed.contains(&b'\n'));
        // A reply with a comment or `NaN` is no JSON, but is read and may be capped.
        assert!(if is_json(line) { is_json(&passed) } else { *passed == *line || is_unsure || !asked.is_empty() });
        let (Some(before), Some(after)) = (read, messages(&passed)) else { continue };
        assert_eq!(before.len(), after.len());
        let mut may_differ = false;
        for (mut before, mut after) in before.into_iter().zip(after) {
            let editable = match before["method"].as_str() {
                Some(method) => (method == "notifications/tasks").then_some("/params"),
                None => (asked.iter().any(|id| is_alike(id, &before["id"])) || is_unsure).then_some(""),
            };
            for pointer in editable.iter().flat_map(|holder| [format!("{holder}/result"), format!("{holder}/error")]) {
                may_differ = true;
                assert_eq!(
                    before.pointer_mut(&pointer).map(Value::take).is_some(),
                    after.pointer_mut(&pointer).map(Value::take).is_some()
                );
            }
            assert_eq!(before, after);
        }
        assert!(may_differ || *passed == *line);
    }
});

/// Unlike `messages`, this takes any depth, any number and lone surrogates.
fn is_json(line: &[u8]) -> bool {
    serde_json::from_str::<&serde_json::value::RawValue>(&String::from_utf8_lossy(line)).is_ok()
}

fn messages(line: &[u8]) -> Option<Vec<Value>> {
    match serde_json::from_str(&String::from_utf8_lossy(line)).ok()? {
        Value::Array(batch) => Some(batch),
        message => Some(vec![message]),
    }
}

/// A reply may spell a number as a string, or the other way round.
fn is_alike(asked: &Value, given: &Value) -> bool {
    let number = |id: &Value| id.as_f64().or_else(|| id.as_str()?.trim().parse().ok());
    asked == given || (number(asked).is_some() && number(asked) == number(given))
}
