//! `wrap` on servers at a URL, on files that others write too, and on files that it cannot read.

use super::commands::{SECRET, run};
use crate::support::Sandbox;

#[test]
fn a_server_at_a_url_is_wrapped_when_named_with_no_secret_on_its_command_line() {
    let files = [
        (
            "a.json",
            r#"{"mcpServers": {"a": {"type": "http", "url": "URL", "headers": {"A": "Bearer ${T}", "X-Key": "KEY"}}}}"#,
        ),
        ("b.json", "{\"mcpServers\": {\"a\": {\r\n  \"httpUrl\": \"URL\" // why\r\n}}}"),
        ("c.json", r#"{"mcp": {"a": {"type": "remote", "url": "URL", "oauth": false, "headers": {}}}}"#),
        (
            "d.json",
            r#"{"mcpServers": {"a": {"type": "streamableHttp", "url": "URL", "headers": {"X": "KEY"}, "env": {}}}}"#,
        ),
        (
            "a.toml",
            "[mcp_servers.a]\nurl = 'URL'\nbearer_token_env_var = \"T\"\n\n[mcp_servers.a.http_headers]\n\"X-Key\" = 'KEY' # why\n",
        ),
        ("b.toml", "[mcp_servers.a]\nurl = 'URL'\nenv_http_headers = { \"X-Key\" = \"T\" }\nenabled = true\n"),
    ];
    for (name, text) in files {
        let (sandbox, text) = (Sandbox::new(), text.replace("URL", "http://127.0.0.1/?k=KEY").replace("KEY", SECRET));
        run(sandbox.write(name, &text), &format!("wrap {name}"));
        assert_eq!(run(&sandbox, &format!("wrap {name} --server a --diff")).code, 1);
        assert_eq!(sandbox.read(name), text);
        let done = run(&sandbox, &format!("wrap {name} --server a -- --max-depth 8"));
        let wrapped = sandbox.read(name);
        let line = wrapped.split_once("\"proxy\"").and_then(|(_, rest)| rest.split_once(']')).expect(&done.stderr).0;
        assert!(line.contains("--url-env") && !line.contains(SECRET), "{wrapped}");
        run(&sandbox, &format!("wrap {name} -- --max-depth 6"));
        assert_eq!(sandbox.read(name), wrapped.replace("\"8\"", "\"6\""));
        run(&sandbox, &format!("wrap {name} --undo"));
        assert_eq!(sandbox.read(name), text);
    }
}

#[test]
fn a_table_of_headers_under_its_own_heading_is_moved_too() {
    let sandbox = Sandbox::new();
    sandbox.write("c.toml", "[mcp_servers.a]\nurl = 'u'\n\n[mcp_servers.a.env_http_headers]\nX = 'T' # why\n");
    run(&sandbox, "wrap c.toml --server a");
    let wrapped = sandbox.read("c.toml");
    assert!(
        wrapped.contains("\"X=T?\"")
            && wrapped.contains("env_vars = [\"T\"]")
            && wrapped.contains("# why")
            && !wrapped.contains("env_http"),
        "{wrapped}"
    );
    run(&sandbox, "fetch --url u --header-env X=NOT_SET?").assert_refused(&["URL"]);
    run(&sandbox, "wrap c.toml --undo");
    assert!(sandbox.read("c.toml").contains("url = 'u'\nenv_http_headers = { X = \"T\" }"));
}

#[test]
fn an_entry_that_was_wrapped_by_hand_is_undone() {
    let (sandbox, name) = (Sandbox::new(), "home/.claude.json");
    let line = r#"["proxy", "--url", "http://127.0.0.1/", "--name", "a", "--header-env", "X=T"]"#;
    run(
        sandbox.write(name, format!(r#"{{"mcpServers": {{"a": {{"command": "schemacap", "args": {line}}}}}}}"#)),
        "wrap --undo",
    );
    let wanted = r#"{"mcpServers": {"a": {"url": "http://127.0.0.1/", "headers": {"X": "${T}"}, "type": "http"}}}"#;
    assert_eq!(sandbox.read(name), wanted);
}

#[test]
fn a_diff_masks_comments_and_every_argument_of_the_server() {
    let sandbox = Sandbox::new();
    let text = format!(
        "{{\"servers\": {{\"a\": {{\"command\": \"x\" /* {SECRET} */, \"args\": [\"{SECRET}\"]}}}}}} // {SECRET}"
    );
    sandbox.write("c.json", text).write("c.toml", format!("[mcp_servers.a]\ncommand = 'x' # {SECRET}\n"));
    assert_eq!(
        run(&sandbox, "wrap c.json c.toml --diff -- --max-depth 8").stdout.matches("\"--max-depth\", \"8\"").count(),
        2
    );
}

#[test]
fn a_permission_in_another_file_is_printed_and_not_written() {
    let (sandbox, settings) = (Sandbox::new(), r#"{"permissions": {"allow": ["mcp__a__find", "mcp__b"]}}"#);
    sandbox.write("home/.claude.json", r#"{"mcpServers": {"a": {"command": "x"}, "b": {"command": "x"}}}"#);
    let said = run(sandbox.write("home/.claude/settings.json", settings), "wrap").stderr;
    assert!(said.contains("\"mcp__a__schemacap_retrieve_a\"") && !said.contains("mcp__b"), "{said}");
    assert_eq!(sandbox.read("home/.claude/settings.json"), settings);
}

#[test]
fn a_rule_that_wrap_does_not_edit_gets_a_line_to_add() {
    let (sandbox, long) = (Sandbox::new(), "delete_".repeat(12));
    let denied = r#"{"o_*": "deny", "o_read": "allow"}"#;
    let opencode = format!(r#"{{"mcp": {{"o": {{"command": ["x"]}}}}, "agent": {{"a": {{"permission": {denied}}}}}}}"#);
    sandbox.write("home/.config/opencode/opencode.json", opencode);
    sandbox.write("home/.config/opencode/opencode.jsonc", format!(r#"{{"permission": {denied}}}"#));
    sandbox.write(
        "home/.codex/config.toml",
        format!("[mcp_servers.c]\ncommand = 'x'\n[mcp_servers.c.tools.{long}]\napproval_mode = 'prompt'"),
    );
    sandbox.write(
        "home/.gemini/settings.json",
        r#"{"mcpServers": {"g": {"command": "x", "args": ["a.b"]}}, "tools": {"exclude": ["mcp_g_del.all"]}}"#,
    );
    let said = run(&sandbox, "wrap -- --profile openai").stderr;
    for line in [
        "add to `agent.a.permission` a last rule \"o_schemacap_retrieve_o\": \"allow\"",
        "opencode.jsonc: add to `permission` a last rule",
        "add to `mcp_servers.c.tools` \"delete_",
        "add to `tools.exclude` \"mcp_g_del_all_",
    ] {
        assert!(said.contains(line), "no {line} in {said}");
    }
    assert_eq!(said.matches("add to").count(), 4, "{said}");
    run(&sandbox, "wrap --config my.toml").assert_refused(&["after `--`"]);
}

#[test]
fn a_server_with_no_allowed_tool_gets_no_retrieval_tool() {
    let sandbox = Sandbox::new();
    sandbox.write("c.toml", "[mcp_servers.c]\ncommand = 'x'\nenabled_tools = []");
    sandbox
        .write("opencode.json", r#"{"mcp": {"o": {"command": ["x"]}}, "permission": {"*": "allow", "o_*": "deny"}}"#);
    assert_eq!(run(&sandbox, "wrap c.toml opencode.json").code, 0);
    assert!(!(sandbox.read("c.toml") + &sandbox.read("opencode.json")).contains("retrieve"));
}

#[test]
fn a_yaml_file_is_refused_by_the_name_of_its_client() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.config/goose/config.yaml", "extensions: {}\n");
    run(&sandbox, "doctor home/.config/goose/config.yaml").assert_refused(&["Goose", "YAML", "check -- COMMAND"]);
}

#[test]
#[cfg(unix)]
fn a_hard_link_stays() {
    let sandbox = Sandbox::new();
    sandbox.write("c.json", r#"{"mcpServers": {"a": {"command": "x"}}}"#);
    std::fs::hard_link(sandbox.path("c.json"), sandbox.path("dotfile.json")).unwrap();
    run(&sandbox, "wrap c.json");
    assert!(sandbox.read("dotfile.json").contains("proxy"));
}

#[test]
#[cfg(unix)]
fn an_edit_that_a_client_makes_while_wrap_runs_stays() {
    let sandbox = Sandbox::new();
    // `wrap` starts this server to learn its names, after it has read the file. The server then replaces the file.
    let text =
        r#"{"mcp": {"a": {"command": ["mv", "edited.json", "opencode.json"]}}, "permission": {"*_delete": "deny"}}"#;
    sandbox.write("opencode.json", text).write("edited.json", "{\"edit\": 1}");
    run(&sandbox, "wrap opencode.json -- --profile openai").assert_refused(&["has just changed it"]);
    assert_eq!(sandbox.read("opencode.json"), "{\"edit\": 1}");
}

#[test]
fn a_server_shows_no_argument_when_debugged() {
    assert!(!format!("{:?}", schemacap::Server::command("serve", [SECRET])).contains(SECRET));
}
