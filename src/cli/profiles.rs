//! `schemacap profiles`.

use std::path::Path;

use super::flags::Format;
use super::{Outcome, Status, names, output};
use crate::{Profile, report};

#[derive(clap::Args)]
pub struct Arguments {
    /// A built-in profile or a file; without it, the built-in profiles are listed
    name: Option<String>,
    /// As JSON, one profile is a file to edit and give to --profile
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let profile = arguments.name.as_deref().map(|name| names::profile(name, Path::new(""))).transpose()?;
    output::data(match (profile, arguments.format) {
        (Some(profile), Format::Text) => report::profile_text(&profile),
        (Some(profile), Format::Json) => format!("{}\n", profile.text().trim_end()),
        (None, Format::Text) => report::profiles_text(&Profile::builtins()),
        (None, Format::Json) => report::profiles_json(&Profile::builtins()),
    })?;
    Ok(Status::Fine)
}
