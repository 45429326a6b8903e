//! The entry that the Python and npm packages call. Their own tests use real servers and clients.

use schemacap::unstable::embed::{self, Guard, Native};
use serde_json::{Value, json};

use crate::support::{EXAMPLE, Sandbox, nested};

/// The client's answer, and the methods that the server was handed on the way.
fn exchange(guard: &Guard, method: &str, params: Value, server: impl Fn(&str) -> Value) -> (Value, Vec<String>) {
    let (mut exchange, mut last, mut seen) = (guard.begin(method, &params.to_string()), None::<Value>, Vec::new());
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

#[test]
fn options_in_any_spelling_do_what_the_flags_do() {
    let command = Sandbox::new().pipe("rewrite --max-depth 4 --cut keep --profile openai", EXAMPLE).stdout;
    for key in ["max_depth", "maxDepth", "max-depth"] {
        let options = json!({key: 4, "cut": "keep", "profile": ["OpenAI"], "count": null}).to_string();
        assert_eq!(embed::run("rewrite", EXAMPLE, &options, &Native).unwrap().json, command);
    }
}

#[test]
fn each_option_of_a_guard_is_a_flag_of_the_proxy() {
    let error = Guard::new(r#"{"zzz": 1}"#, &Native).err().unwrap();
    let help = Sandbox::new().run("proxy --help").stdout;
    for option in error.split_once("one of ").unwrap().1.split(", ") {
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
        let error = embed::run("check", EXAMPLE, options, &Native).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
