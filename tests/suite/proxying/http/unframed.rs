//! A server that answers with bare JSON messages in place of events.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::mock::{PATIENCE, Proxy, notification, ping, response, stateless};

const OPEN_JSON: &str = "200 OK\r\nContent-Type: application/json";

fn note() -> Value {
    notification("notifications/tools/list_changed", json!({}))
}

#[test]
fn its_messages_reach_a_stdio_client_as_they_come() {
    let (proxy, subscribe) = (Proxy::start(), |id| stateless(id, "subscriptions/listen", json!({})));
    let mut open = proxy.post(&subscribe(1)).reply(OPEN_JSON, &format!("{}\n{:#}\n{{\"id\":1,", note(), note()));
    assert_eq!([proxy.receive(), proxy.receive()], [note(), note()]);
    open.write_all(br#""jsonrpc":"2.0","result":{}}"#).unwrap();
    assert_eq!(proxy.receive(), response(1, json!({})));

    let _open = proxy.post(&subscribe(2)).reply(OPEN_JSON, "<html>");
    proxy.assert_error(2, "no JSON-RPC response");
}

#[test]
fn a_call_may_be_answered_with_a_message_a_line() {
    let proxy = Proxy::start();
    proxy.post(&ping(1)).reply(OPEN_JSON, &format!("{}\n{}\n", note(), response(1, json!({}))));
    assert_eq!([proxy.receive(), proxy.receive()], [note(), response(1, json!({}))]);
}

#[test]
fn its_messages_reach_an_http_client_as_events() {
    let mut proxy = Proxy::with(|command| {
        command.args(["--listen", "0"]);
    });
    let mut log = BufReader::new(proxy.child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let address = log.find_map(|line| Some(line.split_once("listening on http://")?.1.replace("/mcp", ""))).unwrap();
    let mut body = stateless(1, "subscriptions/listen", json!({}));
    body["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
    let head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n\
        MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: subscriptions/listen";
    let mut client = TcpStream::connect(address).unwrap();
    client.set_read_timeout(Some(PATIENCE)).unwrap();
    write!(client, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.to_string().len()).unwrap();

    let _open = proxy.request().reply(OPEN_JSON, &format!("{}\n", note()));
    let data = BufReader::new(client).lines().map(Result::unwrap).find(|line| line.starts_with("data: "));
    assert_eq!(data, Some(format!("data: {}", note())));
}
