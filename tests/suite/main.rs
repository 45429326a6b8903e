//! The integration tests, in one binary so that they link once.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod clients;
mod completions;
mod config;
mod docs;
mod generate;
mod generated;
mod loops;
mod previews;
mod proxying;
mod released;
mod results;
mod robustness;
mod rules;
mod schemas;
mod support;
mod tokens;
