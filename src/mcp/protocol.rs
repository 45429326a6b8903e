//! The protocol's own words: error codes, header names, keys of `_meta` and versions.

/// The codes of JSON-RPC errors.
pub(crate) mod code {
    pub const PARSE_ERROR: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const INTERNAL_ERROR: i64 = -32603;
    pub const HEADER_MISMATCH: i64 = -32020;
    pub const MISSING_CAPABILITY: i64 = -32021;
    pub const UNSUPPORTED_VERSION: i64 = -32022;
}

/// The names of HTTP headers, in lower case.
pub(crate) mod header {
    pub const SESSION_ID: &str = "mcp-session-id";
    pub const PROTOCOL_VERSION: &str = "mcp-protocol-version";
    pub const METHOD: &str = "mcp-method";
    pub const NAME: &str = "mcp-name";
    pub const PARAM_PREFIX: &str = "mcp-param-";
    pub const LAST_EVENT_ID: &str = "last-event-id";
    /// The headers that say who a caller is.
    pub const CREDENTIALS: [&str; 3] = ["authorization", "x-api-key", "cookie"];
}

/// The keys of `_meta`.
pub(crate) mod meta {
    pub const PROTOCOL_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
    pub const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
    pub const CLIENT_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
    pub const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
    pub const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
    pub const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
}

/// The capability of a client that shows MCP Apps.
pub(crate) const APPS_EXTENSION: &str = "io.modelcontextprotocol/ui";

/// The versions that begin with `initialize`, the oldest first.
pub(crate) const SESSION_VERSIONS: [&str; 5] = ["2024-10-07", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
/// The first version in which each request carries its own version and capabilities.
pub(crate) const STATELESS_VERSION: &str = "2026-07-28";

/// Whether `version` has no sessions. Versions are dates, so they sort as text.
pub(crate) fn is_stateless(version: &str) -> bool {
    version >= STATELESS_VERSION
}
