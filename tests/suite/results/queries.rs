//! Filters, context lines, and retrieval as a tool.

use schemacap::cap::{CapOptions, Capper, Limit, Store};
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, reference_in, test_log, text_result};

fn rows() -> Value {
    json!({"rows": (0..300).map(|id| json!({"id": id, "name": format!("row \"{id}\"")})).collect::<Vec<_>>()})
}

struct Stored(Sandbox, String);

impl Stored {
    fn new(flags: &str, input: impl ToString) -> Self {
        let sandbox = Sandbox::new();
        let capped = sandbox.pipe(&format!("cap --max-result-bytes 900 {flags}"), input.to_string());
        Self(sandbox, reference_in(&capped.stdout).to_owned())
    }

    fn retrieve(&self, flags: &[&str]) -> Run {
        let output = self.0.command(&format!("retrieve {}", self.1)).args(flags).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn jq(&self, filter: &str) -> Run {
        self.retrieve(&["--jq", filter])
    }
}

#[test]
fn a_filter_reads_the_data_wherever_it_is() {
    let blocks = [json!({"type": "text", "text": "Found:"}), json!({"type": "text", "text": rows().to_string()})];
    let structured = json!({"content": [blocks[0]], "structuredContent": rows()});
    let reply = json!({"jsonrpc": "2.0", "id": 1, "result": structured});
    for input in [&rows(), &text_result(&rows().to_string()), &json!({"content": blocks}), &reply] {
        assert_eq!(Stored::new("", input).jq(".rows | length").stdout, "300\n");
    }
    assert_eq!(Stored::new("", structured).jq(".structuredContent.rows[7].id").stdout, "7\n");
    assert_eq!(Stored::new("--text", "{\"a\": 2}\n".repeat(500)).jq("map(.a) | add").stdout, "1000\n");
    assert_eq!(Stored::new("--text", test_log("FAIL x")).jq(r#"split("\n")[1137]"#).stdout, "FAIL x\n");
}

#[test]
fn a_filter_combines_with_the_other_flags() {
    let stored = Stored::new("", text_result(&rows().to_string()));
    assert_eq!(
        stored.retrieve(&["--pointer", "/content/0/text/rows/2", "--jq", "-.id, {id}"]).stdout,
        "-2\n{\"id\":2}\n"
    );
    assert_eq!(stored.retrieve(&["--jq", ".rows[].name", "--grep", "299"]).stdout, "300:row \"299\"\n");
    let table = stored.jq(r#".rows[] | select(.id | IN(1, 900)) | [.id, .name, null, "a\tb"] | @csv, @tsv"#);
    assert_eq!(table.stdout, "1,\"row \"\"1\"\"\",,\"a\tb\"\n1\trow \"1\"\t\ta\\tb\n", "{}", table.stderr);
    assert_eq!(stored.jq(r#".rows | INDEX(.id)["4"] | [leaf_paths][0]"#).stdout, "[\"id\"]\n");
}

#[test]
fn a_bad_filter_is_a_short_error() {
    let stored = Stored::new("", rows());
    for (filter, cause) in [
        (".rows[", "expected closing bracket"),
        ("1, .rows.id", "an object with the keys \"rows\""),
        ("env", "env/0 is not defined"),
        ("$ENV", "$ENV is not defined"),
        ("input", "input/0 is not defined"),
        (r#"include "a"; ."#, "may not import"),
        (r#"import "a" as $a; $a"#, "may not import"),
        ("halt_error", "halted"),
    ] {
        let run = stored.jq(filter);
        run.assert_refused(&[cause]);
        assert!(run.stdout.is_empty() && run.stderr.len() < 500, "{}", run.stderr);
    }
}

#[test]
fn a_greedy_filter_is_stopped() {
    let stored = Stored::new("", rows());
    stored.jq(r#""x" * 1000000 | repeat(.)"#).assert_refused(&["32 MiB"]);
    // On a slow machine the time runs out first.
    let is_stopped_by = |filter: &str, cause: &str| {
        let run = stored.jq(filter);
        assert!(run.code == 2 && [cause, "5 seconds"].iter().any(|cause| run.stderr.contains(cause)), "{}", run.stderr);
    };
    is_stopped_by("def f: 1 + f; f", "recurses too deeply");
    is_stopped_by(r#"[range(150) | "x" * 10000000] | length"#, "1 GiB");
}

#[cfg(unix)]
#[test]
fn an_endless_filter_holds_up_nothing_else_in_the_proxy() {
    let Stored(sandbox, reference) = Stored::new("", rows());
    sandbox.write("server.sh", r#"read -r line; echo '{"jsonrpc":"2.0","id":2,"result":{}}'; cat >/dev/null"#);
    let params = json!({"name": "schemacap_retrieve", "arguments": {"ref": reference, "jq": "def f: f; f"}});
    let [call, ping] = [(1, "tools/call", params), (2, "ping", json!({}))]
        .map(|(id, method, params)| crate::proxying::proxy::request(json!(id), method, params));
    let run = sandbox.pipe("proxy -- sh server.sh", format!("{call}\n{ping}\n"));
    let answers: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!([&answers[0]["id"], &answers[1]["id"]], [2, 1]);
    assert_eq!(answers[1]["result"]["isError"], true);
    assert!(answers[1].to_string().contains("5 seconds"), "{}", run.stdout);
}

#[test]
fn context_lines_are_shown_once_and_in_groups() {
    let stored = Stored::new("--text", (1..=900).map(|line| format!("n{line}\n")).collect::<String>());
    let found = stored.retrieve(&["--grep", "^n(1|4|8|900)$", "--context", "1"]).stdout;
    assert_eq!(found, "1:n1\n2-n2\n3-n3\n4:n4\n5-n5\n--\n7-n7\n8:n8\n9-n9\n--\n899-n899\n900:n900\n");
    let all = stored.retrieve(&["--grep", "^n5$", "--lines", "4-6", "--context", &usize::MAX.to_string()]);
    assert_eq!(all.stdout, "4-n4\n5:n5\n6-n6\n");
}

#[test]
fn a_server_can_offer_retrieval_as_its_own_tool() {
    let folder = tempfile::tempdir().unwrap();
    let [plain, filtering] = [None, Some(env!("CARGO_BIN_EXE_schemacap").into())].map(|program| {
        let (mut options, mut store) = (CapOptions::default(), Store::at(folder.path()));
        store.jq_program = program;
        (options.limit, options.store, options.retrieve_tool) = (Limit::bytes(900), Some(store), Some("more".into()));
        Capper::new(options).unwrap()
    });
    let capped = plain.cap_value(text_result(&rows().to_string())).to_string();
    assert!(capped.contains("call more with ref"), "{capped}");
    let reference = reference_in(&capped);

    let start = plain.retrieve(&json!({"ref": reference})).to_string();
    assert!(start.len() <= 900 && start.contains("offset"), "{start}");
    let count = json!({"ref": reference, "jq": ".rows | length"});
    assert_eq!(filtering.retrieve(&count), text_result("300\n"));
    let near = json!({"ref": reference, "jq": ".rows[].id", "grep": "^0", "context": "1"});
    assert_eq!(filtering.retrieve(&near), text_result("1:0\n2-1\n"));
    assert_eq!([&plain.retrieve(&count)["isError"], &plain.retrieve(&json!(null))["isError"]], [true, true]);
    let offers_jq = |capper: &Capper| capper.retrieve_tool().unwrap()["inputSchema"]["properties"].get("jq").is_some();
    assert!(offers_jq(&filtering) && !offers_jq(&plain));
}

#[test]
fn the_commands_can_name_a_tool_in_their_notices() {
    let log = test_log("FAIL x");
    let call = json!({"id": "c", "type": "function", "function": {"name": "t", "arguments": "{}"}});
    let conversation = json!([
        {"role": "user", "content": "Go"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": log},
    ]);
    for (command, input) in [("cap --text --max-result-bytes 900", log), ("compact", conversation.to_string())] {
        let Run { stdout, stderr, .. } = Sandbox::new().pipe(&format!("{command} --retrieve-tool more"), input);
        assert!(stdout.contains("call more with ref") && !stdout.contains("schemacap retrieve"), "{stdout}{stderr}");
    }
}

#[test]
fn an_output_schema_is_taken_from_a_catalog_by_name() {
    let schema = json!({"type": "object", "properties": {"rows": {"minItems": 300}}, "required": ["rows"]});
    let tools =
        [json!({"name": "a", "inputSchema": {}}), json!({"name": "b", "inputSchema": {}, "outputSchema": schema})];
    let sandbox = Sandbox::new();
    sandbox.write("all.json", json!({"tools": tools}).to_string()).write("one.json", json!([tools[1]]).to_string());
    let input = json!({"content": [], "structuredContent": rows()}).to_string();
    let cap = |flags: &str| sandbox.pipe(&format!("cap --max-result-bytes 900 --output-schema {flags}"), &input);
    // No value with 300 rows fits, which shows that the schema was applied.
    assert_eq!([cap("all.json --tool b").code, cap("one.json").code], [1, 1]);
    cap("all.json").assert_refused(&["2 tools", "--tool"]);
    cap("all.json --tool a").assert_refused(&["no output schema"]);
    cap("all.json --tool c").assert_refused(&["no tool is named `c`"]);
}
