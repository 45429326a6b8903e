//! The proxy beside other proxies, across restarts, and in front of servers that answer oddly.

use std::time::Duration;

use schemacap::cap::{Limit, Store};
use schemacap::proxy::{ProxyOptions, Session};
use serde_json::{Value, json};

use crate::proxying::proxy::{LIMIT, Proxy, big, proxy, reply, request};
use crate::support::{accepts, nested, reference_in, test_log, text_result};

fn call(proxy: &Proxy, id: u8) {
    assert_eq!(proxy.up(request(id.into(), "tools/call", json!({"name": "t"}))), None);
}

fn line_for(proxy: &Proxy, line: &str) -> String {
    String::from_utf8(proxy.session.from_server(line.as_bytes()).into_owned()).unwrap()
}

fn text_of(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

fn on_store(folder: &tempfile::TempDir, change: impl FnOnce(&mut ProxyOptions)) -> Proxy {
    proxy(|options| {
        options.cap.as_mut().unwrap().store = Some(Store::at(folder.path()));
        change(options);
    })
}

#[test]
fn a_named_proxy_lists_its_own_tool_and_serves_the_references_of_an_earlier_one() {
    let folder = tempfile::tempdir().unwrap();
    let capped = on_store(&folder, |_| {}).exchange("tools/call", json!({"name": "t"}), big());
    let reference = reference_in(&capped.to_string()).to_owned();
    assert!(text_of(&capped).lines().next().unwrap().contains(&reference));

    let later = on_store(&folder, |options| options.name = Some("my files".into()));
    assert_eq!(
        later.exchange("tools/list", json!({}), json!({"tools": []}))["tools"][0]["name"],
        "schemacap_retrieve_my_files"
    );
    for name in ["schemacap_retrieve", "schemacap_retrieve_my_files"] {
        let params = json!({"name": name, "arguments": {"ref": reference, "lines": "900"}});
        assert!(
            text_of(&later.up(request(json!(2), "tools/call", params)).unwrap()["result"])
                .starts_with("PASS case 900 ")
        );
    }
}

#[test]
fn the_longest_name_leaves_room_in_the_smallest_limit() {
    let named =
        proxy(|options| (options.name, options.reply_budget) = (Some("x1-".repeat(6) + "x"), Some(Limit::bytes(1))));
    let listed = named.exchange("tools/list", json!({}), json!({"tools": []}));
    assert_eq!(listed["tools"][0]["name"].as_str().unwrap().len(), 38);
    let mut result = big();
    result["structuredContent"] = json!({"log": test_log("FAIL x")});
    let capped = named.exchange("tools/call", json!({"name": "t"}), result).to_string();
    assert!(
        capped.len() <= 600 && capped.contains("the tool ran") && capped.contains("Answer with what you have"),
        "{capped}"
    );
}

#[test]
fn a_schema_is_found_under_the_name_that_a_client_made_of_it() {
    let proxy = proxy(|_| {});
    let tools = json!([{"name": "x.deep", "inputSchema": nested(9, json!({"title": "leaf"}))}, {"name": "flat", "inputSchema": {}}]);
    proxy.exchange("tools/list", json!({}), json!({"tools": tools}));
    let said = |name: &str| text_of(&proxy.retrieve(json!({"ref": format!("schema://{name}")}))).to_owned();
    assert!(["x.deep", "a_x_deep", "mcp__a__x_deep"].iter().all(|name| said(name).contains("leaf")));
    assert!(said("a_flat").contains("whole"));
    assert!(said("deeper").ends_with("These were simplified: x.deep."));
}

#[test]
fn calls_in_flight_share_equally_across_proxies() {
    let folder = tempfile::tempdir().unwrap();
    let sharing = |name: &str| {
        on_store(&folder, |options| {
            (options.share, options.reply_budget, options.reply_gap) =
                (Some(name.into()), Some(Limit::bytes(6000)), Duration::MAX);
        })
    };
    let (team, apart) = ([sharing("../team"), sharing("../team")], sharing("other"));
    (0..5).for_each(|id| call(&team[usize::from(id % 2)], id));
    team[0].up(json!({"method": "notifications/cancelled", "params": {"requestId": 4}}));
    let size = |proxy: &Proxy, id: u8| proxy.down(reply(id.into(), big()))["result"].to_string().len();
    let sizes: Vec<usize> = (0..4).map(|id| size(&team[usize::from(id % 2)], id)).collect();
    assert!(sizes.iter().all(|size| (1300..=1700).contains(size)) && sizes.iter().sum::<usize>() <= 6000, "{sizes:?}");
    call(&team[1], 5);
    call(&apart, 5);
    assert!(size(&team[1], 5) <= 600 && size(&apart, 5) > 1700);
}

#[test]
fn no_odd_answer_gets_past_the_limit() {
    let (log, large) = (json!(test_log("FAIL x")), big()["content"].take());
    let deep = format!("{}{log}{}", "[".repeat(1100), "]".repeat(1100));
    let rests = [
        format!(r#""id":1,"error":{{"code":-32602,"message":{log},"data":[{log}]}}"#),
        format!(r#""id":1,"error":{{"code":1,"message":"no","data":{deep}}}"#),
        format!(r#""id":1,"result":{{"content":{large},"content":[]}}"#),
        format!(r#""id":1,"result":{{"content":{large}}},"result":{{}}"#),
        format!(r#""id":1,"result":{{"content":{large},"structuredContent":{{"mean":NaN,"most":-Infinity}}}}"#),
        format!(r#""id":1,"result":{{"content":[] /* {log} */}}"#),
        format!(r#""id":1,"result":{{"content":[],"structuredContent":{deep}}}"#),
        format!(r#""id":"1","result":{{"content":{large}}}"#),
        format!(
            r#""id":1,"result":{{"resultType":"task","taskId":"a","status":"failed","error":{{"code":1,"message":{log}}}}}"#
        ),
    ];
    for rest in rests {
        let proxy = proxy(|_| {});
        call(&proxy, 1);
        // The second time, it is a second reply to the same request.
        for _ in 0..2 {
            let line = line_for(&proxy, &format!(r#"{{"jsonrpc":"2.0",{rest}}}"#));
            assert!(line.len() <= LIMIT + 120, "{:.80} gave {} bytes", rest, line.len());
            let answer: Value = serde_json::from_str(&line).unwrap();
            assert!(answer.get("error").is_none_or(
                |error| error["code"].is_number() && error["message"].as_str().unwrap().contains("offload://")
            ));
            let found = proxy.retrieve(json!({"ref": reference_in(&line), "grep": "FAIL x"}));
            assert!(text_of(&found).contains("FAIL x"), "{rest:.80}");
        }
    }
}

#[test]
fn a_small_answer_with_nan_passes_and_ends_its_request() {
    let proxy = proxy(|_| {});
    call(&proxy, 1);
    let line = r#"{"id":1,"result":{"structuredContent":{"a":NaN,"a":1}}}"#;
    assert_eq!(line_for(&proxy, line), line);
}

#[test]
fn what_the_protocol_needs_of_meta_is_never_cut() {
    let mut result = big();
    let needed = json!({"taskId": "t".repeat(300)});
    result["_meta"] = json!({"io.modelcontextprotocol/related-task": needed, "own": test_log("")});
    for (budget, most) in [(None, LIMIT), (Some(Limit::bytes(1)), 600 + 400)] {
        let capped =
            proxy(|options| options.reply_budget = budget).exchange("tools/call", json!({"name": "t"}), result.clone());
        assert!(
            capped["_meta"]["io.modelcontextprotocol/related-task"] == needed && capped.to_string().len() <= most,
            "{capped}"
        );
    }
}

#[test]
fn a_result_is_valid_for_a_list_that_only_an_earlier_process_saw() {
    let rows = json!({"type": "array", "minItems": 500, "items": {"type": "string", "pattern": "^PASS|^FAIL"}});
    let schema = json!({"type": "object", "properties": {"rows": rows, "total": {"type": "integer"}}, "additionalProperties": false});
    let tools = json!({"tools": [{"name": "t", "inputSchema": {"type": "object"}, "outputSchema": schema}]});
    let advertised = proxy(|_| {}).exchange("tools/list", json!({}), tools)["tools"][0]["outputSchema"].take();
    let data = json!({"rows": test_log("FAIL x").lines().collect::<Vec<_>>(), "total": 1800});
    let capped =
        proxy(|_| {}).exchange("tools/call", json!({"name": "t"}), json!({"content": [], "structuredContent": data}));
    assert!(
        accepts(&advertised, &capped["structuredContent"]) && capped["structuredContent"]["total"] == 1800,
        "{capped}"
    );
    assert!(text_of(&capped).contains("FAIL x"), "{capped}");
}

#[test]
fn by_default_a_result_stays_below_what_clients_cut_again() {
    let mut options = ProxyOptions::default();
    options.cap.as_mut().unwrap().store = None;
    let session = Session::new(options, |_| {}).unwrap();
    session.from_client(request(json!(1), "tools/call", json!({"name": "t"})).to_string().as_bytes());
    let few_tokens = reply(json!(1), text_result(&" information".repeat(6000))).to_string();
    assert!((36_000..40_200).contains(&session.from_server(few_tokens.as_bytes()).len()));
}

#[test]
fn the_log_has_sizes_and_references_but_no_content() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.jsonl");
    let proxy = proxy(|options| options.log = Some(path.clone()));
    proxy.exchange("tools/list", json!({}), json!({"tools": [{"name": "t", "inputSchema": nested(9, json!({}))}]}));
    let capped = proxy.exchange("tools/call", json!({"name": "t", "arguments": {"a": "secret"}}), big());
    let log = std::fs::read_to_string(path).unwrap();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((&lines[0]["event"], &lines[0]["rules"]), (&json!("rewrite"), &json!(["max-depth"])));
    assert_eq!(
        (&lines[1]["after"], &lines[1]["reference"]),
        (&json!(capped.to_string().len()), &json!(reference_in(&capped.to_string())))
    );
    assert!(lines.len() == 2 && !log.contains("secret") && !log.contains("PASS"));
}

#[test]
fn a_body_with_a_message_on_each_line_is_capped() {
    let proxy = proxy(|_| {});
    call(&proxy, 1);
    let body =
        line_for(&proxy, &format!("{}\n{}\n", json!({"method": "notifications/progress"}), reply(json!(1), big())));
    assert!(body.lines().count() == 2 && body.len() <= LIMIT + 120, "{body:.200}");
}
