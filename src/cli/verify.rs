//! `schemacap verify`.

use std::path::{Path, PathBuf};

use super::config::{Config, ConfigFlags};
use super::input::LiveFlags;
use super::source::Source;
use super::{Failure, Outcome, Status, output};
use crate::report::release::{release_text, verify_github};
use crate::verify::has_capped_schema;
use crate::{Verified, report};

#[derive(clap::Args)]
pub struct Arguments {
    /// The catalog whose calls must go on working; `-` reads standard input
    old: PathBuf,
    /// The catalog that replaces it, unless a server is named
    #[arg(required_unless_present_any = ["command", "url", "live"], conflicts_with_all = ["command", "url", "live"])]
    new: Option<PathBuf>,
    /// Ask whether NEW breaks the callers of OLD, by declared arguments and outputs
    #[arg(long)]
    release: bool,
    /// The form of the report
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
    #[command(flatten)]
    server: LiveFlags,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Github,
}

pub fn run(arguments: &Arguments, config: &ConfigFlags) -> Outcome {
    let config = if arguments.server.live { config.load()? } else { Config::default() };
    let file = |path: &Path| Source::of(Some(path), "");
    let old = file(&arguments.old)?.catalog()??;
    let new = match arguments.server.source(&config)? {
        Some(server) => server,
        None => file(arguments.new.as_deref().unwrap_or(Path::new("-")))?,
    };
    let compare = if arguments.release { crate::verify_release } else { crate::verify };
    let tools = compare(&old, &new.catalog()??);
    if arguments.release && tools.is_empty() {
        return Err(Failure::at(old.name(), "no tools were found, so there is nothing to compare"));
    }
    // A capped NEW alone is the usual case here: the proof of a rewrite.
    if !arguments.release && has_capped_schema(&old) {
        let cause = "a capped schema is compared, so a change below the cut cannot be seen";
        output::say("warning", &format!("{}: {cause}", old.name()));
    }
    output::data(match arguments.format {
        Format::Json => report::verify_json(&tools),
        Format::Github => verify_github(&tools, arguments.release),
        Format::Text if arguments.release => release_text(&tools),
        Format::Text => report::verify_text(&tools),
    })?;
    Ok(Status::attention_if(!tools.iter().all(Verified::is_safe)))
}
