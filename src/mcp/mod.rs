//! Talking to MCP peers.
//!
//! `protocol` has the protocol's codes and names, `message` reads a message in place, `id` matches a reply to its
//! request, and `pager` reads a list of tools. A `Server` opens a `Connection`, over a process or HTTP.

pub(crate) mod id;
pub(crate) mod message;
pub(crate) mod pager;
pub(crate) mod protocol;

// WebAssembly has no processes, sockets or threads.
#[cfg(not(target_family = "wasm"))]
pub(crate) mod connection;
#[cfg(not(target_family = "wasm"))]
mod framing;
#[cfg(all(feature = "http", not(target_family = "wasm")))]
pub(crate) mod http;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod in_process;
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
#[cfg(not(target_family = "wasm"))]
pub(crate) mod surroundings;
