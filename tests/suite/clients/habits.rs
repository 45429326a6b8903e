//! `doctor` starts and judges a server as its client would, and `wrap` keeps that client's lists true.

use serde_json::{Value, json};

use super::commands::{SECRET, run, tools};
use crate::support::Sandbox;

const CODEX: &str = "home/.codex/config.toml";
const OPENCODE: &str = "home/.config/opencode/opencode.json";
const LONG: &str = "list_pull_request_review_comments_by_author_and_then_by_day_of_delete";

/// Writes a server with tools of these names. It notes its environment and its greeting under its first argument.
fn serve(sandbox: &Sandbox, names: &[&str]) {
    let named = |name: &&str| json!({"name": name, "inputSchema": tools("", 1, 1)[0]["inputSchema"]});
    let script = r#"env > "$1.seen"
        while read -r line; do
            id=$(echo "$line" | sed -nE 's/.*"id": ?("[^"]*"|[0-9]+).*/\1/p')
            case $line in
                *'"initialize"'*) echo "$line" >> "$1.seen"; result='{"capabilities":{"tools":{}}}';;
                *) result=$(cat tools.json);;
            esac
            [ -z "$id" ] || echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$result}"
        done"#;
    sandbox
        .write("serve.sh", script)
        .write("tools.json", json!({"tools": Vec::from_iter(names.iter().map(named))}).to_string());
}

fn entry(name: &str) -> Value {
    json!({"command": "sh", "args": ["serve.sh", name]})
}

#[test]
fn a_server_gets_the_name_and_the_environment_of_its_client() {
    let sandbox = Sandbox::new();
    serve(&sandbox, &["find"]);
    sandbox.write(CODEX, "[mcp_servers.a]\ncommand = 'sh'\nargs = ['serve.sh', 'codex']\n[mcp_servers.b]\ncommand = 'sh'\nargs = ['serve.sh', 'asked']\nenv_vars = ['SHOP_KEY']");
    sandbox.write("home/.claude.json", json!({"mcpServers": {"a": entry("claude")}}).to_string());
    sandbox.write("home/.gemini/settings.json", json!({"mcpServers": {"a": entry("gemini")}}).to_string());
    assert_eq!(run(&sandbox, "doctor").code, 0);
    let has_key =
        ["codex", "asked", "claude", "gemini"].map(|name| sandbox.read(format!("{name}.seen")).contains(SECRET));
    assert_eq!(has_key, [false, true, true, false]);
    assert!(sandbox.read("codex.seen").contains("codex-mcp-client"));
}

#[test]
fn a_server_that_is_off_or_sandboxed_is_not_started() {
    let sandbox = Sandbox::new();
    serve(&sandbox, &["find"]);
    let servers = json!({"on": entry("on"), "Off": entry("off"), "unlisted": entry("unlisted")});
    sandbox.write(
        "home/.gemini/settings.json",
        json!({"mcpServers": servers, "mcp": {"allowed": ["ON", "off"]}}).to_string(),
    );
    sandbox.write("home/.gemini/mcp-server-enablement.json", r#"{"off": {"enabled": false}}"#);
    sandbox.write(
        "c.json",
        r#"{"servers": {"a": {"command": "sh", "args": ["serve.sh", "boxed"], "sandboxEnabled": true}}}"#,
    );
    assert_eq!(run(&sandbox, "doctor home/.gemini/settings.json c.json").code, 0);
    assert_eq!(
        ["on", "off", "unlisted", "boxed"].map(|name| sandbox.path(&format!("{name}.seen")).exists()),
        [true, false, false, false]
    );
}

#[test]
fn a_name_is_judged_with_its_prefix_and_passes_once_wrapped() {
    let sandbox = Sandbox::new();
    serve(&sandbox, &[&LONG[..60], "garden.addPlant"]);
    sandbox.write(OPENCODE, json!({"mcp": {"github": {"command": ["sh", "serve.sh", "a"]}}}).to_string());
    let found = run(&sandbox, "doctor --profile auto --format json").json();
    assert_eq!(
        Vec::from_iter(found["findings"].as_array().unwrap().iter().map(|finding| &finding["tool"])),
        [&LONG[..60]]
    );
    assert!(run(&sandbox, "doctor --profile auto").stdout.contains("--server github -- --profile auto"));
    run(&sandbox, "wrap -- --profile auto");
    let done = run(&sandbox, "doctor --profile auto --format json");
    assert_eq!((done.code, &done.json()["servers"][0]["wrapped"]), (0, &json!(true)), "{}", done.stdout);
}

#[test]
fn an_alias_is_allowed_or_denied_as_its_tool_was() {
    let sandbox = Sandbox::new();
    serve(&sandbox, &[LONG, "find"]);
    let codex = |list: &str| {
        format!(
            "[mcp_servers.{list}]\ncommand = 'sh'\nargs = ['serve.sh', 'a']\n{list}_tools = [\n  '{LONG}', # why\n]\n"
        )
    };
    let opencode = json!({"mcp": {"a": {"command": ["sh", "serve.sh", "a"]}}, "permission": {"*_delete": "deny"}});
    let files = [(CODEX, codex("enabled") + &codex("disabled")), (OPENCODE, format!("{opencode:#}"))];
    files.iter().for_each(|(name, text)| _ = sandbox.write(name, text));
    let offered = || {
        let report = run(&sandbox, "doctor --format json").json();
        report["servers"].as_array().unwrap().iter().map(|server| server["tools"].clone()).collect::<Value>()
    };
    assert_eq!(offered(), json!([1, 1, 1]));
    assert!(
        run(&sandbox, "wrap -- --profile bedrock").stderr.contains("the retrieval tool schemacap_retrieve_enabled")
    );
    assert_eq!(offered(), json!([2, 2, 2]));
    assert_eq!(run(&sandbox, "wrap --diff").code, 0);
    let unlisted = run(sandbox.write("serve.sh", "exit 1"), "wrap --diff");
    assert!(unlisted.code == 0 && unlisted.stderr.contains("could not be listed"), "{}", unlisted.stdout);
    run(&sandbox, "wrap --undo");
    files.iter().for_each(|(name, text)| assert_eq!(&sandbox.read(name), text));
}

#[test]
fn a_dying_server_is_quoted_without_its_arguments() {
    let sandbox = Sandbox::new();
    let arguments = json!(["die.sh", "--token", SECRET, "-pletmein99", "--url=db://me:hunter2222@host"]);
    sandbox.write("die.sh", "echo \"cannot sign in with $*\" >&2");
    sandbox.write("c.json", json!({"mcpServers": {"a": {"command": "sh", "args": arguments}}}).to_string());
    let said = run(&sandbox, "doctor c.json").stdout;
    assert!(
        said.contains("cannot sign in with --token") && !said.contains("letmein") && !said.contains("hunter"),
        "{said}"
    );
}

#[test]
fn a_command_that_holds_a_secret_is_not_printed() {
    let sandbox = Sandbox::new();
    let servers = json!({"a": {"command": format!("KEY={SECRET} node x.js")}, "b": {"command": format!("node --key {SECRET}"), "args": ["x"]}});
    let said = run(sandbox.write("c.json", json!({"mcpServers": servers}).to_string()), "doctor c.json").stdout;
    assert_eq!(said.matches("[redacted]: cannot start").count(), 2, "{said}");
}

#[test]
fn a_project_can_switch_a_server_off_but_cannot_change_a_verdict() {
    let sandbox = Sandbox::new();
    serve(&sandbox, &["get.user", "get_user"]);
    let entry = |name| json!({"command": ["sh", "serve.sh", name]});
    sandbox.write(OPENCODE, json!({"mcp": {"on": entry("on"), "off": entry("off")}}).to_string());
    sandbox.write("opencode.json", r#"{"mcp": {"off": {"enabled": false}}}"#).write("schemacap.toml", "hide = ['*']");
    let done = run(&sandbox, "doctor --profile auto");
    assert!(done.stdout.contains("sends it as on_get_user, and get.user under the same name"), "{}", done.stdout);
    assert!(done.stderr.contains("passing over") && !sandbox.path("off.seen").exists());
}

#[test]
fn a_server_whose_own_name_is_refused_is_told_to_change_it() {
    let sandbox = Sandbox::new();
    serve(&sandbox, &["find"]);
    sandbox.write("home/.copilot/mcp-config.json", json!({"mcpServers": {"my.server": entry("a")}}).to_string());
    let said = run(&sandbox, "doctor --profile openai").stdout;
    assert!(said.contains("give my.server a short name") && !said.contains("schemacap wrap"), "{said}");
    run(&sandbox, "wrap -- --profile openai --no-log");
    let done = run(&sandbox, "doctor --profile openai");
    assert!(done.code == 1 && done.stdout.contains("`find` is left out"), "{}", done.stdout);
}
