//! The entry that the Python and npm packages call. Their own tests use real servers and clients.

use schemacap::unstable::embed::{self, Guard, Native};
use serde_json::{Value, json};

use crate::support::{EXAMPLE, Sandbox, nested, reference_in, test_log};

/// The client's answer, and the methods that the server was handed on the way.
fn exchange(guard: &Guard, method: &str, params: Value, server: impl Fn(&str) -> Value) -> (Value, Vec<String>) {
    exchange_as(&json!({}), guard, method, params, server)
}

fn exchange_as(
    caller: &Value,
    guard: &Guard,
    method: &str,
    params: Value,
    server: impl Fn(&str) -> Value,
) -> (Value, Vec<String>) {
    let mut exchange = guard.begin(method, &params.to_string(), &caller.to_string());
    let (mut last, mut seen) = (None::<Value>, Vec::new());
    loop {
        let step: Value = serde_json::from_str(&exchange.step(last.as_ref().map(Value::to_string).as_deref())).unwrap();
        if let Some(answer) = step.get("answer").or(step.get("pass").and(last.as_ref())) {
            return (answer.clone(), seen);
        }
        let method = step["ask"]["method"].as_str().unwrap_or(method);
        seen.push(method.to_owned());
        last = Some(json!({"result": server(method)}));
    }
}

fn server(text: &str) -> impl Fn(&str) -> Value {
    move |method| match method {
        "tools/list" => json!({"tools": [{
            "name": "log",
            "inputSchema": nested(9, json!({})),
            "outputSchema": {"type": "object", "properties": {"result": {"type": "string"}}},
        }]}),
        _ => json!({"content": [], "structuredContent": {"result": text}}),
    }
}

#[test]
fn a_guard_lists_the_tools_itself_only_for_a_result_that_it_may_cut() {
    let guard = Guard::new(r#"{"maxResultBytes": 2000, "noStore": true}"#, &Native).unwrap();
    let call = |text: &str| exchange(&guard, "tools/call", json!({"name": "log"}), server(text));
    assert_eq!(call("ok"), (json!({"result": server("ok")("")}), vec!["tools/call".into()]));

    let log = "ok\n".repeat(3000) + "FAIL checkout\n" + &"ok\n".repeat(3000);
    let (answer, seen) = call(&log);
    assert_eq!(seen, ["tools/call", "tools/list"]);
    assert!(answer["result"]["structuredContent"]["result"].as_str().unwrap().contains("FAIL checkout"));
    assert_eq!(call(&log), (answer, vec!["tools/call".into()]));
}

#[test]
fn a_result_that_fits_after_all_comes_back_whole_from_behind_a_listing() {
    let guard = Guard::new(r#"{"maxResultTokens": 1000, "noStore": true}"#, &Native).unwrap();
    let text = "word ".repeat(400);
    let (answer, seen) = exchange(&guard, "tools/call", json!({"name": "log"}), server(&text));
    assert_eq!((&answer["result"], seen.len()), (&server(&text)(""), 2));
}

#[test]
fn a_guard_gives_the_full_schema_of_a_tool_that_was_never_listed() {
    let guard = Guard::new("null", &Native).unwrap();
    let params = json!({"name": "schemacap_retrieve", "arguments": {"ref": "schema://log"}});
    let (answer, seen) = exchange(&guard, "tools/call", params, server(""));
    assert_eq!(seen, ["tools/list"]);
    let text = answer["result"]["content"][0]["text"].as_str().unwrap();
    assert_eq!(serde_json::from_str::<Value>(text).unwrap(), nested(9, json!({})));
}

fn with_headers(headers: &[(&str, &str)]) -> Value {
    json!({"headers": headers})
}

#[test]
fn a_reference_goes_only_to_its_caller_in_any_process_that_shares_the_store() {
    let sandbox = Sandbox::new();
    let guard =
        || Guard::new(&json!({"maxResultBytes": 2000, "store": sandbox.path("s")}).to_string(), &Native).unwrap();
    let (alice, session) = (("Authorization", "Bearer alice"), ("Mcp-Session-Id", "one"));
    let log = test_log("");
    let capped =
        exchange_as(&with_headers(&[alice, session]), &guard(), "tools/call", json!({"name": "log"}), server(&log));
    let operators = sandbox.pipe("cap --text --store s --max-result-bytes 900", test_log("x")).stdout;
    let is_served = |caller: Value, text: &str| {
        let params = json!({"name": "schemacap_retrieve", "arguments": {"ref": reference_in(text)}});
        exchange_as(&caller, &guard(), "tools/call", params, server("")).0["result"].get("isError").is_none()
    };
    let (capped, renewed) = (capped.0.to_string(), ("authorization", "Bearer renewed"));
    assert!(is_served(with_headers(&[alice]), &capped) && is_served(with_headers(&[renewed, session]), &capped));
    for other in [&[renewed][..], &[alice, ("Cookie", "id=2")], &[alice, ("X-Api-Key", "2")], &[]] {
        assert!(!is_served(with_headers(other), &capped), "{other:?}");
    }
    assert!(!is_served(with_headers(&[alice]), &operators) && is_served(json!({}), &operators));
}

#[test]
fn a_caller_learns_nothing_of_the_tools_that_another_was_shown() {
    let guard = Guard::new(r#"{"calls": "check"}"#, &Native).unwrap();
    exchange_as(&with_headers(&[("X-Api-Key", "alice")]), &guard, "tools/list", json!({}), server(""));
    let as_bob = |params: Value| {
        exchange_as(&with_headers(&[("X-Api-Key", "bob")]), &guard, "tools/call", params, |_| json!({"tools": []}))
            .0
            .to_string()
    };
    for reference in ["schema://nope", "schema://log"] {
        let answer = as_bob(json!({"name": "schemacap_retrieve", "arguments": {"ref": reference}}));
        assert!(answer.contains("no such tool") && !answer.contains("log"), "{answer}");
    }
    assert!(!as_bob(json!({"name": "log", "arguments": {"a": 1}})).contains("object"));
}

#[test]
fn a_guard_lists_again_before_it_refuses_a_call() {
    let guard = Guard::new(r#"{"calls": "check"}"#, &Native).unwrap();
    exchange(&guard, "tools/list", json!({}), server(""));
    let changed = |_: &str| json!({"tools": [{"name": "log", "inputSchema": {"type": "object"}}]});
    assert_eq!(
        exchange(&guard, "tools/call", json!({"name": "log", "arguments": {"a": 1}}), changed).1,
        ["tools/list", "tools/call"]
    );
}

#[test]
fn a_guard_takes_settings_for_single_tools_and_a_log() {
    let (sandbox, log) = (Sandbox::new(), test_log(""));
    for (own, size) in [(json!({}), 1), (json!({"maxResultBytes": 5900}), 5), (json!({"results": "pass"}), 41)] {
        let options =
            json!({"maxResultBytes": 1900, "noStore": true, "tools": {"log": own}, "log": sandbox.path("log")});
        let guard = Guard::new(&options.to_string(), &Native).unwrap();
        assert_eq!(
            exchange(&guard, "tools/call", json!({"name": "log"}), server(&log)).0.to_string().len() / 1000,
            size
        );
    }
    assert_eq!(sandbox.read("log").matches(r#""event":"cut""#).count(), 2);
}

#[test]
fn options_in_any_spelling_do_what_the_flags_do() {
    let command = Sandbox::new().pipe("rewrite --max-depth 4 --cut keep --profile openai", EXAMPLE).stdout;
    for key in ["max_depth", "maxDepth", "max-depth"] {
        let options = json!({key: 4, "cut": "keep", "profile": ["OpenAI"], "count": null}).to_string();
        assert_eq!(embed::run("rewrite", EXAMPLE, &options, &Native).unwrap().json.unwrap(), command);
    }
}

#[test]
fn each_option_of_a_guard_is_a_flag_of_the_proxy() {
    let error = Guard::new(r#"{"zzz": 1}"#, &Native).err().unwrap().to_string();
    let help = Sandbox::new().run("proxy --help").stdout;
    for option in error.split_once("one of ").unwrap().1.split(", ").filter(|option| *option != "tools") {
        assert!(help.contains(&format!("--{}", option.replace('_', "-"))), "{option}");
    }
}

#[test]
fn a_mistake_in_the_options_is_named_in_their_spelling() {
    let mistakes = [
        (r#"{"maxDept": 3}"#, "did you mean `maxDepth`?"),
        (r#"{"maxDepth": 3, "max_depth": 4}"#, "given twice"),
        (r#"{"maxDepth": "deep"}"#, "the option `maxDepth`"),
        ("[]", "must be an object"),
    ];
    for (options, cause) in mistakes {
        let error = embed::run("check", EXAMPLE, options, &Native).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
