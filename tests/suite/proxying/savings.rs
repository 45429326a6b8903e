//! The proxy's log, and `savings`.

use serde_json::{Value, json};

use super::proxy::{big, proxy};
use crate::support::{Sandbox, nested, reference_in, text_result};

/// Ten results of `tool` are cut, and the model fetches these lines of each.
fn work(sandbox: &Sandbox, tool: &str, fetches: &[&str]) {
    let proxy = proxy(|options| (options.name, options.log) = (Some("shop".into()), Some(sandbox.path("log"))));
    proxy.exchange("tools/list", json!({}), json!({"tools": [{"name": "deep", "inputSchema": nested(9, json!({}))}]}));
    for call in 0..10 {
        let text: String = (0..120).map(|line| format!("PRIVATE {call} has {line} tins of tea\n")).collect();
        let capped =
            proxy.exchange("tools/call", json!({"name": tool, "arguments": {"a": "PRIVATE"}}), text_result(&text));
        for lines in fetches {
            proxy.retrieve(json!({"ref": reference_in(&capped.to_string()), "lines": lines}));
        }
    }
}

#[test]
fn savings_add_up_the_log_and_point_out_a_tool_that_cutting_does_not_help() {
    let sandbox = Sandbox::new();
    work(&sandbox, "search", &[]);
    work(&sandbox, "read", &["1-60", "61-120"]);
    assert!(!sandbox.read("log").contains("PRIVATE"));

    let server = sandbox.run("savings --log log --format json").json()["servers"][0].take();
    let counts = ["tools_rewritten", "results_cut", "retrievals"].map(|key| server[key].clone());
    assert_eq!((&server["name"], Value::from(counts)), (&json!("shop"), json!([1, 20, 20])));
    let text = sandbox.run("savings --log log").stdout;
    assert!(text.contains("[tools.\"read\"]\n    results = \"pass\"") && !text.contains("search"), "{text}");
}

#[test]
fn a_log_that_cannot_be_used_is_named_and_a_torn_line_is_passed_over() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("savings --format json").json(), json!({"version": 1, "servers": []}));
    sandbox.run("savings --log absent").assert_refused(&["absent"]);
    sandbox.write("notes", "hello").run("savings --log notes").assert_refused(&["notes", "no line is an event"]);
    sandbox.write("new", r#"{"version": 2}"#).run("savings --log new").assert_refused(&["version 2"]);

    work(&sandbox, "read", &[]);
    let saved = format!("\u{FEFF}{}{{\"version\":1,\"ti", sandbox.read("log").replace('\n', "\r\n"));
    let run = sandbox.write("saved", saved).run("savings --log saved");
    assert!(run.stdout == sandbox.run("savings --log log").stdout && run.stderr.contains("passed over: 1"));
}

#[cfg(unix)]
#[test]
fn the_proxy_logs_to_the_cache_unless_told_not_to() {
    let sandbox = Sandbox::new();
    sandbox
        .write("reply", format!("{}\n", json!({"id": 1, "result": big()})))
        .write("server.sh", "read line; cat reply");
    for flags in ["--name a", "--name b --no-log", "--name c --log own"] {
        let call = r#"{"id":1,"method":"tools/call","params":{"name":"t"}}"#.to_owned() + "\n";
        sandbox.pipe(&format!("proxy {flags} --max-result-bytes 900 -- sh server.sh"), call);
    }
    let servers = sandbox.run("savings --format json").json()["servers"].take();
    assert!(servers[0]["name"] == "a" && servers[1].is_null() && sandbox.read("own").contains(r#""proxy":"c""#));
}
