//! `schemacap doctor`: its arguments, and the servers that it finds in the clients' files.

mod consent;
mod examine;
pub mod listing;
mod offered;
mod report;

use std::path::PathBuf;
use std::time::Duration;

use self::listing::Target;
use super::config::Config;
use super::flags::Format;
use super::{Failure, Outcome, Status, output, program};
use crate::client::config::command_line::Proxying;
use crate::client::config::{Launch, LaunchError, Offer, Place, Switches, entries, places};
use crate::client::{Client, auto_profile};
use crate::mcp::secrets::Secrets;
use crate::{InputErrorKind, Limits};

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
    client: Option<&'static Client>,
    /// The client's title, or else the file's name. The servers of a group meet in one request.
    group: String,
    project: Option<String>,
    name: String,
    is_wrapped: bool,
    offer: Offer,
    /// An index into the targets, or why it cannot be started.
    target: Result<usize, LaunchError>,
}

#[derive(Default)]
struct Setup {
    servers: Vec<Configured>,
    /// A server that several files start in the same way is started once.
    targets: Vec<Target>,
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
    let listed = listing::list_all(&setup.targets, arguments.timeout, &setup.secrets)?;
    let examined = examine::examine(&setup, &listed, &limits);
    output::data(match arguments.format {
        Format::Text => report::text(&examined, &limits),
        Format::Json => report::json(&examined)?,
    })?;
    if examined.rows.iter().any(|row| row.error.is_some()) {
        return Ok(Status::Failed);
    }
    Ok(status.max(Status::attention_if(
        examined.checked.has_errors() || examined.rows.iter().any(examine::Row::has_lost_all),
    )))
}

impl Configured {
    /// `limits`, with `auto` replaced by the provider of this server's client.
    fn limits(&self, limits: &Limits) -> Limits {
        limits.for_provider(Some(auto_profile(self.client)))
    }
}

impl Setup {
    fn add(&mut self, place: &Place) -> Outcome<()> {
        let config = place.path.display().to_string();
        let document = match place.read() {
            Err(error) if error.kind == InputErrorKind::Unsupported && !place.is_named => {
                output::say("note", &error.to_string());
                return Ok(());
            }
            read => read?,
        };
        let switches = Switches::new(place, &document);
        let enabled = entries(&document).into_iter().filter(|entry| !switches.is_off(entry));
        let (sandboxed, entries): (Vec<_>, Vec<_>) = enabled.partition(|entry| switches.is_sandboxed(entry));
        for entry in sandboxed {
            output::say("note", &format!("{config}: did not start {}, which its client would sandbox", entry.name));
        }
        if place.needs_consent() && !entries.is_empty() && !consent::is_given(place, &entries) {
            return Ok(());
        }
        let program = program::path().unwrap_or_default();
        for entry in entries {
            let target = Launch::of(&entry, place, &mut self.secrets).map(|launch| {
                let target = Target { launch, client_name: place.client.and_then(Client::info_name) };
                self.targets.iter().position(|known| *known == target).unwrap_or_else(|| {
                    self.targets.push(target);
                    self.targets.len() - 1
                })
            });
            self.servers.push(Configured {
                config: config.clone(),
                client: place.client,
                group: place.client.map_or(&config, |client| &client.title).clone(),
                project: entry
                    .project
                    .map(str::to_owned)
                    .or_else(|| place.project.as_ref().map(|folder| folder.display().to_string())),
                name: entry.name.to_owned(),
                is_wrapped: !matches!(
                    Proxying::of(&entry.words().unwrap_or_default(), program.to_str()),
                    Proxying::None
                ),
                offer: Offer::of(&document, &entry, place.client),
                target,
            });
        }
        Ok(())
    }
}
