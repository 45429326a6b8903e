//! What a rewrite keeps: lossless steps, merged unions, hints and the byte limit.

use schemacap::{Count, Limits, RewriteOptions, Verdict};
use serde_json::{Value, json};

use crate::support::{Sandbox, accepts, keeping, limits, nested, rewritten, rules, verified, without_hints};

#[track_caller]
fn cut(old: &Value, limits: &Limits, options: &RewriteOptions) -> Value {
    let new = rewritten(old, limits, options);
    assert_eq!(verified(old, &new).verdict, Verdict::Proved, "{new}");
    assert!(!rules(&new, limits).iter().any(|rule| rule.starts_with("max-")), "{new}");
    new
}

#[track_caller]
fn lossless(old: Value, depth: usize, count: Count) -> Value {
    let new = cut(&old, &limits(depth, count), &keeping());
    assert_eq!(verified(&new, &old).verdict, Verdict::Proved, "{new}");
    new
}

fn closed(properties: Value) -> Value {
    let required: Vec<&String> = properties.as_object().unwrap().keys().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn within(bytes: usize) -> Limits {
    let mut limits = Limits::default();
    limits.max_schema_bytes = Some(bytes);
    limits
}

#[test]
fn wrappers_and_nullable_unions_fold_at_no_cost() {
    let text = json!({"type": "string", "minLength": 1});
    let new = lossless(json!({"anyOf": [nested(1, json!({"allOf": [text]})), {"type": "null"}]}), 2, Count::Json);
    assert_eq!(new, json!({"type": ["object", "null"], "properties": {"a": text}}));

    let new = lossless(json!({"anyOf": [{"type": "string", "enum": ["a"]}, {"type": "null"}]}), 2, Count::Json);
    assert_eq!(new["enum"], json!(["a", null]));
}

#[test]
fn only_paths_that_are_too_deep_are_touched() {
    let shallow = json!({"anyOf": [{"type": "string"}, {"type": "null"}]});
    let old = json!({"properties": {"a": shallow}, "$defs": {"idle": {"type": "null"}, "deep": nested(4, json!({}))}});
    assert_eq!(
        lossless(old, 4, Count::Json),
        json!({"properties": {"a": shallow}, "$defs": {"idle": {"type": "null"}}})
    );
}

#[test]
fn as_written_deep_parts_move_to_definitions() {
    let new = lossless(nested(12, json!({"enum": ["x"]})), 6, Count::Written);
    assert!(new["$defs"].is_object() && !new.to_string().contains("Shape"));
}

#[test]
fn a_recursive_any_value_is_not_unrolled() {
    let value = json!({"$ref": "#/$defs/value"});
    let any = json!({"anyOf": [{"type": ["string", "number", "boolean", "null"]}, {"type": "array", "items": value},
        {"type": "object", "additionalProperties": value}]});
    assert_eq!(
        lossless(json!({"items": {"items": value}, "$defs": {"value": any}}), 10, Count::Json),
        json!({"items": {"items": {}}})
    );
}

#[test]
fn a_union_of_objects_gives_its_deep_properties_two_more_levels() {
    let one = closed(json!({"kind": {"const": "one"}, "at": closed(json!({"x": {"type": "number"}}))}));
    let two = closed(json!({"kind": {"const": "two"}, "name": {"type": "string"}}));
    let new = cut(&json!({"oneOf": [one, two]}), &limits(5, Count::Json), &without_hints());
    for mistake in
        [json!({"kind": "one", "at": {"x": "far"}}), json!({"kind": "one", "name": ""}), json!({"kind": "three"})]
    {
        assert!(!accepts(&new, &mistake), "{mistake}");
    }
}

#[test]
fn the_last_level_says_what_it_can_in_scalars() {
    let last =
        |schema: Value| cut(&nested(1, schema), &limits(2, Count::Json), &without_hints())["properties"]["a"].take();
    assert_eq!(last(json!({"enum": ["a.b", "c"]})), json!({"type": "string", "pattern": r"^(a\.b|c)$"}));
    let union = json!({"anyOf": [closed(json!({"a": {}})), closed(json!({"a": {}, "b": {}}))]});
    assert_eq!(last(union), json!({"type": "object", "minProperties": 1, "maxProperties": 2}));
}

#[test]
fn a_cut_subschema_is_sketched_within_the_limit() {
    let fields = json!({"tags": {"type": "array", "items": {"type": "string"}}, "id": {"type": "string"},
        "mode": {"enum": ["a", "b"]}, "kind": {"const": "x"}});
    let old = nested(
        1,
        json!({"description": "An item", "type": "object", "properties": fields, "required": ["id", "kind"]}),
    );
    let description = |hint_bytes| {
        let mut options = keeping();
        options.hint_bytes = hint_bytes;
        cut(&old, &limits(2, Count::Json), &options)["properties"]["a"]["description"].take()
    };
    assert_eq!(description(160), r#"An item. Shape: {kind: "x", id: string, tags?: string[], mode?: "a"|"b"}"#);
    assert_eq!(description(40), r#"An item. Shape: {kind: "x", id: string, …}"#);
    assert_eq!(description(0), "An item");
}

#[test]
fn bytes_are_given_up_cheapest_first() {
    let prose = "Says what it is. ".repeat(12);
    let point = closed(json!({"x": {"type": "number", "description": prose}, "y": {"type": "number", "minimum": 0}}));
    let old = closed(
        json!({"from": point, "to": point, "label": {"type": "string", "description": prose, "examples": [prose]}}),
    );
    let at = |bytes| cut(&old, &within(bytes), &keeping());

    let shared = at(1150);
    assert!(shared["properties"]["to"]["$ref"].is_string() && shared["properties"]["label"]["examples"].is_array());
    let trimmed = at(700);
    assert_eq!(trimmed["properties"]["label"], json!({"type": "string", "description": prose}));
    for new in [shared, trimmed, at(420)] {
        assert_eq!(verified(&new, &old).verdict, Verdict::Proved);
    }
    assert_eq!(at(160)["properties"]["from"], json!({"type": "object"}));
}

#[test]
fn no_argument_is_lost_even_when_nothing_fits() {
    let old = json!({"type": "object", "anyOf": [closed(json!({"first": {"type": "string"}})), {"properties": {"second": {}}}]});
    let sandbox = Sandbox::new();
    let run = sandbox.pipe("rewrite --max-schema-bytes 20 --report r.json", old.to_string());
    assert_eq!(run.json(), json!({"type": "object", "properties": {"first": {}, "second": {}}}));
    assert!(
        run.code == 1 && run.stderr.contains("error[max-bytes]") && sandbox.read("r.json").contains(r#""reduced""#)
    );
}
