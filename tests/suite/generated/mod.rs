//! The files that are made from the options' declarations and from the report's schema.
//!
//! Each test fails if its file is out of date. `INSTA_UPDATE=always cargo test --test suite generated` writes them.

mod config_schema;
mod packages;
mod reference;

use crate::docs::assert_current;

/// An option's help, with its default.
fn described(option: &schemacap::unstable::settings::Declaration) -> String {
    option.default.map_or(option.help().to_owned(), |default| format!("{} Default: {default}.", option.help()))
}
