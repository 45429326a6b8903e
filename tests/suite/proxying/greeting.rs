//! How `fetch` agrees on a protocol version, and learns whether there are tools.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::proxying::processes::scripted;

const FETCH: &str = "fetch -- sh server.sh";

fn result(id: u8, result: Value) -> String {
    json!({"id": id, "result": result}).to_string()
}

fn refusal(id: u8, supported: &[&str]) -> String {
    json!({"id": id, "error": {"code": -32022, "message": "No", "data": {"supported": supported}}}).to_string()
}

#[test]
fn an_unknown_version_is_refused() {
    let sandbox = scripted(&[&result(1, json!({"protocolVersion": "1999-01-01"})), ""]);
    sandbox.run(FETCH).assert_refused(&["unknown protocol version", "supports 1999-01-01", "2025-11-25"]);
    assert_eq!(sandbox.read("seen").trim().lines().count(), 1);
}

#[test]
fn the_versions_that_a_server_supports_are_shown() {
    let future = ["2098-01-01", "2099-01-01"];
    for answers in [
        [refusal(1, &future), refusal(2, &[])],
        [refusal(1, &[]), refusal(2, &future)],
        [refusal(1, &[]), result(2, json!({"supportedVersions": future}))],
    ] {
        scripted(&[&answers[0], &answers[1]]).run(FETCH).assert_refused(&["supports 2098-01-01, 2099-01-01"]);
    }
}

#[test]
fn an_older_version_that_a_refusal_offers_is_taken() {
    let sandbox = scripted(&[
        &refusal(1, &["2025-03-26", "2024-11-05"]),
        &result(2, json!({"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}})),
        "",
        &result(3, json!({"tools": [{"name": "a"}]})),
    ]);
    assert_eq!(sandbox.run(FETCH).json(), json!({"tools": [{"name": "a"}]}));
    assert!(sandbox.read("seen").lines().nth(1).unwrap().contains("2025-03-26"));
}

#[test]
fn a_server_without_the_capability_has_no_tools() {
    let prompts = json!({"capabilities": {"prompts": {}}});
    for answers in [[result(1, prompts.clone()), String::new()], [refusal(1, &["2026-07-28"]), result(2, prompts)]] {
        let sandbox = scripted(&[&answers[0], &answers[1], ""]);
        assert_eq!(sandbox.run(FETCH).json(), json!({"tools": []}));
        assert!(!sandbox.read("seen").contains("tools/list"));
    }
}
