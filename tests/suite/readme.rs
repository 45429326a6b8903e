//! The README's commands do what it shows.

use serde_json::Value;

use crate::support::{EXAMPLE, Sandbox};

const README: &str = include_str!("../../README.md");

fn blocks(language: &str) -> impl Iterator<Item = &'static str> {
    README.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

#[test]
fn the_commands_run_and_give_the_output_that_is_shown() {
    let sandbox = Sandbox::new();
    sandbox.write("schemas/catalog.json", EXAMPLE);
    let mut messages = String::new();
    for line in blocks("sh\n").flat_map(str::lines).filter_map(|line| line.strip_prefix("schemacap ")) {
        let (command, comment) = line.split_once('#').unwrap_or((line, ""));
        let run = sandbox.run(command);
        assert_eq!(run.code, i32::from(comment.contains("exits 1")), "{line}\n{}", run.stderr);
        messages += &run.stderr;
    }
    assert_eq!(messages, blocks("text\n").collect::<String>());

    let link = |catalog: &str, at: &str| {
        let at = format!(
            "/tools/2/inputSchema/properties/actions/items{at}/properties/message/properties/buttons/items/properties/link"
        );
        serde_json::from_str::<Value>(catalog).unwrap().pointer(&at).cloned()
    };
    let shown: Vec<Option<Value>> = blocks("json\n").map(|block| serde_json::from_str(block).ok()).collect();
    assert_eq!(shown, [link(EXAMPLE, "/oneOf/1"), link(&sandbox.read("capped.json"), "")]);
}
