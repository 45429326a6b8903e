//! The proxy and live input, with shell scripts for servers.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::support::{Sandbox, text_result};

const CALL: &str = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"t\"}}\n";

/// A sandbox whose `server.sh` reads a line before it prints each group of lines.
fn scripted(answers: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let step = |answer: &&str| format!("read -r line; echo \"$line\" >>seen; printf '%s\\n' '{answer}'\n");
    sandbox.write("server.sh", answers.iter().map(step).collect::<String>() + "exec sleep 60");
    sandbox
}

/// A proxy whose server has started a child that ignores SIGTERM and holds our standard error.
fn with_grandchild(sandbox: &Sandbox, then: &str) -> Child {
    sandbox.write("server.sh", format!("(trap '' TERM; echo up; exec sleep 600) &\n{then}"));
    let mut proxy = sandbox.command("proxy -- sh server.sh").spawn().unwrap();
    let mut line = String::new();
    BufReader::new(proxy.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "up\n");
    proxy
}

/// Standard error ends only when every process that holds it has.
fn status_once_all_have_ended(mut proxy: Child) -> Option<i32> {
    proxy.stderr.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
    proxy.wait().unwrap().code()
}

#[test]
fn a_server_killed_in_mid_call_leaves_an_error_and_its_status() {
    let sandbox = Sandbox::new();
    let run = sandbox
        .write("server.sh", "read line; echo dying >&2; printf '{\"half'; kill -9 $$")
        .pipe("proxy -- sh server.sh", CALL);
    let error: Value = serde_json::from_str(run.stdout.lines().nth(1).unwrap()).unwrap();
    assert_eq!(
        (run.code, &*run.stderr, &error["id"], &error["error"]["code"]),
        (137, "dying\n", &json!(1), &json!(-32000))
    );
    assert_eq!(sandbox.write("server.sh", "exit 7").run("proxy -- sh server.sh").code, 7);
    sandbox.run("proxy -- no-such-server").assert_refused(&["no-such-server: cannot start"]);
}

#[test]
fn the_server_and_its_children_end_with_the_client_a_signal_or_the_server() {
    let sandbox = Sandbox::new();
    let mut proxy = with_grandchild(&sandbox, "exec sleep 600");
    drop(proxy.stdin.take());
    assert_eq!(status_once_all_have_ended(proxy), Some(0));

    let proxy = with_grandchild(&sandbox, "exec sleep 600");
    assert!(Command::new("kill").arg(proxy.id().to_string()).status().unwrap().success());
    assert_eq!(status_once_all_have_ended(proxy), Some(143));

    let mut proxy = with_grandchild(&sandbox, "read line; exit 3");
    proxy.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    assert_eq!(status_once_all_have_ended(proxy), Some(3));
}

#[test]
fn a_50_mb_result_is_capped_and_stored() {
    let sandbox = Sandbox::new();
    let result = text_result("@")
        .to_string()
        .replace('@', &"0123456789 0123456789 0123456789 0123456789 0123\\n".repeat(1_000_000));
    sandbox.write("reply", format!("{{\"id\":1,\"result\":{result}}}\n")).write("server.sh", "read line; cat reply");
    let run = sandbox.pipe("proxy --max-result-bytes 3000 --store s -- sh server.sh", CALL);
    assert!(run.json()["result"].to_string().len() <= 3000);
    let stored = std::fs::read_dir(sandbox.path("s/v1")).unwrap().next().unwrap().unwrap();
    assert_eq!(stored.metadata().unwrap().len(), result.len() as u64);
}

#[test]
fn the_config_sets_limits_by_tool() {
    let sandbox = Sandbox::new();
    sandbox.write("reply", format!("{}\n", json!({"id": 1, "result": text_result(&"word ".repeat(999))})));
    sandbox.write("server.sh", "read line; cat reply");
    let size = |setting: &str| {
        sandbox.write("schemacap.toml", format!("[results]\nmax-bytes = 700\n[tools.t]\n{setting}"));
        sandbox.pipe("proxy -- sh server.sh", CALL).stdout.len() / 1000
    };
    assert_eq!(["", "max-result-bytes = 2900", "results = 'pass'"].map(size), [0, 2, 5]);
}

#[test]
fn a_live_server_is_read_through_its_noise_and_its_pages() {
    let sandbox = scripted(&[
        "Starting\n{\"method\":\"notifications/message\"}\n{\"id\":1,\"method\":\"ping\"}",
        r#"{"id":1,"result":{}}"#,
        "",
        r#"{"id":2,"result":{"tools":[{"name":"a", "inputSchema":{"maximum":1.50}}],"nextCursor":"x"}}"#,
        r#"{"id":3,"result":{"tools":[{"name":"b","inputSchema":{}}]}}"#,
    ]);
    let fetched = sandbox.run("fetch -- sh server.sh").stdout;
    assert_eq!(
        fetched,
        "{\"tools\":[\n{\"name\":\"a\", \"inputSchema\":{\"maximum\":1.50}},\n{\"name\":\"b\",\"inputSchema\":{}}\n]}\n"
    );
    assert!(sandbox.read("seen").contains(r#""cursor":"x""#));
    assert_eq!(
        sandbox.run("stats --tokenizer chars4 --format json -- sh server.sh").json()["tools"].as_array().unwrap().len(),
        2
    );
}

#[test]
fn a_server_without_a_handshake_is_read_too() {
    let sandbox = scripted(&[
        r#"{"id":1,"error":{"code":-32601}}"#,
        r#"{"id":2,"result":{}}"#,
        r#"{"id":3,"result":{"tools":[]}}"#,
    ]);
    assert_eq!(sandbox.run("check -- sh server.sh").code, 0);
    assert!(sandbox.read("seen").lines().last().unwrap().contains("2026-07-28"));
}

#[test]
fn a_looping_or_silent_server_is_an_error() {
    let page = |id: u8| json!({"id": id, "result": {"tools": [], "nextCursor": "same"}}).to_string();
    scripted(&[r#"{"id":1,"result":{}}"#, "", &page(2), &page(3)])
        .run("check -- sh server.sh")
        .assert_refused(&["sh: ", "loop"]);
    scripted(&[]).run("check --timeout 100ms -- sh server.sh").assert_refused(&["no answer to initialize"]);
}

#[test]
fn the_client_is_seen_to_leave_while_the_server_does_not_read() {
    let line = format!("{}\n", json!({"method": "notifications/x", "params": "x".repeat(500_000)}));
    assert_eq!(Sandbox::new().pipe("proxy -- sleep 600", line).code, 0);
}
