//! What users stored under version 1 of each format still opens whole. The files in `tests/released` never change.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::{Sandbox, nested, test_log};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(name)
}

fn with_copy(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(name, std::fs::read(fixture(name)).unwrap());
    sandbox
}

#[test]
fn every_original_of_a_store_comes_back_byte_for_byte() {
    let names: Vec<_> =
        std::fs::read_dir(fixture("store/v1")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(names.len(), 2);
    for name in names.iter().map(|name| name.to_str().unwrap()) {
        let sandbox = with_copy(&format!("store/v1/{name}"));
        sandbox.pipe("cap --text --store store --max-result-bytes 900", test_log(""));
        let retrieved = sandbox.run(&format!("retrieve offload://{name:.16} --store store")).stdout;
        assert_eq!(retrieved, sandbox.read(format!("store/v1/{name}")));
    }
}

#[test]
fn a_configuration_keeps_its_meaning() {
    let sandbox = with_copy("schemacap.toml");
    let tool = |name: &str| json!({"name": name, "inputSchema": nested(8, json!({"type": "string"}))});
    sandbox.write("catalogs/tools.json", json!([tool("search"), tool("issue_delete"), tool("other")]).to_string());
    let report = sandbox.run("check --format json").json();
    let too_deep = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "max-depth");
    let mut tools: Vec<_> = too_deep.map(|finding| finding["tool"].as_str().unwrap()).collect();
    tools.dedup();
    assert_eq!(tools, ["search"]);

    let capped = sandbox.pipe("cap --text", test_log("AUDIT 4711").repeat(3)).stdout;
    assert!(capped.contains("AUDIT 4711") && capped.len() < 50_000 && sandbox.path(".schemacap/store").is_dir());
}

#[test]
fn a_log_adds_up() {
    let servers = with_copy("log.jsonl").run("savings --log log.jsonl --format json").json()["servers"].take();
    let figures = |at: usize| ["name", "tools_rewritten", "bytes_before"].map(|key| servers[at][key].clone());
    assert_eq!(json!([figures(0), figures(1)]), json!([["", 0, 70_000], ["files", 1, 83_120]]));
}
