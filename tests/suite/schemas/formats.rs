//! The reports for programs, and `stats`.

use serde_json::{Value, json};

use crate::support::{EXAMPLE, Sandbox, validator};

#[track_caller]
fn assert_satisfies(name: &str, mut report: Value) {
    let path = format!("{}/schemas/{name}.schema.json", env!("CARGO_MANIFEST_DIR"));
    let schema = validator(&serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap());
    report["added_later"] = true.into();
    assert_eq!(schema.iter_errors(&report).map(|error| error.to_string()).collect::<Vec<_>>(), [""; 0], "{name}");
    assert!(!schema.is_valid(&json!({"version": 1})), "{name}");
}

#[test]
fn each_json_report_satisfies_its_schema() {
    let sandbox = Sandbox::new();
    let log = json!([{"role": "user", "content": "hi"}, {"role": "assistant", "content": "hello"}]);
    sandbox.write("old.json", EXAMPLE).write("log.json", log.to_string());
    sandbox.run("rewrite old.json --prove -o new.json --report report.json");
    assert_satisfies("rewrite", serde_json::from_str(&sandbox.read("report.json")).unwrap());
    for (name, command) in [
        ("check", "check old.json"),
        ("check", "check old.json --profile meta gemini openai-strict"),
        ("verify", "verify new.json old.json"),
        ("verify", "verify --release old.json new.json"),
        ("stats", "stats old.json --tokenizer chars4"),
        ("profiles", "profiles"),
        ("replay", "compact log.json --replay --tokenizer chars4"),
    ] {
        assert_satisfies(name, sandbox.run(&format!("{command} --format json")).json());
    }
}

#[test]
fn too_many_tools_fail_a_rewrite_and_reach_its_report() {
    let tool = |n| json!({"name": format!("t{n}"), "inputSchema": {"type": "object", "properties": {}}});
    let (sandbox, tools) = (Sandbox::new(), Value::from_iter((0..600).map(tool)).to_string());
    let run = sandbox.pipe("rewrite --profile openai --report report.json", &tools);
    let report: Value = serde_json::from_str(&sandbox.read("report.json")).unwrap();
    assert_eq!(run.code, 1);
    assert!(run.stderr.contains(&format!("error[{}]: <stdin>", report["errors"][0]["rule"].as_str().unwrap())));
    assert_satisfies("rewrite", report);
    assert_satisfies("check", sandbox.pipe("check --profile openai --format json", &tools).json());
}

fn with_odd_names() -> Sandbox {
    let sandbox = Sandbox::new();
    let tool = json!({"name": "a\n::error::%0A ##[error] [b](c) {0}", "inputSchema": {"type": "array"}});
    sandbox.write("tools/é #1,%.json", tool.to_string());
    sandbox
}

#[test]
fn github_commands_keep_catalog_text_inert() {
    with_odd_names().run("check tools --format github").snapshot("check_github");
}

#[test]
fn sarif_has_valid_uris_and_describes_its_rules() {
    let sandbox = with_odd_names();
    let log = sandbox.run("check ./tools --format sarif").json();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!((&log["version"], &result["level"]), (&json!("2.1.0"), &json!("error")));
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!((&rule["id"], &result["ruleId"]), (&json!("root-not-object"), &json!("root-not-object")));
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "tools/%C3%A9%20%231%2C%25.json");
    assert_eq!(place["region"]["startLine"], 1);
    assert!(result["message"]["text"].as_str().unwrap().contains("[b] (c) {{0}}"));

    let absolute = sandbox.command("check --format sarif").arg(sandbox.path("tools")).output().unwrap();
    assert!(String::from_utf8(absolute.stdout).unwrap().contains(r#""uri": "file:///"#));
    let failed = sandbox.run("check gone.json --format sarif");
    assert_eq!((failed.code, &failed.json()["runs"][0]["invocations"][0]["executionSuccessful"]), (2, &json!(false)));
}

#[test]
fn stats_lists_the_worst_first() {
    let sandbox = Sandbox::new();
    sandbox.pipe("stats --tokenizer chars4", EXAMPLE).snapshot("stats_text");
    for key in ["tokens", "bytes", "depth"] {
        let report = sandbox.pipe(&format!("stats --tokenizer chars4 --format json --sort {key}"), EXAMPLE).json();
        let figures = report["tools"].as_array().unwrap().iter().map(|tool| tool[key].as_u64().unwrap_or(u64::MAX));
        assert!(figures.rev().is_sorted(), "{key}");
    }
}

#[test]
fn stats_counts_what_a_request_carries() {
    let sent = json!({"name": "t", "description": "Finds things", "parameters": {"type": "object"}});
    let tool = json!({"name": "t", "description": "Finds things", "inputSchema": {"type": "object"},
        "outputSchema": {"type": "object"}, "annotations": {"title": "Not sent"}});
    let report =
        Sandbox::new().pipe("stats --tokenizer chars4 --format json", format!("{:#}", json!([tool, tool]))).json();
    let tokens = sent.to_string().len().div_ceil(4);
    assert_eq!(report["total"], json!({"tools": 2, "depth": 0, "bytes": 34, "tokens": 2 * tokens}));
}
