//! Talking to MCP peers: the message reader, transports, and a client that lists tools.

pub(crate) mod message;

// WebAssembly has no processes, sockets or threads.
#[cfg(not(target_family = "wasm"))]
pub(crate) mod connection;
#[cfg(not(target_family = "wasm"))]
mod framing;
#[cfg(all(feature = "http", not(target_family = "wasm")))]
pub(crate) mod http;
#[cfg(not(target_family = "wasm"))]
mod listing;
#[cfg(not(target_family = "wasm"))]
mod process;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod runtime;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod secrets;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod server;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod stdio;
