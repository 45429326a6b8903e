//! One test for each rule of docs/widening.md. Without its rule, the call in it would be rejected.

use schemacap::{Count, Cut, RewriteOptions};
use serde_json::{Value, json};

use crate::support::{accepts, limits, nested, rewritten, rules, without_hints, wrapped};

const DRAFT7: &str = "http://json-schema.org/draft-07/schema#";

#[track_caller]
fn widened_by(count: Count, depth: usize, old: &Value, call: &Value) -> Value {
    assert!(accepts(old, call), "the test's call must be valid");
    let new = rewritten(old, &limits(depth, count), &without_hints());
    assert_ne!(&new, old);
    assert!(!rules(&new, &limits(depth, count)).contains(&"max-depth"), "{new}");
    assert!(accepts(&new, call), "{new} rejects {call}");
    new
}

#[track_caller]
fn widened(depth: usize, old: Value, call: Value) -> Value {
    widened_by(Count::Json, depth, &old, &call)
}

/// Too deep for every limit here. It accepts `right()`, and only its deepest part rejects `wrong()`.
fn deep() -> Value {
    nested(6, json!({"type": "string"}))
}

fn right() -> Value {
    wrapped(6, json!("text"))
}

fn wrong() -> Value {
    wrapped(6, json!(1))
}

#[test]
fn one_of_with_a_wider_alternative_becomes_any_of() {
    let old = json!({"oneOf": [deep(), {"required": ["a"]}], "discriminator": {"propertyName": "a"}});
    let new = widened(6, old, wrong());
    assert!(new.get("anyOf").is_some() && new.get("discriminator").is_none());
}

#[test]
fn one_of_stays_when_its_alternatives_do() {
    let new =
        widened(6, json!({"oneOf": [{"type": "object"}, {"type": "null"}], "properties": {"b": deep()}}), json!({}));
    assert!(new.get("oneOf").is_some());
}

#[test]
fn one_of_beside_any_of_nests_under_all_of_or_goes() {
    let old = json!({"anyOf": [{"minProperties": 1}, {"type": "null"}], "oneOf": [deep(), {"maxProperties": 1}]});
    let new = widened(8, old.clone(), wrong());
    assert!(!accepts(&new, &json!({})) && !accepts(&new, &json!({"a": 1, "b": 1})));
    assert!(!accepts(&widened(3, old, wrong()), &json!({})));
}

#[test]
fn a_wider_not_goes() {
    assert_eq!(widened(6, json!({"not": deep()}), wrong()), json!({}));
}

#[test]
fn a_wider_if_goes_with_its_branches() {
    assert_eq!(widened(6, json!({"if": deep(), "then": false, "else": {"type": "object"}}), wrong()), json!({}));
}

#[test]
fn a_wider_then_keeps_the_conditional() {
    let new = widened(6, json!({"if": {"required": ["a"]}, "then": deep(), "else": false}), right());
    assert!(!accepts(&new, &json!({})) && !accepts(&new, &json!({"a": 1})));
}

#[test]
fn a_wider_contains_loses_only_its_maximum() {
    let old = json!({"contains": deep(), "minContains": 0, "maxContains": 1});
    assert_eq!(widened(6, old, json!([right(), wrong()]))["minContains"], 0);
}

#[test]
fn additional_properties_goes_with_the_names() {
    for keyword in ["properties", "patternProperties"] {
        widened(1, json!({keyword: {"a": {"type": "string"}}, "additionalProperties": false}), json!({"a": ""}));
    }
}

#[test]
fn every_name_stays_where_there_is_room() {
    let new = widened(
        2,
        json!({"properties": {"a": {"not": {"type": "null"}}}, "additionalProperties": false}),
        json!({"a": 1}),
    );
    assert!(!accepts(&new, &json!({"b": 1})));
}

#[test]
fn the_rest_of_a_tuple_goes_with_it() {
    widened(1, json!({"prefixItems": [{"type": "string"}], "items": false}), json!(["a"]));
    let old = json!({"$schema": DRAFT7, "items": [{"type": "string"}], "additionalItems": false});
    assert!(widened(1, old, json!(["a"])).get("additionalItems").is_none());
}

#[test]
fn a_tuple_keeps_its_length() {
    let new = widened(4, json!({"prefixItems": [{}, deep()], "items": false}), json!([1, right()]));
    assert!(!accepts(&new, &json!([1, right(), 1])));
}

#[test]
fn unevaluated_goes_when_annotations_are_lost_in_place() {
    let branch = json!({"if": deep(), "else": {"properties": {"a": {}}}});
    widened(6, json!({"anyOf": [branch, {"type": "null"}], "unevaluatedProperties": false}), wrong());
    widened(6, json!({"$ref": "#/$defs/d", "unevaluatedProperties": false, "$defs": {"d": branch}}), wrong());
    widened(1, json!({"prefixItems": [{}], "unevaluatedItems": false}), json!([1]));
}

#[test]
fn unevaluated_stays_when_only_a_property_is_wider() {
    let new = widened(4, json!({"properties": {"a": deep()}, "unevaluatedProperties": false}), json!({}));
    assert_eq!(new["unevaluatedProperties"], false);
}

#[test]
fn a_reference_to_what_is_gone_is_pointed_at_a_copy() {
    let hidden = nested(4, json!({"enum": [1, 2]}));
    let target = format!("#/properties/x{}", "/properties/a".repeat(4));
    let new = widened(4, json!({"properties": {"x": hidden, "y": {"$ref": target}}}), json!({"y": 1}));
    assert!(!accepts(&new, &json!({"y": 3})));
}

#[test]
fn siblings_that_draft_7_ignores_go_with_the_reference() {
    let old = json!({"$schema": DRAFT7, "properties": {"a": {"$ref": "#/definitions/d", "maxProperties": 0}},
        "definitions": {"d": deep()}});
    assert!(widened(2, old, json!({"a": right()}))["properties"]["a"].get("$ref").is_none());
}

#[test]
fn widening_travels_along_references_and_round_cycles() {
    let tall = json!({"properties": {"a": {"const": right()}}});
    let old = json!({"properties": {"y": {"$ref": "#/$defs/b"}, "x": {"not": {"$ref": "#/$defs/c"}}}, "$defs": {
        "b": {"properties": {"c": {"$ref": "#/$defs/c"}, "t": tall}}, "c": {"properties": {"b": {"$ref": "#/$defs/b"}}}}});
    for count in [Count::Written, Count::Json] {
        widened_by(count, 6, &old, &json!({"x": {"b": {"t": {"a": 1}}}}));
    }
}

#[test]
fn a_dynamic_reference_may_reach_any_anchor_of_its_name() {
    let mut strict = json!({"$dynamicAnchor": "item", "const": right()});
    strict = json!({"$id": "urn:strict", "$ref": "urn:list", "$defs": {"item": strict}});
    let list = json!({"$id": "urn:list", "items": {"$dynamicRef": "#item"},
        "$defs": {"item": {"$dynamicAnchor": "item", "type": "string"}}});
    let old = json!({"$ref": "urn:strict", "$defs": {"strict": strict, "list": list}});
    widened_by(Count::Written, 6, &old, &json!([right()]));
}

#[test]
fn dependencies_are_widened_in_place_or_dropped() {
    let old = json!({"dependentSchemas": {"a": deep()}, "unevaluatedProperties": false});
    assert!(widened(5, old.clone(), right())["dependentSchemas"]["a"].is_object());
    widened(1, old, right());
    widened(1, json!({"dependentRequired": {"a": ["b"]}}), json!({"a": 1, "b": 1}));
}

#[test]
fn deep_constants_go_whole_and_count_as_wider() {
    widened(4, json!({"enum": ["a", right()]}), right());
    widened(4, json!({"not": {"const": right()}}), wrong());
}

#[test]
fn deep_data_goes_alone_and_widens_nothing() {
    let old = json!({"not": {"type": "null", "default": right(), "examples": [right()], "x-note": right()}});
    assert_eq!(widened(4, old, json!(1)), json!({"not": {"type": "null"}}));
}

#[test]
fn names_are_never_taken_for_keywords() {
    let old = json!({"properties": {"not": deep(), "oneOf": deep(), "default": deep()}, "additionalProperties": false});
    widened(4, old, json!({"not": right(), "oneOf": right(), "default": right()}));
}

#[test]
fn an_array_without_room_for_items_loses_type_and_nullable_together() {
    let old = json!({"properties": {"a": {"type": "array", "nullable": true, "items": {}, "minItems": 1}}});
    let new = widened(2, old, json!({"a": [1]}));
    let left = &new["properties"]["a"];
    assert!(left.get("type").is_none() && left.get("nullable").is_none() && left["minItems"] == 1);
}

#[test]
fn a_header_is_never_moved_or_copied() {
    let old = json!({"properties": {"region": {"type": "string", "x-mcp-header": "Region"}, "next": {"$ref": "#"}}});
    let new = widened(6, old, json!({"next": {"region": "eu"}}));
    assert_eq!(new["properties"]["region"]["x-mcp-header"], "Region");
    assert_eq!(new.to_string().matches("x-mcp-header").count(), 1);
}

#[test]
fn each_cut_has_its_spelling() {
    let old = nested(2, json!({"type": "object", "description": "Kept.", "minProperties": 1, "properties": {"b": {}}}));
    let with = |cut| {
        let mut options = without_hints();
        options.cut = cut;
        rewritten(&old, &limits(4, Count::Json), &options)["properties"]["a"].take()
    };
    let kept = json!({"type": "object", "description": "Kept.", "minProperties": 1});
    assert_eq!(with(Cut::Keep), nested(1, kept));
    assert_eq!(with(Cut::Any), nested(1, json!({"description": "Kept."})));
    assert_eq!(with(Cut::Types), json!({"type": ["object", "array", "string", "number", "boolean", "null"]}));
}

#[test]
fn references_that_fan_out_stay_small() {
    let level = |n: usize| json!({"properties": {"l": {"$ref": format!("#/$defs/{n}")}, "r": {"$ref": format!("#/$defs/{n}")}}});
    let mut old = level(0);
    old["$defs"] = (0..60).map(|n| (n.to_string(), level(n + 1))).chain([("60".into(), json!({}))]).collect();
    assert!(widened(80, old, json!({"l": {}})).to_string().len() < 10_000);
}

#[test]
fn an_invalid_schema_is_still_capped() {
    let old =
        json!({"type": "object", "prefixItems": [], "items": "?", "properties": {"a": deep(), "b": {"$ref": "#/no"}}});
    let limits = limits(4, Count::Json);
    assert_eq!(
        rules(&rewritten(&old, &limits, &RewriteOptions::default()), &limits),
        ["invalid-schema", "unresolved-ref"]
    );
}

#[test]
fn every_input_schema_that_a_tool_carries_is_treated() {
    let (deep, shallow) = (nested(6, json!({})), nested(1, json!({})));
    let tools = [
        format!(r#"{{"name": "t", "inputSchema": {deep}, "input_schema": {shallow}}}"#),
        format!(r#"{{"name": "t", "input_schema": {deep}, "inputSchema": {deep}}}"#),
        format!(r#"{{"name": "t", "inputSchema": {deep}, "inputSchema": {shallow}}}"#),
        format!(r#"{{"name": "t", "parameters": {deep}, "inputSchema": {shallow}, "input_schema": null}}"#),
    ];
    let limits = schemacap::Limits::default();
    for text in tools {
        let old = schemacap::Catalog::parse("old", text.as_str()).unwrap();
        let checked = schemacap::check(&old, &limits);
        assert!(checked.has_errors() && checked.tools.len() == 1 && checked.tools[0].depth == Some(12), "{text}");
        let output = schemacap::rewrite(&old, &limits, &RewriteOptions::default()).into_bytes();
        let new = schemacap::Catalog::parse("new", output).unwrap();
        assert!(schemacap::check(&new, &limits).findings.is_empty(), "{}", new.text());
        assert_eq!(schemacap::verify(&old, &new)[0].verdict, schemacap::Verdict::Proved);
    }
}
