//! `verify --release`.

use serde_json::{Value, json};

use crate::support::{EXAMPLE, Sandbox, catalog_of};

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn with(mut schema: Value, key: &str, value: Value) -> Value {
    schema[key] = value;
    schema
}

fn kinds(old: &schemacap::Catalog, new: &schemacap::Catalog) -> String {
    let tool = schemacap::verify_release(old, new).remove(0);
    tool.changes.iter().map(|change| format!("{:?}", change.kind)).collect::<Vec<_>>().join(" ")
}

/// The ways in which an object can stand inside a schema.
fn settings(inner: &Value) -> Vec<Value> {
    let tagged = |tag: &str, mut schema: Value| {
        schema["properties"]["kind"] = json!({"const": tag});
        let required = schema["required"].as_array().into_iter().flatten().cloned().chain([json!("kind")]).collect();
        with(schema, "required", required)
    };
    let rival = tagged("y", object(json!({"a": {"type": "string"}, "b": {"type": "integer"}})));
    let node = object(json!({"next": {"$ref": "#/$defs/n"}, "x": inner}));
    vec![
        inner.clone(),
        object(json!({"x": inner, "p": {"type": "string", "pattern": "^a+$"}})),
        object(json!({"x": {"type": "array", "items": inner}})),
        object(json!({"x": {"type": "object", "additionalProperties": inner}})),
        object(json!({"x": {"anyOf": [inner, {"type": "null"}]}})),
        object(json!({"x": {"allOf": [inner, object(json!({"z": {"type": "string"}}))]}})),
        object(json!({"x": {"oneOf": [tagged("x", inner.clone()), rival]}})),
        with(object(json!({"x": {"$ref": "#/$defs/n"}})), "$defs", json!({"n": node})),
    ]
}

#[test]
fn arguments_are_judged_at_every_level() {
    let text = json!({"type": "string"});
    let old = object(json!({"a": text}));
    for (new, expected) in [
        (object(json!({"a": text, "b": {"type": "boolean"}})), &[""][..]),
        (object(json!({"a": {"type": ["string", "null"]}})), &[""]),
        (object(json!({"a": {"type": "string", "default": "x"}})), &["ChangedDefault"]),
        (object(json!({})), &["RemovedArgument"]),
        (object(json!({"a": {"type": "string", "maxLength": 3}})), &["NarrowerArgument"]),
        (with(old.clone(), "required", json!(["a"])), &["RequiredArgument", "NarrowerArgument"]),
    ] {
        for (was, now) in settings(&old).iter().zip(settings(&new)) {
            let found = kinds(&catalog_of(was), &catalog_of(&now));
            assert!(expected.contains(&&*found), "{found:?} for {now}");
        }
    }
    let closed = with(old.clone(), "additionalProperties", json!(false));
    assert_eq!(kinds(&catalog_of(&old), &catalog_of(&closed)), "");
    assert_eq!(kinds(&catalog_of(&json!({"type": "object"})), &catalog_of(&old)), "");
}

#[test]
fn every_break_of_a_tool_is_listed_once() {
    let (text, short) = (json!({"type": "string"}), json!({"type": "string", "minLength": 1, "maxLength": 3}));
    let version = |leaf: &Value, last: &str| {
        let members = json!({"a": leaf, "list": {"type": "array", "items": {"$ref": "#/$defs/n"}}, last: text});
        let closed = with(object(members), "additionalProperties", json!(false));
        with(with(closed, "required", json!([last])), "$defs", json!({"n": object(json!({"b/c": leaf}))}))
    };
    let listed = |old: &schemacap::Catalog, new: &schemacap::Catalog| {
        let changes = schemacap::verify_release(old, new).remove(0).changes;
        let mut lines: Vec<_> = changes.iter().map(|change| format!("{} {:?}", change.argument, change.kind)).collect();
        lines.sort();
        lines.join(", ")
    };
    let (old, new) = (version(&text, "was"), version(&short, "now"));
    assert_eq!(
        listed(&catalog_of(&old), &catalog_of(&new)),
        "a NarrowerArgument, list[].b/c NarrowerArgument, now RequiredArgument, was RemovedArgument"
    );
    let returning = |output: &Value| {
        let tool = json!({"name": "t", "inputSchema": {"type": "object"}, "outputSchema": output});
        schemacap::Catalog::parse("test", tool.to_string()).unwrap()
    };
    assert_eq!(listed(&returning(&new), &returning(&old)), "a WeakerOutput, list[].b/c WeakerOutput, now WeakerOutput");
}

#[test]
fn old_callers_send_no_name_that_is_new() {
    let judge = |old: &Value, new: &Value| {
        kinds(&catalog_of(&object(json!({"x": old}))), &catalog_of(&object(json!({"x": new}))))
    };
    let (free, old, new) =
        (json!({"type": "object"}), object(json!({"a": {}})), object(json!({"a": {}, "b": {"type": "integer"}})));
    let with_others = |schema: &Value| with(schema.clone(), "additionalProperties", json!({"type": "string"}));
    assert_eq!(judge(&free, &new), "");
    assert_eq!(judge(&with_others(&old), &with_others(&new)), "");
    assert_eq!(judge(&old, &with(new.clone(), "dependentRequired", json!({"b": ["a"]}))), "");
    assert_eq!(judge(&old, &with(new.clone(), "dependentRequired", json!({"a": ["b"]}))), "NarrowerArgument");
    assert_eq!(judge(&free, &with(new, "additionalProperties", json!(false))), "NarrowerArgument");
}

#[test]
fn an_output_must_keep_its_promises() {
    let catalog = |output: &Value| {
        let tool = json!({"name": "t", "inputSchema": {"type": "object"}, "outputSchema": output});
        schemacap::Catalog::parse("test", tool.to_string()).unwrap()
    };
    let closed = |properties| with(object(properties), "additionalProperties", json!(false));
    let old = closed(json!({"a": {"enum": [1, 2]}}));
    for (new, expected) in [
        (closed(json!({"a": {"enum": [1]}, "b": {"type": "string"}})), ""),
        (closed(json!({"a": {"enum": [1, 2, 3]}})), "WeakerOutput"),
        (closed(json!({})), "WeakerOutput"),
    ] {
        for (was, now) in settings(&old).iter().zip(settings(&new)).take(5) {
            assert_eq!(kinds(&catalog(was), &catalog(&now)), expected, "{now}");
        }
    }
    assert_eq!(kinds(&catalog(&old), &catalog(&Value::Null)), "WeakerOutput");
}

#[test]
fn a_capped_schema_gives_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("old.json", EXAMPLE).run("rewrite old.json -o capped.json");
    assert!(!sandbox.run("verify --release old.json old.json").stdout.contains("below the cut"));
    for pair in ["capped.json capped.json", "old.json capped.json"] {
        let run = sandbox.run(&format!("verify --release {pair}"));
        assert!(run.code == 0 && run.stdout.contains("below the cut"), "{pair}: {}", run.stdout);
    }
    assert!(sandbox.run("verify capped.json capped.json").stderr.contains("below the cut"));
}

#[test]
fn annotations_keep_catalog_text_inert() {
    let sandbox = Sandbox::new();
    let tool = |properties| json!({"name": "t", "inputSchema": object(properties)}).to_string();
    sandbox.write("old.json", tool(json!({"a\n::error::%0A": {}}))).write("a,b.json", tool(json!({})));
    let run = sandbox.run("verify --release old.json a,b.json --format github");
    let annotation = r"::error file=a%2Cb.json,line=1,title=schemacap verify::`t`: `a\n::error::%250A` was removed";
    assert_eq!((run.code, run.stdout), (1, format!("{annotation}\n1 tool, 1 with a breaking change\n")));
}
