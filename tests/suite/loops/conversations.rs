//! `compact` on the conversations of each SDK: what stays, what goes, and what is counted.

use proptest::prelude::*;
use regex::Regex;
use schemacap::cap::{Query, Store, Tokenizer};
use schemacap::compact::{CompactOptions, Log, Policy, View};
use serde_json::{Value, json};

use crate::support::{Sandbox, seeded, test_log};

const FORMS: [&str; 10] = [
    "chat",
    "responses",
    "anthropic",
    "gemini",
    "ai-sdk",
    "langchain",
    "bedrock",
    "pydantic-ai",
    "agents-js",
    "interactions",
];

#[derive(Clone, Debug)]
enum Step {
    Request,
    /// A call with so many lines of arguments and of result.
    Call(usize, usize),
    Screenshot,
}

fn pixels(turn: usize) -> String {
    format!("PNG{turn}x").repeat(200)
}

fn request(form: &str, text: String) -> Value {
    match form {
        "gemini" => json!({"role": "user", "parts": [{"text": text}]}),
        "bedrock" => json!({"role": "user", "content": [{"text": text}]}),
        "pydantic-ai" => json!({"kind": "request", "parts": [{"part_kind": "user-prompt", "content": text}]}),
        "interactions" => json!({"type": "user_input", "content": [{"type": "text", "text": text}]}),
        "langchain" => json!({"type": "human", "data": {"content": text}}),
        _ => json!({"role": "user", "content": text}),
    }
}

/// One call and its result. Each id stands exactly twice.
fn exchange(form: &str, turn: usize, input: Value, text: String, image: Option<String>) -> Vec<Value> {
    let id = format!("call_{turn}_");
    let url = image.as_ref().map(|data| format!("data:image/png;base64,{data}"));
    let parts = |kind: &str, image: Option<Value>| {
        image.map_or(json!(text), |image| json!([{"type": kind, "text": text}, image]))
    };
    match form {
        "chat" => [
            json!({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": {"name": "run", "arguments": input.to_string()}}]}),
            json!({"role": "tool", "tool_call_id": id, "content": text}),
        ]
        .into_iter()
        .chain(url.map(|url| json!({"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]})))
        .collect(),
        "responses" => vec![
            json!({"type": "reasoning", "id": format!("rs_{turn}"), "summary": []}),
            json!({"type": "function_call", "call_id": id, "name": "run", "arguments": input.to_string()}),
            json!({"type": "function_call_output", "call_id": id, "output": parts("input_text", url.map(|url| json!({"type": "input_image", "image_url": url})))}),
        ],
        "anthropic" => vec![
            json!({"role": "assistant", "content": [
                {"type": "thinking", "thinking": "Next.", "signature": format!("signed_{turn}_")},
                {"type": "tool_use", "id": id, "name": "run", "input": input}]}),
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id,
                "content": parts("text", image.map(|data| json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}})))}]}),
        ],
        "gemini" => vec![
            json!({"role": "model", "parts": [{"functionCall": {"id": id, "name": "run", "args": input}, "thoughtSignature": "c2ln"}]}),
            json!({"role": "user", "parts": [{"functionResponse": {"id": id, "name": "run", "response": {"output": text},
                "parts": Vec::from_iter(image.map(|data| json!({"inlineData": {"mimeType": "image/png", "data": data}})))}}]}),
        ],
        "ai-sdk" => vec![
            json!({"role": "assistant", "content": [{"type": "tool-call", "toolCallId": id, "toolName": "run", "input": input}]}),
            json!({"role": "tool", "content": [{"type": "tool-result", "toolCallId": id, "toolName": "run", "output": {
                "type": if image.is_some() { "content" } else { "text" },
                "value": parts("text", image.map(|data| json!({"type": "image-data", "data": data, "mediaType": "image/png"})))}}]}),
        ],
        "bedrock" => vec![
            json!({"role": "assistant", "content": [{"toolUse": {"toolUseId": id, "name": "run", "input": input}}]}),
            json!({"role": "user", "content": [{"toolResult": {"toolUseId": id, "content": Vec::from_iter([json!({"text": text})].into_iter()
                .chain(image.map(|data| json!({"image": {"format": "png", "source": {"bytes": data}}}))))}}]}),
        ],
        "pydantic-ai" => vec![
            json!({"kind": "response", "parts": [{"part_kind": "tool-call", "tool_call_id": id, "tool_name": "run", "args": input}]}),
            json!({"kind": "request", "parts": [{"part_kind": "tool-return", "tool_call_id": id, "tool_name": "run",
                "content": image.map_or(json!(text), |data| json!([text, {"kind": "binary", "media_type": "image/png", "data": data}]))}]}),
        ],
        "agents-js" => vec![
            json!({"type": "function_call", "callId": id, "name": "run", "arguments": input.to_string()}),
            json!({"type": "function_call_result", "callId": id, "name": "run",
                "output": url.map_or(json!({"type": "text", "text": text}), |url| json!({"type": "image", "image": url}))}),
        ],
        "interactions" => vec![
            json!({"type": "thought", "signature": "c2ln"}),
            json!({"type": "function_call", "id": id, "name": "run", "arguments": input}),
            json!({"type": "function_result", "call_id": id,
                "result": parts("text", image.map(|data| json!({"type": "image", "mime_type": "image/png", "data": data})))}),
        ],
        _ => vec![
            json!({"type": "ai", "data": {"content": "", "tool_calls": [{"id": id, "name": "run", "args": input}]}}),
            json!({"type": "tool", "data": {"tool_call_id": id,
                "content": parts("text", image.map(|data| json!({"type": "image", "base64": data, "mime_type": "image/png"})))}}),
        ],
    }
}

fn conversation(form: &str, steps: &[Step]) -> Vec<Value> {
    let messages = (1..).zip(steps).flat_map(|(turn, step)| match step {
        Step::Request => vec![request(form, format!("Request {turn}."))],
        Step::Screenshot => exchange(form, turn, json!({}), "seen".into(), Some(pixels(turn))),
        Step::Call(input, result) => {
            let input = json!({"path": "cart.py", "text": format!("input {turn}. ").repeat(*input)});
            exchange(form, turn, input, format!("result {turn}. ").repeat(*result), None)
        }
    });
    [request(form, "Request 0.".into())].into_iter().chain(messages).collect()
}

fn options(policy: Policy, window: usize) -> CompactOptions {
    let mut options = CompactOptions::default();
    (options.policy, options.window, options.tokenizer, options.store) = (policy, window, Tokenizer::Chars4, None);
    options
}

fn view(log: impl Into<Value>, options: &CompactOptions) -> (View, String) {
    let view = Log::parse("log", log.into().to_string()).unwrap().compact(options).unwrap();
    let text = String::from_utf8(view.bytes.clone()).unwrap();
    (view, text)
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let lines = || prop::sample::select(vec![0, 30, 200, 700]);
    let call = (lines(), lines()).prop_map(|(input, result)| Step::Call(input, result));
    prop::collection::vec(prop_oneof![1 => Just(Step::Request), 1 => Just(Step::Screenshot), 4 => call], 1..12)
}

fn policy() -> impl Strategy<Value = Policy> {
    prop::sample::select(vec![Policy::Full, Policy::Cache])
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_call_keeps_its_result_and_every_stub_can_be_retrieved(steps in steps(), policy in policy(), window in 500..9000_usize) {
        let folder = tempfile::tempdir().unwrap();
        let (store, mut options) = (Store::at(folder.path()), options(policy, window));
        options.store = Some(store.clone());
        let references = Regex::new("offload://[0-9a-f]+").unwrap();
        for form in FORMS {
            let (view, text) = view(conversation(form, &steps), &options);
            let stored = references.find_iter(&text).map(|found| store.retrieve(found.as_str(), &Query::default()).unwrap());
            let reachable = text.clone() + &String::from_utf8(stored.flatten().collect()).unwrap();
            prop_assert_eq!(view.fits, view.tokens <= window);
            let current = steps.iter().rposition(|step| matches!(step, Step::Request)).map_or(0, |at| at + 1);
            for request in [0, current] {
                prop_assert!(text.contains(&format!("Request {request}.")), "{form}: request {request}");
            }
            for (turn, step) in (1..).zip(&steps) {
                let mentions = text.matches(&format!("call_{turn}_")).count();
                prop_assert!(mentions == 0 || mentions == 2, "{form}: turn {turn}");
                let originals = match step {
                    Step::Call(input, result) => vec![format!("input {turn}. ").repeat(*input), format!("result {turn}. ").repeat(*result)],
                    _ => vec![pixels(turn)],
                };
                prop_assert!(mentions == 0 || originals.iter().all(|original| reachable.contains(original)), "{form}: turn {turn}");
            }
        }
    }

    #[test]
    fn a_thinking_block_follows_the_view_that_it_was_written_for(steps in steps(), policy in policy(), window in 500..9000_usize) {
        let log = conversation("anthropic", &steps);
        let sent = |end: usize| serde_json::from_str::<Vec<Value>>(&view(&log[..end], &options(policy, window)).1).unwrap();
        let now = sent(log.len());
        for (at, message) in now.iter().enumerate().filter(|(_, message)| message["content"][0]["type"] == "thinking") {
            let written_at = log.iter().position(|old| old["content"][0] == message["content"][0]).unwrap();
            prop_assert_eq!(&now[..at], sent(written_at));
        }
    }
}

#[test]
fn old_pieces_become_stubs_that_name_their_tool_and_turn() {
    let steps = [Step::Call(700, 700), Step::Screenshot, Step::Call(0, 1), Step::Call(0, 1), Step::Request];
    for form in FORMS {
        let (_, text) = view(conversation(form, &steps), &options(Policy::Full, 32_000));
        assert_eq!(text.matches("[run, turn 1: ").count(), 2, "{form}");
        assert!(text.contains("bytes of media elided") && !text.contains("PNG"), "{form}");
        assert_eq!(text.matches("cart.py").count(), 3, "{form}");
    }
}

#[test]
fn a_tool_loop_keeps_its_thinking_until_the_window_is_full() {
    let log = conversation("anthropic", &vec![Step::Call(0, 200); 8]);
    let counts = |window| {
        let (_, text) = view(log.clone(), &options(Policy::Full, window));
        (text.matches("signed_").count(), text.contains("elided"))
    };
    assert_eq!([counts(32_000), counts(4000)], [(8, false), (1, true)]);
}

#[test]
fn summaries_running_calls_and_unknown_parts_stay() {
    let mut log = conversation("anthropic", &vec![Step::Call(30, 30); 9]);
    log[1]["content"][0] = json!({"type": "compaction", "content": "So far."});
    log[6]["content"][0]["status"] = "running".into();
    log[9]["content"][0] = json!({"type": "hologram", "text": "in three dimensions"});
    let (view, text) = view(log, &options(Policy::Full, 760));
    let kept: Vec<_> = (1..10).filter(|turn| text.contains(&format!("call_{turn}_"))).collect();
    assert_eq!((view.fits, kept), (true, vec![1, 3, 5, 8, 9]));
    assert!(text.contains("So far.") && text.contains("in three dimensions"));
}

#[test]
fn a_reasoning_item_leaves_with_its_call_across_an_item_that_stays() {
    let mut log = conversation("responses", &vec![Step::Call(0, 30); 3]);
    log.insert(2, json!({"type": "mcp_list_tools", "id": "listed", "tools": []}));
    for window in (200..300).step_by(5) {
        let (_, text) = view(log.clone(), &options(Policy::Full, window));
        assert!(text.contains("listed") && text.contains("rs_1") == text.contains("call_1_"), "{window}");
    }
}

#[test]
fn an_error_names_what_took_the_tokens() {
    let bulk = "word ".repeat(4000);
    let asked = json!({"role": "user", "content": "Go."});
    for (log, what) in [
        (json!({"messages": [asked], "tools": [{"name": "run", "description": bulk}]}), "`tools` 500"),
        (json!({"instructions": bulk, "input": "Go."}), "`instructions` 5000"),
        (json!([asked, {"role": "assistant", "content": "", "reasoning_content": bulk}]), "message 2 (assistant) 5000"),
        (json!([{"role": "user", "content": [{"type": "image", "image": "AAAA"}]}]), "message 1 (user) 1600"),
        (json!([asked, {"role": "user", "content": [{"hologram": bulk}]}]), "unknown part"),
    ] {
        let log = log.to_string();
        let run = Sandbox::new().pipe("compact --tokenizer chars4 --window 1000", &log);
        assert!(run.code == 1 && run.stderr.contains(what) && run.stdout == log, "{}", run.stderr);
    }
    let foreign =
        json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": [{"utterance": "Go."}]}]);
    Sandbox::new().pipe("compact", foreign.to_string()).assert_refused(&["message 2", "no part of a known form"]);
}

#[test]
fn the_users_words_are_the_last_to_go() {
    let steps: Vec<Step> = (0..20).flat_map(|_| [Step::Call(30, 0), Step::Request]).collect();
    for (form, policy) in FORMS.into_iter().flat_map(|form| [(form, Policy::Full), (form, Policy::Cache)]) {
        let (wide, text) = view(conversation(form, &steps), &options(policy, 700));
        assert!(wide.fits && text.matches("Request ").count() == 21 && !text.contains("call_1_"), "{form}");
        let (narrow, text) = view(conversation(form, &steps), &options(policy, 220));
        assert!(narrow.fits && text.contains("Request 0.") && !text.contains("Request 2."), "{form}: {text}");
    }
}

#[test]
fn words_beside_a_result_outlast_it() {
    let mut log = conversation("anthropic", &[vec![Step::Call(30, 30); 9], vec![Step::Request]].concat());
    let rule = json!({"type": "text", "text": "Never touch prod."});
    log[2]["content"].as_array_mut().unwrap().push(rule.clone());
    let shown: Value = serde_json::from_str(&view(log, &options(Policy::Full, 600)).1).unwrap();
    assert_eq!(shown[1], json!({"role": "user", "content": [rule]}));
}

#[test]
fn roles_stay_in_an_order_that_the_provider_takes() {
    let roles = |log: Vec<Value>| {
        let shown: Vec<Value> = serde_json::from_str(&view(log, &options(Policy::Full, 400)).1).unwrap();
        shown.iter().map(|message| &message["role"].as_str().unwrap()[..1]).collect::<String>()
    };
    let steps = [vec![Step::Call(30, 0), Step::Request], vec![Step::Call(30, 0); 9]].concat();
    let mut log = conversation("anthropic", &steps);
    log.insert(1, json!({"role": "system", "content": "Be brief."}));
    assert!(roles(log).starts_with("uusa"));
    assert!(roles(conversation("bedrock", &steps)).starts_with("uaua"));
}

#[test]
fn a_deferred_tool_costs_nothing_and_a_loaded_one_stays() {
    let mut log = conversation("anthropic", &vec![Step::Call(30, 30); 9]);
    log[2]["content"][0]["content"] = json!([{"type": "tool_reference", "tool_name": "deploy"}]);
    let tools = json!([{"name": "deploy", "description": "word ".repeat(4000), "defer_loading": true}]);
    let (view, text) = view(json!({"messages": log, "tools": tools}), &options(Policy::Full, 700));
    assert!(view.fits && text.contains("tool_reference") && !text.contains("call_2_"));
}

#[test]
fn an_ollama_image_counts_as_an_image_and_its_stub_joins_the_text() {
    let seen = json!({"role": "user", "content": "This?", "images": [pixels(1).repeat(99)]});
    assert_eq!(view(vec![seen.clone()], &options(Policy::Full, 32_000)).0.tokens / 100, 16);
    let mut log = conversation("chat", &[vec![Step::Call(0, 1); 4], vec![Step::Request]].concat());
    log.insert(3, seen);
    let (_, text) = view(log, &options(Policy::Full, 32_000));
    assert!(text.contains("This?\\n[turn 1: ") && !text.contains("images"), "{text}");
}

#[test]
fn a_providers_own_tool_keeps_the_shape_of_its_result() {
    let output =
        json!({"type": "bash_code_execution_result", "stdout": test_log("FAIL cart"), "stderr": "", "return_code": 1});
    let log = json!([{"role": "assistant", "content": [{"type": "bash_code_execution_tool_result", "tool_use_id": "s", "content": output}]}]);
    let (view, text) = view(log, &options(Policy::Full, 1000));
    let output = &serde_json::from_str::<Value>(&text).unwrap()[0]["content"][0]["content"];
    assert!(view.fits && output["return_code"] == 1 && output["stdout"].as_str().unwrap().contains("FAIL cart"));
}

#[test]
fn the_cache_policy_is_the_cheapest_and_its_replay_is_the_sum_of_its_views() {
    let log = conversation("chat", &vec![Step::Call(0, 200); 30]);
    let options = options(Policy::Cache, 32_000);
    let replays = Log::parse("log", Value::from(log.clone()).to_string()).unwrap().replay(&options).unwrap();
    let cheapest = replays.iter().min_by_key(|replay| replay.cached_cost).unwrap();
    let billed: usize = (1..=log.len()).step_by(2).map(|end| view(&log[..end], &options).0.tokens).sum();
    assert_eq!((cheapest.policy, cheapest.billed), (Policy::Cache, billed));
}
