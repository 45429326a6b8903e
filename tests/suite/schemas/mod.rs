//! Checking, rewriting and verifying schemas.

mod capped_copies;
mod catalog_budget;
mod command_line;
mod findings;
mod formats;
mod gates;
mod growth;
mod inputs;
mod portable;
mod precision;
mod releases;
mod rewrite_properties;
mod verifying;
mod widening;
