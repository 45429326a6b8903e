//! The proxy's core, line by line.

use proptest::prelude::*;
use schemacap::cap::{Limit, Store};
use schemacap::proxy::{ProxyOptions, Session};
use serde_json::{Value, json};

use crate::generate;
use crate::support::{EXAMPLE, accepts, nested, reference_in, seeded, test_log, text_result, validator};

pub const LIMIT: usize = 2000;

pub struct Proxy {
    pub session: Session,
    _store: tempfile::TempDir,
}

pub fn proxy(change: impl FnOnce(&mut ProxyOptions)) -> Proxy {
    let (store, mut options) = (tempfile::tempdir().unwrap(), ProxyOptions::default());
    let cap = options.cap.as_mut().unwrap();
    (cap.limit, cap.store) = (Limit::bytes(LIMIT), Some(Store::at(store.path())));
    change(&mut options);
    Proxy { session: Session::new(options, |_| {}).unwrap(), _store: store }
}

pub fn request(id: Value, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

pub fn reply(id: Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

pub fn big() -> Value {
    text_result(&test_log("FAIL x"))
}

impl Proxy {
    pub fn up(&self, message: Value) -> Option<Value> {
        self.session
            .from_client(message.to_string().as_bytes())
            .to_client
            .map(|line| serde_json::from_slice(&line).unwrap())
    }

    pub fn down(&self, message: Value) -> Value {
        serde_json::from_slice(&self.session.from_server(message.to_string().as_bytes())).unwrap()
    }

    pub fn exchange(&self, method: &str, params: Value, result: Value) -> Value {
        assert_eq!(self.up(request(json!(1), method, params)), None);
        self.down(reply(json!(1), result))["result"].take()
    }

    pub fn retrieve(&self, arguments: Value) -> Value {
        let params = json!({"name": "schemacap_retrieve", "arguments": arguments});
        self.up(request(json!(9), "tools/call", params)).unwrap()["result"].take()
    }
}

#[track_caller]
fn assert_capped(result: &Value) {
    let text = result.to_string();
    assert!(text.len() <= LIMIT && text.contains("FAIL x") && text.contains("schemacap_retrieve"), "{text}");
}

#[test]
fn everything_else_passes_byte_for_byte() {
    let Proxy { session, .. } = &proxy(|_| {});
    let large = reply(json!(1), big()).to_string();
    let lines: [&[u8]; 7] = [
        b"{ \"id\": 1, \"method\": \"resources/read\", \"x\": 1.50 }\r\n",
        large.as_bytes(),
        b"Server listening \xff\n",
        b"[{\"method\":\"notifications/progress\"}, 7]\n",
        b"{\"id\":2,\"method\":\"tools/call\",\"params\":{\"name\":\"t\"}}\n",
        b"{\"id\":2, \"result\": {\"content\": [], \"\\u0078\": 1e2}}\n",
        b"\n",
    ];
    for line in lines {
        assert_eq!(session.from_client(line).to_server.as_deref(), Some(line));
        assert_eq!(&*session.from_server(line), line);
    }
}

#[test]
fn ids_are_matched_out_of_order_and_by_direction() {
    let proxy = proxy(|_| {});
    proxy.up(request(json!(1), "tools/call", json!({"name": "t"})));
    proxy.up(request(json!("1"), "prompts/get", json!({})));
    proxy.down(request(json!(1), "sampling/createMessage", json!({})));
    proxy.up(reply(json!(1), big()));
    proxy.up(json!({"method": "notifications/cancelled", "params": {"requestId": 1}}));
    assert_eq!(proxy.down(reply(json!("1"), big()))["result"], big());
    assert_capped(&proxy.down(reply(json!(1.0), big()))["result"]);
}

#[test]
fn a_batch_is_handled_message_by_message() {
    let proxy = proxy(|_| {});
    let call = |id: u8, name: &str| request(json!(id), "tools/call", json!({"name": name}));
    let line = json!([call(1, "t"), call(2, "schemacap_retrieve")]).to_string();
    let routed = proxy.session.from_client(line.as_bytes());
    assert_eq!(routed.to_server.as_deref(), Some(format!("{}\n", json!([call(1, "t")])).as_bytes()));
    assert!(routed.to_client.unwrap().starts_with(br#"[{"jsonrpc":"2.0","id":2"#));
    assert_capped(&proxy.down(json!([reply(json!(7), json!({})), reply(json!(1), big())]))[1]["result"]);
}

#[test]
fn pages_are_rewritten_and_the_added_tool_is_listed_once() {
    let proxy = proxy(|_| {});
    let mut page: Value = serde_json::from_str(EXAMPLE).unwrap();
    (page["ttlMs"], page["cacheScope"], page["resultType"]) = (json!(5), json!("public"), json!("complete"));
    page["tools"][0]["inputSchema"] = json!("no schema");
    let catalog = schemacap::Catalog::parse("page", page.to_string()).unwrap();
    let wanted: Value =
        serde_json::from_str(schemacap::rewrite(&catalog, &Default::default(), &Default::default()).text()).unwrap();

    assert_eq!(proxy.exchange("tools/list", json!({"cursor": "2"}), page.clone()), wanted);
    let mut first = proxy.exchange("tools/list", json!({}), page.clone());
    assert_eq!(proxy.exchange("tools/list", json!({}), first.clone()), first, "behind a second proxy");
    assert_eq!(first["tools"].as_array_mut().unwrap().pop().unwrap()["name"], "schemacap_retrieve");
    assert_eq!(first, wanted);

    proxy.exchange("tools/list", json!({}), page.clone());
    let original = proxy.retrieve(json!({"ref": "schema://search_tickets"}));
    assert_eq!(original["content"][0]["text"], page["tools"][1]["inputSchema"].to_string());
}

#[test]
fn retrieval_is_bounded_continues_and_serves_the_store() {
    let (proxy, store) = (proxy(|_| {}), tempfile::tempdir().unwrap());
    let capped = proxy.exchange("tools/call", json!({"name": "t"}), big()).to_string();
    let (mut text, mut offset) = (String::new(), json!(null));
    loop {
        let answer = proxy.retrieve(json!({"ref": reference_in(&capped), "grep": "", "offset": offset}));
        assert!(answer.to_string().len() <= LIMIT && answer.get("resultType").is_none());
        let piece = answer["content"][0]["text"].as_str().unwrap();
        let Some((piece, footer)) = piece.split_once("\n[bytes ") else { break text += piece };
        text += piece;
        offset = json!(footer.trim_end_matches(']').rsplit(' ').next().unwrap().parse::<u64>().unwrap());
    }
    assert_eq!(text, test_log("FAIL x"));

    let sharing = || self::proxy(|options| options.cap.as_mut().unwrap().store = Some(Store::at(store.path())));
    sharing().exchange("tools/call", json!({"name": "t"}), big());
    assert_eq!(sharing().retrieve(json!({"ref": reference_in(&capped)})).get("isError"), None);
    assert_eq!(sharing().retrieve(json!({"ref": "offload://0123456789abcdef"}))["isError"], true);
}

#[test]
fn the_protocol_without_a_handshake_keeps_its_fields() {
    let proxy = proxy(|_| {});
    let params = |name: &str| json!({"name": name, "_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}});
    let asking = json!({"resultType": "input_required", "requestState": "s".repeat(9000), "inputRequests": {}});
    assert_eq!(proxy.exchange("tools/call", params("t"), asking.clone()), asking);

    let mut done = big();
    done["resultType"] = "complete".into();
    assert_eq!(proxy.exchange("tools/call", params("t"), done)["resultType"], "complete");
    assert_eq!(
        proxy.up(request(json!(1), "tools/call", params("schemacap_retrieve"))).unwrap()["result"]["resultType"],
        "complete"
    );
}

#[test]
fn results_that_come_through_tasks_are_capped() {
    let proxy = proxy(|options| options.tool_limits = [("free".into(), None)].into());
    let finished = |id: &str| json!({"taskId": id, "status": "completed", "result": big()});
    proxy.exchange("tools/call", json!({"name": "t", "task": {}}), json!({"task": {"taskId": "a"}}));
    assert_capped(&proxy.exchange("tasks/result", json!({"taskId": "a"}), big()));
    assert_capped(&proxy.exchange("tasks/get", json!({"taskId": "a"}), finished("a"))["result"]);
    assert_capped(&proxy.down(json!({"method": "notifications/tasks", "params": finished("a")}))["params"]["result"]);

    proxy.exchange("tools/call", json!({"name": "free"}), json!({"resultType": "task", "taskId": "b"}));
    assert_eq!(proxy.exchange("tasks/get", json!({"taskId": "b"}), finished("b")), finished("b"));
}

#[test]
fn without_the_cap_only_input_schemas_change() {
    let proxy = proxy(|options| options.cap = None);
    let tool = json!({"name": "t", "inputSchema": nested(9, json!({})), "outputSchema": {"required": ["a"]}});
    let listed = proxy.exchange("tools/list", json!({}), json!({"tools": [tool]}))["tools"].take();
    assert!(
        listed.as_array().unwrap().len() == 1 && listed[0]["outputSchema"] == tool["outputSchema"] && listed[0] != tool
    );
    assert_eq!(proxy.exchange("tools/call", json!({"name": "t"}), big()), big());
}

#[test]
fn calls_with_one_id_share_a_budget() {
    let proxy = proxy(|options| options.reply_budget = Some(Limit::bytes(2500)));
    let size = |id: &str| {
        proxy.exchange("tools/call", json!({"name": "t", "_meta": {"vscode.requestId": id}}), big()).to_string().len()
    };
    assert_eq!(["a", "b", "a", "a"].map(|id| size(id) > 1500), [true, true, false, false]);
}

fn advertised(proxy: &Proxy, schema: &Value) -> Value {
    let tool = json!({"name": "t", "inputSchema": {"type": "object"}, "outputSchema": schema});
    proxy.exchange("tools/list", json!({}), json!({"tools": [tool]}))["tools"][0]["outputSchema"].take()
}

#[test]
fn the_output_schema_stays_true_below_its_root() {
    let proxy = proxy(|_| {});
    let row = json!({"type": "object", "properties": {"id": {"pattern": "^x+$"}}, "required": ["id"]});
    let schema = json!({"type": "object", "properties": {"rows": {"items": row}}, "required": ["rows"], "additionalProperties": false});
    let schema = advertised(&proxy, &schema);
    let result = json!({"content": [], "structuredContent": {"rows": vec![json!({"id": "x".repeat(300)}); 90]}});
    let data = proxy.exchange("tools/call", json!({"name": "t"}), result)["structuredContent"].take();
    assert!(accepts(&schema, &data) && data["_schemacap"].is_string() && data["rows"][1].is_object());
    assert_eq!(schema["properties"]["rows"]["items"], row);
}

/// The same shape, too large for the limit.
fn inflated(value: &Value) -> Value {
    match value {
        Value::String(text) => text.repeat(900).into(),
        Value::Array(items) => items.iter().map(inflated).cycle().take(items.len() * 9).collect(),
        Value::Object(members) => members.iter().map(|(key, value)| (key.clone(), inflated(value))).collect(),
        _ => value.clone(),
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_capped_result_satisfies_the_advertised_schema(schema in generate::schema(), values in prop::collection::vec(generate::value(), 8)) {
        let proxy = proxy(|_| {});
        let (was, now) = (validator(&schema), validator(&advertised(&proxy, &schema)));
        for data in values.iter().map(|value| json!({"a": inflated(value), "b": value})).filter(|data| was.is_valid(data)) {
            let result = proxy.exchange("tools/call", json!({"name": "t"}), json!({"content": [], "structuredContent": data}));
            prop_assert!(now.is_valid(&result["structuredContent"]) && result.to_string().len() <= LIMIT, "{schema}\n{result}");
        }
    }
}

#[test]
fn a_finished_task_is_charged_once_however_often_it_is_polled() {
    let proxy = proxy(|options| options.reply_budget = Some(Limit::bytes(2500)));
    proxy.exchange("tools/call", json!({"name": "t"}), json!({"resultType": "task", "taskId": "a"}));
    let poll = || proxy.exchange("tasks/get", json!({"taskId": "a"}), json!({"taskId": "a", "result": big()}));
    assert_eq!(poll(), poll());
}

#[test]
fn an_empty_cursor_is_the_first_page_unless_the_server_issued_it() {
    let proxy = proxy(|_| {});
    let added = || {
        proxy.exchange("tools/list", json!({"cursor": ""}), json!({"tools": [], "nextCursor": ""}))["tools"][0]
            .is_object()
    };
    assert_eq!([added(), added()], [true, false]);
}
