//! `check` as a gate: a configured server, runs without tools, baselines and exemptions.

use serde_json::{Value, json};

use crate::support::{Sandbox, nested};

fn tool(name: &str, levels: usize) -> Value {
    json!({"name": name, "inputSchema": nested(levels, json!({"type": "string"}))})
}

#[cfg(unix)]
#[test]
fn a_configured_server_starts_in_its_folder_and_only_when_asked_for() {
    let sandbox = Sandbox::new();
    let script = "touch started; exit 3";
    sandbox.write("my server.sh", script).write("schemacap.toml", "server = \"sh 'my server.sh'\"").write("src/a", "");
    let from_below = |arguments| sandbox.command(arguments).current_dir(sandbox.path("src")).output().unwrap();
    sandbox.run("check").assert_refused(&["schemacap.toml", "--live", "sh 'my server.sh'"]);
    assert_eq!(sandbox.pipe("check", tool("flat", 1).to_string()).code, 0);
    sandbox.run("check --live src").assert_refused(&["not both"]);
    sandbox.run("check --live --no-config").assert_refused(&["`server`"]);
    assert!(!sandbox.path("started").exists());
    for arguments in ["check --live", "check --config ../schemacap.toml"] {
        from_below(arguments);
        std::fs::remove_file(sandbox.path("started")).unwrap();
    }
    std::os::unix::fs::symlink("/bin/sh", sandbox.path("sh")).unwrap();
    sandbox.write("schemacap.toml", "server = ['./sh', 'my server.sh']");
    from_below("check --live");
    assert!(sandbox.path("started").exists());
    sandbox.write("schemacap.toml", "server = []").run("check").assert_refused(&["schemacap.toml:1", "command"]);
}

#[test]
fn a_run_without_tools_fails_and_names_other_forms() {
    let sandbox = Sandbox::new();
    sandbox.write("a/manifest.json", r#"{"manifest_version": "0.2", "server": {}, "tools": [{"name": "t"}]}"#);
    sandbox.write("a/tools.json", r#"[{"name": "t", "arguments": [{"name": "q", "type": "string"}]}]"#);
    sandbox.write("t.yaml", "tools:\n  - name: t\n").write("empty.json", r#"{"tools": []}"#);
    for command in ["check", "stats", "rewrite --diff"] {
        sandbox.run(&format!("{command} a")).assert_refused(&["no tools", "MCPB", "Docker", "-- COMMAND"]);
        assert_eq!(sandbox.run(&format!("{command} a --skip-unknown")).code, 0);
    }
    sandbox.run("check t.yaml").assert_refused(&["t.yaml", "YAML", "-- COMMAND"]);
    sandbox.run("check empty.json").assert_refused(&["empty.json", "no tools"]);
}

#[test]
fn snapshots_are_read_unless_a_test_runner_wrote_them() {
    let sandbox = Sandbox::new();
    sandbox.write("s/deep.snap", tool("deep", 8).to_string());
    let run = sandbox.write("s/a.js.snap", "exports[`a`] = `{\"inputSchema\": {}}`;").run("check s --format json");
    assert_eq!((run.code, &run.json()["skipped"]), (1, &json!(1)));
}

#[test]
fn a_baseline_excuses_only_what_is_no_worse() {
    let sandbox = Sandbox::new();
    let report = sandbox.write("a.json", tool("old", 8).to_string()).run("check a.json --format json").stdout;
    sandbox.write("base", report);
    for (tools, code) in [
        (json!([tool("flat", 1), tool("old", 8)]), 0),
        (json!([tool("old", 7)]), 0),
        (json!([tool("old", 9)]), 1),
        (json!([tool("old", 8), tool("new", 8)]), 1),
    ] {
        for name in ["a.json", "moved.json"] {
            let run = sandbox.write(name, format!("{tools:#}")).run(&format!("check {name} --baseline base"));
            assert_eq!(run.code, code, "{name} {tools}");
        }
    }
    sandbox.run("check a.json --baseline moved.json").assert_refused(&["moved.json", "not a report"]);
}

#[test]
fn a_baseline_does_not_excuse_growth() {
    let prose = |length: usize| "word ".repeat(length * 100);
    let cases: [(&str, &dyn Fn(usize) -> Value); 4] = [
        ("--max-schema-bytes 200", &|n| json!({"name": "t", "inputSchema": {"type": "object", "title": prose(n)}})),
        (
            "--max-description-chars 200",
            &|n| json!({"name": "t", "description": prose(n), "inputSchema": {"type": "object"}}),
        ),
        ("--profile openai", &|n| (0..130 + n).map(|index| tool(&format!("t{index}"), 1)).collect()),
        ("--profile meta", &|n| tool("t", 12 + n)),
    ];
    for (flags, catalog) in cases {
        let sandbox = Sandbox::new();
        let check = |size, more| sandbox.pipe(&format!("check {flags} {more}"), catalog(size).to_string());
        sandbox.write("base", check(2, "--format json").stdout);
        assert_eq!([1, 2, 3].map(|size| check(size, "--baseline base").code), [0, 0, 1], "{flags}");
    }
}

#[test]
fn exemptions_take_globs_and_an_idle_one_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.write("schemacap.toml", "[tools.'old_*']\nexempt = 'max-*'\n[tools.gone]\nexempt = '*'");
    let run = sandbox.pipe("check", tool("old_find", 8).to_string());
    assert_eq!((run.code, &*run.stderr), (0, "warning: the exemption for `gone` matches no tool\n"));
    assert_eq!(sandbox.pipe("check", tool("find", 8).to_string()).code, 1);
}

#[test]
fn a_sarif_result_has_an_end_and_keeps_its_fingerprint_on_another_line() {
    let result = |lead: &str| {
        let text = format!("{lead}{}", tool("deep", 8));
        Sandbox::new().pipe("check --format sarif", text).json()["runs"][0]["results"][0].take()
    };
    let (first, moved) = (result(""), result("\n\n"));
    assert!(first["partialFingerprints"].is_object() && first["partialFingerprints"] == moved["partialFingerprints"]);
    let region = &moved["locations"][0]["physicalLocation"]["region"];
    assert!(region["endLine"] == 3 && region["endColumn"].as_u64() > region["startColumn"].as_u64());
}
