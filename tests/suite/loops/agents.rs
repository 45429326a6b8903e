//! What the packages offer an agent loop: the budget, repairs, and the view for a framework.

use schemacap::unstable::embed::{self, Budget, EmbedError, Native};
use serde_json::{Value, json};

use crate::support::{reference_in, test_log};

fn run(job: &str, input: &Value, options: &Value) -> Value {
    let output = embed::run(job, &input.to_string(), &options.to_string(), &Native).unwrap();
    output.json.map_or(input.clone(), |json| serde_json::from_str(&json).unwrap())
}

/// One reply that calls each of `tools`, and the results.
fn reply(turn: usize, tools: &[(&str, String)]) -> Vec<Value> {
    let call = |(at, (name, _)): (usize, &(&str, _))| json!({"id": format!("{turn}.{at}"), "function": {"name": name, "arguments": "{}"}});
    let result = |(at, (_, text)): (usize, &(_, String))| json!({"role": "tool", "tool_call_id": format!("{turn}.{at}"), "content": text});
    let calls: Vec<Value> = tools.iter().enumerate().map(call).collect();
    [json!({"role": "assistant", "tool_calls": calls})]
        .into_iter()
        .chain(tools.iter().enumerate().map(result))
        .collect()
}

#[test]
fn the_results_of_each_reply_share_one_budget_and_small_ones_stay_whole() {
    let store = tempfile::tempdir().unwrap();
    let options = json!({"store": store.path(), "reply_bytes": 20_000, "tools": {"export": {"results": "pass"}}});
    let mut tools: Vec<_> = (0..15).map(|n| ("test", test_log(&format!("FAIL {n}")))).collect();
    tools.extend([("note", "word ".repeat(200)), ("export", "row\n".repeat(3000))]);
    let log = [vec![json!({"role": "user", "content": "Go."})], reply(1, &tools), reply(2, &tools[..1])].concat();
    let shown = run("agent-view", &json!({"messages": log}), &options);
    let text = |at: usize| shown["view"]["messages"][at]["content"].as_str().unwrap();
    assert!((15_000..=20_000).contains(&(2..18).map(|at| text(at).len()).sum::<usize>()));
    assert!((2..17).all(|at| text(at).contains("FAIL") && text(at).contains("schemacap_retrieve")));
    assert_eq!(
        [&shown["unchanged"][2], &shown["unchanged"][17], &shown["unchanged"][18]],
        [&json!(null), &json!(17), &json!(18)]
    );
    assert!(text(20).len() > text(2).len());
    let found = run("agent-retrieve", &json!({"ref": reference_in(text(2)), "grep": "case 900 "}), &options);
    assert!(found.as_str().unwrap().contains("PASS case 900"));
}

#[test]
fn calls_that_run_together_get_equal_shares_and_retrieval_is_charged() {
    let store = tempfile::tempdir().unwrap();
    let budget = Budget::new(&json!({"store": store.path(), "replyBytes": 9000}).to_string(), &Native).unwrap();
    let log = json!("word ".repeat(9000)).to_string();
    let text = |json: String| serde_json::from_str::<String>(&json).unwrap();
    let cut = [budget.begin(), budget.begin(), budget.begin()].map(|call| text(call.cap(&log).unwrap().json.unwrap()));
    assert!(cut[0].len() <= 3000 && cut.concat().len() <= 9000);
    budget.reset();
    assert_eq!(budget.begin().cap("[1]").unwrap().json, None);
    let page = || text(budget.retrieve(&json!({"ref": reference_in(&cut[0])}).to_string())).len();
    assert!(page() > 8000 && page() <= 600);
}

#[test]
fn a_call_is_repaired_or_refused() {
    let schema = json!({"properties": {"limit": {"type": "integer", "maximum": 50}}});
    assert_eq!(run("repair", &json!([{"limit": "8"}, schema]), &json!({})), json!({"limit": 8}));
    let refused = embed::run("repair", &json!([{"limit": 80}, schema]).to_string(), "{}", &Native);
    assert!(matches!(refused, Err(EmbedError::InvalidCall(cause)) if cause.contains("/limit")));
}
