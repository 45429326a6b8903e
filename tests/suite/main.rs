//! The integration tests, in one binary so that they link once.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod calls;
mod capping;
mod catalog_budget;
mod clients;
mod command_line;
mod compacting;
mod completions;
mod config;
mod conversations;
mod embedding;
mod formats;
mod gates;
mod generate;
mod greeting;
mod growth;
#[cfg(feature = "http")]
mod http;
mod inputs;
#[cfg(feature = "http")]
mod listen;
mod peers;
mod portable;
mod precision;
mod previews;
mod processes;
mod profiles;
mod proxy;
mod queries;
mod readme;
mod records;
mod releases;
mod rewrite_properties;
mod robustness;
mod setups;
mod store;
mod support;
mod tokens;
mod tool_fields;
mod verifying;
mod widening;
