//! The store, and `retrieve`.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::{Sandbox, reference_in, test_log, text_result};

fn stored(sandbox: &Sandbox, flags: &str, input: impl AsRef<[u8]>) -> String {
    reference_in(&sandbox.pipe(&format!("cap --max-result-bytes 900 {flags}"), input).stdout).to_owned()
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
    sandbox.write(&format!("s/v1/{}.txt", &reference[10..]), "torn");
    sandbox.run(&format!("retrieve {reference} --store s")).assert_refused(&["damaged"]);
    assert_eq!(stored(&sandbox, "--text --store s", test_log("")), reference);
    assert_eq!(sandbox.run(&format!("retrieve {reference} --store s")).stdout, test_log(""));
}

#[test]
fn format_1_stays_readable() {
    let sandbox = Sandbox::new();
    sandbox.write("s/v1/c997666a48a8e6b2.txt", "kept\n");
    assert_eq!(sandbox.run("retrieve offload://c997666a48a8e6b2 --store s").stdout, "kept\n");
}

#[test]
fn originals_expire_and_the_oldest_make_room() {
    let sandbox = Sandbox::new();
    sandbox.write("s/v1/notes.txt", "not ours");
    let flags = "--text --store s --store-max-bytes 100000";
    let store_aged = |failure: &str, days: u64| {
        let reference = stored(&sandbox, flags, test_log(failure));
        let file =
            fs::File::options().write(true).open(sandbox.path(&format!("s/v1/{}.txt", &reference[10..]))).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
        reference
    };
    let is_there = |reference: &String| sandbox.run(&format!("retrieve {reference} --store s")).code == 0;
    assert!(!is_there(&store_aged("expired", 8)));
    let references = [store_aged("a", 3), store_aged("b", 2), store_aged("c", 1)];
    assert_eq!(references.each_ref().map(is_there), [false, true, true]);
    assert_eq!(fs::read_dir(sandbox.path("s/v1")).unwrap().count(), 3);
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
    for path in
        fs::read_dir(sandbox.path("s/v1")).unwrap().map(|entry| entry.unwrap().path()).chain([sandbox.path("s")])
    {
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
