//! The capper and the reply budget.

use proptest::prelude::*;
use proptest::sample::select;
use schemacap::cap::{CapOptions, Capper, Limit, OutputSchema, Query, ReplyBudget, Store, Tokenizer};
use serde_json::{Value, json};

use crate::support::{Sandbox, accepts, reference_in, seeded, test_log, text_result};

fn capper(limit: Limit) -> Capper {
    let mut options = CapOptions::default();
    (options.limit, options.store) = (limit, None);
    Capper::new(options).unwrap()
}

#[track_caller]
fn capped(value: Value, bytes: usize) -> Value {
    let result = capper(Limit::bytes(bytes)).cap_value(value);
    assert!(result.to_string().len() <= bytes, "{result}");
    result
}

fn rows(count: usize) -> Vec<Value> {
    (0..count).map(|id| json!({"id": id, "state": if id == 1500 { "failed" } else { "paid" }})).collect()
}

fn large_value() -> impl Strategy<Value = Value> {
    let piece = select(vec!["x", "FAIL a\n", "\"\\\u{1}", "深🙂", "QUJD", "word ", "\r\n", "[1,"]);
    let text = prop::collection::vec((piece, 0..300_usize), 0..3)
        .prop_map(|runs| runs.iter().map(|(piece, count)| piece.repeat(*count)).collect::<String>());
    let key =
        prop_oneof![text.clone(), select(vec!["nextCursor", "error", "_schemacap", "type"]).prop_map(str::to_owned)];
    let leaf = prop_oneof![text.clone().prop_map(Value::from), any::<i64>().prop_map(Value::from), Just(Value::Null)];
    let data = leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            (inner.clone(), 0..40_usize).prop_map(|(item, count)| vec![item; count].into()),
            prop::collection::vec((key.clone(), inner.clone()), 0..5).prop_map(|members| members.into_iter().collect()),
            inner.prop_map(|value| value.to_string().into()),
        ]
    });
    let result = (text, data.clone(), data.clone()).prop_map(|(text, data, meta)| {
        json!({"content": [{"type": "text", "text": text}], "structuredContent": data, "isError": true, "_meta": meta})
    });
    prop_oneof![data, result]
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn the_bound_holds_and_the_original_comes_back(value in large_value(), room in 0..3000_usize, in_tokens: bool) {
        let folder = tempfile::tempdir().unwrap();
        let mut options = CapOptions::default();
        options.limit = if in_tokens { Limit::tokens(Limit::MIN_TOKENS + room / 4) } else { Limit::bytes(Limit::MIN_BYTES + room) };
        options.store = Some(Store::at(folder.path()));
        let fits = |text: &str| match options.limit.tokens {
            Some(most) => text.len() < most * 128 && Tokenizer::O200k.count(text) <= most,
            None => Some(text.len()) <= options.limit.bytes,
        };
        let input = value.to_string();
        let capped = Capper::new(options.clone()).unwrap().cap_json("test", input.as_bytes()).unwrap();
        let output: Value = serde_json::from_slice(&capped.bytes).unwrap();

        prop_assert!(fits(&output.to_string()), "{output}");
        prop_assert_eq!(std::mem::discriminant(&output), std::mem::discriminant(&value));
        prop_assert_eq!(output.get("isError"), value.get("isError"));
        if fits(&input) {
            prop_assert_eq!(&*capped.bytes, input.as_bytes());
        } else {
            let original = Store::at(folder.path()).retrieve(reference_in(&output.to_string()), &Query::default());
            prop_assert_eq!(original.unwrap(), input.as_bytes());
        }
    }
}

#[test]
fn a_log_keeps_its_ends_and_its_failure() {
    let log = test_log("FAIL coupon\n    expected 90\n    at cart.ts:7");
    Sandbox::new().pipe("cap --text --max-result-bytes 600", &log).snapshot("cap_text");
}

#[test]
fn both_copies_get_the_failure_the_notice_and_a_fair_share() {
    let log = test_log("FAIL coupon");
    let mut result = text_result(&log);
    result["structuredContent"] = json!({"log": log});
    let result = capped(result, 4000);
    for copy in ["content", "structuredContent"].map(|key| result[key].to_string()) {
        assert!(copy.contains("1138: FAIL coupon") && copy.contains("will not help") && copy.len() > 1700, "{copy}");
    }
}

#[test]
fn keep_adds_failure_lines() {
    let run = |flags: &str| Sandbox::new().pipe(&format!("cap --text --max-result-bytes 900 {flags}"), test_log("ok"));
    assert!(run("--keep ^PASS.case.700 --keep other").stdout.contains("700: PASS case 700"));
    assert!(!run("").stdout.contains("case 700"));
    run("--keep (").assert_refused(&["no regular expression"]);
}

#[test]
fn json_text_stays_json_with_its_failing_row_and_its_cursor() {
    let cursor = "c".repeat(400);
    let result = capped(text_result(&json!({"rows": rows(3000), "nextCursor": cursor}).to_string()), 2000);
    let data: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
    let kept = data["rows"].as_array().unwrap();
    assert_eq!(data["nextCursor"], cursor);
    assert!(kept.contains(&json!({"id": 1500, "state": "failed"})) && kept[0]["id"] == 0);
    let notice = result["content"][1]["text"].as_str().unwrap();
    assert!(
        notice.contains(&format!("{} of 3000 rows omitted from /content/0/text/rows", 3001 - kept.len())),
        "{notice}"
    );
}

#[test]
fn short_strings_are_never_cut() {
    let item = "é".repeat(200);
    let result = capped(json!({"items": vec![&item; 50]}), 2000);
    assert!(
        result["items"].as_array().unwrap().iter().all(|kept| *kept == item || *kept == "[46 of 50 items omitted]")
            && result["items"][2] == item
    );
}

#[test]
fn media_passes_whole_and_other_binary_data_is_described() {
    let image = json!({"type": "image", "mimeType": "image/png", "data": "QUJD".repeat(50_000)});
    let blob = json!({"type": "resource", "resource": {"uri": "file:///a.bin", "blob": "QUJD".repeat(50_000)}});
    let small = json!({"content": [image]});
    assert_eq!(capper(Limit::bytes(1000)).cap_value(small.clone()), small);

    let result = capper(Limit::bytes(1000)).cap_value(json!({"content": [blob, image], "structuredContent": blob}));
    assert_eq!(result["content"][0], json!({"type": "text", "text": "[150000 bytes omitted: resource file:///a.bin]"}));
    assert_eq!(result["content"][1], image);
    assert_eq!(result["structuredContent"]["resource"]["blob"], "[200000 bytes of base64 omitted]");
}

#[test]
fn the_output_schema_wins() {
    let with_schema = |schema: &Value, data: Value| {
        let capper =
            capper(Limit::bytes(1500)).with_output_schema(OutputSchema::parse("s", schema.to_string()).unwrap());
        let input = json!({"content": [], "structuredContent": data}).to_string();
        let capped = capper.cap_json("test", input.as_bytes()).unwrap();
        let result: Value = serde_json::from_slice(&capped.bytes).unwrap();
        assert!(capped.bytes.len() <= 1500 && result["content"].to_string().contains("will not help"));
        assert_eq!(accepts(schema, &result["structuredContent"]), !capped.breaks_schema);
        (!capped.breaks_schema).then(|| result["structuredContent"].clone())
    };
    let closed = |value: Value| json!({"properties": {"a": value}, "required": ["a"], "additionalProperties": false});
    let long = "ab ".repeat(1000);

    let cut = with_schema(&closed(json!({"type": "string"})), json!({"a": long})).unwrap();
    assert!(cut["a"].as_str().unwrap().contains("will not help"));
    let cut = with_schema(&closed(json!({"minLength": 300})), json!({"a": long})).unwrap();
    assert!(cut["a"].as_str().unwrap().starts_with("ab ab"));
    let cut = with_schema(&closed(json!({"format": "table"})), json!({"a": rows(900)})).unwrap();
    assert_eq!(cut["a"][0]["id"], 0);
    let fixed = json!({"pattern": "^[ab ]*$"});
    assert_eq!(with_schema(&closed(json!({"items": fixed})), json!({"a": [long, "b"]})), Some(json!({"a": ["b"]})));
    assert_eq!(with_schema(&closed(fixed), json!({"a": long})), None);
}

#[test]
fn an_optional_list_stays_if_its_fewest_items_can_be_cut_to_fit() {
    let schema = json!({"properties": {"rows": {"minItems": 800, "items": {"required": ["id"]}}}});
    let rows: Value = (0..1000).map(|id| json!({"id": id, "note": "some words here ".repeat(4)})).collect();
    let input = json!({"content": [], "structuredContent": {"rows": rows}}).to_string();
    for limit in [12_000, 30_000] {
        let capper =
            capper(Limit::bytes(limit)).with_output_schema(OutputSchema::parse("s", schema.to_string()).unwrap());
        let capped = capper.cap_json("test", input.as_bytes()).unwrap().bytes;
        let data = serde_json::from_slice::<Value>(&capped).unwrap()["structuredContent"].take();
        assert!(capped.len() <= limit && accepts(&schema, &data));
        assert_eq!(data["rows"][799]["id"], 799, "{limit}");
    }
}

#[test]
fn a_reply_keeps_its_envelope() {
    let reply = json!({"jsonrpc": "2.0", "id": "a", "result": text_result(&test_log("FAIL"))});
    let reply = Sandbox::new().pipe("cap --max-result-tokens 300", reply.to_string()).json();
    assert!(reply["id"] == "a" && Tokenizer::O200k.count(&reply["result"].to_string()) <= 300);

    let error = json!({"jsonrpc": "2.0", "id": 1, "error": {"data": rows(900), "code": -1, "message": "no"}});
    let error = Sandbox::new().pipe("cap --max-result-bytes 600", error.to_string()).json();
    assert!(error["error"]["code"] == -1 && error["error"].to_string().len() <= 600);
}

#[test]
fn bad_usage_is_refused_with_its_cause() {
    Sandbox::new().pipe("cap --max-result-bytes 50", "{}").assert_refused(&["at least 600"]);
    Sandbox::new().pipe("cap --max-result-tokens 0", "{}").assert_refused(&["at least 200"]);
    Sandbox::new().write("a.log", "PASS").run("cap a.log").assert_refused(&["a.log", "--text"]);
}

#[test]
fn threads_share_a_budget_and_every_tool_runs() {
    let budget = ReplyBudget::new(capper(Limit::bytes(4000)), Limit::bytes(10_000));
    let tool = budget.wrap(|failure: &str| text_result(&test_log(failure)));
    let results: Vec<String> = std::thread::scope(|scope| {
        let calls: Vec<_> = (0..12).map(|_| scope.spawn(|| tool("FAIL").to_string())).collect();
        calls.into_iter().map(|call| call.join().unwrap()).collect()
    });
    assert!(results.iter().all(|result| result.len() <= 4000
        && result.contains(if result.len() > 600 { "will not help" } else { "[schemacap: " })));
    assert!(results.iter().map(String::len).filter(|&bytes| bytes > 600).sum::<usize>() <= 10_000);
    assert_eq!(budget.remaining(), Limit::bytes(0));

    budget.reset();
    let tool = budget.wrap_async(|count| async move { json!(rows(count)) });
    assert!((3000..=4000).contains(&futures_lite::future::block_on(tool(900)).to_string().len()));
}

#[test]
fn a_long_failure_line_is_kept_whole_or_as_far_as_it_fits() {
    let line = format!("FAIL cart {}END", "with a long name ".repeat(30));
    let kept = |bytes| capped(text_result(&test_log(&line)), bytes).to_string();
    assert!(kept(2000).contains(&line));
    assert!(kept(600).contains("1138: FAIL cart with a long name") && kept(600).contains("...\\n[... resumes"));
}

#[test]
fn a_cursor_stays_wherever_it_is_nested() {
    let cursor = "c".repeat(300);
    let mut wide: Value = (0..500).map(|n| (format!("key{n}"), json!(n))).collect();
    wide["key250"] = json!({"resumeToken": cursor});
    let mut result = text_result(&test_log("FAIL"));
    result["_meta"] = json!({"nextCursor": cursor});
    let nested = json!({"rows": rows(900), "more": rows(900), "meta": {"paging": {"after": cursor}}});
    for value in [nested, wide, result] {
        assert!(capped(value, 900).to_string().contains(&cursor));
    }
    let prose = capped(json!({"nextSteps": test_log("FAIL coupon")}), 900);
    assert!(prose["nextSteps"].as_str().unwrap().contains("FAIL coupon"));
}

#[test]
fn json_inside_json_text_stays_json() {
    let parse = |text: &Value| serde_json::from_str::<Value>(text.as_str().unwrap()).unwrap();
    let result = capped(text_result(&json!({"body": json!(rows(3000)).to_string()}).to_string()), 2000);
    let body = parse(&parse(&result["content"][0]["text"])["body"]);
    assert!(body.as_array().unwrap().contains(&json!({"id": 1500, "state": "failed"})));

    let result = capped(text_result(&json!(test_log("FAIL coupon")).to_string()), 2000);
    assert!(parse(&result["content"][0]["text"]).as_str().unwrap().contains("1138: FAIL coupon"));
}

#[test]
fn a_run_of_letters_is_text_and_not_base64() {
    let kept = |piece: &str| capped(text_result(&piece.repeat(9000)), 2000)["content"][0]["text"].to_string();
    assert!(kept("ACGT").len() > 1500);
    assert!(kept("VGhlIHF1aWNrIGJyb3duIGZveCBqdW1wcyBvdmVy").contains("base64 omitted"));
}

#[test]
fn failures_in_both_halves_of_a_long_log_keep_their_numbers() {
    let log = ["FAIL early", "", "", "", "", "", "", "", "", "panic: late"].map(test_log).concat();
    let capped = String::from_utf8(capper(Limit::bytes(2000)).cap_text(log.as_bytes()).bytes.into()).unwrap();
    assert!(capped.contains("1138: FAIL early") && capped.contains("17338: panic: late"), "{capped}");
}

#[test]
fn a_member_of_short_lines_is_cut_and_never_left_out() {
    for (line, bytes) in ["ok\n", "okay fine\n"].into_iter().flat_map(|line| [1000, 2000, 4000].map(|n| (line, n))) {
        let log = line.repeat(3000) + "FAIL checkout\n" + &line.repeat(3000);
        let result = capped(json!({"content": [], "structuredContent": {"result": log}}), bytes);
        assert!(result["structuredContent"]["result"].as_str().unwrap().contains("FAIL checkout"), "{line} {bytes}");
    }
}

#[test]
fn an_invented_member_of_the_protocol_does_not_pass_the_limit() {
    let mut result = text_result("hello");
    let task = json!({"taskId": "task-1"});
    result["_meta"] = json!({"io.modelcontextprotocol/x": test_log(""), "io.modelcontextprotocol/related-task": task});
    for index in 0..500 {
        result["_meta"][format!("io.modelcontextprotocol/y{index}")] = json!(index);
    }
    for bytes in [600, 4000] {
        assert_eq!(capped(result.clone(), bytes)["_meta"]["io.modelcontextprotocol/related-task"], task);
    }
}

#[test]
#[cfg(unix)]
fn a_notice_names_the_store_that_was_given() {
    let folder = tempfile::tempdir().unwrap();
    let mut options = CapOptions::default();
    (options.limit, options.store) = (Limit::bytes(600), Some(Store::at(folder.path().join("my store"))));
    let log = test_log("");
    let preview = Capper::new(options.clone()).unwrap().cap_text(log.as_bytes()).bytes;
    let flag = format!(" --store '{}/my store'", folder.path().display());
    assert!(preview.len() <= 600 && String::from_utf8_lossy(&preview).contains(&flag));

    options.store = Some(Store::at("long/".repeat(100)));
    assert!(Capper::new(options).unwrap_err().to_string().contains("the minimum is"));
}

#[test]
fn a_blob_that_is_cut_with_its_copy_comes_back_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(folder.path());
    let resource = json!({"uri": "file:///a", "mimeType": "application/octet-stream", "blob": "AP8A".repeat(9000)});
    let blocks = json!([{"type": "resource", "resource": resource}]);
    let input = json!({"content": blocks, "structuredContent": {"content": blocks}}).to_string();
    let capper = Capper::new(CapOptions::default().with_limit(Limit::bytes(4000)).with_store(store.clone())).unwrap();
    let reference = capper.cap_json("test", input.as_bytes()).unwrap().reference.unwrap();
    assert_eq!(store.retrieve(&reference, &Query::default()).unwrap(), input.as_bytes());
}
