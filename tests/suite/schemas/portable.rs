//! The promises of `--cut portable`.

use proptest::prelude::*;
use schemacap::{Count, Limits, RewriteOptions, Severity, Verdict};
use serde_json::{Value, json};

use crate::generate;
use crate::support::{accepts, checked, limits, nested, profiles, rewritten, seeded, verified};

fn tool(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

#[track_caller]
fn proved(old: &Value, limits: &Limits) -> Value {
    let new = rewritten(old, limits, &RewriteOptions::default());
    assert!(!checked(&new, limits).has_errors(), "{new}");
    assert_eq!(verified(old, &new).verdict, Verdict::Proved, "{new}");
    new
}

fn cut(old: &Value, depth: usize) -> Value {
    proved(old, &limits(depth, Count::Json))
}

fn branch_types(node: &Value) -> Vec<&str> {
    node["anyOf"].as_array().unwrap().iter().filter_map(|branch| branch["type"].as_str()).collect()
}

/// What Codex and OpenCode send. The generator names no property `type`.
fn with_properties(value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            let is_data = |name: &str| ["const", "enum", "default", "examples"].contains(&name);
            let member = |(name, inner): (&String, &Value)| {
                (name.clone(), if is_data(name) { inner.clone() } else { with_properties(inner) })
            };
            let mut padded: serde_json::Map<_, _> = members.iter().map(member).collect();
            if value["type"] == "object" {
                padded.entry("properties").or_insert(json!({}));
            }
            padded.into()
        }
        Value::Array(items) => items.iter().map(with_properties).collect(),
        _ => value.clone(),
    }
}

#[test]
fn an_object_that_lost_its_properties_stays_open_and_requires_no_undeclared_name() {
    let closed = json!({"type": "object", "properties": {"x": {"type": "string"}}, "required": ["x"], "additionalProperties": false});
    assert_eq!(
        cut(&tool(json!({"a": closed})), 3)["properties"]["a"],
        json!({"type": "object", "additionalProperties": true, "minProperties": 1, "maxProperties": 1, "description": "Shape: {x: string}"})
    );
}

#[test]
fn an_object_with_no_room_for_properties_is_blank_and_its_parent_describes_it() {
    let leaf = json!({"type": "object", "description": "A point", "properties": {"x": {"type": "number"}}});
    assert_eq!(
        cut(&nested(2, leaf), 4)["properties"]["a"],
        json!({"type": "object", "properties": {"a": {}}, "description": "`a`: A point. shape: {x?: number}"})
    );
}

#[test]
fn a_nullable_object_saves_its_levels_without_a_list_of_types() {
    let new = cut(&tool(json!({"a": {"anyOf": [nested(2, json!({"type": "string"})), {"type": "null"}]}})), 6);
    assert_eq!(branch_types(&new["properties"]["a"]), ["object", "null"]);
    assert!(!accepts(&new, &json!({"a": {"a": {"a": 1}}})) && !accepts(&new, &json!({"a": 1})));
}

#[test]
fn a_reference_with_no_room_to_be_wrapped_stands_alone() {
    let mut old = nested(2, json!({"$ref": "#/$defs/d", "description": "Inner."}));
    old["$defs"] = json!({"d": nested(4, json!({}))});
    let outer = cut(&old, 8)["properties"]["a"].take();
    assert_eq!(
        (&outer["properties"]["a"], &outer["description"]),
        (&json!({"$ref": "#/$defs/d"}), &json!("`a`: Inner."))
    );
}

#[test]
fn a_cut_does_not_invite_strict_mode() {
    let required = |inner: Value| json!({"type": "object", "properties": {"a": inner}, "required": ["a"]});
    let new = cut(&required(required(tool(json!({"optional": {"type": "string"}})))), 4);
    assert_eq!(new["additionalProperties"], true);
}

#[test]
fn a_merged_root_lists_the_types_of_an_open_argument() {
    let old = json!({"type": "object", "anyOf": [tool(json!({"a": {"type": "integer"}})), tool(json!({"b": nested(1, json!({"type": "string"}))}))]});
    let new = proved(&old, &profiles("anthropic"));
    assert_eq!(branch_types(&new["properties"]["a"]), ["number", "object", "array", "string", "boolean", "null"]);
    assert_eq!(new["properties"]["a"]["description"], "Shape: integer");
    assert_eq!(new["properties"]["b"]["anyOf"][0], nested(1, json!({"type": "string"})));
    assert!(checked(&new, &profiles("anthropic")).findings.is_empty());
}

#[test]
fn an_argument_for_any_value_keeps_its_types() {
    let again = json!({"$ref": "#/$defs/v"});
    let mut old = tool(json!({"a": again}));
    old["$defs"] = json!({"v": {"anyOf": [
        {"type": "null"}, {"type": "boolean"}, {"type": "number"}, {"type": "string"},
        {"type": "object", "additionalProperties": again}, {"type": "array", "items": again},
    ]}});
    for limits in [Limits::default(), profiles("meta"), profiles("gemini")] {
        assert!(checked(&proved(&old, &limits), &profiles("anthropic")).findings.is_empty());
    }
}

#[test]
fn a_cycle_ends_in_the_type_that_all_branches_share() {
    let mut old = tool(json!({"a": {"$ref": "#/$defs/n"}}));
    old["$defs"] =
        json!({"n": {"anyOf": [tool(json!({"not": {"$ref": "#/$defs/n"}})), tool(json!({"is": {"type": "string"}}))]}});
    let end = proved(&old, &profiles("meta"))["$defs"]["n"]["anyOf"][0]["properties"]["not"].take();
    assert_eq!((&end["type"], &end["additionalProperties"]), (&json!("object"), &json!(true)));
}

#[test]
fn a_byte_limit_gives_up_a_level_before_a_required_name() {
    let branch = |n: usize| {
        let names = [format!("low_{n}"), format!("high_{n}")];
        let bounded = |name: &String| (name.clone(), json!({"type": "number", "minimum": n, "maximum": 1000 + n}));
        let options =
            json!({"type": "object", "required": names, "properties": names.iter().map(bounded).collect::<Value>()});
        json!({"type": "object", "required": ["options"], "properties": {"options": options}})
    };
    let mut limits = Limits::default();
    limits.max_schema_bytes = Some(560);
    let new = proved(&tool(json!({"rule": {"anyOf": (0..4).map(branch).collect::<Value>()}})), &limits).to_string();
    assert!((0..4).all(|n| new.contains(&format!("low_{n}"))) && new.contains(": number"), "{new}");
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_cut_adds_no_fault(mut old in generate::schema(), depth in 3..9_usize) {
        old["type"] = "object".into();
        let new = rewritten(&old, &limits(depth, Count::Json), &RewriteOptions::default());
        // The other providers refuse `{}` or an open object, without which nothing can be cut.
        let providers = profiles("all");
        let faults = |schema: &Value| -> Vec<_> {
            let errors = checked(schema, &providers).findings.into_iter().filter(|finding| finding.severity == Severity::Error);
            errors.flat_map(|finding| finding.profiles.into_iter().map(move |name| (finding.rule, name))).collect()
        };
        let before = faults(&old);
        let added: Vec<_> = faults(&new).into_iter().filter(|fault| !before.contains(fault) && fault.0 != "max-bytes").collect();
        prop_assert!(added.is_empty(), "{added:?}\n{old}\n{new}");
        if new != old {
            let sent = checked(&with_properties(&new), &Limits::default()).tools[0].depth;
            prop_assert!(sent.is_some_and(|sent| sent <= depth), "{sent:?}\n{old}\n{new}");
        }
    }
}
