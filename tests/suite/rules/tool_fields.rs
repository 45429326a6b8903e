//! What profiles ask of a tool beyond its input schema.

use schemacap::{Catalog, RewriteOptions};
use serde_json::{Value, json};

use crate::support::{Sandbox, accepts, nested, profiles};

/// The text after a rewrite that fixes exactly `rule`.
#[track_caller]
fn fixed(text: &str, profile: &str, rule: &str) -> String {
    let (catalog, limits) = (Catalog::parse("tool", text).unwrap(), profiles(profile));
    assert!(!schemacap::rewrite(&catalog, &schemacap::Limits::default(), &RewriteOptions::default()).is_changed());
    assert_eq!(schemacap::check(&catalog, &limits).findings[0].rule, rule);
    let outcome = schemacap::rewrite(&catalog, &limits, &RewriteOptions::default());
    assert_eq!(outcome.tools[0].fixed, [rule]);
    assert!(schemacap::check(&Catalog::parse("new", outcome.text()).unwrap(), &limits).findings.is_empty());
    outcome.text().to_owned()
}

#[track_caller]
fn fixed_field(field: &str, value: Value, profile: &str, rule: &str) -> Value {
    let tool = json!({"name": "t", "inputSchema": {"type": "object", "properties": {}}, field: value});
    serde_json::from_str::<Value>(&fixed(&tool.to_string(), profile, rule)).unwrap()[field].take()
}

#[test]
fn an_output_schema_that_a_client_cannot_compile_is_widened() {
    let faults = [
        (json!({"type": "string", "pattern": "^(?P<kind>a)$"}), "javascript-pattern"),
        (json!({"type": "string", "pattern": r"^a\_?$"}), "javascript-pattern"),
        (json!({"$ref": "#/components/A"}), "unresolved-ref"),
        (json!({"nullable": true}), "nullable-type"),
    ];
    for (property, rule) in faults {
        let new = fixed_field("outputSchema", nested(1, property), "mcp", rule);
        assert!(new["properties"]["a"].is_object() && accepts(&new, &json!({"a": "a"})), "{new}");
    }
    let old = json!({"$schema": "http://json-schema.org/draft-07/schema#", "type": "object"});
    assert_eq!(fixed_field("outputSchema", old, "anthropic", "old-dialect"), json!({"type": "object"}));
}

#[test]
fn an_output_schema_that_cannot_be_widened_is_left_out_wherever_it_stands() {
    let (name, input) = (r#""name": "t""#, r#""inputSchema": {"type": "object"}"#);
    for output in [r#""outputSchema": {"type": "array"}"#, r#""outputSchema": {}"#] {
        for members in [[output, name, input], [name, output, input], [name, input, output]] {
            let text = format!("{{\n  {}\n}}", members.join(",\n  "));
            assert_eq!(fixed(&text, "mcp", "root-not-object"), format!("{{\n  {name},\n  {input}\n}}"));
        }
    }
}

#[test]
fn a_description_is_cut_at_a_sentence_or_filled() {
    let long = "It does one more thing. ".repeat(50);
    assert_eq!(fixed_field("description", long.as_str().into(), "azure", "max-description-chars"), long[..1007]);
    assert_eq!(fixed_field("description", "".into(), "bedrock", "empty-description"), "t");
}

#[test]
fn a_request_to_bedrock_is_rewritten_inside_its_envelope() {
    let request = |schema: Value| json!({"toolConfig": {"tools": [{"toolSpec": {"name": "t", "inputSchema": {"json": schema}}}, {"cachePoint": {}}]}});
    let new = fixed(&request(nested(1, json!({"type": "array"}))).to_string(), "openai", "array-items");
    assert_eq!(new, request(nested(1, json!({"type": "array", "items": {}}))).to_string());
}

#[test]
fn the_summary_names_what_changed() {
    let tool = json!({"name": "t", "inputSchema": {"type": "object"}, "outputSchema": {"type": "array"}});
    let run = Sandbox::new().pipe("rewrite --profile openai", tool.to_string());
    let line = "capped `t`: fixed root-properties, root-not-object; outputSchema dropped; depth 0 -> 1, bytes 17 -> 33; lossless for calls\n";
    assert!(run.stderr.starts_with(line), "{}", run.stderr);
}
