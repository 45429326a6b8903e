//! The store, and `retrieve`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use crate::support::{Sandbox, reference_in, test_log, text_result};

fn stored(sandbox: &Sandbox, flags: &str, input: impl AsRef<[u8]>) -> String {
    reference_in(&sandbox.pipe(&format!("cap --max-result-bytes 900 {flags}"), input).stdout).to_owned()
}

/// The files under the store `s` whose names start with the reference's hash.
fn files_of(sandbox: &Sandbox, reference: &str) -> Vec<PathBuf> {
    let is_named = |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().starts_with(&reference[10..]);
    all_files(&sandbox.path("s")).into_iter().filter(is_named).collect()
}

fn all_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { all_files(&path) } else { vec![path] }).collect()
}

/// Makes everything in the store `s` older.
fn wait(sandbox: &Sandbox, hours: u64) {
    for path in all_files(&sandbox.path("s")) {
        let file = fs::File::options().write(true).open(path).unwrap();
        file.set_modified(file.metadata().unwrap().modified().unwrap() - Duration::from_secs(hours * 3600)).unwrap();
    }
}

fn is_served(sandbox: &Sandbox, reference: &str) -> bool {
    sandbox.run(&format!("retrieve {reference} --store s")).code == 0
}

#[test]
fn each_kind_of_query_is_answered() {
    let sandbox = Sandbox::new();
    let mut result = text_result("one\ntwo");
    result["content"].as_array_mut().unwrap().push(json!({"type": "text", "text": test_log("FAIL x")}));
    result["structuredContent"] = json!({"rows": [{"id": 7}], "json": r#"{"a/b": [true]}"#});
    let input = format!("{result:#}\r\n");
    assert!(sandbox.pipe("cap --max-result-bytes 2000", &input).stdout.contains("1140: FAIL x"));
    let reference = stored(&sandbox, "", &input);
    let retrieve = |flags: &str| sandbox.run(&format!("retrieve {reference} {flags}"));

    assert_eq!(retrieve("").stdout, input);
    assert_eq!(retrieve("--lines 2-3").stdout, "two\nPASS case 1 (1 ms)\n");
    assert_eq!(retrieve("--grep FAIL|/id").stdout, "1140:FAIL x\n1803:/structuredContent/rows/0/id: 7\n");
    assert_eq!(retrieve("--pointer /structuredContent/rows").stdout, r#"[{"id":7}]"#);
    assert_eq!(retrieve("--pointer /json/a~1b/0").stdout, "true");
    assert_eq!(retrieve("--pointer /content/1/text --lines 1138").stdout, "FAIL x\n");
    retrieve("--lines 9000-").assert_refused(&["1804 lines"]);
    retrieve("--lines 5-2").assert_refused(&["no range"]);
    retrieve("--pointer /none").assert_refused(&["nothing at /none"]);
}

#[test]
fn a_match_in_a_huge_line_shows_a_window() {
    let sandbox = Sandbox::new();
    let reference = stored(&sandbox, "--text", format!("{0}needle{0}needle{0}", "é ".repeat(9000)));
    let found = sandbox.run(&format!("retrieve {reference} --grep needle")).stdout;
    assert_eq!(found.lines().filter(|line| line.contains("needle") && line.len() < 1100).count(), 2);
}

#[test]
fn a_bad_reference_is_a_clear_error() {
    let sandbox = Sandbox::new();
    sandbox.write("secret.txt", "secret");
    sandbox.run("retrieve offload://../../secret --store s").assert_refused(&["no reference"]);
    sandbox.run("retrieve offload://0123456789abcdef").assert_refused(&["not in the store"]);

    let reference = stored(&sandbox, "--text --store s", test_log(""));
    fs::write(&files_of(&sandbox, &reference)[0], "torn").unwrap();
    sandbox.run(&format!("retrieve {reference} --store s")).assert_refused(&["damaged"]);
    assert_eq!(stored(&sandbox, "--text --store s", test_log("")), reference);
    assert_eq!(sandbox.run(&format!("retrieve {reference} --store s")).stdout, test_log(""));
}

#[test]
fn format_1_stays_readable_and_is_never_swept() {
    let sandbox = Sandbox::new();
    sandbox.write("s/v1/c997666a48a8e6b2.txt", "kept\n");
    wait(&sandbox, 24 * 90);
    stored(&sandbox, "--text --store s", test_log(""));
    assert_eq!(sandbox.run("retrieve offload://c997666a48a8e6b2 --store s").stdout, "kept\n");
}

#[test]
fn originals_expire_and_the_oldest_go_when_the_store_is_full() {
    let sandbox = Sandbox::new();
    let store = |failure: &str| stored(&sandbox, "--text --store s --store-max-bytes 100000", test_log(failure));
    let expired = store("expired");
    wait(&sandbox, 8 * 24);
    assert!(is_served(&sandbox, &expired), "retrieve serves whatever is there");
    let references = ["a", "b", "c"].map(store);
    assert!(!is_served(&sandbox, &expired));
    assert_eq!(references.each_ref().map(|reference| is_served(&sandbox, reference)), [false, true, true]);
}

#[test]
fn limits_apply_only_to_what_was_stored_under_them() {
    let sandbox = Sandbox::new();
    let store = |flags: &str, failure: &str| stored(&sandbox, &format!("--text --store s {flags}"), test_log(failure));
    let (usual, monthly) = (store("", "usual"), store("--store-max-age 30d", "monthly"));
    assert_eq!(store("--store-max-age 1s", "monthly"), monthly);
    for flags in ["--store-max-age 1s", "--store-max-bytes 50000"] {
        wait(&sandbox, 1);
        store(flags, flags);
    }
    assert!(is_served(&sandbox, &usual));
    wait(&sandbox, 8 * 24);
    store("", "later");
    assert!(!is_served(&sandbox, &usual) && is_served(&sandbox, &monthly));
}

#[test]
fn a_sweep_removes_no_file_of_the_users() {
    let sandbox = Sandbox::new();
    let first = stored(&sandbox, "--text --store s", test_log("first"));
    let own = files_of(&sandbox, &first)[0].with_file_name("0123456789abcdef.json");
    fs::write(&own, "{}").unwrap();
    wait(&sandbox, 8 * 24);
    stored(&sandbox, "--text --store s", test_log("second"));
    assert!(own.exists() && !is_served(&sandbox, &first));
}

#[test]
fn compact_keeps_every_original_that_its_view_refers_to() {
    let sandbox = Sandbox::new();
    let flags = "--store s --store-max-bytes 100000";
    let preview = sandbox.pipe(&format!("cap --text --max-result-bytes 600 {flags}"), test_log("early")).stdout;
    let turn = |n: usize| {
        let call = json!({"id": format!("c{n}"), "type": "function", "function": {"name": "read", "arguments": "{}"}});
        let result = json!({"role": "tool", "tool_call_id": format!("c{n}"), "content": test_log(&n.to_string())});
        [json!({"role": "assistant", "tool_calls": [call]}), result]
    };
    let log: Vec<_> = [json!({"role": "user", "content": preview})].into_iter().chain((0..6).flat_map(turn)).collect();
    let view = sandbox.pipe(&format!("compact {flags}"), json!(log).to_string()).stdout;
    let references: Vec<&str> = view.match_indices("offload://").map(|(at, _)| reference_in(&view[at..])).collect();
    assert!(references.len() >= 7 && references.iter().all(|reference| is_served(&sandbox, reference)), "{view}");
}

#[test]
fn git_ignores_a_new_store_and_only_our_part_of_an_old_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/page.md", "mine");
    for folder in ["s", "docs"] {
        stored(&sandbox, &format!("--text --store {folder}"), test_log(""));
    }
    assert_eq!([sandbox.read("s/.gitignore"), sandbox.read("docs/v2/.gitignore")], ["*\n", "*\n"]);
    assert!(!sandbox.path("docs/.gitignore").exists());
}

#[test]
fn a_store_that_fails_still_gives_a_bounded_result() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    for flags in ["--store file/s", "--store-max-bytes 10", "--no-store"] {
        let run = sandbox.pipe(&format!("cap --text --max-result-bytes 700 {flags}"), test_log(""));
        assert!(run.code == 0 && run.stdout.len() <= 700 && run.stdout.contains("cannot be retrieved"));
        assert_eq!(run.stderr.contains("warning"), flags != "--no-store");
    }
}

#[test]
fn processes_share_a_private_store() {
    let sandbox = Sandbox::new();
    std::thread::scope(|scope| {
        for worker in 0..6 {
            let (sandbox, log) = (&sandbox, test_log(&(worker % 2).to_string()));
            scope.spawn(move || {
                let reference = stored(sandbox, "--text --store s", &log);
                assert_eq!(sandbox.run(&format!("retrieve {reference} --store s")).stdout, log);
            });
        }
    });
    #[cfg(unix)]
    for path in all_files(&sandbox.path("s")).into_iter().chain([sandbox.path("s")]) {
        assert_eq!(std::os::unix::fs::PermissionsExt::mode(&path.metadata().unwrap().permissions()) & 0o077, 0);
    }
}

#[test]
fn grep_reaches_links_metadata_and_the_end_of_a_long_match() {
    let sandbox = Sandbox::new();
    let link = |n| json!({"type": "resource_link", "uri": format!("file:///f{n}"), "name": "f"});
    let line = format!("{}<{}>{}", "a ".repeat(900), "b ".repeat(400), "c ".repeat(900));
    let result = json!({"content": (0..900).map(link).collect::<Vec<_>>(), "_meta": {"trace": "t1", "line": line}});
    let capped = sandbox.pipe("cap --max-result-bytes 900", result.to_string()).stdout;
    let grep = |pattern: &str| sandbox.run(&format!("retrieve {} --grep {pattern}", reference_in(&capped))).stdout;
    assert!(grep("f450").contains(r#"/content/450/uri: "file:///f450""#));
    assert!(grep("t1").contains("/_meta/trace") && grep("<.*>").contains("b >"));
}

#[test]
fn a_huge_match_is_shown_once() {
    let sandbox = Sandbox::new();
    let capped = sandbox.pipe("cap --text --max-result-bytes 900", "a b ".repeat(9000)).stdout;
    assert_eq!(sandbox.run(&format!("retrieve {} --grep a.*", reference_in(&capped))).stdout.lines().count(), 1);
}
