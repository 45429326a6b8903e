//! `schemacap proxy`.

use std::sync::Arc;

use super::config::Config;
use super::server::ServerFlags;
use super::{Outcome, output, signals};
use crate::proxy::rolling_log::RollingLog;
use crate::proxy::{ProxyOptions, Session};
use crate::report::printable;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    server: ServerFlags,
    #[command(flatten)]
    listen: super::listen::ListenFlags,
}

/// Whether a proxy would start with these settings. It starts nothing and opens no log.
pub fn validate(config: &Config) -> Outcome<()> {
    let mut options = ProxyOptions::from_settings(&config.settings);
    (options.log, options.share) = (None, None);
    Ok(Session::new(options, |_| {}).map(drop)?)
}

/// The answer is the exit status.
pub fn run(arguments: &Arguments, config: &Config) -> Outcome<u8> {
    let options = ProxyOptions::from_settings(&config.settings);
    let speaker =
        options.name.as_ref().map_or("schemacap".to_owned(), |name| format!("schemacap ({})", printable(name)));
    let level = format!("{speaker}: warning");
    let session = Session::new(options, move |warning| output::say(&level, warning))?
        .with_notes(move |note| output::say(&speaker, note));
    let default_log = RollingLog::in_user_cache().filter(|_| config.settings.log.is_none() && !config.settings.no_log);
    let session = default_log.into_iter().fold(session, |session, log| session.with_log(Arc::new(log)));
    let server = arguments.server.required()?;
    let status = signals::forward(&server, || arguments.listen.serve(session, &server))??;
    Ok(u8::try_from(status).unwrap_or(1))
}
