//! Provider profiles: each kind of failure that users have reported, and the rules themselves.

use schemacap::{Catalog, Limits, Profile, RewriteOptions, Rule, Severity, Verdict};
use serde_json::{Value, json};

use crate::support::{Sandbox, accepts, catalog_of, checked, nested, profiles, rewritten, rules, validator, verified};

fn tool(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

/// The rewrite for profiles that report `rule`.
#[track_caller]
fn fixed(old: &Value, names: &str, rule: &str) -> Value {
    let limits = profiles(names);
    assert!(rules(old, &limits).contains(&rule), "{:?}", rules(old, &limits));
    let new = rewritten(old, &limits, &RewriteOptions::default());
    assert!(!checked(&new, &limits).has_errors(), "{:?} in {new}", rules(&new, &limits));
    assert_eq!(verified(old, &new).verdict, Verdict::Proved, "{new}");
    new
}

fn fan_out() -> Value {
    let next = |n: usize| json!({"$ref": format!("#/properties/p{}", n + 1)});
    tool(
        (0..30)
            .map(|n| (format!("p{n}"), tool(json!({"l": next(n), "r": next(n)}))))
            .chain([("p30".into(), json!({}))])
            .collect(),
    )
}

#[test]
fn only_the_deep_branch_is_cut_also_behind_references() {
    let shallow = json!({"oneOf": [{"type": "string"}, {"type": "null"}]});
    let mut old = tool(json!({"deep": {"$ref": "#/$defs/d"}, "shallow": shallow}));
    old["$defs"] = json!({"d": {"type": "array", "items": {"anyOf": [nested(9, json!({})), {"type": "null"}]}}});
    assert!(checked(&old, &profiles("meta")).findings[0].pointer.starts_with("/$defs/d/items/anyOf/0/properties/a"));
    let new = fixed(&old, "meta", "max-depth");
    assert_eq!(
        (&new["properties"]["shallow"], checked(&new, &Limits::default()).tools[0].depths.containers),
        (&shallow, Some(9))
    );
}

#[test]
fn a_warning_alone_changes_nothing() {
    let old = nested(10, json!({}));
    assert_eq!(checked(&old, &profiles("meta")).findings[0].severity, Severity::Warning);
    assert_eq!(rewritten(&old, &profiles("meta"), &RewriteOptions::default()), old);
}

#[test]
fn a_cycle_ends_in_any_value() {
    let mut old = tool(json!({"a": {"$ref": "#/$defs/v"}}));
    old["$defs"] =
        json!({"v": {"anyOf": [{"type": "string"}, {"type": "array", "items": {"$ref": "#/$defs/v"}}]}, "idle": {}});
    for name in ["meta", "xai"] {
        let definitions = fixed(&old, name, "recursion")["$defs"].take();
        assert!(definitions["v"]["anyOf"][1]["items"].get("type").is_none() && definitions.get("idle").is_none());
    }
}

#[test]
fn references_that_fan_out_give_a_small_schema() {
    assert!(fixed(&fan_out(), "meta", "max-nodes").to_string().len() < 40_000);
    assert!(fixed(&fan_out(), "gemini", "unsupported-keyword").to_string().len() < 40_000);
}

#[test]
fn one_of_becomes_any_of_after_a_cut() {
    let old =
        tool(json!({"a": {"oneOf": [nested(10, json!({"type": "string"})), nested(10, json!({"type": "null"}))]}}));
    assert!(fixed(&old, "meta", "max-depth")["properties"]["a"]["anyOf"].is_array());
}

#[test]
fn a_root_union_keeps_every_argument() {
    let branch = |name: &str| json!({"properties": {"id": {"type": "string"}, name: {"type": "integer"}}, "required": ["id", name]});
    for name in ["openai", "anthropic"] {
        let new = fixed(&json!({"type": "object", "oneOf": [branch("a"), branch("b")]}), name, "root-combinator");
        assert_eq!(
            (&new["required"], &new["properties"]["b"]["description"]),
            (&json!(["id"]), &json!("Shape: integer"))
        );
        assert!(!accepts(&new, &json!({"id": 1})));
    }
}

#[test]
fn a_boolean_argument_becomes_an_object_and_closedness_stays() {
    let old = json!({"type": "object", "properties": {"a": true}, "additionalProperties": false});
    assert_eq!(
        fixed(&old, "xai", "boolean-schema"),
        json!({"type": "object", "properties": {"a": {}}, "additionalProperties": false})
    );
}

#[test]
fn a_numeric_enum_moves_into_the_description() {
    let new = fixed(&tool(json!({"a": {"type": "number", "enum": [0.5, 2]}})), "gemini", "enum-value");
    assert_eq!(new, tool(json!({"a": {"type": "number", "description": "One of: 0.5, 2."}})));
}

#[test]
fn only_the_refused_pattern_goes() {
    let new = fixed(&tool(json!({"a": {"pattern": "^(?!x)"}, "b": {"pattern": "^x"}})), "openai", "pattern-syntax");
    assert_eq!(new, tool(json!({"a": {"description": "Must match ^(?!x)"}, "b": {"pattern": "^x"}})));
}

#[test]
fn a_target_among_the_properties_moves_to_the_definitions() {
    let new =
        fixed(&tool(json!({"a": {"type": "string"}, "b": {"$ref": "#/properties/a"}})), "moonshot", "ref-location");
    assert_eq!(
        (&new["properties"]["b"]["$ref"], &new["$defs"]["a"]),
        (&json!("#/$defs/a"), &json!({"type": "string"}))
    );
}

#[test]
fn properties_named_like_keywords_survive() {
    let names =
        tool(["const", "$ref", "oneOf", "type"].iter().map(|name| (*name, json!({"type": "string"}))).collect());
    let mut old = names.clone();
    old["additionalProperties"] = false.into();
    assert_eq!(fixed(&old, "gemini", "unsupported-keyword"), names);
}

#[test]
fn prose_is_trimmed_before_any_constraint_and_codex_says_what_it_would_do() {
    let option = |n: usize| json!({"type": "integer", "maximum": n, "description": "It matters. ".repeat(30)});
    let old = tool((0..30).map(|n| (format!("p{n}"), option(n))).collect());
    assert!(checked(&old, &profiles("codex")).findings[0].message.contains("blanks every branch"));
    assert_eq!(verified(&fixed(&old, "codex", "max-bytes"), &old).verdict, Verdict::Proved);
}

#[test]
fn what_no_widening_fixes_is_reported_and_left() {
    for (name, rule) in [("anthropic", "property-name"), ("openai-strict", "open-object")] {
        let outcome =
            schemacap::rewrite(&catalog_of(&tool(json!({"ids[]": {}}))), &profiles(name), &RewriteOptions::default());
        assert!(!outcome.is_changed() && outcome.tools[0].errors.iter().any(|error| error.rule == rule));
    }
    let many: Value = (0..129).map(|n| json!({"name": format!("t{n}"), "inputSchema": tool(json!({}))})).collect();
    let checked = schemacap::check(&Catalog::parse("c", many.to_string()).unwrap(), &profiles("openai"));
    assert_eq!((checked.findings[0].rule, &checked.findings[0].tool), ("max-tools", &None));
    assert!(Sandbox::new().pipe("check --profile openai,meta", many.to_string()).stdout.contains("fails as a whole"));
}

#[test]
fn several_profiles_are_all_met_or_their_conflict_is_named() {
    let old = tool(
        json!({"a": {"type": ["array", "null"]}, "b": {"const": "x"}, "c": {"enum": ["a", 1]}, "d": {"$ref": "#"}}),
    );
    fixed(&old, "meta openai anthropic gemini moonshot codex", "type-list");
    let outcome = schemacap::rewrite(
        &catalog_of(&tool(json!({"a": {"type": "object"}}))),
        &profiles("gemini xai"),
        &RewriteOptions::default(),
    );
    assert!(outcome.tools[0].errors[0].message.contains("given up, since its fix conflicts with gemini"));
    let record = tool(json!({"a": {"type": "object", "additionalProperties": {"type": "string"}}, "b": {"$ref": "#"}}));
    for (both, first) in [
        ("gemini xai", "gemini"),
        ("xai gemini", "xai"),
        ("fireworks openai", "fireworks"),
        ("openai fireworks", "openai"),
    ] {
        let mut old = record.clone();
        old["properties"]["c"] = json!({});
        let new = rewritten(&old, &profiles(both), &RewriteOptions::default());
        assert!(!checked(&new, &profiles(first)).has_errors(), "{both}: {new}");
    }
}

#[test]
fn too_many_enum_values_cost_only_the_longest_list() {
    let new = fixed(
        &tool(json!({"a": {"enum": (0..1001).collect::<Vec<_>>()}, "b": {"enum": [1, 2]}})),
        "meta",
        "max-enum-values",
    );
    assert_eq!(
        (&new["properties"]["a"]["type"], &new["properties"]["b"]),
        (&json!("integer"), &json!({"enum": [1, 2]}))
    );
}

#[test]
fn the_example_of_each_rule_shows_it() {
    // Each rule with the parameters of every built-in profile, applied to the input schema.
    let entries = Profile::builtins().into_iter().flat_map(|profile| {
        let mut file: Value = serde_json::from_str(profile.text()).unwrap();
        serde_json::from_value::<Vec<serde_json::Map<_, _>>>(file["rules"].take()).unwrap()
    });
    let entries: Value = entries
        .map(|mut entry| {
            entry.shift_remove("field");
            entry
        })
        .collect();
    let mut all = Limits::default();
    all.profiles
        .push(Profile::parse("every", json!({"version": 1, "name": "every", "rules": entries}).to_string()).unwrap());
    for rule in Rule::all().iter().filter(|rule| rule.before.starts_with('{') && !rule.id.starts_with("max-")) {
        let breaks = |example: &str| {
            let mut value: Value = serde_json::from_str(example).unwrap();
            if value.get("type").is_none() && value.get("properties").is_none() {
                value = tool(value);
                if rule.id == "open-object" {
                    value["additionalProperties"] = false.into();
                }
            }
            rules(&value, &all).contains(&rule.id)
        };
        assert!(breaks(rule.before) && !breaks(rule.after), "{}", rule.id);
    }
}

#[test]
fn profiles_follow_their_schema_and_bad_ones_are_refused() {
    let schema = validator(&serde_json::from_str(include_str!("../../../schemas/profile.schema.json")).unwrap());
    assert_eq!(
        Profile::builtins()
            .iter()
            .filter(|profile| schema.is_valid(&serde_json::from_str(profile.text()).unwrap()))
            .count(),
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/schemas/profiles")).unwrap().count()
    );
    let refusal = |text: Value| Profile::parse("own.json", text.to_string()).unwrap_err().to_string();
    assert!(refusal(json!({"version": 2})).contains("newer"));
    assert!(refusal(json!({"version": 1, "name": "a", "rules": [{"rule": "max-depth"}]})).contains("needs a `limit`"));
    assert!(
        refusal(json!({"version": 1, "name": "a", "rules": [{"rule": "depth"}]})).starts_with("own.json: unknown rule")
    );
}

#[test]
fn the_page_of_rules_is_what_explain_says() {
    let head = "# Rules\n\nEach section is the output of `schemacap explain RULE`. [Profiles](profiles.md) say where the rules come from.\n";
    let explained = |rule: &Rule| Sandbox::new().run(&format!("explain {}", rule.id)).stdout;
    let page = Rule::all().iter().fold(head.to_owned(), |page, rule| page + "\n" + &explained(rule));
    crate::docs::assert_current("docs/rules.md", &page);
}

#[test]
fn a_root_that_gains_its_type_does_not_pass_it_to_references() {
    let new = fixed(&json!({"properties": {"a": {"$ref": "#"}}}), "openai", "root-not-object");
    assert!(new["type"] == "object" && accepts(&new, &json!({"a": 1})));
}

#[test]
fn a_fix_that_a_depth_limit_undoes_gives_way_to_a_shallow_one() {
    let old = tool(json!({"a": {"type": ["array", "null"]}, "b": tool(json!({"c": {"oneOf": [{"const": "x"}]}}))}));
    let mut limits = profiles("gemini");
    limits.max_depth = Some(4);
    assert!(!checked(&rewritten(&old, &limits, &RewriteOptions::default()), &limits).has_errors());
}

#[test]
fn a_merged_root_says_what_its_branches_required_and_gains_nothing_else() {
    let mut old = tool(json!({"a": {}, "b": {}}));
    let mut wanted = old.clone();
    old["anyOf"] = json!([{"required": ["a"]}, {"required": ["b"]}]);
    wanted["description"] = "Give at least one of these sets: {a}|{b}".into();
    assert_eq!(fixed(&old, "anthropic", "root-combinator"), wanted);
}

#[test]
fn a_header_stays_on_its_way_down_from_the_root() {
    let properties = json!({"r": {"type": "string", "x-mcp-header": "Region"}});
    let old = tool(json!({"o": {"type": ["object", "null"], "properties": properties}}));
    assert_eq!(fixed(&old, "moonshot", "type-list")["properties"]["o"]["properties"], properties);
}

#[test]
fn a_target_in_an_unknown_keyword_is_checked_too() {
    let mut old = tool(json!({"a": {"$ref": "#/components/X"}}));
    old["components"] = json!({"X": {"type": "array"}});
    fixed(&old, "openai", "array-items");
}

#[test]
fn a_parameter_that_a_rule_does_not_take_is_reported() {
    let profile = |entry: Value| json!({"version": 1, "name": "own", "rules": [entry]}).to_string();
    let sandbox = Sandbox::new();
    sandbox.write("own.json", profile(json!({"rule": "array-items", "limit": 3, "pattern": null})));
    let run = sandbox.pipe("check --profile own.json -", tool(json!({"a": {"type": "array"}})).to_string());
    assert_eq!(
        (run.code, run.stderr.as_str()),
        (1, "warning: own.json: `array-items` takes no parameter `limit`, so it has no effect\n")
    );
    let refusal = |entry: Value| Profile::parse("own.json", profile(entry)).unwrap_err().to_string();
    assert!(refusal(json!({"rule": "max-bytes", "limit": 9, "limt": 3})).contains("no parameter `limt`"));
    assert!(refusal(json!({"rule": "max-depth", "limit": 2, "margin": 2})).contains("above its margin"));
    assert!(refusal(json!({"rule": "tool-name", "pattern": "("})).contains("no regular expression"));
    assert!(Profile::builtins().iter().all(|profile| profile.warnings().is_empty()));
}

#[test]
fn only_identical_findings_are_merged() {
    let mut old = tool(json!({"a": {"oneOf": [{"type": "string"}]}, "b": {"type": "array"}}));
    (old["required"], old["additionalProperties"]) = (json!(["a", "b"]), false.into());
    let findings = checked(&old, &profiles("gemini openai-strict")).findings;
    let blamed = |pointer: &str| -> Vec<String> {
        findings.iter().filter(|finding| finding.pointer == pointer).map(|finding| finding.profiles.join(" ")).collect()
    };
    assert_eq!(blamed("/additionalProperties"), ["gemini"]);
    assert_eq!(blamed("/properties/a/oneOf"), ["openai-strict"]);
    assert_eq!(blamed("/properties/b"), ["gemini openai-strict"]);
}

#[test]
fn the_fix_of_each_rule_fixes_its_example() {
    for profile in Profile::builtins().iter().filter(|profile| !profile.name().ends_with("-strict")) {
        let limits = profiles(profile.name());
        for rule in Rule::all().iter().filter(|rule| rule.before.starts_with('{')) {
            let example: Value = serde_json::from_str(rule.before).unwrap();
            let old = if example.get("type").is_none() && example.get("properties").is_none() {
                tool(example)
            } else {
                example
            };
            let findings = checked(&old, &limits).findings;
            if findings.iter().any(|finding| finding.rule == rule.id && finding.fix.is_some()) {
                let new = rewritten(&old, &limits, &RewriteOptions::default());
                assert!(!checked(&new, &limits).has_errors(), "{} for {}: {new}", rule.id, profile.name());
                let is_valid =
                    findings.iter().all(|finding| !["invalid-schema", "unresolved-ref"].contains(&finding.rule));
                assert!(!is_valid || verified(&old, &new).is_safe(), "{} for {}: {new}", rule.id, profile.name());
            }
        }
    }
}

#[test]
fn long_lists_are_split_or_sketched_for_moonshot() {
    let branches: Value = (0..501).map(|n| json!({"type": "integer", "minimum": 2 * n, "maximum": 2 * n})).collect();
    let new = fixed(&tool(json!({"a": {"anyOf": branches}})), "kimi", "max-branches");
    assert!(accepts(&new, &json!({"a": 1000})) && !accepts(&new, &json!({"a": 999})));
    let values: Value = (0..1001).map(|n| format!("v{n}")).collect();
    let new = fixed(&tool(json!({"a": {"type": "string", "enum": values}})), "moonshot", "max-enum-length");
    assert!(new["properties"]["a"]["description"].as_str().unwrap().starts_with(r#"Shape: "v0"|"v1""#));
}

#[test]
fn a_group_blames_its_members_and_an_extension_takes_the_blame() {
    let old = tool(json!({"a": {"type": "array"}}));
    let finding = checked(&old, &profiles("all")).findings.remove(0);
    assert_eq!(
        (finding.profiles.join(" ").as_str(), finding.fix.as_deref()),
        ("openai azure codex", Some("--profile all"))
    );
    let old = tool(json!({"a": {"const": 1}}));
    for name in ["gemini", "vertex"] {
        let finding = checked(&old, &profiles(name))
            .findings
            .into_iter()
            .find(|finding| finding.rule == "unsupported-keyword")
            .unwrap();
        assert_eq!(
            (finding.message.contains("gemini-json"), finding.profiles),
            (name == "gemini", vec![name.to_owned()])
        );
    }
}
