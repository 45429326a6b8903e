//! Findings, losses and trees in an author's terms.

use proptest::prelude::*;
use schemacap::{Count, Limits, RewriteOptions, ToolRewrite};
use serde_json::{Value, json};

use crate::generate;
use crate::support::{EXAMPLE, Sandbox, catalog_of, checked, limits, nested, profiles, seeded, validator};

fn model(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn to(name: &str) -> Value {
    json!({"$ref": format!("#/$defs/{name}")})
}

fn optional(schema: Value) -> Value {
    json!({"anyOf": [schema, {"type": "null"}]})
}

/// As pydantic writes a list of steps, each with one of two actions.
fn automation() -> Value {
    let mut webhook =
        model(json!({"kind": {"const": "webhook"}, "url": {"type": "string"}, "retry": optional(to("Retry"))}));
    webhook["additionalProperties"] = false.into();
    let step = model(json!({"action": {"oneOf": [to("Email"), to("Webhook")]}}));
    let mut root = model(json!({"automation": model(json!({"steps": {"type": "array", "items": step}}))}));
    root["$defs"] = json!({"Email": model(json!({"kind": {"const": "email"}})), "Webhook": webhook,
        "Retry": model(json!({"backoff": {"type": "string", "enum": ["fixed", "doubling"]}}))});
    root
}

fn accounted(schema: &Value, limits: &Limits) -> (ToolRewrite, Value) {
    let mut outcome = schemacap::rewrite(&catalog_of(schema), limits, &RewriteOptions::default().with_losses(true));
    (outcome.tools.remove(0), serde_json::from_str::<Value>(outcome.text()).unwrap()["inputSchema"].take())
}

fn run(command: &str, schemas: &[Value]) -> String {
    let tools =
        schemas.iter().enumerate().map(|(n, schema)| json!({"name": format!("tool_{n:02}"), "inputSchema": schema}));
    let run = Sandbox::new().pipe(command, tools.collect::<Value>().to_string());
    run.stdout + &run.stderr
}

#[test]
fn a_path_leads_through_references_and_names_each_branch() {
    let path = |schema: &Value, limits: &Limits| checked(schema, limits).findings[0].path.clone();
    let route = "automation.steps[].action(Webhook).retry.backoff";
    assert_eq!(path(&automation(), &Limits::default()).as_deref(), Some(route));
    for format in ["text", "sarif", "github"] {
        assert!(run(&format!("check --format {format}"), &[automation()]).contains(route), "{format}");
    }
    let tree = model(json!({"by_name": {"type": "object", "additionalProperties": {"$ref": "#"}}}));
    assert_eq!(path(&tree, &profiles("meta")).as_deref(), Some("by_name{}"));

    let mut lists = model(json!({"used": to("List"), "flag": true}));
    lists["$defs"] = json!({"List": {"type": "array"}});
    let paths: Vec<_> = checked(&lists, &profiles("openai")).findings.into_iter().filter_map(|it| it.path).collect();
    assert_eq!(paths, ["flag", "used"]);
    lists["properties"] = json!({});
    assert_eq!(path(&lists, &profiles("openai")), None);
}

#[test]
fn help_says_only_what_was_tried() {
    let said = run("check", &[automation()]);
    assert!(
        said.contains("`additionalProperties: false` on `Email`") && said.contains("no provider is known"),
        "{said}"
    );
    assert!(!said.contains("not null"), "dropping null would not make it fit: {said}");

    let said = run("check", &[model(json!({"a": optional(nested(4, json!({"type": "string"})))}))]);
    assert!(said.contains("it fits, with 10 levels, if `a` can be left out but not null"), "{said}");
    assert!(run("check", &[nested(12, json!({}))]).contains("meta and openai-strict refuse it"));

    let mut unused = model(json!({}));
    unused["$defs"] = json!({"Deep": nested(6, json!({}))});
    assert!(run("check", &[unused]).contains("a rewrite loses nothing"));
}

#[test]
fn many_findings_of_one_rule_take_a_line_each() {
    let said = run("check", &vec![automation(); 25]);
    assert!(said.lines().count() <= 120 && (0..25).all(|n| said.contains(&format!("`tool_{n:02}`"))), "{said}");
}

#[test]
fn a_loss_is_named_at_each_path_and_not_inside_an_unchecked_value() {
    let mut schema = model(json!({"left": to("Pair"), "right": to("Pair"), "size": {"type": "integer"}}));
    schema["$defs"] = json!({"Pair": nested(3, json!({"type": "string"}))});
    let (outcome, _) = accounted(&schema, &limits(4, Count::Json));
    let lost: Vec<_> = outcome.lost.iter().map(|loss| (loss.path.as_str(), loss.keywords.join(" "))).collect();
    assert_eq!(lost, [("left.a", "type properties".to_owned()), ("right.a", "type properties".to_owned())]);
    assert_eq!(outcome.lossless, Some(false));

    let choices = nested(2, json!({"type": "string", "enum": ["a", "b"]}));
    assert_eq!(accounted(&choices, &limits(4, Count::Json)).0.lost, []);
    assert_eq!(accounted(&nested(12, json!({"type": "null"})), &limits(10, Count::Written)).0.lossless, Some(true));
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn a_report_invents_nothing(
        mut old in generate::schema(),
        values in prop::collection::vec(generate::value(), 60),
        depth in 2..9_usize,
    ) {
        old["type"] = "object".into();
        let (outcome, new) = accounted(&old, &limits(depth, Count::Json));
        for change in outcome.changes.iter().filter(|change| change.action == "dropped") {
            prop_assert!(old.pointer(&change.pointer).is_some_and(|node| node.get(&change.keyword).is_some()));
        }
        let (was, now) = (validator(&old), validator(&new));
        for call in values.iter().filter(|value| value.is_object() && outcome.lossless == Some(true)) {
            prop_assert_eq!(was.is_valid(call), now.is_valid(call), "{}\n{}\n{}", call, old, new);
        }
    }
}

#[test]
fn the_diff_of_a_minified_catalog_has_short_lines_and_only_changed_tools() {
    let mut deep = nested(8, json!({"type": "string"}));
    deep["properties"]["a"]["description"] = "word ".repeat(300).into();
    let said = run("rewrite --diff", &[model(json!({"untouched": {}})), deep]);
    assert!(said.lines().all(|line| line.chars().count() <= 400) && !said.contains("untouched"), "{said}");
    assert!(said.starts_with("--- <stdin>: tool_01\n") && said.contains("\n-  "), "{said}");
}

#[test]
fn a_tree_shows_the_limit_and_each_argument_s_fate() {
    let sandbox = Sandbox::new();
    sandbox.write("catalog.json", EXAMPLE).run("tree catalog.json").snapshot("tree");
    sandbox.run("tree catalog.json --tool create_automaton").assert_refused(&["did you mean `create_automation`"]);
}

#[test]
fn a_tree_folds_repeats_and_fits_its_columns_at_any_depth() {
    let mut fan = model(json!({"fan": to("0"), "deep": nested(60, json!({"type": "string"}))}));
    let level =
        |n: usize| (n.to_string(), model(json!({"left": to(&(n + 1).to_string()), "right": to(&(n + 1).to_string())})));
    fan["$defs"] = (0..30).map(level).chain([("30".to_owned(), json!({"type": "null"}))]).collect();
    fan["properties"]["mixed"] = to("mix0");
    for n in 0..40 {
        fan["$defs"][format!("mix{n}")] =
            json!({"allOf": [to(&format!("mix{}", n + 1)), to(&format!("mix{}", n + 1))]});
    }
    fan["$defs"]["mix40"] = model(json!({"once": {"type": "null"}}));
    let said = run("tree", &[fan]);
    assert_eq!(said.matches("once?").count(), 1);
    assert!(said.lines().count() < 150 && said.lines().all(|line| line.chars().count() <= 120), "{said}");
    assert!(
        said.contains("right?: object (*)") && said.contains("  sketched\n") && said.contains("  lost\n"),
        "{said}"
    );
}

#[test]
fn a_tree_tells_of_losses_inside_a_recursive_row_and_of_a_sketch_of_items() {
    let mut ring = model(json!({"root": to("Node")}));
    ring["$defs"] = json!({"Node": model(json!({"v": {"type": "integer"}, "next": optional(to("Node"))}))});
    let said = run("tree", &[ring]);
    assert!(said.lines().any(|line| line.contains("(recursive)") && line.ends_with("loses checks inside")), "{said}");

    let inside = |schema: Value| model(json!({"x": optional(schema)}));
    let mut list = inside(inside(inside(json!({"type": "array", "items": optional(to("Colour"))}))));
    list["$defs"] = json!({"Colour": {"type": "string", "enum": ["r", "g"]}});
    let said = run("tree", &[list]);
    assert!(said.lines().any(|line| line.contains(r#"[]: "r"|"g"|null"#) && line.ends_with("sketched")), "{said}");
}

#[test]
fn an_item_is_never_said_to_be_one_that_can_be_left_out() {
    let list = model(json!({"a": {"type": "array", "items": optional(nested(3, json!({"type": "string"})))}}));
    let said = run("check", &[list]);
    assert!(said.contains("if `a[]` cannot be null"), "{said}");
}
