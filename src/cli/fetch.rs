//! `schemacap fetch`.

use std::path::PathBuf;

use super::server::{ListingFlags, with_progress};
use super::{Failure, Outcome, Status, capped, files, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    listing: ListingFlags,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let server = arguments.listing.server.required()?;
    let catalog = with_progress(&server, |progress| server.list_tools(arguments.listing.timeout, progress))?;
    match &arguments.output {
        Some(path) if path.is_file() && capped::is_copy_of(path, &catalog) => {
            let copy = files::shown(&capped::path_of(path));
            let cause = format!("left as it is, since the server lists {copy}; start it with its full schemas");
            return Err(Failure::at(path.display(), cause));
        }
        Some(path) if path.as_os_str() != "-" => files::replace(path, catalog.as_bytes())?,
        _ => output::data(catalog)?,
    }
    Ok(Status::Fine)
}
