//! A server made with rmcp, whose schemas and results schemacap bounds in the same process.
//!
//! Run it with `cargo run --example rmcp_server`, and test it with `cargo test --example rmcp_server`.

use std::error::Error;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, Tool, object,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use schemacap::Limits;
use schemacap::proxy::{ProxyOptions, Session};
use serde_json::json;

/// It has one tool, with a recursive schema and a long result.
struct Shop;

impl ServerHandler for Shop {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let filter = json!({"type": "object", "properties": {"state": {"type": "string"}, "or": {"$ref": "#"}}});
        Ok(ListToolsResult::with_all_items(vec![Tool::new("orders", "Lists orders.", object(filter))]))
    }

    async fn call_tool(
        &self,
        _: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let orders: String = (1..=20_000).map(|id| format!("order {id} is paid\n")).collect();
        Ok(CallToolResult::success(vec![ContentBlock::text(orders)]).into())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let options = ProxyOptions::default().with_limits(Limits::default().with_max_depth(6));
    let session = Session::new(options, |warning| eprintln!("{warning}"))?;
    let serve = async |transport| Ok(Shop.serve(transport).await?.waiting().await.map(drop)?);
    session.protect(rmcp::transport::stdio(), serve).await
}

#[tokio::test]
async fn a_client_gets_bounded_tools_and_retrieves_what_was_cut() -> Result<(), Box<dyn Error>> {
    let (store, mut options) = (tempfile::tempdir()?, ProxyOptions::default());
    options.cap.iter_mut().for_each(|cap| cap.store = Some(schemacap::cap::Store::at(store.path())));
    let (ours, theirs) = tokio::io::duplex(4096);
    let serve = async |transport| Shop.serve(transport).await.unwrap().waiting().await.map(drop);
    let server = tokio::spawn(Session::new(options, |_| {})?.protect(tokio::io::split(theirs), serve));

    let client = ().serve(ours).await?;
    let tools = serde_json::to_string(&client.list_all_tools().await?)?;
    assert!(schemacap::check(&schemacap::Catalog::parse("tools", tools)?, &Limits::default()).findings.is_empty());
    let cut = serde_json::to_string(&client.call_tool(CallToolRequestParams::new("orders")).await?)?;
    assert!(cut.len() < 50_000 && !cut.contains("order 12345 "));
    let reference = &cut[cut.find("offload://").unwrap()..][..26];
    let arguments = object(json!({"ref": reference, "grep": "order 12345 "}));
    let found = client.call_tool(CallToolRequestParams::new("schemacap_retrieve").with_arguments(arguments)).await?;
    assert!(serde_json::to_string(&found)?.contains("order 12345 is paid"));

    client.cancel().await?;
    Ok(server.await??)
}
