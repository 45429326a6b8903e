//! The proxy and its transports.

mod clients;
mod greeting;
#[cfg(feature = "http")]
mod http;
#[cfg(feature = "http")]
mod listen;
#[cfg(feature = "http")]
mod order;
mod peers;
pub mod processes;
pub mod proxy;
mod savings;
mod setups;
