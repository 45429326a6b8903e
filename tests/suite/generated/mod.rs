//! The files that are made from the options' declarations and from the report's schema.
//!
//! Each test fails if its file is out of date. `INSTA_UPDATE=always cargo test --test suite generated` writes them.

mod config_schema;
mod packages;
mod reference;

fn assert_current(path: &str, text: &str) {
    let whole = format!("{}/{path}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(&whole, text).unwrap();
    }
    assert!(
        std::fs::read_to_string(whole).unwrap() == text,
        "{path} is out of date; run the tests with INSTA_UPDATE=always"
    );
}

/// An option's help, with its default.
fn described(option: &schemacap::unstable::settings::Declaration) -> String {
    option.default.map_or(option.help().to_owned(), |default| format!("{} Default: {default}.", option.help()))
}
