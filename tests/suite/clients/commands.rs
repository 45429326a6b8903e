//! `doctor` and `wrap`, on clients' files in a temporary home.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, nested, validator};

pub const SECRET: &str = "open-sesame-4711";

/// Runs with the sandbox's `home` as the user's folder, and holds every run to keeping the secret.
pub fn run(sandbox: &Sandbox, arguments: &str) -> Run {
    let mut command = sandbox.command(arguments);
    let moving = "XDG_CONFIG_HOME APPDATA CODEX_HOME CLAUDE_CONFIG_DIR GEMINI_CLI_HOME COPILOT_HOME CLINE_DIR OPENCODE_CONFIG_DIR";
    for variable in moving.split(' ') {
        command.env_remove(variable);
    }
    command.env("HOME", sandbox.path("home")).env("USERPROFILE", sandbox.path("home")).env("SHOP_KEY", SECRET);
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let run = Run { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) };
    assert!(!run.stdout.contains(SECRET) && !run.stderr.contains(SECRET), "{}{}", run.stdout, run.stderr);
    run
}

/// A server that lists `tools`, if it has its key and starts in the folder that holds them.
#[cfg(unix)]
fn server(sandbox: &Sandbox, name: &str, tools: Vec<Value>) -> Value {
    let script = r#"[ "$KEY" = "$SHOP_KEY" ] || exit 1
        read line; echo '{"jsonrpc":"2.0","id":1,"result":{"capabilities":{"tools":{}}}}'
        read line; read line; cat "$1""#;
    let reply = json!({"jsonrpc": "2.0", "id": 2, "result": {"tools": tools}});
    sandbox.write("servers/serve.sh", script).write(&format!("servers/{name}"), format!("{reply}\n"));
    json!({"command": "sh", "args": ["serve.sh", name], "cwd": "servers", "env": {"KEY": "${SHOP_KEY}"}})
}

#[cfg(unix)]
pub fn tools(prefix: &str, count: usize, levels: usize) -> Vec<Value> {
    let tool =
        |index| json!({"name": format!("{prefix}{index}"), "inputSchema": nested(levels, json!({"type": "string"}))});
    (0..count).map(tool).collect()
}

#[test]
#[cfg(unix)]
fn doctor_checks_each_server_and_all_together() {
    let sandbox = Sandbox::new();
    let servers = json!({
        "deep": server(&sandbox, "deep", tools("a", 1, 8)),
        "many": server(&sandbox, "many", tools("a", 128, 1)),
        "empty": server(&sandbox, "empty", vec![]),
        "dead": {"command": "sh", "args": ["-c", "printf '\\033[2Jbad key %s' $KEY >&2"], "env": {"KEY": SECRET}},
        "off": {"command": "touch", "args": ["started"], "disabled": true},
    });
    sandbox.write("c.json", json!({"mcpServers": servers}).to_string());
    let done = run(&sandbox, "doctor c.json --profile openai --max-depth 10 --format json");
    let report = done.json();
    assert_eq!(done.code, 2);
    assert!(
        validator(&serde_json::from_str(include_str!("../../../schemas/check.schema.json")).unwrap()).is_valid(&report)
    );
    let column =
        |list: &str, key: &str| report[list].as_array().unwrap().iter().map(|row| row[key].clone()).collect::<Value>();
    assert_eq!(column("servers", "tools"), json!([1, 128, 0, 0]));
    assert_eq!(column("findings", "rule"), json!(["max-depth", "max-tools", "duplicate-tool"]));
    assert_eq!(column("findings", "source"), json!(["deep", "c.json", "many"]));

    let text = run(&sandbox, "doctor c.json").stdout;
    assert!(text.contains("bad key [redacted]") && !text.contains('\u{1B}'), "{text}");
    assert!(text.contains("schemacap wrap c.json --server deep -- --max-depth 10"), "{text}");
    assert!(!sandbox.path("started").exists());

    run(&sandbox, "wrap c.json --server deep -- --max-depth 12");
    let text = run(&sandbox, "doctor c.json").stdout;
    assert!(text.contains("deep already runs the proxy; add this to its flags: --max-depth 10"), "{text}");
}

#[test]
fn doctor_hides_a_key_in_a_url_and_names_no_flag_that_it_lacks() {
    use std::io::{BufRead, BufReader, Write};

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/s/{SECRET}/mcp", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let mut lines = BufReader::new(socket.try_clone().unwrap()).lines().map_while(Result::ok);
            lines.find(String::is_empty);
            let _ = socket.write_all(b"HTTP/1.1 401 Unauthorized\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
            // Closing with the body unread could reset the connection.
            lines.count();
        }
    });
    let sandbox = Sandbox::new();
    sandbox.write("c.json", json!({"servers": {"far": {"type": "sse", "url": url}}}).to_string());
    let text = run(&sandbox, "doctor c.json").stdout;
    assert!(text.contains("/s/[redacted]/mcp answered HTTP 401") && !text.contains("--header"), "{text}");
    assert!(run(&sandbox, "wrap c.json").stderr.contains("mcp-remote"));
}

#[test]
#[cfg(unix)]
fn doctor_keeps_projects_apart_and_starts_no_project_file_unasked() {
    let sandbox = Sandbox::new();
    let project = |name: &str| json!({"mcpServers": {name: server(&sandbox, name, tools(name, 100, 1))}});
    sandbox.write(
        "home/.claude.json",
        json!({"projects": {"/gone/a": project("a"), "/gone/b": project("b")}}).to_string(),
    );
    sandbox.write(".mcp.json", r#"{"mcpServers": {"local": {"command": "touch", "args": ["started"]}}}"#);
    let done = run(&sandbox, "doctor --profile openai");
    assert_eq!(done.code, 0, "{}", done.stdout);
    assert!(done.stderr.contains("did not start local") && !sandbox.path("started").exists());
}

#[test]
fn undo_restores_the_same_bytes() {
    let files = [
        (
            "a.json",
            r#"{"mcpServers":{"a":{"command":"x"},"b":{"command":"x","args":[]},"c":{"args":[ ],"command":"x"}}}"#,
        ),
        ("b.json", "\u{FEFF}{\"servers\": {\"é\": {\r\n\t\"command\": \"\\u0078\" // why\r\n},}}\r\n"),
        ("c.json", "{\"servers\": {\"a\": {\"command\": \"x\", \"args\": [ // one, two\n \"--\", /* , */ 2,\n]}}}"),
        ("d.json", r#"{"mcp": {"-a": {"command": [ "x" ]}, "b": {"command": ["x", "y"]}}}"#),
        ("e.json", r#"{"projects": {"/p": {"mcpServers": {"a": {"command": "x", "args": [/* none */]}}}}}"#),
        ("f.json", r#"{"mcpServers": {"a": {"command": "x", "args": [  ]}}}"#),
        ("g.json", r#"{"context_servers": {"a": {"command": {"path": "x", "args": ["y"]}}}}"#),
        ("a.toml", "[mcp_servers.a]\r\n  command = 'C:\\x' # why\r\n[mcp_servers.b]\r\ncommand = \"x\""),
        ("b.toml", "[mcp_servers]\na = { command = 'x' }\nb.command = 'x'\nc = { command = 'x', args = [] }\n"),
    ];
    for (name, text) in files {
        let sandbox = Sandbox::new();
        sandbox.write(name, text);
        let done = run(&sandbox, &format!("wrap {name} -- --max-depth 8"));
        let wrapped = sandbox.read(name);
        assert_eq!(done.code, 0, "{}", done.stderr);
        assert_eq!(wrapped.matches("\"proxy\"").count(), text.matches("command").count(), "{wrapped}");
        for again in ["-- --max-depth 8", ""] {
            run(&sandbox, &format!("wrap {name} {again}"));
            assert_eq!(sandbox.read(name), wrapped);
        }
        run(&sandbox, &format!("wrap {name} -- --max-depth 6"));
        assert_eq!(sandbox.read(name), wrapped.replace("\"8\"", "\"6\""));
        assert_eq!(run(&sandbox, &format!("wrap {name} --undo")).code, 0);
        assert_eq!(sandbox.read(name), text);
    }
}

#[test]
fn undo_keeps_later_edits() {
    let sandbox = Sandbox::new();
    let wrapped = "{\"servers\": {\"a\": {\"command\": \"schemacap\", \"args\": [\"proxy\" /* a, b */, \"--\", // c\n\"x\", \"new\"]}}}";
    run(sandbox.write("c.json", wrapped), "wrap c.json --undo");
    assert_eq!(
        sandbox.read("c.json"),
        "{\"servers\": {\"a\": {\"command\": \"x\", \"args\": [ /* a, b */  // c\n\"new\"]}}}"
    );
}

#[test]
fn a_diff_shows_no_secret_and_bad_usage_changes_nothing() {
    let sandbox = Sandbox::new();
    let text = json!({"apiKey": SECRET, "mcpServers": {
        "a": {"command": "x", "args": ["--token", SECRET, format!("db://me:{SECRET}@host")], "env": {"PIN": 90210}},
        "far": {"url": format!("http://127.0.0.1/{SECRET}"), "headers": {"X": "hunter2"}},
    }})
    .to_string();
    let done = run(sandbox.write("c.json", &text), "wrap c.json --diff");
    assert_eq!(done.code, 1);
    assert!(done.stdout.contains("\"proxy\"") && !done.stdout.contains("90210") && !done.stdout.contains("hunter2"));
    assert!(done.stderr.contains("far is left as it is"));
    for (flags, word) in [
        ("--server b", "`b`"),
        ("-- --max-dept 3", "--max-dept"),
        ("-- --profile nope", "nope"),
        ("-- --url x", "--url"),
    ] {
        run(&sandbox, &format!("wrap c.json {flags}")).assert_refused(&[word]);
    }
    assert_eq!(sandbox.read("c.json"), text);
    sandbox.write("bad.toml", format!("\nkey = {SECRET}")).write("other.json", "{}");
    run(&sandbox, "wrap bad.toml other.json").assert_refused(&["bad.toml: line 2", "other.json: it names no"]);
}

#[test]
#[cfg(unix)]
fn wrap_keeps_permissions_and_saves_a_private_copy() {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    let (sandbox, name, text) = (Sandbox::new(), "home/.cursor/mcp.json", r#"{"mcpServers": {"a": {"command": "x"}}}"#);
    sandbox.write(name, text).write(".mcp.json", text);
    fs::set_permissions(sandbox.path(name), fs::Permissions::from_mode(0o640)).unwrap();
    assert_eq!(run(&sandbox, "wrap").code, 0);
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let saved = fs::read_dir(sandbox.path(".cache/schemacap/backups")).unwrap().next().unwrap().unwrap().path();
    assert_eq!([sandbox.read(&saved), sandbox.read(".mcp.json")], [text, text]);
    assert_eq!((mode(saved), mode(sandbox.path(name))), (0o600, 0o640));
}
