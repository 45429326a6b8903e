//! The proxy and live input, with shell scripts for servers.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command};
use std::time::Duration;

use schemacap::Server;
use schemacap::proxy::{ProxyOptions, Session};
use serde_json::{Value, json};

use crate::support::{Sandbox, text_result};

const CALL: &str = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"t\"}}\n";

/// A sandbox whose `server.sh` reads a line before it prints each group of lines.
pub fn scripted(answers: &[&str]) -> Sandbox {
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
        (137, "dying\n", &json!(1), &json!(-32603))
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
    let stored = sandbox.run(&format!("retrieve {} --store s", crate::support::reference_in(&run.stdout))).stdout;
    assert!(stored == result);
}

#[test]
fn the_config_sets_limits_by_tool() {
    let sandbox = Sandbox::new();
    sandbox.write("reply", format!("{}\n", json!({"id": 1, "result": text_result(&"word ".repeat(999))})));
    sandbox.write("server.sh", "read line; cat reply");
    let size = |setting: &str| {
        sandbox.write("schemacap.toml", format!("[results]\nmax-bytes = 700\n[tools.t]\n{setting}"));
        sandbox.pipe("proxy --config schemacap.toml -- sh server.sh", CALL).stdout.len() / 1000
    };
    assert_eq!(["", "max-result-bytes = 2900", "results = 'pass'"].map(size), [0, 2, 5]);
}

#[test]
fn the_proxy_passes_over_a_configuration_that_it_finds() {
    let sandbox = Sandbox::new();
    sandbox.write("reply", format!("{}\n", json!({"id": 1, "result": text_result("mail")})));
    for found in ["hide = ['t']", "not toml ["] {
        let run = sandbox
            .write("schemacap.toml", found)
            .write("server.sh", "read line; cat reply")
            .pipe("proxy -- sh server.sh", CALL);
        assert_eq!((run.stdout, run.stderr.matches("schemacap.toml").count()), (sandbox.read("reply"), 1));
    }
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
    assert_eq!(sandbox.run("check --skip-unknown -- sh server.sh").code, 0);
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

#[test]
fn a_signal_ends_fetch_while_nobody_reads_its_output() {
    use std::os::unix::process::ExitStatusExt;

    let page = json!({"id": 2, "result": {"tools": [{"name": "t", "description": "x".repeat(2 << 20)}]}});
    let sandbox = scripted(&[r#"{"id":1,"result":{}}"#, "", &page.to_string()]);
    for signal in [2, 15] {
        let mut fetch = sandbox.command("fetch -- sh server.sh").spawn().unwrap();
        fetch.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        assert!(Command::new("kill").args([format!("-{signal}"), fetch.id().to_string()]).status().unwrap().success());
        assert_eq!(fetch.wait().unwrap().signal(), Some(signal));
    }
}

#[test]
fn a_signal_ends_the_proxy_while_nobody_reads_its_output() {
    let sandbox = Sandbox::new();
    let mut proxy = sandbox.command("proxy -- yes").spawn().unwrap();
    proxy.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    assert!(Command::new("kill").arg(proxy.id().to_string()).status().unwrap().success());
    assert_eq!(status_once_all_have_ended(proxy), Some(143));
}

#[test]
fn the_proxy_reads_and_writes_plain_files() {
    let sandbox = Sandbox::new();
    let input = std::fs::File::open(sandbox.write("in", CALL).path("in")).unwrap();
    let output = std::fs::File::create(sandbox.path("out")).unwrap();
    let server = ["sh", "-c", r#"read line; echo '{"id":1,"result":{}}'"#];
    assert!(sandbox.command("proxy --").args(server).stdin(input).stdout(output).status().unwrap().success());
    assert_eq!(sandbox.read("out"), "{\"id\":1,\"result\":{}}\n");
}

fn session() -> Session {
    let mut options = ProxyOptions::default();
    options.cap = None;
    Session::new(options, |_| {}).unwrap()
}

#[tokio::test]
async fn the_blocking_functions_work_inside_a_runtime() {
    let script = r#"read a; echo '{"id":1,"result":{}}'; read b; read c; echo '{"id":2,"result":{"tools":[{}]}}'"#;
    let reports = std::rc::Rc::new(std::cell::Cell::new(0));
    let listed = Server::command("sh", ["-c", script]).list_tools(Duration::MAX, |_| reports.set(reports.get() + 1));
    assert_eq!((&*listed.unwrap(), reports.get() > 0), ("{\"tools\":[\n{}\n]}\n", true));

    let (output, writer) = std::io::pipe().unwrap();
    let status = session().run(&Server::command("sh", ["-c", "cat; exit 4"]), &b"hello\n"[..], writer).unwrap();
    assert_eq!((status, &*std::io::read_to_string(output).unwrap()), (4, "hello\n"));
}

#[test]
fn another_thread_can_interrupt_a_run() {
    let server = Server::command("sh", ["-c", "echo up; exec sleep 600"]);
    let ((input, _open), (mut output, writer)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    std::thread::scope(|scope| {
        let run = scope.spawn(|| session().run(&server, BufReader::new(input), writer));
        output.read_exact(&mut [0]).unwrap();
        server.interrupt(2);
        assert_eq!(run.join().unwrap().unwrap(), 130);
    });
}

#[test]
fn a_finding_names_the_live_server_and_the_proxy_that_fixes_it() {
    let sandbox = scripted(&[
        r#"{"id":1,"result":{"serverInfo":{"name":"weather"}}}"#,
        "",
        r#"{"id":2,"result":{"tools":[{"name":"a","inputSchema":{"type":"object"}}]}}"#,
    ]);
    let report = sandbox.run("check --profile openai -- sh server.sh a&b").stdout;
    assert!(report.contains("--> <server weather>:"), "{report}");
    assert!(
        report.contains("help: schemacap proxy --name weather --profile openai -- sh server.sh 'a&b'\n"),
        "{report}"
    );
}
