//! The proxy and its transports.

mod greeting;
#[cfg(feature = "http")]
mod http;
#[cfg(feature = "http")]
mod listen;
mod peers;
mod processes;
pub mod proxy;
mod setups;
