//! Previews of lists of records.

use schemacap::cap::{CapOptions, Capper, Limit};
use serde_json::{Value, json};

use crate::proxy::proxy;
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
