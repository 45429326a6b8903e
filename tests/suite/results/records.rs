//! Previews of lists of records.

use schemacap::cap::{CapOptions, Capper, Limit, Query, Store};
use serde_json::{Value, json};

use crate::proxying::proxy::proxy;
use crate::support::text_result;

fn pods() -> Vec<Value> {
    (0..500).map(|n| json!({"name": format!("pod-{n}-x"), "status": {"phase": if n % 2 == 0 { "Running" } else { "Done" }}, "cpu": 20 + n * 7 % 200})).collect()
}

fn capped(rows: &[Value], focus: &[&str]) -> String {
    let mut options = CapOptions::default();
    (options.limit, options.store) = (Limit::bytes(1500), None);
    options.focus = focus.iter().map(|term| term.to_string()).collect();
    Capper::new(options).unwrap().cap_value(json!({"items": rows})).to_string()
}

#[test]
fn the_ends_and_each_kind_of_unusual_record_stay() {
    let mut rows = pods();
    rows[100]["status"]["phase"] = "Draining".into();
    rows[200]["cpu"] = 50_000.into();
    rows[300]["finalizer"] = json!([]);
    rows[400].as_object_mut().unwrap().remove("cpu");
    rows[450]["cpu"] = Value::Null;
    let preview = capped(&rows, &[]);
    assert!([0, 100, 200, 300, 400, 450, 499].iter().all(|n| preview.contains(&format!("pod-{n}-x"))), "{preview}");
}

#[test]
fn the_notice_counts_what_the_omitted_records_hold() {
    let preview = capped(&pods(), &[]);
    let [running, done] = ["Running", "Done"].map(|phase| 250 - preview.matches(&format!("\"{phase}\"")).count());
    assert!(preview.contains(&format!("{} of 500 rows omitted; status.phase: ", running + done)), "{preview}");
    assert!(
        preview.contains(&format!("Running x{running}")) && preview.contains(&format!("Done x{done}")),
        "{preview}"
    );
}

#[test]
fn a_record_in_focus_stays_and_a_term_that_all_have_changes_nothing() {
    assert!(capped(&pods(), &["pod", "POD-321-"]).contains("pod-321-x"));
    assert_eq!(capped(&pods(), &["pod"]), capped(&pods(), &[]));
}

#[test]
fn the_proxy_focuses_on_the_arguments_of_the_call() {
    let params = json!({"name": "list", "arguments": {"filter": {"names": ["pod-321-x"]}}});
    let result = proxy(|_| {}).exchange("tools/call", params, text_result(&json!(pods()).to_string()));
    assert!(result["content"][0]["text"].as_str().unwrap().contains("pod-321-x"));
}

/// Results with rows that each pass has to find. Blanks around one make it large, so that its rows are folded.
fn small_and_padded() -> impl Iterator<Item = [String; 2]> {
    let mut rows = pods();
    rows[100]["status"] = "failed".into();
    rows[200]["log"] = ("ok\n".repeat(900) + "FAIL cart\n").into();
    rows[250]["nextCursor"] = "page-2".into();
    rows[300]["note"] = "a \"needle\"".into();
    rows[350] = json!({"type": "image", "data": "", "mimeType": "image/png"});
    rows[400]["cpu"] = 50_000.into();
    let mut map: Value = rows.iter().enumerate().map(|(n, row)| (format!("k{n}"), row.clone())).collect();
    let blocks: Vec<Value> = (0..200).map(|n| json!({"type": "text", "text": format!("block {n}")})).collect();
    let mirrored = json!({"content": [{"type": "text", "text": map.to_string()}], "structuredContent": map});
    let mut results = vec![json!(rows), json!({"content": rows}), json!({"content": blocks}), map.clone(), mirrored];
    (map["content"], map["structuredContent"]) = (json!([]), json!({"rows": rows}));
    results.push(map);
    results.into_iter().map(|result| [result.to_string(), format!("{result}{}", " ".repeat(1 << 20))])
}

#[test]
fn a_large_result_is_cut_as_a_small_one_is() {
    let mut options = CapOptions::default();
    (options.limit, options.store, options.focus) = (Limit::bytes(3000), None, vec!["needle".into()]);
    let capper = Capper::new(options).unwrap();
    for texts in small_and_padded() {
        let [small, large] = texts.map(|text| capper.cap_json("result", text.as_bytes()).unwrap().bytes.into_owned());
        assert_eq!(String::from_utf8(large), String::from_utf8(small));
    }
}

#[test]
fn a_large_result_is_retrieved_as_a_small_one_is() {
    let folder = tempfile::tempdir().unwrap();
    let (store, mut options) = (Store::at(folder.path()), CapOptions::default());
    (options.limit, options.store) = (Limit::bytes(3000), Some(store.clone()));
    let capper = Capper::new(options).unwrap();
    let mut queries = [(); 3].map(|()| Query::default());
    (queries[0].grep, queries[0].context) = (Some("pod-32.-|block 99".into()), 2);
    (queries[1].pointer, queries[2].pointer) = (Some("/321/status".into()), Some("/k321".into()));
    for texts in small_and_padded() {
        let references = texts.map(|text| capper.cap_json("result", text.as_bytes()).unwrap().reference.unwrap());
        let [small, large] = references.map(|at| queries.each_ref().map(|query| store.retrieve(&at, query).ok()));
        assert!(small[0].as_ref().is_some_and(|found| !found.is_empty()));
        assert_eq!(large, small);
    }
}
