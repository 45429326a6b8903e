//! In front of a command, whose input and output are named pipes that the test holds.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use super::caller::{Listening, hello, modern, retrieval};
use crate::proxying::http::mock::{notification, ping, request, response};
use crate::support::{test_log, text_result};

struct Process(BufReader<File>, File);

fn start(flags: &str) -> Listening {
    let proxy = Listening::start(flags, |command| {
        command.args(["--", "sh", "-c", "cat from-test & exec cat > to-test"]);
    });
    let pipes = ["from-test", "to-test"].map(|name| proxy.sandbox.path(name));
    assert!(std::process::Command::new("mkfifo").args(pipes).status().unwrap().success());
    proxy
}

impl Process {
    /// Waits for the proxy to start the command.
    fn of(proxy: &Listening) -> Self {
        let input = File::open(proxy.sandbox.path("to-test")).unwrap();
        Self(BufReader::new(input), File::options().write(true).open(proxy.sandbox.path("from-test")).unwrap())
    }

    fn with_session(proxy: &Listening) -> (Self, String) {
        let (mut reply, mut process) = (proxy.post("", &hello()), Self::of(proxy));
        assert_eq!(process.read(), hello());
        process.write(&response(0, json!({})));
        (process, reply.session())
    }

    /// Null at the end of the input.
    fn read(&mut self) -> Value {
        (&mut self.0).lines().next().map_or(Value::Null, |line| serde_json::from_str(&line.unwrap()).unwrap())
    }

    fn write(&mut self, message: &Value) {
        writeln!(self.1, "{message}").unwrap();
    }

    fn answer(&mut self, result: Value) {
        let id = self.read()["id"].take();
        self.write(&response(id, result));
    }
}

fn progress(token: &Value) -> Value {
    notification("notifications/progress", json!({"progressToken": token, "progress": 1}))
}

#[test]
fn each_message_of_a_session_finds_its_stream() {
    let proxy = start("");
    let (mut process, session) = Process::with_session(&proxy);
    let changed = notification("notifications/tools/list_changed", json!({}));
    process.write(&changed);
    let mut standing = proxy.send("GET", &session, "");
    assert_eq!(standing.message(), changed);

    let call = |id| request(id, "tools/call", json!({"name": "t", "_meta": {"progressToken": format!("p{id}")}}));
    let [mut first, mut second] = [1, 2].map(|id| (proxy.post(&session, &call(id)), process.read()).0);
    assert_eq!(proxy.post(&session, &call(1)).refusal(), (400, -32600));
    let question = request(1, "roots/list", json!({}));
    [&progress(&json!("p1")), &changed, &question].into_iter().for_each(|message| process.write(message));
    assert_eq!([first.message(), standing.message(), second.message()], [progress(&json!("p1")), changed, question]);
    assert_eq!(proxy.post(&session, &response(1, json!({"roots": []}))).status(), 202);
    assert_eq!(process.read(), response(1, json!({"roots": []})));

    drop(second);
    process.write(&response(1, text_result("one")));
    assert_eq!([first.message(), first.message()], [response(1, text_result("one")), Value::Null]);
    assert_eq!(proxy.send("DELETE", &session, "").status(), 200);
    // No cancellation came for the call whose client left.
    assert_eq!([process.read(), standing.message()], [Value::Null, Value::Null]);
    assert_eq!(proxy.post(&session, &ping(3)).status(), 404);
}

#[test]
fn stateless_clients_may_choose_the_same_ids_and_cancel_by_leaving() {
    let proxy = start("");
    let mut call = modern(7, "tools/call", json!({"name": "t"}));
    call["params"]["_meta"]["progressToken"] = json!("mine");
    let (mut first, mut process) = (proxy.ask("", &call), Process::of(&proxy));
    let (one, mut second, two) = (process.read(), proxy.ask("", &call), process.read());
    assert_ne!(one["id"], two["id"]);
    process.write(&progress(&two["params"]["_meta"]["progressToken"]));
    assert_eq!(second.message(), progress(&json!("mine")));

    let stranger = notification("notifications/cancelled", json!({"requestId": one["id"]}));
    assert_eq!(proxy.ask("", &stranger).status(), 202);
    drop(second);
    assert_eq!(process.read(), notification("notifications/cancelled", json!({"requestId": two["id"]})));
    process.write(&response(one["id"].clone(), text_result(&test_log("FAIL"))));
    let capped = first.message();
    assert!(capped["id"] == 7 && capped.to_string().len() < 2100, "{capped}");
    let found = proxy.ask("", &modern(7, "tools/call", retrieval(&capped))).message();
    assert!(found["id"] == 7 && found.to_string().contains("case 900 ("), "{found}");
}

#[test]
fn a_subscription_keeps_its_id_and_ends_in_good_order() {
    const KEY: &str = "io.modelcontextprotocol/subscriptionId";
    let mut proxy = start("");
    let (mut stream, mut process) = (proxy.ask("", &modern(9, "subscriptions/listen", json!({}))), Process::of(&proxy));
    let id = process.read()["id"].take();
    process.write(&notification("notifications/message", json!({"data": "for somebody else"})));
    process.write(&notification("notifications/subscriptions/acknowledged", json!({"_meta": {KEY: id}})));
    assert_eq!(stream.message()["params"]["_meta"][KEY], 9);
    proxy.terminate();
    assert_eq!(stream.message(), response(9, json!({"resultType": "complete", "_meta": {KEY: 9}})));
    assert_eq!(proxy.child.wait().unwrap().code(), Some(0));
}

#[test]
fn a_stateless_error_has_its_status_and_listed_headers_are_checked() {
    let proxy = start("");
    let (mut listed, mut process) = (proxy.ask("", &modern(1, "tools/list", json!({}))), Process::of(&proxy));
    let schema = json!({"type": "object", "properties": {"n": {"type": "integer", "x-mcp-header": "N"}}});
    process.answer(json!({"tools": [{"name": "t", "inputSchema": schema}]}));
    assert_eq!(listed.status(), 200);
    let call = modern(1, "tools/call", json!({"name": "t", "arguments": {"n": 42}}));
    for header in ["", "Mcp-Param-N: 43\n", "Mcp-Param-N: 42\nMcp-Param-N: 43\n", "Mcp-Param-N: =?base64?!?=\n"] {
        assert_eq!(proxy.ask(header, &call).refusal(), (400, -32020), "{header}");
    }
    let discover = modern(1, "server/discover", json!({}));
    for (header, message, code, expected) in [
        ("Mcp-Param-N: 42.0\n", &call, -32601, (404, -32601)),
        ("Mcp-Param-N: =?base64?NDI=?=\n", &call, -32021, (400, -32021)),
        ("Mcp-Param-N: 42\n", &call, -32602, (200, -32602)),
        ("", &discover, -32022, (400, -32022)),
        ("", &discover, -32601, (400, -32600)),
    ] {
        let (mut reply, id) = (proxy.ask(header, message), process.read()["id"].take());
        process.write(&json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": "no"}}));
        assert_eq!(reply.refusal(), expected);
    }
}

#[test]
fn a_signal_lets_a_call_finish_even_if_it_needs_its_client() {
    let mut proxy = start("--drain-timeout 10m");
    let (mut process, session) = Process::with_session(&proxy);
    let mut call = proxy.post(&session, &request(1, "tools/call", json!({"name": "t"})));
    process.read();
    proxy.terminate();
    while proxy.post("", &ping(2)).status() != 503 {}
    process.write(&request(5, "roots/list", json!({})));
    assert_eq!(call.message()["id"], 5);
    assert_eq!(proxy.post(&session, &response(5, json!({}))).status(), 202);
    assert_eq!(process.read()["id"], 5);
    process.write(&response(1, text_result("done")));
    assert_eq!(call.message(), response(1, text_result("done")));
    assert_eq!((process.read(), proxy.child.wait().unwrap().code()), (Value::Null, Some(0)));
}

#[test]
fn a_call_that_outlasts_the_drain_gets_an_error() {
    let mut proxy = start("--drain-timeout 0");
    let (mut process, session) = Process::with_session(&proxy);
    let (mut call, _) = (proxy.post(&session, &ping(1)), process.read());
    proxy.terminate();
    assert_eq!((call.refusal(), proxy.child.wait().unwrap().code()), ((200, -32603), Some(143)));
}

#[test]
fn an_idle_session_ends_with_its_process() {
    let proxy = start("--idle-timeout 0");
    let (mut process, session) = Process::with_session(&proxy);
    assert_eq!((process.read(), proxy.post(&session, &ping(1)).status()), (Value::Null, 404));
}

#[test]
fn a_server_that_ends_or_cannot_start_is_an_error() {
    for (program, status) in [("true", None), ("./absent", Some(502))] {
        let (given, code) = Listening::start(&format!("-- {program}"), |_| {}).post("", &hello()).refusal();
        assert!(code == -32603 && status.is_none_or(|status| status == given), "{program}: {given}, {code}");
    }
}
