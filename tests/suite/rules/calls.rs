//! Repairing, checking and translating calls.

use proptest::prelude::*;
use schemacap::calls::{CallMode, InputSchema, Judgement, StrictSchema};
use serde_json::{Value, json};

use crate::generate;
use crate::proxying::proxy::{Proxy, proxy, request};
use crate::support::{accepts, checked, nested, profiles, seeded, validator};

fn search() -> Value {
    let filter = json!({"type": "object", "required": ["limit"], "properties": {
        "note": {"type": "string"}, "limit": {"type": "integer", "maximum": 50, "description": "rows to a page"}}});
    json!({"type": "object", "required": ["filter"], "properties": {
        "filter": filter, "owner": {"type": ["string", "null"]}, "code": {"type": "string"}, "extra": {"type": "object"}}})
}

fn judged(schema: &Value, arguments: &str) -> Judgement {
    InputSchema::parse("t", schema.to_string()).unwrap().judge(arguments)
}

fn listed(change: impl FnOnce(&mut schemacap::proxy::ProxyOptions)) -> (Proxy, Value) {
    let proxy = proxy(change);
    let tools = json!([{"name": "t", "inputSchema": search()}, {"name": "broken", "inputSchema": {"$ref": "#/gone"}}]);
    let list = proxy.exchange("tools/list", json!({}), json!({"tools": tools}));
    (proxy, list)
}

/// The arguments as they reach the server.
fn forwarded(proxy: &Proxy, tool: &str, arguments: &Value) -> Option<Value> {
    let line = request(json!(2), "tools/call", json!({"name": tool, "arguments": arguments})).to_string();
    let line = proxy.session.from_client(line.as_bytes()).to_server?.into_owned();
    Some(serde_json::from_slice::<Value>(&line).unwrap()["params"]["arguments"].take())
}

#[test]
fn strings_and_nulls_are_repaired_only_where_the_schema_refuses_them() {
    let garbled =
        r#"{"filter": "{\"limit\": \"8\", \"note\": null}", "code": "8", "owner": null, "extra": null, "n": 1.50}"#;
    assert_eq!(
        judged(&search(), garbled),
        Judgement::Repaired(r#"{"filter":{"limit":8},"code":"8","owner":null,"n":1.50}"#.into())
    );
    assert!(matches!(judged(&search(), r#"{"filter": {"limit": null}}"#), Judgement::Invalid(_)));
    assert_eq!(judged(&search(), r#"{"filter": {"limit": 123456789012345678901234567890}}"#), Judgement::Valid);
}

#[test]
fn a_repair_never_changes_what_a_string_means() {
    let version = json!({"anyOf": [{"type": "string", "pattern": r"^\d+\.\d+\.\d+$"}, {"type": "number"}]});
    let schema = json!({"type": "object", "properties": {"version": version, "count": {"type": "integer"},
        "code": {"type": "string", "minLength": 1, "maxLength": 3}, "size": {"enum": ["s", 10]}}});
    for call in [r#"{"version": "1.10"}"#, r#"{"code": "null"}"#, r#"{"count": "null"}"#, r#"{"size": "10"}"#] {
        assert!(matches!(judged(&schema, call), Judgement::Invalid(_)), "{call}");
    }
    assert_eq!(judged(&schema, r#"{"code": "", "count": ""}"#), Judgement::Repaired("{}".into()));
}

#[test]
fn strict_mode_has_one_meaning_for_each_spelling_of_a_union() {
    let list = |kind: &str| json!({"type": "array", "items": {"type": kind}});
    let record = |kind: &str| json!({"type": "object", "required": ["a"], "properties": {"a": {"type": kind}}});
    for (branches, values) in [
        ([list("string"), list("object")], [json!([{"k": 1}]), json!(["{\"k\": 1}"])]),
        ([record("string"), record("object")], [json!({"a": {}}), json!({"a": "{}"})]),
    ] {
        let schema = json!({"type": "object", "required": ["v"], "properties": {"v": {"anyOf": branches}}});
        let strict = StrictSchema::parse("t", schema.to_string()).unwrap();
        for value in values {
            let call = json!({"v": value.to_string()});
            assert!(accepts(&serde_json::from_str(strict.text()).unwrap(), &call));
            assert_eq!(strict.translate(&call.to_string(), None), Some(json!({"v": value}).to_string()));
        }
    }
}

#[test]
fn an_error_is_about_the_branch_that_came_nearest() {
    let shape = |kind: &str, size: &str| json!({"type": "object", "required": ["kind", size], "properties": {"kind": {"const": kind}, size: {"type": "number", "minimum": 0}}});
    let mut schema =
        nested(1, json!({"oneOf": [{"type": "string"}, shape("square", "side"), {"$ref": "#/$defs/circle"}]}));
    schema["$defs"] = json!({"circle": shape("circle", "radius")});
    let Judgement::Invalid(said) = judged(&schema, r#"{"a": {"kind": "circle", "radius": -1}}"#) else { panic!() };
    let wanted =
        "At /a/radius: -1 is less than the minimum of 0\n  The schema there: {\"type\":\"number\",\"minimum\":0}";
    assert!(said.ends_with(wanted), "{said}");
    assert!(matches!(judged(&schema, r#"{"a": {"kind": "circle", "radius": "2"}}"#), Judgement::Repaired(_)));
}

#[test]
fn a_deep_call_to_a_recursive_union_is_refused_without_listing_every_branch() {
    let branch = |n: usize| json!({"type": "object", "required": ["kind"], "properties": {"kind": {"const": n}, "a": {"$ref": "#"}}});
    let schema = json!({"anyOf": (0..8).map(branch).collect::<Value>()});
    let call = (0..12).fold(json!({"kind": 9}), |inner, _| json!({"kind": 0, "a": inner}));
    assert!(
        matches!(judged(&schema, &call.to_string()), Judgement::Invalid(said) if said.contains("too deeply nested"))
    );
}

#[test]
fn each_mode_of_the_proxy_goes_one_step_further() {
    let (slip, mistake) = (json!({"filter": {"limit": "8"}}), json!({"filter": {"limit": 80}}));
    let fixed = json!({"filter": {"limit": 8}});
    for (mode, for_slip, for_mistake) in [
        (CallMode::Pass, &slip, Some(&mistake)),
        (CallMode::Repair, &fixed, Some(&mistake)),
        (CallMode::Check, &fixed, None),
    ] {
        let (proxy, _) = listed(|options| options.calls = mode);
        assert_eq!(
            (forwarded(&proxy, "t", &slip).as_ref(), forwarded(&proxy, "t", &mistake).as_ref()),
            (Some(for_slip), for_mistake)
        );
        assert_eq!(forwarded(&proxy, "broken", &mistake).as_ref(), Some(&mistake));
    }
    let (proxy, _) = listed(|options| options.calls = CallMode::Check);
    let refusal =
        proxy.up(request(json!(3), "tools/call", json!({"name": "t", "arguments": mistake}))).unwrap()["result"].take();
    assert!(refusal["isError"] == true && refusal["content"][0]["text"].as_str().unwrap().contains("rows to a page"));
}

#[test]
fn strict_mode_can_say_absent_null_and_any_object() {
    let (proxy, list) = listed(|options| options.limits = profiles("openai-strict"));
    assert!(
        list["tools"]
            .as_array()
            .unwrap()
            .iter()
            .all(|tool| !checked(&tool["inputSchema"], &profiles("openai-strict")).has_errors())
    );
    let cases =
        [(json!(null), None), (json!({"explicit_null": null}), Some(json!(null))), (json!("me"), Some(json!("me")))];
    for (owner, meant) in cases {
        let call =
            json!({"filter": {"note": null, "limit": 3}, "owner": owner, "code": null, "extra": "{\"k\": [null]}"});
        assert!(accepts(&list["tools"][0]["inputSchema"], &call));
        let mut wanted = json!({"filter": {"limit": 3}, "extra": {"k": [null]}});
        meant.into_iter().for_each(|meant| wanted["owner"] = meant);
        assert_eq!(forwarded(&proxy, "t", &call), Some(wanted));
    }
    let loose = json!({"filter": {"limit": 3}, "owner": null});
    assert_eq!(forwarded(&proxy, "t", &loose), Some(loose));
}

/// The ways in which a model in strict mode could write `value`, going by the advertised schema alone.
fn spellings(root: &Value, node: &Value, value: &Value, fuel: usize) -> Vec<Value> {
    let inner = |node: &Value, value: &Value| {
        fuel.checked_sub(1).map(|fuel| spellings(root, node, value, fuel)).unwrap_or_default()
    };
    let is_text = node["description"].as_str().is_some_and(|text| text.starts_with("JSON text:"));
    let fitting = |node: &Value, value: &Value| {
        let alone = json!({"$defs": root.get("$defs").cloned().unwrap_or(json!({})), "allOf": [node]});
        inner(node, value).into_iter().find(|spelled| accepts(&alone, spelled))
    };
    match (node["$ref"].as_str(), node["anyOf"].as_array(), node["properties"].as_object(), value) {
        _ if is_text => vec![value.to_string().into()],
        (Some("#/$defs/explicit_null"), .., Value::Null) => vec![json!({"explicit_null": null})],
        (Some(target), ..) => inner(root.pointer(&target[1..]).unwrap(), value),
        (_, Some(branches), ..) => {
            let mut all: Vec<Value> = branches.iter().filter_map(|branch| fitting(branch, value)).collect();
            all.sort_by_key(Value::is_null);
            all
        }
        (_, _, Some(fields), Value::Object(members)) if members.keys().all(|key| fields.contains_key(key)) => {
            let field = |(name, node): (&String, &Value)| {
                Some((name.clone(), members.get(name).map_or(Some(Value::Null), |value| fitting(node, value))?))
            };
            fields.iter().map(field).collect::<Option<Value>>().into_iter().collect()
        }
        (.., Value::Object(_)) => Vec::new(),
        (.., Value::Array(items)) if node.get("items").is_some() => {
            items.iter().map(|item| fitting(&node["items"], item)).collect::<Option<Value>>().into_iter().collect()
        }
        _ => vec![value.clone()],
    }
}

/// Schemas of the kinds that tools have, each with a valid value. Branches have a discriminator or differ in type.
fn schema_and_value() -> impl Strategy<Value = (Value, Value)> {
    let leaves = vec![
        (json!({"type": "string"}), json!("null")),
        (json!({"type": "integer", "minimum": 0}), json!(7)),
        (json!({"enum": ["a", 1, null]}), json!(null)),
        (json!({}), json!("[1]")),
        (json!({}), json!(null)),
        (json!({"type": "object", "additionalProperties": {"type": "integer"}}), json!({"k": 1})),
        (json!({"anyOf": [{"type": "string"}, {"type": "object"}]}), json!("{}")),
        (json!({"type": "array"}), json!([1, "x"])),
    ];
    let any = prop::sample::select(leaves).prop_recursive(4, 24, 3, |inner| {
        let object = prop::collection::vec((inner.clone(), 0..3), 1..4).prop_map(|fields| {
            let (mut schema, mut value) = (json!({"type": "object", "properties": {}, "required": []}), json!({}));
            for (index, ((property, member), presence)) in fields.into_iter().enumerate() {
                let name = format!("p{index}");
                schema["properties"][&name] = property;
                schema["required"].as_array_mut().unwrap().extend((presence == 0).then(|| json!(name)));
                value.as_object_mut().unwrap().extend((presence < 2).then_some((name, member)));
            }
            (schema, value)
        });
        let case = |kind: u8, body: Value| json!({"type": "object", "properties": {"kind": {"const": kind}, "body": body}, "required": ["kind"]});
        prop_oneof![
            object,
            inner.clone().prop_map(|(items, item)| (json!({"type": "array", "items": items}), json!([item]))),
            (inner.clone(), any::<bool>()).prop_map(|((schema, value), is_null)| (json!({"anyOf": [schema, {"type": "null"}]}), if is_null { json!(null) } else { value })),
            (inner.clone(), inner).prop_map(move |((other, _), (schema, value))| (json!({"oneOf": [case(0, other), case(1, schema)]}), json!({"kind": 1, "body": value}))),
        ]
    });
    any.prop_map(|(schema, value)| (nested(1, schema), json!({"a": value})))
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_valid_call_has_a_strict_spelling_that_comes_back_as_it_was((schema, call) in schema_and_value()) {
        let (strict, original) = (StrictSchema::parse("t", schema.to_string()).unwrap(), InputSchema::parse("t", schema.to_string()).unwrap());
        let advertised: Value = serde_json::from_str(strict.text()).unwrap();
        let written = spellings(&advertised, &advertised, &call, 40).into_iter().next().unwrap_or_default();
        prop_assert!(accepts(&schema, &call) && accepts(&advertised, &written), "{advertised}\n{written}");
        let arrived = strict.translate(&written.to_string(), Some(&original)).map_or(written.clone(), |text| serde_json::from_str(&text).unwrap());
        prop_assert_eq!(arrived, call, "{}\n{}", advertised, written);
    }

    #[test]
    fn any_schema_has_a_strict_form_and_a_repair_is_valid(schema in generate::schema(), calls in prop::collection::vec(generate::value(), 20)) {
        let strict: Value = serde_json::from_str(StrictSchema::parse("t", schema.to_string()).unwrap().text()).unwrap();
        prop_assert!(!checked(&strict, &profiles("openai-strict")).has_errors(), "{schema}\n{strict}");
        let (input, judge) = (InputSchema::parse("t", schema.to_string()).unwrap(), validator(&schema));
        for call in calls {
            match input.judge(&call.to_string()) {
                Judgement::Valid => prop_assert!(judge.is_valid(&call)),
                Judgement::Repaired(text) => prop_assert!(!judge.is_valid(&call) && judge.is_valid(&serde_json::from_str(&text).unwrap())),
                _ => prop_assert!(!judge.is_valid(&call)),
            }
        }
    }
}
