//! From a provider's error to a fix that works: `explain`, `check`, `rewrite`, and `check` again.

use schemacap::{Catalog, InputErrorKind, Profile, RewriteOptions, Rule, Severity, Verdict};
use serde_json::{Value, json};

use crate::support::{Sandbox, accepts, checked, nested, profiles, rewritten, rules, validator, verified};

fn root(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn explained(error: &str) -> Value {
    Sandbox::new().pipe("explain --format json -", error).json()
}

fn has(list: &Value, item: &str) -> bool {
    list.as_array().unwrap().contains(&item.into())
}

/// A catalog that breaks the rule of one entry in a profile.
fn breaking(entry: &Value) -> Value {
    let (id, limit) = (entry["rule"].as_str().unwrap(), entry["limit"].as_u64().unwrap_or(0) as usize + 1);
    let many = |each: Value| root((0..limit).map(|n| (format!("p{n}"), each.clone())).collect());
    let one = |argument: Value| root(json!({"a": argument}));
    let tool = |name: &str, schema: &Value| json!({"name": name, "description": "A tool.", "inputSchema": schema});
    let (empty, first_keyword) = (root(json!({})), entry["keywords"][0].as_str().unwrap_or_default());
    let described = |text: String| json!([{"name": "t", "description": text, "inputSchema": empty}]);
    let schema = match id {
        "max-tools" => return (0..limit).map(|n| tool(&format!("t{n}"), &empty)).collect(),
        "duplicate-tool" => return json!([tool("t", &empty), tool("t", &empty)]),
        "tool-name" => return json!([tool("3 bad/name", &empty)]),
        "max-description-chars" => return described("Go. ".repeat(limit)),
        "empty-description" => return described(String::new()),
        "max-depth" => nested(limit + 1, json!({"type": "string"})),
        "max-bytes" => one(json!({"type": "string", "description": "Go. ".repeat(limit / 3)})),
        "max-properties" => one(many(json!({"type": "string"}))),
        "max-optional-properties" | "max-union-properties" => many(json!({"type": ["string", "null"]})),
        "max-enum-length" => one(json!({"type": "integer", "enum": (0..limit).collect::<Vec<_>>()})),
        "max-branches" => one(json!({"anyOf": (0..limit).map(|n| json!({"const": n})).collect::<Value>()})),
        "pattern-syntax" => one(json!({"type": "string", "pattern": r"^(?!a)[[]\0(?<b>c)$"})),
        "large-bound" => one(json!({"type": "array", "items": {"type": "string"}, "minItems": limit})),
        "string-format" => one(json!({"type": "string", "format": "json"})),
        "unsupported-keyword" if entry["only"] != true => {
            let value = match first_keyword {
                "allOf" => json!([{}]),
                "uniqueItems" => json!(true),
                "minimum" => json!(1),
                _ => json!({}),
            };
            one(json!({"type": "object", first_keyword: value}))
        }
        _ => {
            let example: Value = serde_json::from_str(Rule::find(id).unwrap().before).unwrap();
            if example.get("type").or(example.get("properties")).is_some() { example } else { root(example) }
        }
    };
    match entry["field"].as_str() {
        Some(field) => json!([{"name": "t", "inputSchema": empty, field: schema}]),
        None => json!([tool("t", &schema)]),
    }
}

#[test]
fn every_text_of_every_profile_goes_around_the_loop() {
    for profile in Profile::builtins() {
        let file: Value = serde_json::from_str(profile.text()).unwrap();
        for entry in file["rules"].as_array().unwrap() {
            let id = entry["rule"].as_str().unwrap();
            let texts = entry["error"].as_array().map_or(std::slice::from_ref(&entry["error"]), Vec::as_slice);
            for known in texts.iter().filter_map(Value::as_str) {
                let message = known.replace("[…]", "[12]").replace('…', " x9 ").replace(' ', "\n  ");
                let answer = explained(&format!("API Error: 400 {}", json!({"error": {"message": message}})));
                assert!(has(&answer["rules"], id) && has(&answer["profiles"], profile.name()), "{known}: {answer}");

                let suggested = answer["command"].as_str().unwrap().rsplit(' ').next().unwrap().replace(',', " ");
                let catalog = Catalog::parse("c", breaking(entry).to_string()).unwrap();
                let finds = |catalog: &Catalog, names: &str| {
                    schemacap::check(catalog, &profiles(names)).findings.into_iter().find(|found| found.rule == id)
                };
                assert!(finds(&catalog, &suggested).is_some() && suggested != "all", "{known}: {suggested}");
                if finds(&catalog, profile.name()).unwrap().fix.is_some() {
                    let options = RewriteOptions::default().with_proof(true);
                    let outcome = schemacap::rewrite(&catalog, &profiles(profile.name()), &options);
                    assert!(outcome.tools[0].verdict.is_none_or(|verdict| verdict == Verdict::Proved), "{known}");
                    let left = finds(&Catalog::parse("new", outcome.text()).unwrap(), profile.name());
                    assert!(left.is_none_or(|left| left.severity == Severity::Warning), "{known}");
                }
            }
        }
        for other in file["other_errors"].as_array().into_iter().flatten() {
            let answer = explained(&other["error"].as_str().unwrap().replace('…', "12"));
            let command = if other["about"] == "schema" { "schemacap doctor" } else { "schemacap wrap" };
            assert!(
                answer["rules"] == json!([]) && answer["command"].as_str().unwrap().starts_with(command),
                "{answer}"
            );
        }
    }
}

#[test]
fn the_best_match_comes_first_and_a_shared_text_names_all_who_share_it() {
    let schema = validator(&serde_json::from_str(include_str!("../../../schemas/explain.schema.json")).unwrap());
    for (error, rules, suggested) in [
        ("tool parameter root must be an object type (root schema is an anyOf/oneOf", &["root-combinator"][..], "xai"),
        ("Invalid &#x27;tools[3].function.name&#x27;: string too long. Expected 64", &["tool-name"], "openai"),
        ("Invalid 'tools[0].function.name': string does not match pat\ntern", &["tool-name"], "deepseek,openai"),
        (
            r"Invalid schema for function \u0027f\u0027: 1 is not of type 'array'",
            &["not-2020-12", "tuple-items"],
            "openai",
        ),
        ("\u{1b}[31mInvalid function name. Must start with a letter or an underscore", &["tool-name"], "gemini-json"),
        ("is not a valid moonshot flavored json schema, details: <something new>", &[], "moonshot"),
        ("exceeds the maximum nesting depth", &["max-depth"], "meta"),
    ] {
        let answer = explained(error);
        let command = format!("schemacap doctor --profile {suggested}");
        assert_eq!((&answer["rules"], &answer["command"]), (&json!(rules), &json!(command)), "{error}");
        assert!(schema.is_valid(&answer));
    }
    for unknown in ["TypeError: options must be an object", "NameError: type is not defined", "boom"] {
        Sandbox::new().pipe("explain -", unknown).assert_refused(&["doctor --profile auto"]);
    }
}

#[test]
fn an_invalid_member_is_repaired_alone_under_every_profile() {
    let days = json!({"type": "integer", "maximum": 7});
    let faults = [
        json!({"city": {"type": "integer", "minimum": 0, "exclusiveMinimum": true}}),
        json!({"city": {"type": "integer", "required": true}}),
        json!({"city": "integer"}),
        json!({"city": {"type": "INTEGER", "description": null}}),
        json!({"city": {"type": "integer"}, "required": ["city"]}),
    ];
    let can_be_met = |profile: &Profile| !profile.name().ends_with("-strict");
    for (profile, fault) in Profile::builtins()
        .into_iter()
        .filter(can_be_met)
        .flat_map(|it| faults.clone().map(|fault| (it.clone(), fault)))
    {
        let (mut old, limits) = (root(fault), profiles(profile.name()));
        (old["properties"]["days"], old["additionalProperties"]) = (days.clone(), false.into());
        let new = rewritten(&old, &limits, &RewriteOptions::default());
        assert!(!checked(&new, &limits).has_errors() && new["properties"]["days"] == days, "{new}");
        assert!(accepts(&new, &json!({"city": 1})) && !accepts(&new, &json!({"city": "x"})), "{new}");
        assert_eq!(new["properties"].as_object().unwrap().len(), 2);
        assert_eq!(verified(&old, &new).verdict, Verdict::Proved, "{old}");
    }
}

#[test]
fn a_respelled_pattern_keeps_its_check_and_is_proved() {
    for (profile, old, new) in [
        ("openai", r"^(?<year>\d{4})$", r"^(\d{4})$"),
        ("deepseek", r"^[a[\]]\d$", r"^[a\[\]]\d$"),
        ("local", r"^a\/[\.\-]$", r"^a/[.\x2d]$"),
    ] {
        let schema = |pattern: &str| {
            let map = json!({"type": "object", "patternProperties": {pattern: {"type": "null"}}, "additionalProperties": false});
            root(json!({"a": {"type": "string", "pattern": pattern}, "b": map}))
        };
        assert_eq!(rewritten(&schema(old), &profiles(profile), &RewriteOptions::default()), schema(new));
        assert_eq!(verified(&schema(old), &schema(new)).verdict, Verdict::Proved);
    }
}

#[test]
fn a_shorthand_for_llama_cpp_still_takes_what_python_does() {
    let map = json!({"type": "object", "patternProperties": {r"^\w+$": {}}, "additionalProperties": false});
    let old = root(json!({"name": {"type": "string", "pattern": r"^\w+\d$"}, "map": map}));
    let new = rewritten(&old, &profiles("local"), &RewriteOptions::default());
    assert!(accepts(&new, &json!({"name": "José٣", "map": {"é": 1}})), "{new}");
    assert!(!accepts(&new, &json!({"name": "a b1"})) && !accepts(&new, &json!({"name": "ab"})), "{new}");
    assert_eq!(new["properties"]["name"]["description"], r"Must match ^\w+\d$");
    assert_eq!(verified(&old, &new).verdict, Verdict::Proved);
    let catalog = json!([{"name": "t", "description": "A tool.", "inputSchema": root(json!({"name": old["properties"]["name"]}))}]);
    let said = Sandbox::new().pipe("rewrite --profile local -", catalog.to_string()).stderr;
    assert!(!said.contains("lossless") && said.contains("`name`"), "{said}");
}

#[test]
fn a_repair_keeps_what_was_meant_and_invents_no_argument() {
    let old = root(json!({
        "a": {"type": "string", "enum": "x"}, "b": ["string", "null"], "type": "object", "additionalProperties": false,
    }));
    let new = rewritten(&old, &profiles("mcp"), &RewriteOptions::default());
    let meant =
        json!({"a": {"type": "string", "description": r#"enum: "x"."#}, "b": {"description": r#"["string","null"]"#}});
    assert_eq!(new["properties"], meant);
    let named = rewritten(&root(json!({"type": "string"})), &profiles("mcp"), &RewriteOptions::default());
    assert_eq!(named["properties"], json!({"type": {"type": "string"}}));
}

#[test]
fn only_a_loop_without_an_optional_step_is_ended_for_gemini() {
    let mut old = root(json!({"tree": {"$ref": "#/$defs/tree"}, "test": {"$ref": "#/$defs/test"}}));
    let tree = root(json!({"children": {"type": "array", "items": {"$ref": "#/$defs/tree"}}}));
    let negation = json!({"type": "object", "properties": {"not": {"$ref": "#/$defs/test"}}, "required": ["not"]});
    old["$defs"] = json!({"tree": tree, "test": {"anyOf": [{"type": "string"}, negation]}});
    assert_eq!(rules(&old, &profiles("gemini-json")), ["required-loop"]);
    let new = rewritten(&old, &profiles("gemini-json"), &RewriteOptions::default());
    assert!(rules(&new, &profiles("gemini-json")).is_empty() && new["$defs"]["tree"] == tree);
    assert!(accepts(&new, &json!({"test": {"not": {"not": "a"}}})) && !accepts(&new, &json!({"test": {"not": 1}})));
}

#[test]
fn only_the_ends_of_int64_are_refused() {
    let breaks = |bound: &str| {
        let text = format!(r#"{{"type": "object", "properties": {{"a": {{"type": "integer", "maximum": {bound}}}}}}}"#);
        schemacap::check(&Catalog::parse("t", text).unwrap(), &profiles("anthropic")).has_errors()
    };
    assert!(["9223372036854775807", "-9223372036854775808", "18446744073709552000", "1e19"].into_iter().all(breaks));
    assert!(!["9223372036854775806", "9007199254740991", "1.7976931348623157e308"].into_iter().any(breaks));
}

#[test]
fn common_shortens_no_description_and_a_group_sets_no_limit_on_results() {
    let tool = json!({"name": "t", "description": "Go. ".repeat(900), "inputSchema": root(json!({}))});
    let catalog = Catalog::parse("t", tool.to_string()).unwrap();
    let changes = |name: &str| schemacap::rewrite(&catalog, &profiles(name), &RewriteOptions::default()).is_changed();
    assert_eq!(["common", "auto", "all"].map(changes), [false, false, true]);
    let limit = |name: &str| profiles(name).max_result_bytes();
    assert_eq!(["common", "auto", "all", "codex"].map(limit), [None, None, None, Some(10_000)]);
}

#[test]
fn a_recursive_tool_is_never_said_to_be_within_the_depth_limit() {
    let said = |profile: &str| {
        Sandbox::new()
            .pipe(&format!("check --profile {profile}"), root(json!({"next": {"$ref": "#"}})).to_string())
            .stdout
    };
    assert!(said("meta").contains("1 over the depth limit") && !said("openai").contains("depth limit"));
}

#[test]
fn an_error_in_an_input_has_a_kind() {
    let kind = |bytes: &[u8]| Catalog::parse("c", bytes).unwrap_err().kind;
    assert_eq!(kind(br#"{"tools": [{"inputSchema": "#), InputErrorKind::Syntax);
    assert_eq!(kind(b"{\"tools\": \"\xff\"}"), InputErrorKind::Encoding);
    let error = Profile::parse("p", r#"{"version": 1, "name": "p", "rules": [{"rule": "no"}]}"#).unwrap_err();
    assert!(error.kind == InputErrorKind::Invalid && std::error::Error::source(&error).is_some());
}
