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
    assert!(
        preview.contains(&format!("{} of 500 rows omitted from /items; status.phase: ", running + done)),
        "{preview}"
    );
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

fn data_at(bytes: usize, data: &Value) -> Value {
    let mut options = CapOptions::default();
    (options.limit, options.store) = (Limit::bytes(bytes), None);
    Capper::new(options).unwrap().cap_value(json!({"rows": data}))
}

fn books() -> Vec<Value> {
    let book = |n: usize| {
        json!({"id": n, "title": format!("Book {n}"), "link": format!("https://example.com/books/{n}"), "shelf": "top",
            "by": {"name": format!("Writer {n}"), "home": format!("https://example.com/writers/{n}")},
            "blurb": format!("Part {n} goes on. ").repeat(60), "sold": n * 7 % 40})
    };
    (0..40).map(book).collect()
}

#[test]
fn urls_shared_values_and_the_ends_of_long_strings_go_before_rows() {
    let (books, cut) = (books(), data_at(12_000, &json!(books())));
    assert!(cut["_schemacap"].as_str().unwrap().contains(r#"fields left out: link, shelf="top", by.home."#), "{cut}");
    assert_eq!(cut["rows"].as_array().unwrap().len(), 40);
    for (row, book) in cut["rows"].as_array().unwrap().iter().zip(&books) {
        assert_eq!(
            [&row["title"], &row["sold"], &row["by"]["name"]],
            [&book["title"], &book["sold"], &book["by"]["name"]]
        );
        assert!(book["blurb"].as_str().unwrap().starts_with(row["blurb"].as_str().unwrap().strip_suffix('…').unwrap()));
    }
}

#[test]
fn a_shared_value_is_not_said_of_a_row_that_lacks_it() {
    let notice = |odd: fn(&mut Value)| {
        let row = |id| json!({"id": id, "checked": true, "by": {"name": id, "team": "a"}, "note": format!("{id} words").repeat(9)});
        let mut rows: Value = (0..400).map(row).collect();
        odd(&mut rows[123]);
        data_at(12_000, &rows)["_schemacap"].as_str().unwrap().to_owned()
    };
    assert!(notice(|_| {}).contains(r#"checked=true, by.team="a"."#), "{}", notice(|_| {}));
    let unchecked = notice(|row| drop(row.as_object_mut().unwrap().remove("checked")));
    assert!(unchecked.contains("checked=true where present,") && unchecked.contains(r#"by.team="a"."#), "{unchecked}");
    assert!(notice(|row| row["by"] = Value::Null).contains(r#"checked=true, by.team="a" where present"#));
}

#[test]
fn a_field_stays_if_the_schema_requires_it_or_a_row_is_known_by_it() {
    let schema = json!({"properties": {"rows": {"items": {"required": ["link"]}}}});
    let mut options = CapOptions::default();
    (options.limit, options.store) = (Limit::bytes(6000), None);
    let schema = schemacap::cap::OutputSchema::parse("schema", schema.to_string()).unwrap();
    let cut = Capper::new(options).unwrap().with_output_schema(schema).cap_value(json!({"rows": books()}));
    assert!(cut["rows"].as_array().unwrap().iter().all(|row| row["link"].is_string() && row["shelf"].is_null()));

    let hits: Value = books()
        .iter()
        .map(|book| json!({"title": book["title"], "url": book["link"], "text": book["blurb"]}))
        .collect();
    assert_eq!(data_at(12_000, &hits)["rows"][39]["url"], "https://example.com/books/39");
}

#[test]
fn a_list_says_in_place_how_many_items_it_lost() {
    let cut = data_at(1500, &json!(pods()));
    let (markers, rows): (Vec<_>, Vec<_>) =
        cut["rows"].as_array().unwrap().iter().partition(|row| row["name"].is_null());
    assert_eq!(markers, [&json!({"_schemacap": format!("{} of 500 items omitted", 500 - rows.len())})]);
}

#[test]
fn the_fields_of_a_wide_record_are_not_counted_as_rows() {
    let record: Value = (0..900).map(|n| (format!("field{n}"), json!(n))).collect();
    let notice = data_at(1500, &record)["_schemacap"].to_string();
    assert!(notice.contains("of 900 members omitted") && !notice.contains(" rows omitted"), "{notice}");
}

#[test]
fn a_tree_keeps_its_upper_levels() {
    let node = |name: String, children: Vec<Value>| json!({"name": name, "kind": "folder", "children": children});
    let files = || (0..80).map(|n| json!({"name": format!("file{n}"), "kind": "file"})).collect();
    let folders = |top: usize| (0..1 + top * 4).map(|sub| node(format!("sub{top}-{sub}"), files())).collect();
    let cut = data_at(4500, &(0..4).map(|top| node(format!("top{top}"), folders(top))).collect()).to_string();
    assert_eq!((cut.matches("\"top").count(), cut.matches("\"sub").count()), (4, 28), "{cut}");
}

#[test]
fn a_search_in_records_gives_whole_rows() {
    let folder = tempfile::tempdir().unwrap();
    let (store, mut options) = (Store::at(folder.path()), CapOptions::default());
    (options.limit, options.store) = (Limit::bytes(3000), Some(store.clone()));
    let data = json!({"books": books(), "note": "Book 7 is lent"});
    let mut result = text_result(&format!("{data:#}"));
    result["structuredContent"] = data;
    let reference =
        Capper::new(options).unwrap().cap_json("result", result.to_string().as_bytes()).unwrap().reference.unwrap();
    let grep = |pattern: &str| {
        let mut query = Query::default();
        query.grep = Some(pattern.to_owned());
        String::from_utf8(store.retrieve(&reference, &query).unwrap()).unwrap()
    };
    let row = format!("/content/0/text/books/7: {}\n", books()[7]);
    assert_eq!(grep("Book 7"), format!("{row}/content/0/text/note: \"Book 7 is lent\"\n"));
    assert_eq!([r#""id": 7,"#, r#""id":7,"#, "^Writer 7$"].map(grep), [row.as_str(); 3]);
}
