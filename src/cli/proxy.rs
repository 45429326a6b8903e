//! `schemacap proxy`.

use std::path::PathBuf;
use std::time::Duration;

use super::config::Config;
use super::flags::{CALL_MODES, SchemaFlags, WideningFlags, one_of, positive};
use super::result_flags::ResultFlags;
use super::server::{ServerFlags, duration};
use super::{Outcome, output, signals};
use crate::calls::CallMode;
use crate::cap::Limit;
use crate::proxy::{ProxyOptions, Session};
use crate::report::printable;

#[derive(clap::Args)]
pub struct Arguments {
    /// The server's name, which keeps this proxy's tool apart from those of others: schemacap_retrieve_NAME
    #[arg(long)]
    name: Option<String>,
    /// Share one reply budget with the proxies that have the same store and this name [default budget: 30000 tokens]
    #[arg(long, value_name = "NAME", conflicts_with = "no_store")]
    share: Option<String>,
    /// Append a JSON line for each rewritten tool and each cut result
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// What to do with a call that the original schema rejects [default: pass]
    #[arg(long, ignore_case = true, value_parser = one_of::<CallMode>(CALL_MODES))]
    calls: Option<CallMode>,
    /// Let results and output schemas pass, and add no tool
    #[arg(long, conflicts_with_all = ["reply_tokens", "reply_bytes", "share"])]
    no_result_cap: bool,
    /// The most tokens that all the results of one reply may have
    #[arg(long, value_name = "N", value_parser = positive)]
    reply_tokens: Option<usize>,
    /// The most bytes that all the results of one reply may have
    #[arg(long, value_name = "N", value_parser = positive)]
    reply_bytes: Option<usize>,
    /// A dotted path in `_meta` to the id that the calls of one reply share
    #[arg(long, value_name = "PATH")]
    reply_id: Option<String>,
    /// Without an id, a pause this long starts a new reply [default: 2s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    reply_gap: Option<Duration>,
    #[command(flatten)]
    schema: SchemaFlags,
    #[command(flatten)]
    widening: WideningFlags,
    #[command(flatten)]
    result: ResultFlags,
    #[command(flatten)]
    server: ServerFlags,
    #[command(flatten)]
    listen: super::listen::ListenFlags,
}

impl Arguments {
    /// Whether a proxy would start with these flags. It starts nothing and opens no log.
    pub fn validate(&self, config: &Config) -> Outcome<()> {
        let mut options = options(self, config)?;
        (options.log, options.share) = (None, None);
        Ok(Session::new(options, |_| {}).map(drop)?)
    }
}

fn options(arguments: &Arguments, config: &Config) -> Outcome<ProxyOptions> {
    let file = &config.results;
    let mut options = ProxyOptions::within(arguments.schema.limits(config)?);
    options.rewrite = arguments.widening.options(config);
    options.cap = options.cap.filter(|_| !arguments.no_result_cap).map(|cap| arguments.result.options(cap, config));
    (options.name, options.share, options.log) =
        (arguments.name.clone(), arguments.share.clone(), arguments.log.clone());
    options.calls = arguments.calls.or(config.calls).unwrap_or_default();
    options.tool_limits.clone_from(&config.tool_limits);
    options.reply_budget =
        Limit::of(arguments.reply_tokens.or(file.reply_tokens), arguments.reply_bytes.or(file.reply_bytes));
    options.reply_id = arguments.reply_id.clone().or(file.reply_id.clone());
    options.reply_gap = arguments.reply_gap.or(file.reply_gap).unwrap_or(options.reply_gap);
    Ok(options)
}

/// The answer is the exit status.
pub fn run(arguments: &Arguments, config: &Config) -> Outcome<u8> {
    let options = options(arguments, config)?;
    let speaker =
        arguments.name.as_ref().map_or("schemacap".to_owned(), |name| format!("schemacap ({})", printable(name)));
    let level = format!("{speaker}: warning");
    let session = Session::new(options, move |warning| output::say(&level, warning))?
        .with_notes(move |note| output::say(&speaker, note));
    let server = arguments.server.required()?;
    let status = signals::forward(&server, || arguments.listen.serve(session, &server))??;
    Ok(u8::try_from(status).unwrap_or(1))
}
