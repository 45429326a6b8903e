//! From the names that people type to profiles and rules.

use std::ffi::OsString;
use std::path::Path;

use super::{Outcome, output};
use crate::names::words;
use crate::settings::{Native, load_profile};
use crate::{Profile, Rule};

pub fn rule_ids() -> Vec<&'static str> {
    Rule::all().iter().map(|rule| rule.id).collect()
}

/// A built-in profile, or else a file whose path starts from `folder`.
pub fn profile(name: &str, folder: &Path) -> Outcome<Profile> {
    let mut warnings = Vec::new();
    let profile = load_profile(name, folder, &Native, &mut warnings)?;
    warnings.iter().for_each(|warning| output::say("warning", warning));
    Ok(profile)
}

/// Turns `--profile a b PATH` into `--profile a --profile b PATH`; clap would take the path too.
pub fn spread_profiles(arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let is_builtin = |word: &str| {
        !word.starts_with('-')
            && !Path::new(word).exists()
            && words(word).next().is_some()
            && words(word).all(|name| Profile::find(name).is_ok())
    };
    let mut arguments = arguments.into_iter().peekable();
    let mut spread = Vec::new();
    while let Some(argument) = arguments.next_if(|argument| argument != "--") {
        let (alone, joined) = (argument == "--profile", argument.as_encoded_bytes().starts_with(b"--profile="));
        spread.push(argument);
        spread.extend(arguments.next_if(|next| alone && next != "--"));
        while let Some(name) = arguments.next_if(|next| (alone || joined) && next.to_str().is_some_and(is_builtin)) {
            spread.extend(["--profile".into(), name]);
        }
    }
    spread.extend(arguments);
    spread
}
