//! The proxy as an HTTP server: what it refuses, and what it does in front of a URL.

mod caller;
#[cfg(unix)]
mod command;

use std::io::Read;
use std::sync::mpsc::Receiver;

use serde_json::{Value, json};

use crate::proxying::http::mock::{PATIENCE, Request, SECRET, mock, notification, ping, request, response, stateless};
use crate::support::{Sandbox, test_log, text_result};
use caller::{Listening, hello, modern, retrieval};

const ALICE: &str = "Authorization: Bearer alice\n";
const BOB: &str = "Authorization: Bearer bob\n";
const CHALLENGE: &str = r#"Bearer error="insufficient_scope", scope="logs""#;

struct Hosted(Receiver<Request>);

fn start(flags: &str) -> (Listening, Hosted) {
    let (origin, requests) = mock();
    (Listening::start(&format!("{flags} --url {origin}/mcp"), |_| {}), Hosted(requests))
}

impl Hosted {
    fn next(&self) -> Request {
        self.0.recv_timeout(PATIENCE).unwrap()
    }

    fn open(&self, proxy: &Listening, headers: &str, id: &str) -> String {
        let mut reply = proxy.post(headers, &hello());
        self.next().json(&format!("200 OK\r\nMcp-Session-Id: {id}"), &response(0, json!({})));
        reply.session()
    }

    fn deny(&self, status: &str) {
        self.next().reply(&format!("{status}\r\nWWW-Authenticate: {CHALLENGE}"), "");
    }
}

fn is_found(answer: &Value) -> bool {
    answer.to_string().contains("case 900 (")
}

#[test]
fn a_bad_request_reaches_no_server() {
    let (proxy, server) = start("--max-body-bytes 500 --allow-host mcp.test");
    let (hello, large) = (hello().to_string(), request(1, "ping", json!({"a": "a".repeat(500)})).to_string());
    for (method, headers, body, expected) in [
        ("POST", "Origin: https://foreign.test\n", hello.as_str(), (403, -32600)),
        ("POST", "Host: foreign.test\n", &hello, (403, -32600)),
        ("POST", "Content-Type: text/plain\n", &hello, (415, -32600)),
        ("POST", "", &large, (413, -32600)),
        ("POST", "Host: mcp.test\nOrigin: https://mcp.test\n", "{", (400, -32700)),
        ("POST", "", &format!("[{hello}]"), (400, -32600)),
        ("POST", "", r#"{"id":1,"id":2,"method":"initialize"}"#, (400, -32600)),
        ("POST", "", r#"{"id":null,"method":"initialize"}"#, (400, -32600)),
        ("POST", "", r#"{"id":1,"method":"ping"}"#, (400, -32600)),
        ("POST", "Mcp-Session-Id: none\n", r#"{"id":1,"method":"ping"}"#, (404, -32600)),
        ("DELETE", "Mcp-Session-Id: none\nMcp-Protocol-Version: 1999-01-01\n", "", (400, -32600)),
        ("GET", "", "", (405, -32600)),
        ("PUT", "", "", (405, -32600)),
    ] {
        assert_eq!(proxy.send(method, headers, body).refusal(), expected, "{method} {headers}{body}");
    }
    let call = modern(1, "tools/call", json!({"name": "t"}));
    for headers in [
        "Mcp-Method: tools/call\nMcp-Name: t\n",
        "Mcp-Protocol-Version: 2025-11-25\nMcp-Method: tools/call\nMcp-Name: t\n",
        "Mcp-Protocol-Version: 2026-07-28\nMcp-Method: tools/list\nMcp-Name: t\n",
        "Mcp-Protocol-Version: 2026-07-28\nMcp-Method: tools/call\n",
    ] {
        assert_eq!(proxy.post(headers, &call).refusal(), (400, -32020), "{headers}");
    }
    for message in [ping(1), stateless(1, "tools/list", json!({}))] {
        assert_eq!(proxy.ask("", &message).refusal(), (400, -32602), "{message}");
    }
    assert!(server.0.try_recv().is_err());
}

#[test]
fn bad_flags_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("proxy --listen 99999 -- server").assert_refused(&["cannot listen on 127.0.0.1:99999"]);
    sandbox.run("proxy --listen 0 --allow-host https://a.test -- server").assert_refused(&["no scheme"]);
}

#[test]
fn a_denial_passes_with_its_challenge_and_takes_no_place() {
    let (proxy, server) = start("--max-sessions 1");
    for (status, is_stateless) in [(401, false), (403, true), (401, true)] {
        let list = modern(1, "tools/list", json!({}));
        let mut reply = if is_stateless { proxy.ask(BOB, &list) } else { proxy.post("", &hello()) };
        server.deny(&format!("{status} No"));
        assert_eq!((reply.status(), reply.header("www-authenticate").as_deref()), (status, Some(CHALLENGE)));
        assert_eq!(reply.header("mcp-session-id"), None);
    }
    let session = server.open(&proxy, ALICE, "theirs");
    assert_eq!(proxy.post("", &hello()).refusal(), (503, -32603));

    let (mut deleted, request) = (proxy.send("DELETE", &(session + ALICE), ""), server.next());
    assert_eq!((request.line.as_str(), request.header("mcp-session-id")), ("DELETE /mcp", Some("theirs")));
    assert_eq!(request.header("authorization"), Some("Bearer alice"));
    request.reply("200 OK", "");
    assert_eq!(deleted.status(), 200);
    server.open(&proxy, BOB, "next");
}

#[test]
fn a_reference_is_for_its_session_and_a_credential_that_the_server_takes() {
    let (proxy, server) = start("");
    let [own, other] = ["one", "two"].map(|id| server.open(&proxy, ALICE, id));
    let mut reply = proxy.post(&format!("{own}{ALICE}"), &request(1, "tools/call", json!({"name": "t"})));
    server.next().result(text_result(&test_log("FAIL")));
    let retrieve = request(2, "tools/call", retrieval(&reply.message()));
    assert!(is_found(&proxy.post(&format!("{own}{ALICE}"), &retrieve).message()));
    assert!(!is_found(&proxy.post(&format!("{other}{ALICE}"), &retrieve).message()));

    let mut denied = proxy.post(&own, &retrieve);
    server.deny("401 No");
    assert_eq!(denied.status(), 401);
    let mut renewed = proxy.post(&format!("{own}Authorization: Bearer renewed\n"), &retrieve);
    server.next().result(json!({}));
    assert!(is_found(&renewed.message()));

    let mut expired = proxy.post(&own, &ping(3));
    server.next().reply("404 Not Found", "");
    assert_eq!([expired.status(), proxy.post(&own, &ping(4)).status()], [404, 404]);
}

#[test]
fn a_filter_is_answered_over_http() {
    let (proxy, server) = start("");
    let session = server.open(&proxy, "", "one");
    let mut reply = proxy.post(&session, &request(1, "tools/call", json!({"name": "t"})));
    server.next().result(text_result(&test_log("FAIL")));
    let mut params = retrieval(&reply.message());
    params["arguments"]["jq"] = json!(r#"split("\n")[899]"#);
    let answer = proxy.post(&session, &request(2, "tools/call", params)).message();
    assert_eq!(answer["result"], text_result("1:PASS case 900 (60 ms)\n"));
}

#[test]
fn each_credential_has_its_own_references_and_budget() {
    let (proxy, server) = start("--reply-bytes 2000 --reply-gap 1h");
    let call = |credential: &str, failure: &str| {
        let mut reply = proxy.ask(credential, &modern(40, "tools/call", json!({"name": "t"})));
        server.next().result(text_result(&test_log(failure)));
        reply.message()
    };
    let answers = [call(ALICE, "FAIL a"), call(ALICE, "FAIL b"), call(BOB, "FAIL c")];
    assert_eq!(answers.each_ref().map(|answer| answer.to_string().len() > 1200), [true, false, true]);
    assert_eq!(answers[0]["id"], 40);
    let retrieve = modern(1, "tools/call", retrieval(&answers[0]));
    assert_eq!([ALICE, BOB, ""].map(|who| is_found(&proxy.ask(who, &retrieve).message())), [true, false, false]);
}

#[test]
fn a_resumed_stream_is_capped_too() {
    let (proxy, server) = start("");
    let session = server.open(&proxy, "", "one");
    let mut first = proxy.post(&session, &request(1, "tools/call", json!({"name": "t"})));
    server.next().events("retry: 500\nid: e1\n\n");
    assert_eq!(first.lines().collect::<Vec<_>>().join("|"), "retry: 500||id: e1|event: message|data: |");

    let (mut second, resumed) = (proxy.send("GET", &(session + "Last-Event-ID: e1\n"), ""), server.next());
    assert_eq!(resumed.header("last-event-id"), Some("e1"));
    resumed.events(&format!("id: e2\ndata: {}\n\n", response(1, text_result(&test_log("FAIL")))));
    let answer = second.message();
    assert!(answer["id"] == 1 && answer.to_string().len() < 2100, "{answer}");
}

#[test]
fn a_stateless_stream_that_either_side_closes_is_closed_for_the_other() {
    let (proxy, server) = start("");
    let mut call = modern(8, "tools/call", json!({"name": "t"}));
    call["params"]["_meta"]["progressToken"] = json!("mine");
    let (mut reply, sent) = (proxy.ask("Mcp-Param-Region: eu\nX-Other: b\n", &call), server.next());
    assert_eq!((sent.header("mcp-param-region"), sent.header("x-other")), (Some("eu"), None));
    let progress = |token| notification("notifications/progress", json!({"progressToken": token}));
    let event = format!("data: {}\n\n", progress(sent.body["params"]["_meta"]["progressToken"].clone()));
    let mut socket = sent.events(&event);
    assert_eq!(reply.message(), progress(json!("mine")));
    drop(reply);
    assert_eq!(socket.read(&mut [0]).unwrap(), 0);

    let mut reply = proxy.ask("", &call);
    server.next().events("");
    let answer = reply.message();
    assert_eq!((&answer["id"], &answer["error"]["code"]), (&json!(8), &json!(-32603)));
}

#[test]
fn the_proxys_own_credential_is_used_and_never_shown() {
    let (proxy, server) = start(&format!("--header Authorization:{SECRET}"));
    let (mut reply, sent) = (proxy.post(ALICE, &hello()), server.next());
    assert_eq!(sent.header("authorization"), Some(SECRET));
    sent.reply("401 No", &format!("{SECRET} has expired"));
    assert_eq!(reply.lines().collect::<String>(), "[redacted] has expired");
}

#[test]
fn every_credential_reaches_the_server_and_tells_callers_apart() {
    let (proxy, server) = start("");
    let (alice, call) = ("X-Api-Key: alice\nCookie: id=1\n", modern(1, "tools/call", json!({"name": "t"})));
    let (mut reply, request) = (proxy.ask(alice, &call), server.next());
    assert_eq!([request.header("x-api-key"), request.header("cookie")], [Some("alice"), Some("id=1")]);
    request.result(text_result(&test_log("")));
    let retrieval = modern(2, "tools/call", retrieval(&reply.message()));
    let callers = [alice, "X-Api-Key: bob\nCookie: id=1\n", "X-Api-Key: alice\nCookie: id=2\n", ""];
    assert_eq!(callers.map(|caller| is_found(&proxy.ask(caller, &retrieval).message())), [true, false, false, false]);
}

#[test]
fn a_required_token_is_checked_and_not_passed_on() {
    let (origin, requests) = mock();
    let proxy = Listening::start(&format!("--require-token-env GATE --url {origin}/mcp"), |command| {
        _ = command.env("GATE", "alice")
    });
    for headers in ["", BOB] {
        assert_eq!(proxy.post(headers, &hello()).status(), 401);
    }
    let _reply = proxy.post(ALICE, &hello());
    assert_eq!(Hosted(requests).next().header("authorization"), None);
    Sandbox::new().run("proxy --listen 0 --require-token-env UNSET_GATE -- server").assert_refused(&["is not set"]);
}

#[test]
fn the_servers_oauth_metadata_passes_and_no_other_path() {
    let (proxy, server) = start("--header X-Team:blue");
    for path in ["/.well-known/oauth-protected-resource", "/.well-known/oauth-protected-resource/mcp"] {
        let (mut reply, request) = (proxy.send_to(path, "GET", "", ""), server.next());
        assert!(request.line == format!("GET {path}") && request.header("x-team").is_none());
        request.json("200 OK", &json!({"resource": "r"}));
        assert_eq!(reply.message(), json!({"resource": "r"}));
    }
    for path in ["/admin", "/.well-known/oauth-protected-resource/../../admin"] {
        assert_eq!(proxy.send_to(path, "GET", "", "").status(), 404);
    }
}

#[test]
fn a_token_that_the_server_has_refused_reads_no_more_references() {
    let (proxy, server) = start("");
    let headers = server.open(&proxy, ALICE, "theirs") + ALICE;
    let call = request(1, "tools/call", json!({"name": "t"}));
    let mut reply = proxy.post(&headers, &call);
    server.next().result(text_result(&test_log("")));
    let retrieval = request(2, "tools/call", retrieval(&reply.message()));
    for message in [call, retrieval] {
        let mut reply = proxy.post(&headers, &message);
        server.deny("401 No");
        assert_eq!(reply.status(), 401);
    }
}
