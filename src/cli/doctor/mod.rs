//! `schemacap doctor`.

mod consent;
mod examine;
mod listing;
mod report;

use std::path::PathBuf;
use std::time::Duration;

use super::clients::document::Document;
use super::clients::launch::Launch;
use super::clients::places::{self, Place};
use super::config::Config;
use super::flags::Format;
use super::{Failure, Outcome, Status, clients, output};
use crate::mcp::secrets::Secrets;

#[derive(clap::Args)]
pub struct Arguments {
    /// The configuration files of clients [default: those in the clients' usual places]
    #[arg(value_name = "CONFIG")]
    files: Vec<PathBuf>,
    /// The form of the report
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
    /// How long each server may take to start and list its tools, in seconds or as in 2m
    #[arg(long, value_name = "TIME", value_parser = crate::settings::duration, default_value = "60s")]
    timeout: Duration,
}

/// One enabled server of one file.
struct Configured {
    config: String,
    /// The client's name, or else the file's.
    client: String,
    project: Option<String>,
    name: String,
    is_remote: bool,
    runs_proxy: bool,
    /// An index into the launches, or why it cannot be started.
    launch: Result<usize, String>,
}

#[derive(Default)]
struct Setup {
    servers: Vec<Configured>,
    /// A server that several clients have is started once.
    launches: Vec<Launch>,
    secrets: Secrets,
}

pub fn run(arguments: &Arguments, config: &Config) -> Outcome {
    let limits = config.settings.limits();
    let (mut setup, mut status) = (Setup::default(), Status::Fine);
    for place in places::find(&arguments.files) {
        status = status.max(setup.add(&place).map_or_else(Failure::report, |()| Status::Fine));
    }
    if setup.servers.is_empty() {
        return match status {
            Status::Failed => Ok(status),
            _ => Err(Failure("found no enabled server to check; name a client's configuration file".into())),
        };
    }
    let listed = listing::list_all(&setup.launches, arguments.timeout, &setup.secrets)?;
    let examined = examine::examine(&setup, &listed, &limits);
    output::data(match arguments.format {
        Format::Text => report::text(&examined, &limits),
        Format::Json => report::json(&examined)?,
    })?;
    if examined.rows.iter().any(|row| row.error.is_some()) {
        return Ok(Status::Failed);
    }
    Ok(status.max(Status::attention_if(examined.checked.has_errors())))
}

impl Setup {
    fn add(&mut self, place: &Place) -> Outcome<()> {
        let (document, config) = (Document::read(&place.path)?, place.path.display().to_string());
        let mut entries = clients::entries(&document);
        if entries.is_empty() && place.client.is_none() {
            return Err(Failure::at(config, clients::NO_SERVERS));
        }
        entries.retain(|entry| entry.is_enabled);
        if place.is_of_project && !entries.is_empty() && !consent::is_given(&config, &entries) {
            return Ok(());
        }
        for entry in entries {
            let launch = Launch::of(&entry, &place.path, &mut self.secrets).map(|launch| {
                self.launches.iter().position(|known| *known == launch).unwrap_or_else(|| {
                    self.launches.push(launch);
                    self.launches.len() - 1
                })
            });
            self.servers.push(Configured {
                config: config.clone(),
                client: place.client.unwrap_or(&config).to_owned(),
                project: entry.project.map(str::to_owned),
                name: entry.name.to_owned(),
                is_remote: entry.url().is_some(),
                runs_proxy: entry.runs_proxy(),
                launch,
            });
        }
        Ok(())
    }
}
