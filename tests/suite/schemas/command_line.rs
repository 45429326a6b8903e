//! `check` and `rewrite` as a user runs them.

use std::fs;

use serde_json::json;

use crate::support::{EXAMPLE, Sandbox};

fn with_example() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("catalog.json", EXAMPLE);
    sandbox
}

#[test]
fn check_reports_the_example() {
    let sandbox = with_example();
    sandbox.run("check catalog.json").snapshot("check_text");
    sandbox.run("check catalog.json --format json").snapshot("check_json");
    sandbox.run("check catalog.json --count containers --max-depth 5").snapshot("check_containers");
}

#[test]
fn check_reports_each_rule_and_keeps_catalog_text_inert() {
    let tools = json!([
        {"name": "list\u{1b}[2J\n::error::x", "inputSchema": {"type": "array", "prefixItems": []}},
        {"name": "twin", "inputSchema": {"type": "object", "properties": {"a": {"$ref": "#/$defs/gone"}}}},
        {"name": "twin", "inputSchema": {"type": "object", "properties": {"a": {"type": "text"}, "b": {"minimum": "1"}}}},
        {"name": "bare"},
    ]);
    Sandbox::new().pipe("check", json!({"tools": tools}).to_string()).snapshot("check_rules");
}

#[test]
fn diff_and_report_say_what_changes() {
    let sandbox = with_example();
    sandbox.run("rewrite catalog.json --diff --report report.json").snapshot("rewrite_diff");
    let report: serde_json::Value = serde_json::from_str(&sandbox.read("report.json")).unwrap();
    assert_eq!(report["tools"][0]["presentation"], "unchanged");
    assert_eq!(report["tools"][2]["presentation"], "capped");
    let example: serde_json::Value = serde_json::from_str(EXAMPLE).unwrap();
    let changes = report["tools"][2]["changes"].as_array().unwrap();
    assert!(changes.iter().any(|change| change["action"] == "dropped"));
    for change in changes {
        let place = example["tools"][2]["inputSchema"].pointer(change["pointer"].as_str().unwrap());
        assert!(place.is_some(), "{change}");
    }
    assert_eq!(sandbox.read("catalog.json"), EXAMPLE);
}

#[test]
fn in_place_saves_the_original_and_leaves_a_fitting_file_alone() {
    let sandbox = with_example();
    let run = sandbox.run("rewrite --in-place catalog.json");
    let saved = run.stderr.split("saved as ").nth(1).unwrap().lines().next().unwrap();
    assert_eq!((run.code, sandbox.read(saved)), (0, EXAMPLE.to_owned()));
    assert_eq!(sandbox.run("check catalog.json").code, 0);

    let modified = || fs::metadata(sandbox.path("catalog.json")).unwrap().modified().unwrap();
    let before = modified();
    assert!(!sandbox.run("rewrite --in-place catalog.json").stderr.contains("saved"));
    assert_eq!(modified(), before);
}

#[cfg(unix)]
#[test]
fn in_place_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = with_example();
    fs::set_permissions(sandbox.path("catalog.json"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("catalog.json", sandbox.path("link.json")).unwrap();
    assert_eq!(sandbox.run("rewrite --in-place link.json").code, 0);
    assert!(sandbox.path("link.json").is_symlink());
    assert_eq!(fs::metadata(sandbox.path("catalog.json")).unwrap().permissions().mode() & 0o777, 0o640);
    assert_ne!(sandbox.read("catalog.json"), EXAMPLE);
}

#[test]
fn nothing_is_overwritten_without_a_backup() {
    let sandbox = with_example();
    sandbox.write(".cache", "a file where the folder should be");
    sandbox.run("rewrite --in-place catalog.json").assert_refused(&["catalog.json", "no backup"]);
    sandbox.run("rewrite catalog.json -o catalog.json").assert_refused(&["no backup"]);
    sandbox.run("rewrite catalog.json --report ./catalog.json").assert_refused(&["would overwrite"]);
    assert_eq!(sandbox.read("catalog.json"), EXAMPLE);
}

#[test]
fn a_folder_is_searched_and_other_json_is_counted() {
    let sandbox = with_example();
    sandbox.write("package.json", r#"{"name":"app"}"#).write("a/schema.json", r#"{"type":"object"}"#);
    sandbox.write("node_modules/x.json", EXAMPLE).write(".hidden/x.json", EXAMPLE);
    let report = sandbox.run("check . --format json").json();
    assert_eq!((report["tools"].as_array().unwrap().len(), &report["skipped"]), (4, &json!(2)));
    assert_eq!(sandbox.run("check --skip-unknown package.json a/schema.json").code, 0);
    sandbox.run("rewrite .").assert_refused(&["--in-place"]);
}

#[test]
fn one_bad_file_does_not_stop_the_others() {
    let sandbox = with_example();
    sandbox.write("cut.json", &EXAMPLE[..300]).write("package.json", r#"{"name":"app"}"#);
    sandbox.write("error.json", r#"{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"Sign in first"}}"#);
    sandbox
        .run("check --max-depth 99 --count written cut.json package.json error.json catalog.json")
        .snapshot("bad_files");
}

#[test]
fn a_report_saves_what_it_replaces_unless_that_is_a_report() {
    let sandbox = with_example();
    sandbox.write("notes.txt", "mine");
    let saves = || sandbox.run("rewrite catalog.json --report notes.txt").stderr.contains("saved as");
    assert!(saves());
    sandbox.write("catalog.json", r#"{"tools": []}"#);
    assert!(!saves());
}
