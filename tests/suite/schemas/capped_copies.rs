//! `rewrite --beside`, `--in-place` and the hooks leave the only full copy of a schema alone.

use serde_json::{Value, json};

use crate::support::{Sandbox, nested};

fn catalog(names: &[&str], levels: usize) -> String {
    let tool = |name: &&str| json!({"name": name, "inputSchema": nested(levels, json!({"type": "string"}))});
    json!({"tools": names.iter().map(tool).collect::<Value>()}).to_string()
}

#[test]
fn a_copy_is_written_renewed_and_removed_and_the_catalog_stays() {
    let (sandbox, deep) = (Sandbox::new(), catalog(&["deep"], 8));
    sandbox.write("r/a.json", &deep).write("r/flat.json", catalog(&["flat"], 1));
    assert_eq!(
        ["r", "r", "r --max-depth 4"].map(|rest| sandbox.run(&format!("rewrite --beside {rest}")).code),
        [1, 0, 1]
    );
    assert_eq!(sandbox.read("r/a.capped.json"), sandbox.run("rewrite --max-depth 4 r/a.json").stdout);
    assert_eq!(sandbox.run("rewrite --beside --max-depth 2 r/a.capped.json").code, 0);
    assert_eq!((sandbox.read("r/a.json"), std::fs::read_dir(sandbox.path("r")).unwrap().count()), (deep, 3));

    let copy = sandbox.read("r/a.capped.json");
    let run = sandbox.run("rewrite --beside r --max-depth 30");
    assert!(run.code == 1 && !sandbox.path("r/a.capped.json").exists());
    assert_eq!(sandbox.read(run.stderr.lines().next().unwrap().rsplit(' ').next().unwrap()), copy);
    sandbox.pipe("rewrite --beside", catalog(&["deep"], 8)).assert_refused(&["--beside needs a file"]);
}

#[cfg(unix)]
#[test]
fn a_copy_is_never_written_through_a_link() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", catalog(&["deep"], 8)).write("notes", "mine");
    std::os::unix::fs::symlink("notes", sandbox.path("a.capped.json")).unwrap();
    sandbox.run("rewrite --beside a.json").assert_refused(&["a.capped.json", "symbolic link"]);
    assert_eq!(sandbox.read("notes"), "mine");
}

#[test]
fn check_judges_a_current_copy_once_and_reports_a_stale_one() {
    let sandbox = Sandbox::new();
    sandbox.write("r/a.json", catalog(&["deep"], 8)).run("rewrite --beside r");
    let run = sandbox.run("check r --format json");
    assert_eq!((run.code, run.json()["tools"].as_array().unwrap().len()), (0, 1));
    for flags in ["--max-depth 12", "--max-depth 30"] {
        let run = sandbox.run(&format!("check r/a.json {flags}"));
        assert!(run.code == 1 && run.stderr.contains("a.capped.json: stale"), "{}", run.stderr);
    }
}

#[test]
fn only_the_command_line_removes_a_tool_from_a_catalog() {
    let sandbox = Sandbox::new();
    sandbox.write("schemacap.toml", "hide = ['*_delete']");
    for destination in ["--in-place", "-o a.json"] {
        sandbox.write("a.json", catalog(&["note_get", "note_delete"], 8)).run(&format!("rewrite {destination} a.json"));
        assert!(sandbox.read("a.json").contains("note_delete"));
    }
    let run = sandbox.run("rewrite --in-place --hide *_get a.json");
    assert!(run.stderr.contains("left out `note_get`") && !sandbox.read("a.json").contains("note_get"));
}

#[test]
fn the_hooks_take_a_name_that_starts_with_a_dash_and_in_place_wins() {
    let manifest = include_str!("../../../.pre-commit-hooks.yaml");
    let entry = |id: &str| {
        let hook = manifest.split("- id: ").find(|hook| hook.lines().next() == Some(id)).unwrap();
        hook.lines().find_map(|line| line.strip_prefix("  entry: schemacap ")).unwrap()
    };
    for id in ["schemacap-check", "schemacap-check-server", "schemacap-rewrite"] {
        assert_eq!(entry(id), entry(&format!("{id}-system")));
    }
    let (sandbox, deep) = (Sandbox::new(), catalog(&["deep"], 8));
    let (check, rewrite) = (entry("schemacap-check"), entry("schemacap-rewrite"));
    sandbox.write("-x.json", &deep).write("own.json", &deep);
    assert_eq!([check, rewrite, check, rewrite].map(|hook| sandbox.run(&format!("{hook} -x.json")).code), [1, 1, 0, 0]);
    sandbox.run(&format!("{rewrite} --in-place own.json"));
    assert!(sandbox.read("own.json") != deep && !sandbox.path("own.capped.json").exists());
    sandbox.run("check -y.json").assert_refused(&["unexpected argument"]);
}

#[cfg(unix)]
#[test]
fn a_copy_is_as_private_as_its_catalog() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    sandbox.write("a.json", catalog(&["deep"], 8));
    std::fs::set_permissions(sandbox.path("a.json"), std::fs::Permissions::from_mode(0o400)).unwrap();
    sandbox.run("rewrite --beside a.json");
    assert_eq!(sandbox.path("a.capped.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[cfg(unix)]
#[test]
fn fetch_never_replaces_a_catalog_with_its_copy() {
    let listed = catalog(&["deep"], 1);
    let answers = [r#"{"id":1,"result":{}}"#, "", &format!(r#"{{"id":2,"result":{listed}}}"#)];
    let (sandbox, full) = (crate::proxying::processes::scripted(&answers), catalog(&["deep"], 8));
    sandbox.write("a.json", &full).write("a.capped.json", &listed);
    sandbox.run("fetch -o a.json -- sh server.sh").assert_refused(&["a.capped.json", "full schemas"]);
    assert_eq!(sandbox.read("a.json"), full);
    sandbox.write("a.capped.json", catalog(&["other"], 1));
    assert_eq!(sandbox.run("fetch -o a.json -- sh server.sh").code, 0);
}
