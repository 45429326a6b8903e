//! An rmcp server for the tests. It speaks stdio, or with the argument `events` or `json` serves
//! HTTP on loopback with such replies, prints its URL and runs until its input ends.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService, stdio};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

struct Logs;

impl ServerHandler for Logs {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    // With this, rmcp refuses a call that lacks `Mcp-Param-Region`.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        let deep = (0..12).fold(json!({"type": "string"}), |a, _| json!({"type": "object", "properties": {"a": a}}));
        let region = json!({"type": "string", "x-mcp-header": "Region"});
        let schema = json!({"type": "object", "properties": {"region": region, "filter": deep}});
        Some(Tool::new("logs", "Reads the log", Arc::new(schema.as_object()?.clone()))).filter(|_| name == "logs")
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.get_tool("logs").into_iter().collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = call.arguments.unwrap_or_default();
        let region = arguments.get("region").and_then(|region| region.as_str()).unwrap_or_default();
        let log: String = (1..=5000).map(|line| format!("entry {line} of {region}\n")).collect();
        Ok(CallToolResult::success(vec![ContentBlock::text(log)]).into())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Some(replies) = std::env::args().nth(1) else {
        Logs.serve(stdio()).await?.waiting().await?;
        return Ok(());
    };
    let json = replies == "json";
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(!json).with_json_response(json);
    let service = StreamableHttpService::new(|| Ok(Logs), Arc::new(LocalSessionManager::default()), config);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}/mcp", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, axum::Router::new().route_service("/mcp", service)).into_future());
    tokio::io::copy(&mut tokio::io::stdin(), &mut tokio::io::sink()).await?;
    Ok(())
}
