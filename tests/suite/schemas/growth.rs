//! Recursive, wide and repeated schemas: a rewrite stays near its original's size, and is proved.

use proptest::prelude::*;
use proptest::sample::select;
use schemacap::{Count, Cut, Limits, RewriteOptions, Verdict};
use serde_json::{Map, Value, json};

use crate::support::{
    catalog_of, checked, keeping, limits, nested, profiles, rewritten, rules, seeded, validator, verified, wrapped,
};

fn reference(index: usize) -> Value {
    json!({"$ref": format!("#/$defs/T{index}")})
}

fn closed(fields: impl IntoIterator<Item = (String, Value)>) -> Value {
    json!({"type": "object", "properties": Map::from_iter(fields), "additionalProperties": false})
}

fn with_definitions(definitions: impl IntoIterator<Item = Value>) -> Value {
    let table: Map<_, _> =
        definitions.into_iter().enumerate().map(|(index, node)| (format!("T{index}"), node)).collect();
    json!({"type": "object", "properties": {"start": reference(0)}, "$defs": table})
}

/// Each of three fields of each record holds one of the three records after it.
fn ring(length: usize) -> Value {
    let field = |at: usize| json!({"anyOf": (1..4).map(|step| reference((at + step) % length)).collect::<Vec<_>>()});
    with_definitions((0..length).map(|at| closed((0..3).map(|index| (format!("f{index}"), field(at + index))))))
}

/// Records whose fields lead to each other in all the usual ways, with prose that each copy would repeat.
fn tangle() -> impl Strategy<Value = Value> {
    let field = (0..7_usize, prop::collection::vec(0..12_usize, 1..5), select(vec![0, 0, 3, 60]));
    prop::collection::vec(prop::collection::vec(field, 1..7), 1..12).prop_map(|records| {
        let count = records.len();
        let field = |(kind, targets, words): (usize, Vec<usize>, usize)| {
            let targets: Vec<Value> = targets.into_iter().map(|index| reference(index % count)).collect();
            let mut node = match kind {
                0 => targets[0].clone(),
                1 => json!({"type": "array", "items": {"anyOf": targets}}),
                2 => json!({"anyOf": [targets[0], {"type": "null"}]}),
                3 => json!({"type": "object", "required": ["f0"], "oneOf": targets}),
                4 => json!({"$ref": "#"}),
                5 => json!({"type": ["string", "null"]}),
                _ => json!({"anyOf": targets}),
            };
            if words > 0 {
                node["description"] = "Some words. ".repeat(words).into();
            }
            node
        };
        let record =
            |fields: Vec<_>| closed(fields.into_iter().enumerate().map(|(at, it)| (format!("f{at}"), field(it))));
        with_definitions(records.into_iter().map(record))
    })
}

/// The rewrite, which must meet `limits`, keep to the bound and be proved.
fn bounded(old: &Value, limits: &Limits, options: &RewriteOptions) -> Value {
    let new = rewritten(old, limits, options);
    let (before, after) = (old.to_string().len(), new.to_string().len());
    assert!(after <= 3 * before + 16_000, "{before} bytes became {after}\n{old}");
    assert!(!checked(&new, limits).has_errors(), "{:?}\n{old}", rules(&new, limits));
    assert!(matches!(verified(old, &new).verdict, Verdict::Proved | Verdict::Same), "{old}");
    new
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn no_depth_makes_a_recursive_schema_outgrow_the_bound(
        old in tangle(),
        depth in select(vec![6, 10, 14, 24, 200]),
        count in select(vec![Count::Json, Count::Json, Count::Containers]),
        cut in select(vec![Cut::Portable, Cut::Portable, Cut::Keep, Cut::Types]),
    ) {
        let mut options = RewriteOptions::default();
        options.cut = cut;
        bounded(&old, &limits(depth, count), &options);
    }

    #[test]
    fn no_profile_makes_a_recursive_schema_outgrow_the_bound(
        old in tangle(),
        name in select(vec!["meta", "gemini", "moonshot", "codex", "vertex", "xai", "all"]),
    ) {
        bounded(&old, &profiles(name), &RewriteOptions::default());
    }
}

#[test]
fn a_ring_keeps_its_checks_as_deep_as_the_limit_allows() {
    let new = bounded(&ring(14), &limits(16, Count::Json), &RewriteOptions::default());
    assert!(validator(&new).is_valid(&json!({"start": {"f0": {"f1": {"f2": {}}}}})));
    assert!(!validator(&new).is_valid(&json!({"start": {"f0": {"f1": {"wrong": {}}}}})));
}

#[test]
fn a_large_target_is_cut_before_a_small_one() {
    let wide = closed((0..400).map(|at| (format!("f{at}"), reference(1))));
    let chain = closed([("next".into(), reference(2)), ("count".into(), json!({"type": "integer"}))]);
    let old = with_definitions([closed([("wide".into(), reference(1)), ("chain".into(), reference(2))]), wide, chain]);
    let new = validator(&bounded(&old, &limits(30, Count::Json), &RewriteOptions::default()));
    let nested = |name: &str| (0..10).fold(json!({"count": "many"}), |inner, _| json!({name: inner}));
    assert!(!new.is_valid(&json!({"start": {"chain": nested("next")}})));
    assert!(!new.is_valid(&json!({"start": {"wide": {"count": "many"}}})));
    assert!(new.is_valid(&json!({"start": {"wide": nested("f0")}})));
}

#[test]
fn keywords_that_a_profile_copies_into_each_branch_do_not_multiply() {
    let branches: Vec<Value> = (0..6).map(|at| json!({"required": [format!("f{at}")]})).collect();
    let level = |inner, _| json!({"type": "object", "properties": {"inner": inner}, "anyOf": branches});
    let old = json!({"type": "object", "properties": {"start": (0..20).fold(json!({"type": "string"}), level)}});
    for name in ["gemini", "moonshot"] {
        bounded(&old, &profiles(name), &RewriteOptions::default());
    }
}

#[test]
fn a_long_union_that_patterns_tell_apart_is_proved() {
    let kind = |at: usize| {
        let settings = closed([(format!("mode{at}"), json!({"enum": ["on", "off"]}))]);
        json!({"required": ["kind"], "properties": {"kind": {"pattern": format!("^k{at}$")}, "settings": settings}})
    };
    let list = json!({"type": "array", "items": reference(1)});
    let old = with_definitions([
        closed([("steps".into(), list)]),
        json!({"type": "object", "anyOf": (0..150).map(kind).collect::<Vec<_>>()}),
    ]);
    assert_ne!(bounded(&old, &limits(10, Count::Json), &RewriteOptions::default()), old);
}

#[test]
fn a_flaw_in_a_target_is_reported_and_costs_the_tool_nothing() {
    let flawed = json!({"type": "object", "examples": "x", "properties": {"next": {"$ref": "#/$defs/group/A"}}});
    let old =
        json!({"type": "object", "properties": {"a": {"$ref": "#/$defs/group/A"}}, "$defs": {"group": {"A": flawed}}});
    let limits = limits(10, Count::Json);
    let report = checked(&old, &limits);
    let flaw = report.findings.iter().find(|finding| finding.rule == "invalid-schema").unwrap();
    assert_eq!(flaw.pointer, "/$defs/group/A/examples");

    let new = rewritten(&old, &limits, &RewriteOptions::default());
    assert_eq!(rules(&new, &limits), ["invalid-schema"]);
    assert!(new.to_string().contains(r#""next":{"$ref""#), "{new}");
}

#[test]
fn a_merge_of_named_and_patterned_properties_is_proved() {
    let tall = |size: usize| closed((0..size).map(|at| (format!("f{at}"), nested(4, json!({"maxLength": at})))));
    let patterned = json!({"type": "object", "patternProperties": {"^x": tall(90)}, "additionalProperties": false});
    let old = with_definitions([json!({"anyOf": [patterned, closed([("named".into(), tall(91))])]})]);
    let new = bounded(&old, &limits(10, Count::Json), &RewriteOptions::default());
    assert!(new["$defs"]["T0"]["properties"]["named"].is_object(), "{new}");
}

#[test]
fn an_extended_record_that_is_closed_by_annotations_is_proved() {
    let extended = |fields: Value| json!({"properties": fields, "$ref": "#/$defs/T1", "unevaluatedProperties": false});
    let fields: Map<_, _> = (0..300).map(|at| (format!("f{at}"), nested(5, json!({"type": "string"})))).collect();
    let old = with_definitions([extended(fields.into()), json!({"patternProperties": {"^x-": {}}})]);
    let new = bounded(&old, &limits(10, Count::Json), &keeping());
    assert!(!validator(&new).is_valid(&json!({"start": {"other": 1}})));

    let portable = bounded(&old, &limits(10, Count::Json), &RewriteOptions::default());
    assert!(!validator(&portable).is_valid(&json!({"start": {"f0": 1}})));

    let mut narrower = new;
    narrower["$defs"]["T1"] = json!({"patternProperties": {"^y-": {}}});
    assert_ne!(verified(&old, &narrower).verdict, Verdict::Proved);
}

#[test]
fn a_condition_that_a_profile_respells_is_proved() {
    let condition = json!({"properties": {"kind": {"enum": ["list"]}}});
    let record =
        json!({"if": condition, "then": {"properties": {"next": reference(0)}}, "else": {"required": ["kind"]}});
    let old = with_definitions([record.clone()]);
    let with_condition = |kind: Value| {
        let mut record = record.clone();
        record["if"]["properties"]["kind"] = kind;
        verified(&old, &with_definitions([record])).verdict
    };
    assert_eq!(with_condition(json!({"type": "string", "enum": ["list"]})), Verdict::Proved);
    assert_ne!(with_condition(json!({"enum": ["list", "tree"]})), Verdict::Proved);
}

#[test]
fn alternatives_that_a_profile_respells_are_proved() {
    let with_kind = |kind: Value| {
        let listed = json!({"required": ["kind"], "properties": {"kind": kind}});
        with_definitions([json!({"oneOf": [listed, {"required": ["next"], "properties": {"next": reference(0)}}]})])
    };
    let verdict = |kind: Value| verified(&with_kind(json!({"enum": ["list"]})), &with_kind(kind)).verdict;
    assert_eq!(verdict(json!({"type": "string", "enum": ["list"]})), Verdict::Proved);
    assert_ne!(verdict(json!({"enum": ["list", "tree"]})), Verdict::Proved);
}

#[test]
fn a_long_union_that_is_split_and_shared_is_proved() {
    let branch = |at: usize| json!({"type": "object", "properties": {format!("f{at}"): nested(4, json!({}))}});
    let old = json!({"type": "object", "properties": {"start": {"anyOf": (0..800).map(branch).collect::<Vec<_>>()}}});
    bounded(&old, &profiles("moonshot"), &RewriteOptions::default());
}

#[test]
fn a_merged_union_of_thousands_of_records_is_proved() {
    let record = |at: usize| closed([(format!("f{at}"), json!({"type": "string"}))]);
    let old = nested(4, json!({"anyOf": (0..2500).map(record).collect::<Vec<_>>()}));
    let new = bounded(&old, &limits(10, Count::Json), &RewriteOptions::default());
    assert!(!validator(&new).is_valid(&wrapped(4, json!({"f7": 7}))));
}

#[test]
fn a_fix_that_cannot_keep_to_the_bound_is_refused_with_its_cause() {
    let arguments: Map<_, _> = (0..1000).map(|at| (format!("f{at}"), json!({}))).collect();
    let catalog = catalog_of(&json!({"type": "object", "properties": arguments}));
    let outcome = schemacap::rewrite(&catalog, &profiles("fireworks"), &RewriteOptions::default());
    assert!(!outcome.is_changed());
    assert!(outcome.tools[0].errors[0].message.contains("its fix would take more than"));
}
