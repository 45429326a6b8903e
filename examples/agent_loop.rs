//! An agent loop whose tools share one budget for each reply, and whose model reads a compact view.
//!
//! Run it with `cargo run --example agent_loop`. A script stands in for the model.

use schemacap::cap::{CapOptions, Capper, Limit, ReplyBudget};
use schemacap::compact::{CompactOptions, Log};
use serde_json::{Value, json};

fn run_tests(suite: &str) -> Value {
    let line = |case: usize| format!("{} {suite} > case {case}\n", if case == 2500 { "FAIL" } else { "PASS" });
    (0..5000).map(line).collect::<String>().into()
}

/// A real loop sends the view and `tools` to a provider here, and reads the calls from its reply.
fn ask_the_model(view: &[u8], _tools: &[Value]) -> [&'static str; 3] {
    println!(
        "the model reads {} bytes, with a failure: {}",
        view.len(),
        String::from_utf8_lossy(view).contains("FAIL")
    );
    ["cart", "coupon", "tax"]
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let capper = Capper::new(CapOptions::default().with_limit(Limit::tokens(1000)).with_retrieve_tool("read_more"))?;
    let tools = Vec::from_iter(capper.retrieve_tool());
    let budget = ReplyBudget::new(capper, Limit::tokens(2500));
    let run_tests = budget.wrap(run_tests);
    let compaction = CompactOptions::default().with_window(8000).with_retrieve_tool("read_more");

    let mut log = vec![json!({"role": "user", "content": "Why do the tests fail?"})];
    for turn in 1..=6 {
        let view = Log::parse("the log", serde_json::to_vec(&log)?)?.compact(&compaction)?;
        let suites = ask_the_model(&view.bytes, &tools);
        budget.reset();
        let call =
            |suite| json!({"id": format!("{suite}_{turn}"), "function": {"name": "run_tests", "arguments": "{}"}});
        log.push(json!({"role": "assistant", "tool_calls": suites.map(call)}));
        for suite in suites {
            log.push(json!({"role": "tool", "tool_call_id": format!("{suite}_{turn}"), "content": run_tests(suite)}));
        }
    }
    Ok(())
}
