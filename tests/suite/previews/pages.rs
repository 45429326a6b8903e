//! What the page and the outline of each kind of text show, and reading on from there.

use schemacap::cap::{CapOptions, Capper, Limit, Store};
use serde_json::json;

use super::logs::{assert_has, base64, focused};
use crate::support::{Sandbox, reference_in, text_result};

fn repeated(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// Asserts that the preview starts with a page, and has each entry at the number of the line that holds `words`.
#[track_caller]
fn assert_outline(text: &str, entries: &[(&str, &str)]) -> String {
    let preview = focused(text, 4000, &[]);
    assert!(preview.split_once('\n').unwrap().1.starts_with(&text[..100]), "{preview}");
    for (words, entry) in entries {
        let number = text.lines().position(|line| line.contains(words)).unwrap() + 1;
        assert_has(&preview, &[&format!("\n{number}: {entry}\n")]);
    }
    preview
}

#[test]
fn code_lists_its_definitions_and_no_control_flow() {
    let filler = "        total = total + weigh(flour, water, salt)\n".repeat(8);
    let languages = [
        (
            "class Oven#:\n    def bake#(self,\n             n):\n        if n:\n            pass\n~",
            "bake25",
            " def bake25…",
        ),
        (
            "impl<T> Bake for Oven#<T> {\n    pub(crate) fn bake#<U>(u: U)\n    where\n        U: X,\n    {\n~    }\n}\n",
            "bake25",
            " pub(crate) fn bake25…",
        ),
        ("func (o *Oven) Bake#(n int) error {\n\tif n > 0 {\n\t\tn--\n\t}\n~}\n", "Bake25", "func (o *Oven) Bake25…"),
        ("static struct loaf *bake#(int n)\n{\n    if (n) {\n~    }\n}\n", "bake25", "static struct loaf *bake25…"),
        (
            "class Oven# {\n  async bake#(n: number): Promise<void> {\n    if (n) {\n~    }\n  }\n}\n",
            "bake25",
            " async bake25…",
        ),
        ("export const bake# = async (n) => {\n  if (n) {\n~  }\n};\n", "bake25", "export const bake25…"),
        ("it('bakes # loaves', () => {\n  if (n) {\n~  }\n});\n", "bakes 25", "it('bakes 25 loaves'…"),
    ];
    for (unit, words, entry) in languages {
        let text = repeated(30, |n| unit.replace('#', &n.to_string()).replace('~', &filler));
        let preview = assert_outline(&text, &[(words, entry)]);
        assert!(!preview.split_once("Outline").unwrap().1.contains("if "), "{preview}");
    }
}

#[test]
fn documents_list_their_headings() {
    let prose = "Knead the dough until it is smooth and springs back.\n".repeat(8);
    let markdown = repeated(40, |n| format!("## Step {n}\n\n{prose}\n```sh\n# no heading\n```\n\n"));
    assert!(!assert_outline(&markdown, &[("Step 35", "## Step 35")]).contains(": # no heading"));
    assert_outline(&repeated(40, |n| format!("Step {n}\n=======\n\n{prose}\n")), &[("Step 35", "Step 35")]);
    let html = repeated(40, |n| format!("<h2 id=\"s\"><a>Step {n}</a></h2>\n<p>{prose}</p>\n"));
    assert_outline(&html, &[("Step 35", "<h2…Step 35")]);
}

#[test]
fn data_lists_its_upper_keys_and_the_names_of_entries() {
    let keys = repeated(20, |n| format!("    key{n}: some value\n"));
    let yaml = "steps:\n".to_owned() + &repeated(40, |n| format!("- name: step {n}\n  with:\n{keys}"));
    assert_outline(&yaml, &[("step 35", " - name: step 35")]);
    let settings = repeated(20, |n| format!("key{n} = 1\n"));
    assert_outline(&repeated(40, |n| format!("[oven{n}]\n{settings}\n")), &[("oven35", "[oven35]")]);
}

#[test]
fn listings_count_their_files_and_folders() {
    let matches = repeated(900, |n| format!("src/f{}.c:{n}:  bake();\n", n / 30));
    assert_outline(&matches, &[("f25.c", "src/f25.c (30)")]);
    let headed = repeated(30, |file| format!("src/f{file}.c\n{}\n", repeated(30, |n| format!("{n}:  bake();\n"))));
    assert_outline(&headed, &[("f25.c", "src/f25.c (30)")]);
    let paths = repeated(900, |n| format!("top{}/sub{}/file{n}.c\n", n / 300, n / 30));
    assert_outline(&paths, &[("top2/", "top2/ (300)"), ("sub25/", "top2/sub25/ (30)")]);
}

#[test]
fn a_hunk_that_is_unlike_a_repeated_change_is_shown_under_its_file() {
    let file = |n: usize| {
        let new = if n == 350 { "skip(checks)".to_owned() } else { format!("bake_all(tray{n})") };
        format!("diff --git a/f{n}.c b/f{n}.c\n--- a/f{n}.c\n+++ b/f{n}.c\n@@ -1 +1 @@\n-bake(tray{n})\n+{new}\n")
    };
    assert_has(
        &focused(&repeated(400, file), 2000, &[]),
        &["2101: f350.c +1 -1\n2105: -bake(tray350)\n2106: +skip(checks)\n"],
    );
}

#[test]
fn a_snapshot_shows_a_dialog_with_its_controls_first() {
    let links = repeated(900, |n| format!("- link \"Loaf {n}\" [ref=e{n}]:\n  - /url: /loaf\n"));
    let text = links + "- dialog \"Cookies\" [ref=d1]:\n  - link \"Policy\" [ref=d2]\n";
    assert_outline(&text, &[("Cookies", "dialog Cookies ref=d1"), ("Policy", "  link Policy ref=d2")]);
}

#[test]
fn a_failure_and_a_match_follow_the_page() {
    let section = |n: usize| match n {
        150 => "```\nerror[E0308]: mismatched types\n  --> src/rise.rs:4:1\n```\n".to_owned(),
        n => format!("## Step {n}\n\nIt is an error to skip loaf{n}, so bake it now.\n\n"),
    };
    let preview = focused(&repeated(200, section), 2000, &["loaf180"]);
    assert_has(
        &preview,
        &["602: error[E0308]: mismatched types\n603:   --> src/rise.rs:4:1\n", "723: It is an error to skip loaf180"],
    );
}

#[test]
fn own_line_numbers_stay_and_get_no_second_set() {
    let text = repeated(900, |n| {
        format!("{:6}\t{}\n", 5000 + n, if n % 30 == 0 { format!("def bake{n}():") } else { format!("    step({n});") })
    });
    assert_has(&focused(&text, 2000, &[]), &["by the text's own numbers", "\n5600: def bake600…\n"]);
}

/// The page of `text`, and then what the command in its notice gives.
fn read_on(text: &str) -> (String, String) {
    let sandbox = Sandbox::new();
    let preview = sandbox.pipe("cap --text --max-result-bytes 2000", text).stdout;
    let command = preview.rsplit_once("run: schemacap ").unwrap().1.trim_end().trim_end_matches(']');
    let page = preview.split_once('\n').unwrap().1.split_once("[... ").unwrap().0;
    (page.to_owned(), sandbox.run(command).stdout)
}

#[test]
fn the_notice_leads_on_with_nothing_twice_and_nothing_skipped() {
    let code = repeated(300, |n| format!("def bake{n}():\n    return \"é\"\n"));
    for text in [code.clone(), code.replace('\n', "\r\n"), code.replace('\n', "\r")] {
        let (page, rest) = read_on(&text);
        assert_eq!(page.replace("\r\n", "\r") + &rest.replace("\r\n", "\r"), text.replace("\r\n", "\r"));
    }
    let words = repeated(3000, |n| {
        format!("é{} ", "abcdefghijklm".chars().cycle().skip(n * n % 13).take(1 + n % 7).collect::<String>())
    });
    let (page, rest) = read_on(&format!("{} {words}\nend\n", base64(900)));
    assert_eq!(
        page.strip_suffix('\n').unwrap().to_owned() + &rest,
        format!("[900 bytes of base64 omitted] {words}\nend\n")
    );
}

#[test]
fn each_copy_and_each_string_in_json_names_its_own_next_line() {
    let folder = tempfile::tempdir().unwrap();
    let mut options = CapOptions::default();
    (options.limit, options.store) = (Limit::bytes(4000), Some(Store::at(folder.path())));
    options.retrieve_tool = Some("more".into());
    let (capper, code) =
        (Capper::new(options).unwrap(), repeated(300, |n| format!("def bake{n}():\n    return {n}\n")));
    let assert_goes_on = |preview: &str, notice: &str, pointer: &str| {
        let line = notice.rsplit_once("lines: \"").unwrap().1.split('"').next().unwrap();
        let answer = capper.retrieve(&json!({"ref": reference_in(notice), "lines": line, "pointer": pointer}));
        let page = &preview[preview.find("def ").unwrap()..preview.find("[... ").unwrap()];
        assert!(code[page.len()..].starts_with(&answer["content"][0]["text"].as_str().unwrap()[..200]));
    };

    let mut both = text_result(&code);
    both["structuredContent"] = json!({"text": code});
    let cut = capper.cap_value(both);
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    assert_goes_on(&text(&cut["content"][0]["text"]), &text(&cut["content"][1]["text"]), "");
    assert_goes_on(&text(&cut["structuredContent"]["text"]), &text(&cut["structuredContent"]["_schemacap"]), "");

    let cut = capper.cap_value(text_result(&json!({"file": code}).to_string()));
    let (inner, notice) = (
        serde_json::from_str::<serde_json::Value>(&text(&cut["content"][0]["text"])).unwrap(),
        text(&cut["content"][1]["text"]),
    );
    assert_has(&notice, &["pointer: \"/content/0/text/file\""]);
    assert_goes_on(&text(&inner["file"]), &notice, "/content/0/text/file");
}

fn patch(n: usize) -> String {
    format!(
        "diff --git a/f{n}.c b/f{n}.c\n--- a/f{n}.c\n+++ b/f{n}.c\n@@ -1 +1,9 @@\n-old\n{}",
        repeated(9, |line| format!("+new {n} {line} of a long line\n"))
    )
}

#[test]
fn each_form_of_history_puts_files_under_their_own_commit() {
    let one_line = repeated(30, |n| format!("12345{n:02} Bake {n}\n{}", patch(n)));
    let mail = repeated(30, |n| {
        format!(
            "From 12345{n:02} Mon Sep 17 00:00:00 2001\nFrom: A\n <a@b.c>\nSubject: Bake {n}\n\ncommit abcdef0123\n---\n{}",
            patch(n)
        )
    });
    let graph = repeated(30, |n| {
        format!("* commit 12345{n:02}\n| Author: A\n| \n|     Bake {n}\n| \n| {}\n", patch(n).replace('\n', "\n| "))
    });
    for text in [one_line, mail, graph] {
        let preview = assert_outline(&text, &[("1234525", "1234525 Bake 25"), ("f25.c", "f25.c +9 -1")]);
        assert!(!preview.contains(": abcdef01"), "{preview}");
    }
}

#[test]
fn diffs_without_context_and_of_words_list_their_files() {
    let lines = |mark: &str, end: &str| repeated(9, |line| format!("{mark}the line number {line}{end}\n"));
    let normal = repeated(30, |n| format!("diff -r old/f{n}.c new/f{n}.c\n205a291\n< old\n---\n{}", lines("> ", "")));
    assert!(!assert_outline(&normal, &[("f25.c", "new/f25.c +9 -1")]).contains(": 205a291"));
    let words = repeated(30, |n| {
        format!("diff --git a/f{n}.c b/f{n}.c\n--- a/f{n}.c\n+++ b/f{n}.c\n@@ -1 +1,9 @@\n- a\n{}", lines("{+", "+}"))
    });
    assert_outline(&words, &[("f25.c", "f25.c")]);
}

#[test]
fn files_that_were_printed_together_and_types_of_c_are_named() {
    let body = "  int weight_of_the_loaf;\n".repeat(12);
    let text = repeated(30, |n| format!("==> f{n}.h <==\ntypedef struct\n{{\n{body}}} Loaf{n};\n\n"));
    assert_outline(&text, &[("f25.h", "==> f25.h <=="), ("Loaf25", "} Loaf25;")]);
}

#[test]
fn text_that_only_looks_like_a_log_gets_a_page() {
    let words = ["we", "knead", "the", "dough", "until", "it", "is", "smooth", "and", "then", "rests"];
    let phrase = |n: usize| {
        (1..5 + n % 9).map(|at| words[(n * at * at + n / 11 + at * (n / 7)) % 11]).collect::<Vec<_>>().join(" ")
    };
    let lines: [&dyn Fn(usize) -> String; 5] = [
        &|n| format!("[10:00:{:02}] Bob: {}\n", n % 60, phrase(n)),
        &|n| format!("{n}\n00:00:{:02},000 --> 00:01:00,900\n{}\n\n", n % 60, phrase(n)),
        &|n| format!("-rw-r--r-- 1 root root {n} May  9  2031 f{n}.c\n"),
        &|n| format!("INSERT INTO loaves VALUES ({n}, '2031-01-01 10:00:00');\n"),
        &|n| format!("{:08x}: 7f45 4c46 0201 {n:04x} 0000  .ELF......\n", n * 16),
    ];
    for line in lines {
        assert_has(&assert_outline(&repeated(300, line), &[]), &[" are cut"]);
    }
}

#[test]
fn a_blob_of_text_can_be_read_and_no_notice_leads_to_one_of_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let options = CapOptions::default().with_limit(Limit::bytes(2000)).with_store(Store::at(folder.path()));
    let capper = Capper::new(options.with_retrieve_tool("more")).unwrap();
    let cut_and_read = |blob: &str| {
        let resource = json!({"uri": "file:///a", "mimeType": "application/x-a", "blob": blob.repeat(3000)});
        let cut = capper.cap_value(json!({"content": [{"type": "resource", "resource": resource}]})).to_string();
        let answer = capper.retrieve(&json!({"ref": reference_in(&cut), "lines": "2"}));
        (cut.contains("call more"), answer["content"][0]["text"].as_str().unwrap().to_owned())
    };
    assert_eq!(cut_and_read("YWIK"), (true, "ab\n".to_owned()));
    assert_eq!(cut_and_read("AP8A"), (false, "the original holds only binary data, and no text to read".to_owned()));
}
