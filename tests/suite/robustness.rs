//! Extreme input and a hostile machine give a right result or a clear refusal, and lose nothing.

use std::fs;

use schemacap::{Count, RewriteOptions};
use serde_json::{Value, json};

use crate::support::{EXAMPLE, Sandbox, checked, limits, nested, profiles, rewritten};

#[test]
fn long_cycles_and_wide_schemas_are_rewritten() {
    let link = |n: usize| nested(1, json!({"$ref": format!("#/$defs/d{}", n % 3000)}));
    let mut cycle = link(0);
    cycle["$defs"] = (0..3000).map(|n| (format!("d{n}"), link(n + 1))).collect();
    let wide = json!({"type": "object", "properties": (0..10_000).map(|n| (format!("p{n}"), nested(2, json!({})))).collect::<Value>()});
    for (schema, limits) in
        [(&cycle, limits(10, Count::Json)), (&cycle, profiles("meta")), (&wide, limits(4, Count::Json))]
    {
        assert!(checked(schema, &limits).has_errors());
        assert!(!checked(&rewritten(schema, &limits, &RewriteOptions::default()), &limits).has_errors());
    }
}

#[test]
fn of_a_repeated_key_the_last_counts() {
    let run = Sandbox::new().pipe("rewrite --max-depth 1", r#"{"type":"null","type":"object","not":{"const":[]}}"#);
    assert_eq!(run.stdout, r#"{"type":"object"}"#);
}

#[test]
fn an_oversized_file_is_refused_unread() {
    let sandbox = Sandbox::new();
    fs::File::create(sandbox.path("huge.json")).unwrap().set_len(257 << 20).unwrap();
    sandbox.run("check huge.json").assert_refused(&["huge.json", "256 MiB"]);
}

#[test]
fn a_read_only_file_is_left_alone() {
    let sandbox = Sandbox::new();
    let mut permissions = fs::metadata(sandbox.write("a.json", EXAMPLE).path("a.json")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(sandbox.path("a.json"), permissions).unwrap();
    sandbox.run("rewrite --in-place a.json").assert_refused(&["a.json", "read-only"]);
    assert_eq!(sandbox.read("a.json"), EXAMPLE);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.command("check").spawn().unwrap();
    drop(child.stdout.take());
    std::io::Write::write_all(&mut child.stdin.take().unwrap(), EXAMPLE.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_that_names_the_file() {
    Sandbox::new().pipe("rewrite -o /dev/full", EXAMPLE).assert_refused(&["/dev/full", "No space"]);
}
