//! A transparent proxy that rewrites a server's input schemas and caps its tool results.
//!
//! A [`Session`] is the state of one connection, made from [`ProxyOptions`]. It turns each line into the lines to
//! send, and does no input or output of its own. [`Session::run_stdio`] and `Session::listen` put it on a transport.
//!
//! ```
//! use schemacap::proxy::{ProxyOptions, Session};
//!
//! let session = Session::new(ProxyOptions::default(), |warning| eprintln!("{warning}"))?;
//! session.from_client(br#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#);
//! let listed = session.from_server(br#"{"jsonrpc":"2.0","id":1,"result":{"tools":[]}}"#);
//! assert!(String::from_utf8_lossy(&listed).contains("schemacap_retrieve"));
//! # Ok::<(), schemacap::cap::OptionsError>(())
//! ```

// The parts of a session's state.
mod access;
mod bounded;
mod journal;
mod ledger;
mod options;
mod peer;
mod replies;
mod requests;
mod session;
mod tools;

// What a session does with each kind of message.
mod calling;
mod listing;
mod non_finite;
mod resources;
mod results;
mod retrieve;
mod routing;

// The state machine that every transport feeds, and the transports.
#[cfg(not(target_family = "wasm"))]
mod blocking;
#[cfg(not(target_family = "wasm"))]
mod drive;
#[cfg(not(target_family = "wasm"))]
mod in_process;
#[cfg(all(feature = "http", not(target_family = "wasm")))]
mod listen;
#[cfg(not(target_family = "wasm"))]
mod pump;
mod transit;

#[cfg(feature = "cli")]
pub(crate) mod rolling_log;
#[cfg(feature = "cli")]
pub(crate) mod savings;

pub(crate) use access::Access;
pub(crate) use bounded::Bounded;
#[cfg(all(feature = "http", not(target_family = "wasm")))]
pub use listen::ListenOptions;
#[cfg(feature = "cli")]
pub(crate) use listing::LEFT_OUT;
pub use options::ProxyOptions;
pub(crate) use peer::Peer;
pub use routing::Routed;
pub use session::Session;
pub(crate) use tools::retrieve_tool_name;
pub(crate) use transit::{Step, Transit};
