//! The proxy between an rmcp client and an rmcp server, in both protocol generations.

use std::path::{Path, PathBuf};

use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::TokioChildProcess;
use serde_json::{Value, json};

use crate::support::{Sandbox, reference_in, rules};

fn peer() -> PathBuf {
    let name = format!("examples/rmcp_peer{}", std::env::consts::EXE_SUFFIX);
    let path = Path::new(env!("CARGO_BIN_EXE_schemacap")).with_file_name(name);
    assert!(path.exists(), "run `cargo build --example rmcp_peer` first, or `cargo test` with no target");
    path
}

/// `server` is the end of the command line that names the server.
async fn mends(server: &[&str]) {
    let sandbox = Sandbox::new();
    let discover = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    for (lifecycle, version) in [(ClientLifecycleMode::Initialize, "2025-11-25"), (discover, "2026-07-28")] {
        let mut command = sandbox.command("proxy --max-result-bytes 4000");
        command.args(server);
        let proxy = TokioChildProcess::new(tokio::process::Command::from(command)).unwrap();
        let client = ().serve_with_lifecycle(proxy, lifecycle).await.unwrap();
        assert_eq!(client.peer_info().unwrap().protocol_version.as_str(), version);

        let tools = client.list_all_tools().await.unwrap();
        assert_eq!(tools.iter().map(|tool| &*tool.name).collect::<Vec<_>>(), ["logs", "schemacap_retrieve"]);
        let schema = json!(*tools[0].input_schema);
        assert_eq!(rules(&schema, &schemacap::Limits::default()), [""; 0]);
        assert_eq!(schema["properties"]["region"]["x-mcp-header"], "Region");

        let call = async |name: &str, arguments: Value| {
            let params = serde_json::from_value(json!({"name": name, "arguments": arguments})).unwrap();
            json!(client.call_tool(params).await.unwrap()).to_string()
        };
        let capped = call("logs", json!({"region": "Zürich"})).await;
        assert!(capped.len() <= 4000 && !capped.contains("entry 2500 "), "{capped}");
        let found = call("schemacap_retrieve", json!({"ref": reference_in(&capped), "grep": "entry 2500 "})).await;
        assert!(found.contains("entry 2500 of Zürich"), "{found}");
        client.cancel().await.unwrap();
    }

    let checked = sandbox.command("check").args(server).output().unwrap();
    assert_eq!(checked.status.code(), Some(1), "{checked:?}");
    assert!(String::from_utf8_lossy(&checked.stdout).contains("max-depth"), "{checked:?}");
}

#[tokio::test]
async fn over_stdio() {
    mends(&["--", peer().to_str().unwrap()]).await;
}

#[cfg(feature = "http")]
#[tokio::test]
async fn over_http() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    for replies in ["events", "json"] {
        let mut server =
            Command::new(peer()).arg(replies).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        mends(&["--url", &url]).await;
        assert!(server.wait().unwrap().success());
    }
}
