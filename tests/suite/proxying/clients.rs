//! The proxy knows its client: where it cuts a result, what it shows to the model, and which names it sends.

use std::sync::Arc;

use schemacap::Profile;
use schemacap::calls::CallMode;
use schemacap::cap::Limit;
use schemacap::proxy::{ProxyOptions, Session};
use serde_json::{Value, json};

use super::proxy::{Proxy, big, proxy, request};
use crate::support::{accepts, nested, reference_in, text_result};

/// A proxy with no limit given, before a client that has this name and these capabilities.
fn before(name: &str, capabilities: Value, change: impl FnOnce(&mut ProxyOptions)) -> Proxy {
    let proxy = proxy(|options| {
        options.cap.as_mut().unwrap().limit = Limit::default();
        change(options);
    });
    proxy.up(request(json!(0), "initialize", json!({"clientInfo": {"name": name}, "capabilities": capabilities})));
    proxy
}

fn named(name: &str) -> Proxy {
    before(name, json!({}), |_| {})
}

fn under(profile: &str, client: &str, server: &str) -> Proxy {
    before(client, json!({}), |options| {
        options.limits.profiles.push(Profile::builtin(profile).unwrap());
        options.name = Some(server.to_owned());
    })
}

fn prose(bytes: usize) -> String {
    let line = |n: usize| format!("Visitors of the garden counted {n} butterflies yesterday evening before dinner\n");
    (0..bytes / 60).map(line).collect::<String>()[..bytes].to_owned()
}

fn twice(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}], "structuredContent": {"content": text}})
}

fn shown(result: &Value) -> String {
    let texts = result["content"].as_array().unwrap().iter().filter_map(|block| block["text"].as_str());
    texts.collect::<Vec<_>>().join("\n\n")
}

fn tool(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object", "properties": {}}})
}

impl Proxy {
    fn list(&self, tools: Value) -> Vec<Value> {
        self.exchange("tools/list", json!({}), json!({"tools": tools}))["tools"].as_array().unwrap().clone()
    }

    fn call(&self, name: &str, result: Value) -> Value {
        self.exchange("tools/call", json!({"name": name}), result)
    }

    /// The name that the server gets for a call of `name`.
    fn arrives_as(&self, name: &str) -> Value {
        let line = request(json!(5), "tools/call", json!({"name": name})).to_string();
        let sent = self.session.from_client(line.as_bytes()).to_server.unwrap();
        serde_json::from_slice::<Value>(&sent).unwrap()["params"]["name"].take()
    }
}

#[test]
fn what_a_client_shows_whole_arrives_whole_and_the_rest_is_not_cut_again() {
    for (client, cut) in
        [("claude-code", 50_000), ("codex-mcp-client", 11_964), ("opencode", 51_200), ("other", 40_000)]
    {
        let (proxy, fitting) = (named(client), twice(&prose(cut * 95 / 100)));
        proxy.list(json!([tool("read")]));
        assert!(proxy.call("read", fitting.clone()) == fitting, "{client}");
        let capped = proxy.call("read", twice(&prose(200_000)));
        let page = proxy.retrieve(json!({"ref": reference_in(&shown(&capped))}));
        for copy in [shown(&capped), capped["structuredContent"].to_string(), shown(&page)] {
            assert!((cut / 2..=cut).contains(&copy.chars().count()), "{client}: {}", copy.len());
        }
    }
}

#[test]
fn the_limit_follows_the_call_the_tool_and_the_result() {
    let large = text_result(&prose(30_000));
    let codex = |meta: Value| {
        named("codex-mcp-client").exchange("tools/call", json!({"name": "t", "_meta": meta}), large.clone())
    };
    assert!(codex(json!({})) != large);
    assert!(codex(json!({"x-codex-turn-metadata": {"model": "gpt-5.5"}})) == large);
    assert!(codex(json!({"callId": "exec-1"})) == large);

    let (claude, mut raised, huge) = (named("claude-code"), tool("raised"), text_result(&prose(90_000)));
    raised["_meta"] = json!({"anthropic/maxResultSizeChars": 100_000});
    claude.list(json!([raised, tool("plain")]));
    assert!(claude.call("raised", huge.clone()) == huge && claude.call("plain", huge.clone()) != huge);
    let error = json!({"content": large["content"], "isError": true});
    assert!(shown(&claude.call("plain", error)).len() <= 11_024);
}

#[test]
fn a_limit_that_is_given_is_hard_on_the_whole_result() {
    let proxy = before("claude-code", json!({}), |options| options.cap.as_mut().unwrap().limit = Limit::bytes(20_000));
    assert!(proxy.call("read", twice(&prose(15_000))).to_string().len() <= 20_000);
}

#[test]
fn what_feeds_an_app_passes_whole() {
    let with_ui = |name: &str, ui: Value| json!({"name": name, "inputSchema": {"type": "object"}, "_meta": {"ui": ui}});
    let tools =
        json!([with_ui("bytes", json!({"visibility": ["app"]})), with_ui("chart", json!({"resourceUri": "ui://c"}))]);
    let mut result = twice(&prose(90_000));
    let page = json!({"type": "resource", "resource": {"uri": "ui://c", "text": prose(60_000)}});
    result["content"].as_array_mut().unwrap().push(page.clone());

    let (host, other) =
        (before("host", json!({"extensions": {"io.modelcontextprotocol/ui": {}}}), |_| {}), named("host"));
    for proxy in [&host, &other] {
        proxy.list(tools.clone());
        assert!(proxy.call("bytes", result.clone()) == result);
    }
    let capped = host.call("chart", result.clone());
    assert!(
        capped["structuredContent"] == result["structuredContent"]
            && capped["content"].as_array().unwrap().contains(&page)
    );
    assert!(shown(&capped).len() <= 40_000);
    assert!(other.call("chart", result)["structuredContent"].to_string().len() <= 40_000);
}

#[test]
fn an_output_schema_that_admits_every_cut_stays_and_a_map_gains_no_entry() {
    let proxy = named("other");
    let data: serde_json::Map<_, _> = (0..9000).map(|n| (format!("shelf {n}"), json!("tea"))).collect();
    for values in [json!(true), json!({"type": "string"})] {
        let (mut listed, schema) = (tool("stock"), json!({"type": "object", "additionalProperties": values}));
        listed["outputSchema"] = schema.clone();
        assert_eq!(proxy.list(json!([listed]))[0], listed);
        let capped = proxy.call("stock", json!({"content": [], "structuredContent": data}));
        assert!(accepts(&schema, &capped["structuredContent"]) && capped.to_string().contains("offload://"));
        assert_eq!(capped["structuredContent"].get("_schemacap").is_some(), values == json!(true));
    }
}

#[test]
fn a_model_that_sees_only_the_data_is_told_that_a_map_was_cut() {
    let (proxy, mut listed) = (named("claude-code"), tool("stock"));
    listed["outputSchema"] = json!({"type": "object", "additionalProperties": {"type": "integer"}});
    let advertised = proxy.list(json!([listed])).remove(0)["outputSchema"].take();
    let data: serde_json::Map<_, _> = (0..9000).map(|n| (format!("shelf {n}"), json!(n))).collect();
    let data = proxy.call("stock", json!({"content": [], "structuredContent": data}))["structuredContent"].take();
    assert!(accepts(&advertised, &data) && data["_schemacap"].as_str().unwrap().contains("offload://"));
}

#[test]
fn a_file_that_the_client_would_have_taken_passes() {
    for (mime_type, bytes) in [("application/pdf", 2_000_000), ("text/csv", 80_000)] {
        let resource = json!({"uri": "file:///a", "mimeType": mime_type, "blob": "QUJD".repeat(bytes / 3)});
        let result = json!({"content": [{"type": "resource", "resource": resource}]});
        assert!(named("opencode").call("read", result.clone()) == result);
        assert!(named("other").call("read", result).to_string().len() < 2000);
    }
}

#[test]
fn a_name_that_no_alias_fixes_hides_a_tool_only_if_the_provider_is_sure_to_refuse_it() {
    let listed =
        |profile: &str| under(profile, "github-copilot-developer", "my.server").list(json!([tool("read")])).len();
    assert_eq!([listed("auto"), listed("openai")], [2, 0]);
}

#[test]
fn resources_are_capped_only_when_asked_and_never_those_of_an_app() {
    let item = |uri: &str| json!({"uri": uri, "mimeType": "text/plain", "text": prose(9000)});
    let read =
        |proxy: &Proxy, contents: Value| proxy.exchange("resources/read", json!({}), json!({"contents": contents}));
    assert_eq!(read(&proxy(|_| {}), json!([item("file:///a")]))["contents"][0], item("file:///a"));

    let capping = proxy(|options| options.cap_resources = true);
    assert_eq!(read(&capping, json!([item("ui://a")]))["contents"][0], item("ui://a"));
    let capped = read(&capping, json!([item("file:///a"), item("file:///b")]));
    assert!(capped.to_string().len() <= 2000 && capped["contents"][1]["uri"] == "file:///b", "{capped}");
    let found = capping.retrieve(json!({"ref": reference_in(&capped.to_string()), "grep": "counted 70 "}));
    assert!(shown(&found).starts_with("71:Visitors"), "{found}");
}

#[test]
fn our_own_tool_fits_behind_any_usual_prefix_and_answers_to_each_of_its_names() {
    let long = "acme-internal-knowledge-base-prod";
    let listed =
        |server: &str| under("bedrock", "claude-code", server).list(json!([]))[0]["name"].as_str().unwrap().to_owned();
    assert_eq!(listed("files"), "schemacap_retrieve_files");
    assert!(listed(long).len() == "retrieve_0000".len() && listed(long) != listed(&format!("{long}2")));
    for name in [listed(long), format!("schemacap_retrieve_{long}"), "schemacap_retrieve".into()] {
        assert!(
            under("bedrock", "claude-code", long).up(request(json!(1), "tools/call", json!({"name": name}))).is_some()
        );
    }
}

#[test]
fn a_name_that_the_provider_refuses_gets_an_alias_as_the_client_sends_it() {
    let (dotted, long) = ("garden.addPlant", "list_the_comments_of_a_pull_request_by_author_and_by_month");
    let tools = json!([tool(dotted), tool(long)]);
    let names = |proxy: &Proxy| [0, 1].map(|at| proxy.list(tools.clone())[at]["name"].as_str().unwrap().to_owned());
    assert_eq!(names(&named("other")), [dotted, long]);

    let plain = under("openai", "other", "knowledge");
    let [alias, kept] = names(&plain);
    assert!(alias.starts_with("garden_addPlant_") && kept == long);
    assert_eq!([plain.arrives_as(&alias), plain.arrives_as(dotted)], [dotted, dotted]);

    // OpenCode replaces the dot itself, and adds the server's name.
    let prefixed = under("auto", "opencode", "knowledge");
    let [kept, alias] = names(&prefixed);
    assert!(kept == dotted && "knowledge_".len() + alias.len() <= 64 && prefixed.arrives_as(&alias) == long);
}

/// The page that is served for the tools in this JSON, and all that was said.
fn listed_with_warnings(options: ProxyOptions, tools: &str) -> (String, String) {
    let said = Arc::new(std::sync::Mutex::new(String::new()));
    let heard = said.clone();
    let session = Session::new(options, move |warning| *heard.lock().unwrap() += warning).unwrap();
    session.from_client(br#"{"id":1,"method":"tools/list"}"#);
    let line = format!(r#"{{"id":1,"result":{{"tools":[{tools}]}}}}"#);
    let page = String::from_utf8(session.from_server(line.as_bytes()).into_owned()).unwrap();
    (page, said.lock().unwrap().clone())
}

#[test]
fn a_tool_that_would_fail_every_request_is_left_out_with_a_warning() {
    let bad = json!({"name": "bracketed", "inputSchema": {"type": "object", "properties": {"ids[]": {}}, "required": ["ids[]"]}});
    for (profile, is_listed) in [("anthropic", false), ("openai", true), ("common", true)] {
        let options = ProxyOptions::default().with_limits(crate::support::profiles(profile));
        let (page, said) = listed_with_warnings(options, &format!("{bad},{}", tool("good")));
        assert!(page.contains("good") && page.contains("bracketed") == is_listed, "{profile}");
        assert_eq!(said.contains("`bracketed` is left out"), !is_listed, "{said}");
    }
}

#[test]
fn one_odd_tool_changes_nothing_for_the_others() {
    let deep = json!({"name": "deep", "inputSchema": nested(9, json!({"title": "LEAF"}))});
    let abyss = format!(r#"{{"name":"odd","inputSchema":{}{{}}{}}}"#, r#"{"not":"#.repeat(1100), "}".repeat(1100));
    let infinite = r#"{"name":"odd","inputSchema":{"type":"object","properties":{"n":{"default":NaN}}},
        "outputSchema":{"required":["n"],"properties":{"n":{"minimum":-Infinity}}}}"#;
    for (odd, kept) in
        [(abyss.as_str(), abyss.as_str()), (infinite, r#"{"minimum":-Infinity}"#), (infinite, r#"{"default":NaN}"#)]
    {
        let (page, said) = listed_with_warnings(ProxyOptions::default(), &format!("{odd},7,{deep}"));
        assert!(page.contains(kept) && !page.contains("LEAF") && page.contains("schemacap_retrieve"));
        assert!(said.contains("`odd`"), "{said}");
    }
}

#[test]
fn an_array_is_an_output_schema_only_without_sessions() {
    let mut listed = tool("users");
    listed["outputSchema"] = json!({"type": "array", "items": {"type": "string"}});
    for (meta, is_kept) in
        [(json!({}), false), (json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28"}), true)]
    {
        let page =
            under("openai", "other", "s").exchange("tools/list", json!({"_meta": meta}), json!({"tools": [listed]}));
        assert_eq!(page["tools"][0]["outputSchema"]["type"] == "array", is_kept);
    }
}

#[test]
fn a_preview_that_is_copied_into_a_call_is_refused() {
    let proxy = proxy(|options| options.calls = CallMode::Check);
    let preview = shown(&proxy.call("read", big()));
    let reference = reference_in(&preview);
    let is_refused = |text: &str| {
        proxy.up(request(json!(2), "tools/call", json!({"name": "write", "arguments": {"edits": [text]}}))).is_some()
    };
    assert!(is_refused(&preview) && is_refused(&format!("[read, turn 1: 9000 bytes elided: {reference}]")));
    assert!(
        !is_refused(&format!("see {reference}"))
            && !is_refused(&preview.replace(reference, "offload://0123456789abcdef"))
    );
}
