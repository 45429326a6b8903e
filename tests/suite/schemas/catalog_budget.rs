//! A budget for the whole catalog, and tools that are left out.

use proptest::prelude::*;
use schemacap::cap::Tokenizer;
use schemacap::{Catalog, Limits, RewriteOptions, RewriteStep, Verdict};
use serde_json::{Value, json};

use crate::generate;
use crate::proxying::proxy::{proxy, request};
use crate::support::{Sandbox, nested, profiles, seeded, validator};

fn tool(n: usize) -> Value {
    let field = |m: usize| {
        (
            format!("field_{m}"),
            json!({"type": "string", "title": format!("Field {m}"), "description": "Says which one. It is optional."}),
        )
    };
    let fields = json!({"type": "object", "properties": (0..2 + n).map(field).collect::<Value>()});
    json!({"name": format!("tool_{n}"), "description": "Does the work. ".repeat(1 + 3 * n).trim(), "inputSchema": nested(n % 3, fields), "annotations": {"readOnlyHint": true}})
}

fn cost(tools: &Value) -> usize {
    let sent = |tool: &Value| json!({"name": tool["name"], "description": tool["description"], "inputSchema": tool["inputSchema"]});
    Tokenizer::O200k.count(&tools.as_array().unwrap().iter().map(sent).collect::<Value>().to_string())
}

fn within(tools: &Value, budget: usize) -> Value {
    let (mut limits, mut options) = (Limits::default(), RewriteOptions::default());
    (limits.max_catalog_tokens, options.prove) = (Some(budget), true);
    let outcome = schemacap::rewrite(&Catalog::parse("c", tools.to_string()).unwrap(), &limits, &options);
    assert!(outcome.errors.is_empty());
    assert!(outcome.tools.iter().all(|tool| tool.verdict == tool.step.map(|_| Verdict::Proved)));
    serde_json::from_str(outcome.text()).unwrap()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_validator_finds_every_call_still_valid_under_a_budget(
        schemas in prop::collection::vec(generate::schema(), 1..4),
        values in prop::collection::vec(generate::value(), 60),
        percent in 5..100_usize,
    ) {
        let tool = |(n, mut schema): (usize, Value)| {
            schema["type"] = "object".into();
            json!({"name": format!("t{n}"), "description": "Does the work. Then it rests.", "inputSchema": schema})
        };
        let old: Value = schemas.into_iter().enumerate().map(tool).collect();
        let budget = cost(&old) * percent / 100 + 1;
        let limits = Limits::default().with_max_catalog_tokens(budget);
        let catalog = Catalog::parse("c", old.to_string()).unwrap();
        let outcome = schemacap::rewrite(&catalog, &limits, &RewriteOptions::default());
        let new: Value = serde_json::from_str(outcome.text()).unwrap();
        prop_assert_eq!(cost(&new) <= budget, outcome.errors.is_empty());
        for (n, tool) in outcome.tools.iter().enumerate() {
            prop_assert_eq!(&tool.warning, &None);
            let (was, now) = (validator(&old[n]["inputSchema"]), validator(&new[n]["inputSchema"]));
            for call in values.iter().filter(|value| value.is_object()) {
                prop_assert!(!was.is_valid(call) || now.is_valid(call), "{call}\n{}\n{}", old[n], new[n]);
            }
        }
    }
}

#[test]
fn a_tighter_limit_takes_a_later_step_and_says_which() {
    let catalog = Catalog::parse("c", tool(5).to_string()).unwrap();
    let step = |limits: Limits| schemacap::rewrite(&catalog, &limits, &RewriteOptions::default()).tools[0].step;
    let by_bytes = [2000, 700, 450, 200, 60].map(|bytes| step(Limits::default().with_max_schema_bytes(bytes)));
    let wanted = [RewriteStep::Sharing, RewriteStep::Clutter, RewriteStep::NestedProse, RewriteStep::Levels];
    assert!(by_bytes[0].is_none() && by_bytes.is_sorted(), "{by_bytes:?}");
    assert!(by_bytes[1..4].iter().flatten().all(|step| wanted.contains(step)), "{by_bytes:?}");
    assert!(by_bytes[4] >= Some(RewriteStep::Levels));
    assert_eq!(step(Limits::default().with_max_depth(4)), Some(RewriteStep::Fixes));
    assert!(step(Limits::default().with_max_catalog_tokens(20)) >= Some(RewriteStep::Outline));
}

#[test]
fn a_budget_is_met_and_used_whatever_the_order_of_the_tools() {
    let tools: Value = (0..8).map(tool).collect();
    let reversed: Value = (0..8).rev().map(tool).collect();
    assert_eq!(within(&tools, cost(&tools)), tools);
    for budget in [1100, 700, 300] {
        let cut = within(&tools, budget);
        assert!((budget * 9 / 10..=budget).contains(&cost(&cut)), "{} of {budget}", cost(&cut));
        assert!((0..8).all(|n| cut[n]["name"] == tools[n]["name"] && cut[n]["annotations"] == tools[n]["annotations"]));
        assert!(cut.as_array().unwrap().iter().eq(within(&reversed, budget).as_array().unwrap().iter().rev()));
    }
}

#[test]
fn what_says_nothing_goes_first_and_then_the_longest_description() {
    let tools: Value = (0..8).map(tool).collect();
    let lean = within(&tools, cost(&tools) - 100);
    assert!(
        (0..8).all(|n| lean[n]["description"] == tools[n]["description"])
            && lean.to_string().matches("Says which").count() == 44
    );
    let shorter = within(&tools, cost(&tools) - 44 * 6 - 30);
    assert!(
        shorter[7]["description"] != tools[7]["description"] && shorter[2]["description"] == tools[2]["description"]
    );
}

#[test]
fn names_that_do_not_fit_are_an_error() {
    let run = Sandbox::new().pipe("rewrite --max-catalog-tokens 20", (0..8).map(tool).collect::<Value>().to_string());
    assert!(
        run.code == 1 && run.stderr.contains("error[max-catalog-tokens]") && run.json()[7]["name"] == "tool_7",
        "{}",
        run.stderr
    );
}

#[test]
fn a_hidden_tool_goes_with_one_comma_and_a_glob_that_matches_nothing_is_reported() {
    let list = |names: &[&str]| {
        let tools: Vec<String> =
            names.iter().map(|name| format!(r#"{{"name": "{name}", "inputSchema": {{"type": "object"}}}}"#)).collect();
        format!("{{\"tools\": [\n  {}\n]}}\n", tools.join(",\n  "))
    };
    let sandbox = Sandbox::new();
    let all = list(&["a1", "a2", "b1", "b2"]);
    for (flags, left) in
        [("--hide a*", &["b1", "b2"][..]), ("--hide *2", &["a1", "b1"]), ("--only b* --hide b1", &["b2"])]
    {
        assert_eq!(sandbox.pipe(&format!("rewrite {flags}"), &all).stdout, list(left));
    }
    sandbox.write("schemacap.toml", "hide = [\"a?\", \"c*\"]\n");
    let run = sandbox.pipe("check --format json -", &all);
    assert_eq!(
        (run.json()["tools"].as_array().unwrap().len(), run.stderr.as_str()),
        (2, "warning: `c*` matches no tool\n")
    );
}

#[test]
fn a_hidden_tool_cannot_be_called() {
    let proxy = proxy(|options| (options.limits.hide, options.cap) = (vec!["tool_1".into()], None));
    assert_eq!(proxy.up(request(json!(1), "tools/call", json!({"name": "tool_1"}))).unwrap()["error"]["code"], -32602);
    assert_eq!(
        proxy.exchange("tools/list", json!({}), json!({"tools": [tool(0), tool(1)]}))["tools"],
        json!([tool(0)])
    );
}

#[test]
fn through_the_proxy_a_tool_that_lost_anything_says_where_the_whole_is() {
    for (profile, budget) in [("mcp", 500), ("openai-strict", 900)] {
        let proxy = proxy(|options| {
            options.limits = profiles(profile);
            options.limits.max_catalog_tokens = Some(budget);
        });
        let listed =
            proxy.exchange("tools/list", json!({}), json!({"tools": (0..8).map(tool).collect::<Value>()}))["tools"]
                .take();
        assert!(
            cost(&listed) <= budget && listed[7]["description"].as_str().unwrap().ends_with("schema://tool_7"),
            "{listed}"
        );
        let whole = proxy.retrieve(json!({"ref": "schema://tool_7"}))["content"][0]["text"].take();
        assert_eq!(
            whole,
            format!("{}\n\nDescription: {}", tool(7)["inputSchema"], tool(7)["description"].as_str().unwrap())
        );
    }
}

#[cfg(unix)]
#[test]
fn the_proxy_reads_every_page_itself_to_keep_a_count_or_to_judge_a_call() {
    // It answers each line with the page that the line asks for, or else with the line itself.
    let server = r#"while read -r line; do
        id=$(printf %s "$line" | sed 's/.*"id":\([^,]*\).*/\1/')
        case $line in *cursor*) page=$(cat last);; *tools/list*) page=$(cat first);; *) page=$line;; esac
        printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$page"
    done"#;
    let tools = |range: std::ops::Range<usize>| {
        range
            .map(|n| json!({"name": format!("t{n}"), "inputSchema": nested(1, json!({"type": "integer"}))}))
            .collect::<Value>()
    };
    let sandbox = Sandbox::new();
    sandbox.write("server.sh", server).write("first", json!({"tools": tools(0..100), "nextCursor": "2"}).to_string());
    for last in [127, 128] {
        sandbox.write("last", json!({"tools": tools(100..last)}).to_string());
        let run = sandbox.pipe(
            "proxy --profile openai -- sh server.sh",
            format!("{}\n", request(json!(1), "tools/list", json!({}))),
        );
        let result = run.json()["result"].take();
        assert_eq!((result["tools"].as_array().unwrap().len(), result.get("nextCursor")), (128, None));
    }
    let call = request(json!(1), "tools/call", json!({"name": "t120", "arguments": {"a": "8"}}));
    let run = sandbox.pipe("proxy --calls repair -- sh server.sh", format!("{call}\n"));
    assert_eq!(run.json()["result"]["params"]["arguments"], json!({"a": 8}));
}
