//! The manual: its generated pages are current, its links lead somewhere, and its commands do what it shows.

#[cfg(unix)]
mod commands;
mod links;
mod providers_and_clients;

use std::path::{Path, PathBuf};

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files in a folder of the project, in the order of their names.
pub fn files_in(folder: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = std::fs::read_dir(in_project(folder)).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.is_file());
    paths.sort();
    paths
}

/// Holds a generated file to `text`. `INSTA_UPDATE=always` writes it.
#[track_caller]
pub fn assert_current(path: &str, text: &str) {
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(in_project(path), text).unwrap();
    }
    let is_current = std::fs::read_to_string(in_project(path)).unwrap() == text;
    assert!(is_current, "{path} is out of date; run the tests with INSTA_UPDATE=always");
}
