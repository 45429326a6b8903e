//! `schemacap verify`.

use std::path::{Path, PathBuf};

use schemacap::{Catalog, Verified, report};

use super::flags::Format;
use super::input::Source;
use super::{Outcome, Status, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The catalog whose calls must go on working; `-` reads standard input
    old: PathBuf,
    /// The catalog that replaces it
    new: PathBuf,
    /// The form of the report
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let read = |path: &Path| -> Outcome<Catalog> {
        let source = Source::of(Some(path), "")?;
        Ok(Catalog::parse(&source.name(), source.read()?)?)
    };
    let tools = schemacap::verify(&read(&arguments.old)?, &read(&arguments.new)?);
    let render = if arguments.format == Format::Json { report::verify_json } else { report::verify_text };
    output::data(render(&tools))?;
    Ok(Status::attention_if(!tools.iter().all(Verified::is_safe)))
}
