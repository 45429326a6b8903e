//! The commands of the README and the guides do what those pages show. The packages' tests run their snippets.
//!
//! In a `console` block, a line that starts with `$` is a command and the others are its output, with `…` for any text.
//! A command exits 0, unless its comment says `exits 1`.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use regex::Regex;
use serde_json::{Value, json};

use super::in_project;
use crate::support::{EXAMPLE, Sandbox, nested};

fn blocks(page: &str) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(in_project(page)).unwrap();
    let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    blocks.map(|(language, code)| (language.to_owned(), code.to_owned())).collect()
}

/// A reader's home folder, with one client, and a project in which `node server.js` serves the sample catalog.
fn home() -> Sandbox {
    let (home, servers) = (Sandbox::new(), json!({"tickets": {"command": "node", "args": ["server.js"]}}));
    home.write(".config/muse/settings.json", json!({"mcp_servers": servers}).to_string());
    home.write("tools", serde_json::from_str::<Value>(EXAMPLE).unwrap().to_string());
    home.write("project/schemas/catalog.json", EXAMPLE).write("bin/node", include_str!("server.sh"));
    std::fs::set_permissions(home.path("bin/node"), PermissionsExt::from_mode(0o755)).unwrap();
    home
}

/// Runs a line in a shell, and gives all that it prints.
fn run(home: &Sandbox, line: &str) -> String {
    let programs = Path::new(env!("CARGO_BIN_EXE_schemacap")).parent().unwrap();
    let path = format!("{}:{}:{}", home.path("bin").display(), programs.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("exec 2>&1\n{line}")]).current_dir(home.path("project")).env_clear();
    let ended = shell.env("PATH", path).env("HOME", home.path("")).env("TOOLS", home.path("tools")).output().unwrap();
    let output = String::from_utf8(ended.stdout).unwrap();
    assert_eq!(ended.status.code(), Some(line.contains("# exits 1").into()), "{line}\n{output}");
    output
}

fn follow(page: &str) {
    let (home, mut commands) = (home(), 0);
    for (language, code) in blocks(page) {
        let steps: Vec<(&str, Option<&str>)> = match language.as_str() {
            "sh" => code.lines().map(|line| (line, None)).collect(),
            "console" => code[2..]
                .split("\n$ ")
                .map(|step| step.split_once('\n').unwrap_or((step, "")))
                .map(|(line, shown)| (line, Some(shown)))
                .collect(),
            _ => continue,
        };
        for (line, shown) in steps {
            let output = run(&home, line);
            let pattern = regex::escape(shown.unwrap_or("…").trim_end())
                .replace("…\n", ".*")
                .replace("\n…", ".*")
                .replace('…', ".*");
            assert!(Regex::new(&format!("(?s)^{pattern}$")).unwrap().is_match(output.trim_end()), "{line}\n{output}");
            commands += 1;
        }
    }
    assert!(commands > 0);
}

#[test]
fn the_readme_can_be_followed() {
    follow("README.md");
}

#[test]
fn the_guide_to_running_servers_can_be_followed() {
    follow("docs/running-servers.md");
}

#[test]
fn the_guide_to_writing_a_server_can_be_followed() {
    follow("docs/writing-a-server.md");
}

#[test]
fn the_readmes_schema_is_cut_as_it_shows() {
    let schemas = blocks("README.md").into_iter().filter(|(language, _)| language == "json");
    let shown: Vec<Value> = schemas.map(|(_, code)| serde_json::from_str(&code).unwrap()).collect();
    let cut = Sandbox::new().pipe("rewrite --max-depth 3", nested(1, shown[0].clone()).to_string());
    assert_eq!(cut.json()["properties"]["a"], shown[1]);
}

/// With a second one, `cargo install --git` asks which package is meant.
#[test]
fn only_one_package_has_a_binary() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    let workspace: Value = serde_json::from_slice(&cargo.output().unwrap().stdout).unwrap();
    let targets = workspace["packages"].as_array().unwrap().iter().flat_map(|one| one["targets"].as_array().unwrap());
    let binaries: Vec<_> = targets.filter(|target| target["kind"][0] == "bin").map(|target| &target["name"]).collect();
    assert_eq!(binaries, ["schemacap"]);
}
