//! What each MCP client does, and its configuration files.
