//! `compact`, on each form of log.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, reference_in, test_log};

/// The result of each turn: the second is tiny, and the last two are recent.
fn results() -> [String; 6] {
    [
        test_log("FAIL first"),
        "ok".into(),
        "a line\n".repeat(60),
        test_log(""),
        "a line\n".repeat(60),
        test_log("FAIL last"),
    ]
}

fn log_with(head: Value, turn: impl Fn(usize, String) -> Value) -> Vec<Value> {
    let turns = (1..).zip(results()).map(|(number, result)| turn(number, result));
    [head].into_iter().chain(turns).flat_map(|messages| messages.as_array().unwrap().clone()).collect()
}

fn openai() -> Value {
    let head = json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Fix it."}]);
    let messages = log_with(head, |n, result| {
        json!([
            {"role": "assistant", "content": null, "tool_calls": [{"id": format!("c{n}"), "function": {"name": "run", "arguments": "{}"}}]},
            {"role": "tool", "tool_call_id": format!("c{n}"), "content": result},
        ])
    });
    json!({"model": "m", "messages": messages})
}

fn anthropic() -> Value {
    let messages = log_with(json!([{"role": "user", "content": "Fix it."}]), |n, result| {
        json!([
            {"role": "assistant", "content": [{"type": "tool_use", "id": format!("c{n}"), "name": "run", "input": {}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": format!("c{n}"), "content": [{"type": "text", "text": result}]}]},
        ])
    });
    json!({"system": "Be brief.", "messages": messages})
}

fn neutral() -> Value {
    let turn = |n, result| json!([{"turn": n, "role": "assistant", "text": "run"}, {"turn": n, "role": "tool", "text": result}]);
    log_with(json!([{"turn": 0, "role": "user", "text": "Fix it."}]), turn).into()
}

fn compact(sandbox: &Sandbox, log: &Value, flags: &str) -> Run {
    sandbox.pipe(&format!("compact --tokenizer chars4 {flags}"), log.to_string())
}

#[test]
fn each_policy_does_its_part_in_each_form() {
    let sandbox = Sandbox::new();
    for log in [openai(), anthropic(), neutral()] {
        let view = |policy: &str| compact(&sandbox, &log, &format!("--policy {policy}")).stdout;
        assert_eq!(view("naive"), log.to_string());
        assert!(view("cap").len() < 12_000 && !view("cap").contains("FAIL"));
        assert!(view("cap+errors").contains("1138: FAIL first"));
        let full = view("full");
        assert!(full.contains("FAIL last") && !full.contains("FAIL first") && full.contains(r#""ok""#));
        assert_eq!(full.matches("bytes elided").count(), 3);
        assert_eq!(sandbox.run(&format!("retrieve {}", reference_in(&full))).stdout, results()[0]);
    }
}

#[test]
fn the_oldest_turns_leave_whole() {
    let sandbox = Sandbox::new();
    for (log, head) in [(openai(), 2), (anthropic(), 1)] {
        let run = compact(&sandbox, &log, "--window 900");
        let (view, old) = (run.json()["messages"].as_array().unwrap().clone(), log["messages"].as_array().unwrap());
        assert_eq!((run.code, view.len()), (0, head + 4));
        assert_eq!((&view[..head], &view[head..head + 3]), (&old[..head], &old[old.len() - 4..old.len() - 1]));

        let run = compact(&sandbox, &log, "--window 500");
        assert!(run.code == 1 && run.stderr.contains("do not fit"));
    }
}

#[test]
fn a_call_stays_with_a_result_that_comes_late() {
    let mut log = openai();
    let messages = log["messages"].as_array_mut().unwrap();
    let late = std::mem::replace(&mut messages[9], json!({"role": "user", "content": "Go on."}));
    messages.push(late);
    let view = compact(&Sandbox::new(), &log, "--window 900").stdout;
    assert_eq!((view.matches(r#""c4""#).count(), view.matches(r#""c3""#).count()), (2, 0));
}

#[test]
fn a_batch_elides_in_steps() {
    let stubs = |batch: usize| {
        compact(&Sandbox::new(), &neutral(), &format!("--elide-batch {batch}")).stdout.matches("elided").count()
    };
    assert_eq!([1, 3, 5].map(stubs), [3, 2, 0]);
}

#[test]
fn the_replay_compares_the_policies() {
    let sandbox = Sandbox::new();
    compact(&sandbox, &neutral(), "--replay --window 16000").snapshot("compact_replay");
    assert!(!sandbox.path(".cache").exists());

    let log = json!([{"turn": 0, "role": "user", "text": "x".repeat(400)}, {"turn": 1, "role": "assistant", "text": "y".repeat(80)}]);
    let naive = &compact(&sandbox, &log, "--replay --window 110 --format json").json()["policies"][0];
    assert_eq!([&naive["billed"], &naive["peak"], &naive["overflow_call"], &naive["cached_cost"]], [220, 120, 2, 160]);
}

#[test]
fn json_lines_come_back_as_lines_and_other_json_is_refused() {
    let sandbox = Sandbox::new();
    let lines: String = neutral().as_array().unwrap().iter().map(|message| format!("{message}\r\n")).collect();
    assert_eq!(sandbox.pipe("compact --tokenizer chars4", lines).stdout.matches("}\r\n").count(), 13);
    sandbox
        .write("a.json", r#"[{"text": "hi"}]"#)
        .run("compact a.json")
        .assert_refused(&["a.json", "message 1 has no `role`"]);
}

#[test]
fn text_is_cut_in_whatever_part_it_comes() {
    let text = test_log("FAIL coupon");
    let marked = json!({"type": "text", "text": "end", "cache_control": {"type": "ephemeral"}});
    let view = |kind: &str, content: Value| {
        let log = json!([{"role": "user", "content": [{"type": kind, "tool_use_id": "a", "content": content}]}]);
        let view = compact(&Sandbox::new(), &log, "").stdout;
        assert!(view.len() < 4000 && view.contains("FAIL coupon") && view.contains("offload://"), "{kind}");
        view
    };
    for part in [
        json!({"type": "document", "source": {"type": "text", "data": text}}),
        json!({"type": "search_result", "title": "log", "content": [{"type": "text", "text": text}]}),
        json!({"type": "resource", "resource": {"uri": "file:///log", "text": text}}),
    ] {
        assert!(view("tool_result", json!([part, marked])).contains("ephemeral"));
    }
    view("mcp_tool_result", json!(text));
    view("tool_result", text.lines().map(|name| json!({"type": "file", "name": name})).collect());
}

#[test]
fn a_threshold_below_the_preview_size_is_obeyed() {
    let log = json!([{"role": "tool", "content": "a line\n".repeat(300)}]);
    let view = compact(&Sandbox::new(), &log, "--cap-above 300").json();
    assert!((600..=1200).contains(&view[0]["content"].as_str().unwrap().len()));
}
