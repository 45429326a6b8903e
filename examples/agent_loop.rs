//! An agent loop whose tools share one budget for each reply.
//!
//! Run it with `cargo run --example agent_loop`.

use schemacap::cap::{CapOptions, Capper, Limit, ReplyBudget};
use serde_json::{Value, json};

fn run_tests(suite: &str) -> Value {
    let line = |case: usize| format!("{} {suite} > case {case}\n", if case == 2500 { "FAIL" } else { "PASS" });
    json!({"content": [{"type": "text", "text": (0..5000).map(line).collect::<String>()}]})
}

async fn list_orders(count: usize) -> Value {
    json!({"orders": (0..count).map(|id| json!({"id": id, "state": "paid"})).collect::<Vec<_>>()})
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // No result above 1,000 tokens, and no reply above 2,500.
    let mut options = CapOptions::default();
    options.limit = Limit::tokens(1000);
    let budget = ReplyBudget::new(Capper::new(options)?, Limit::tokens(2500));
    let run_tests = budget.wrap(run_tests);
    let list_orders = budget.wrap_async(list_orders);

    for reply in 1..=2 {
        budget.reset();
        let orders = futures_lite::future::block_on(list_orders(9000));
        for result in [orders, run_tests("cart"), run_tests("coupon"), run_tests("tax")] {
            let text = result.to_string();
            println!("reply {reply}: {:>4} bytes, failure kept: {}", text.len(), text.contains("FAIL"));
        }
    }
    Ok(())
}
