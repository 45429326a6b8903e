//! `verify`, and `rewrite --prove`.

use schemacap::Verdict;
use serde_json::{Value, json};

use crate::support::{EXAMPLE, Sandbox, accepts, verified};

/// A tool whose other arguments are hard to guess, with `change` three levels down.
fn tool_with(change: Value) -> Value {
    let step = json!({"oneOf": [
        {"type": "object", "properties": {"op": {"const": "wait"}}, "required": ["op"]},
        {"type": "object", "properties": {"op": {"const": "set"}, "value": change}, "required": ["op"]},
    ]});
    json!({"type": "object", "required": ["id", "count"], "properties": {
        "id": {"type": "string", "pattern": "^(?!x)T-[0-9a-f]{8}$"},
        "count": {"type": "integer", "minimum": 7, "multipleOf": 5},
        "steps": {"type": "array", "minItems": 2, "items": step},
    }})
}

#[test]
fn each_usual_break_is_shown_by_a_call_and_its_reverse_is_proved() {
    let changes = json!([
        [{"type": "number"}, {"type": "integer"}],
        [{"type": ["string", "null"]}, {"type": "string"}],
        [{"enum": ["a", "b", "c"]}, {"enum": ["a", "c"]}],
        [{"type": "string"}, {"enum": ["a"]}],
        [{"maximum": 1000}, {"maximum": 999}],
        [{"minimum": 3}, {"exclusiveMinimum": 3}],
        [{"type": "string", "maxLength": 500}, {"type": "string", "maxLength": 400}],
        [{"type": "string"}, {"type": "string", "pattern": "^[a-z]+$"}],
        [{"type": "array"}, {"type": "array", "maxItems": 40}],
        [{"type": "array"}, {"type": "array", "uniqueItems": true}],
        [{"items": {}}, {"items": {"type": "string"}}],
        [{"properties": {"a": {}}}, {"properties": {"a": {}}, "required": ["a"]}],
        [{"properties": {"a": {}}}, {"properties": {"a": {}}, "additionalProperties": false}],
        [{}, {"properties": {"new": {"type": "boolean"}}}],
        [{"properties": {"a": {}}}, {"properties": {"a": {}}, "dependentRequired": {"a": ["b"]}}],
        [{"anyOf": [{"type": "string"}, {"type": "boolean"}]}, {"anyOf": [{"type": "string"}]}],
    ]);
    for change in changes.as_array().unwrap() {
        let (old, new) = (tool_with(change[0].clone()), tool_with(change[1].clone()));
        let call = verified(&old, &new).witness.unwrap_or_else(|| panic!("no call for {change}"));
        assert!(accepts(&old, &call) && !accepts(&new, &call));
        assert_eq!(verified(&new, &old).verdict, Verdict::Proved, "{change}");
    }
}

#[test]
fn recursion_is_proved_through() {
    let tree = |leaf: &str| json!({"type": "object", "properties": {"leaf": {"type": leaf}, "kids": {"items": {"$ref": "#"}}}});
    assert_eq!(verified(&tree("integer"), &tree("number")).verdict, Verdict::Proved);
    assert_eq!(verified(&tree("number"), &tree("integer")).verdict, Verdict::Narrower);
}

#[test]
fn what_cannot_be_decided_is_unproved() {
    let pattern = |pattern: &str| json!({"type": "string", "pattern": pattern});
    assert_eq!(verified(&pattern("^(ab)+$"), &pattern("^a(ba)*b$")).verdict, Verdict::Unproved);
    let sandbox = Sandbox::new();
    sandbox.write("a", r#"{"type":"integer","maximum":123456789012345678901234567891}"#);
    sandbox.write("b", r#"{"type":"integer","maximum":123456789012345678901234567890}"#);
    assert!(sandbox.run("verify a b").stdout.starts_with("unproved"));
}

#[test]
fn format_and_nullable_do_not_count() {
    assert_eq!(
        verified(&json!({"type": "string"}), &json!({"type": "string", "format": "uri"})).verdict,
        Verdict::Proved
    );
    let nullable = json!({"type": "string", "nullable": true});
    assert_eq!(verified(&json!({"type": ["string", "null"]}), &nullable).witness, Some(Value::Null));
}

#[test]
fn the_commands_report_their_verdicts() {
    let sandbox = Sandbox::new();
    sandbox.write("old.json", EXAMPLE).run("rewrite --prove old.json -o new.json").snapshot("rewrite_prove");
    assert_eq!(sandbox.run("verify old.json new.json").code, 0);
    sandbox
        .write("old.json", EXAMPLE.replace("close_ticket", "end_ticket"))
        .run("verify new.json old.json")
        .snapshot("verify_text");
    assert_eq!(
        sandbox.run("verify new.json old.json --format json").json()["tools"][3],
        json!({"name": "close_ticket", "verdict": "missing", "witness": null})
    );
}
