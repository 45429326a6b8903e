//! The README's commands do what it shows.

use serde_json::Value;

use crate::support::{EXAMPLE, Sandbox, nested};

const README: &str = include_str!("../../README.md");

fn blocks(language: &str) -> impl Iterator<Item = &'static str> {
    README.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

#[test]
fn the_commands_run_and_give_the_output_that_is_shown() {
    let sandbox = Sandbox::new();
    sandbox.write("schemas/catalog.json", EXAMPLE);
    let mut messages = String::new();
    for line in blocks("sh\n").flat_map(str::lines).filter_map(|line| line.strip_prefix("schemacap ")) {
        let (command, comment) = line.split_once('#').unwrap_or((line, ""));
        let run = sandbox.run(command);
        assert_eq!(run.code, i32::from(comment.contains("exits 1")), "{line}\n{}", run.stderr);
        messages += &(run.stdout + &run.stderr);
    }
    blocks("text\n").for_each(|shown| assert!(messages.contains(shown), "{shown}"));

    let shown: Vec<Value> = blocks("json\n").map(|block| serde_json::from_str(block).unwrap()).collect();
    let cut = sandbox.pipe("rewrite --max-depth 3", nested(1, shown[0].clone()).to_string());
    assert_eq!(cut.json()["properties"]["a"], shown[1]);
}

/// With a second one, `cargo install --git` asks which package is meant.
#[test]
fn only_one_package_has_a_binary() {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    let workspace: Value = serde_json::from_slice(&cargo.output().unwrap().stdout).unwrap();
    let targets = workspace["packages"].as_array().unwrap().iter().flat_map(|one| one["targets"].as_array().unwrap());
    let binaries: Vec<_> = targets.filter(|target| target["kind"][0] == "bin").map(|target| &target["name"]).collect();
    assert_eq!(binaries, ["schemacap"]);
}
