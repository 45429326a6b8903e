//! The JSON Schema of `schemacap.toml`.

use schemacap::unstable::settings::{Declaration, Form, Job, OPTIONS};
use serde_json::{Map, Value, json};

use super::{assert_current, described};

fn closed(properties: Map<String, Value>) -> Value {
    json!({"type": "object", "additionalProperties": false, "properties": properties})
}

fn table(name: &str) -> Map<String, Value> {
    OPTIONS.iter().filter_map(|option| Some((option.key_in(name)?.to_owned(), schema(option)))).collect()
}

fn schema(option: &Declaration) -> Value {
    let mut schema = match option.form {
        Form::Switch => json!({"type": "boolean"}),
        Form::Number(minimum) => json!({"type": "integer", "minimum": minimum}),
        Form::Percent => json!({"type": "integer", "minimum": 1, "maximum": 100}),
        Form::Time => json!({"type": ["string", "number"]}),
        Form::Age | Form::Text(_) | Form::Name | Form::Path(_) => json!({"type": "string"}),
        Form::Choice(words) => json!({"enum": words}),
        Form::Paths | Form::Texts(_) | Form::Globs | Form::Profiles | Form::Rules => {
            json!({"type": ["array", "string"], "items": {"type": "string"}})
        }
        Form::Command => json!({"type": ["array", "string"], "items": {"type": "string"}, "minItems": 1}),
        Form::Json => json!({}),
        Form::Severities => json!({"type": "object", "additionalProperties": {"enum": ["error", "warning", "off"]}}),
        Form::Tools => {
            let own = OPTIONS.iter().filter(|option| option.serves(&[Job::Tool]));
            let own = closed(own.map(|option| (option.kebab_case(), schema(option))).collect());
            json!({"type": "object", "additionalProperties": own})
        }
    };
    schema["description"] = described(option).into();
    schema
}

#[test]
fn the_schema_of_the_configuration_is_current() {
    let mut properties = Map::from_iter([("version".to_owned(), json!({"const": 1}))]);
    properties.extend(table(""));
    properties.insert("results".to_owned(), closed(table("results")));
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$comment": "Generated from src/settings/options.rs.",
        "title": "schemacap.toml",
        "type": "object",
        "additionalProperties": false,
        "properties": properties,
    });
    assert_current("schemas/config.schema.json", &format!("{schema:#}\n"));
}
