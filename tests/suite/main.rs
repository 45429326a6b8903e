//! The integration tests, in one binary so that they link once.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod command_line;
mod generate;
mod inputs;
mod rewrite_properties;
mod support;
mod widening;
