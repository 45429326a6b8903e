//! Arguments, files, printing and exit codes.

mod baseline;
mod cap;
mod check;
mod clients;
mod compact;
mod completions;
mod config;
mod doctor;
mod explain;
mod fetch;
mod files;
mod flags;
mod input;
mod listen;
mod names;
mod output;
mod profiles;
mod program;
mod proxy;
mod result_flags;
mod retrieve;
mod rewrite;
mod server;
mod shell;
mod signals;
mod stats;
mod verify;
mod wrap;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};

/// Bound the input schemas and the results of MCP tools.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    config: config::ConfigFlags,
}

const EXIT_CODES: &str = "Exit codes: 0 all is well, 1 a finding or a change needs attention, 2 bad usage or input.";

#[derive(Subcommand)]
enum Command {
    /// Measure each input schema and report what gets a tool refused
    Check(check::Arguments),
    /// Widen the input schemas that break a limit; every valid call stays valid
    Rewrite(rewrite::Arguments),
    /// Say for each tool whether NEW accepts every call that OLD accepts, or breaks its callers
    Verify(verify::Arguments),
    /// Show what each tool adds to every request, worst first
    Stats(stats::Arguments),
    /// List the provider profiles, or show one
    Profiles(profiles::Arguments),
    /// Check every server in your clients' configuration, alone and together
    Doctor(doctor::Arguments),
    /// Put the proxy before the servers in a client's configuration, or take it out
    Wrap(wrap::Arguments),
    /// List the rules, or explain one, by its id or by a provider's error text
    Explain(explain::Arguments),
    /// Bound a tool result, any other JSON or plain text, and store the original
    Cap(cap::Arguments),
    /// Give back what was cut
    Retrieve(retrieve::Arguments),
    /// Build the view of a conversation log that a model reads next
    Compact(compact::Arguments),
    /// Stand between a client and a server: rewrite its schemas and cap its results
    Proxy(Box<proxy::Arguments>),
    /// Save the tools of a live server, as it serves them
    Fetch(fetch::Arguments),
    /// Print the script that completes commands and flags in a shell
    Completions(completions::Arguments),
}

/// How a command ended. The worst of several wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Fine = 0,
    NeedsAttention = 1,
    Failed = 2,
}

impl Status {
    fn attention_if(condition: bool) -> Self {
        if condition { Self::NeedsAttention } else { Self::Fine }
    }
}

/// Why a command, or its work on one file, cannot go on.
#[derive(Debug)]
struct Failure(String);

impl Failure {
    fn at(name: impl std::fmt::Display, cause: impl std::fmt::Display) -> Self {
        Self(format!("{name}: {cause}"))
    }

    fn report(self) -> Status {
        output::say("error", &self.0);
        Status::Failed
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

type Outcome<T = Status> = Result<T, Failure>;

/// Runs the command, and gives its exit status. `script` is what starts it, if not the running executable.
pub fn run(words: Vec<OsString>, script: Option<PathBuf>) -> u8 {
    if let Some(status) = crate::cap::serve_jq_for(words.get(1)) {
        return status;
    }
    script.into_iter().for_each(program::set_script);
    dispatch(Arguments::parse_from(names::spread_profiles(words))).unwrap_or_else(|failure| failure.report() as u8)
}

/// Only a command that has settings loads them, so that `explain` can help to fix a broken file.
fn dispatch(Arguments { command, config }: Arguments) -> Outcome<u8> {
    let status = match command {
        Command::Check(arguments) => check::run(&arguments, &config.load()?),
        Command::Rewrite(arguments) => rewrite::run(&arguments, &config.load()?),
        Command::Verify(arguments) => verify::run(&arguments, &config),
        Command::Stats(arguments) => stats::run(&arguments, &config.load()?),
        Command::Profiles(arguments) => profiles::run(&arguments),
        Command::Doctor(arguments) => doctor::run(&arguments, &config.load()?),
        Command::Wrap(arguments) => wrap::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Cap(arguments) => cap::run(&arguments, &config.load()?),
        Command::Retrieve(arguments) => retrieve::run(&arguments, &config.load()?),
        Command::Compact(arguments) => compact::run(&arguments, &config.load()?),
        Command::Proxy(arguments) => return proxy::run(&arguments, &config.load()?),
        Command::Fetch(arguments) => fetch::run(&arguments),
        Command::Completions(arguments) => completions::run(&arguments, Arguments::command()),
    };
    status.map(|status| status as u8)
}
