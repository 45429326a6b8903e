//! Arguments, files, printing and exit codes.

mod baseline;
mod cap;
mod capped;
mod check;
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
mod retrieve;
mod rewrite;
mod savings;
mod server;
mod shell;
mod signals;
mod source;
mod stats;
mod tree;
mod verify;
mod wrap;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::settings::Job;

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

/// The commands that take shared options, each with the job under which those are declared.
const JOBS: &[(&str, Job)] = &[
    ("check", Job::Check),
    ("rewrite", Job::Rewrite),
    ("tree", Job::Check),
    ("stats", Job::Stats),
    ("doctor", Job::Doctor),
    ("cap", Job::Cap),
    ("retrieve", Job::Retrieve),
    ("compact", Job::Compact),
    ("proxy", Job::Proxy),
];

impl Arguments {
    /// The commands with their own flags and the shared ones.
    fn grammar() -> clap::Command {
        Self::command().mut_subcommands(|command| match job_of(command.get_name()) {
            Some(job) => flags::add(command, job),
            None => command,
        })
    }

    /// Reads a whole command line, with the program's name.
    fn read(words: impl IntoIterator<Item = OsString>) -> Result<Self, clap::Error> {
        let matches = Self::grammar().try_get_matches_from(names::spread_profiles(input::mark_paths(words)))?;
        let mut arguments = Self::from_arg_matches(&matches)?;
        arguments.config.given =
            matches.subcommand().and_then(|(name, matches)| job_of(name).map(|job| (job, flags::given(matches, job))));
        Ok(arguments)
    }
}

fn job_of(command: &str) -> Option<Job> {
    JOBS.iter().find(|(name, _)| *name == command).map(|(_, job)| *job)
}

#[derive(Subcommand)]
enum Command {
    /// Measure each input schema and report what gets a tool refused
    Check(check::Arguments),
    /// Widen the input schemas that break a limit; every valid call stays valid
    Rewrite(rewrite::Arguments),
    /// Draw a tool's arguments, with their levels and tokens, and what a rewrite would keep
    Tree(tree::Arguments),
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
    /// Show what the proxy has fixed, cut and saved for each server
    Savings(savings::Arguments),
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
    let arguments = Arguments::read(words).unwrap_or_else(|error| error.exit());
    dispatch(arguments).unwrap_or_else(|failure| failure.report() as u8)
}

/// Only a command that has settings loads them, so that `explain` can help to fix a broken file.
fn dispatch(Arguments { command, config }: Arguments) -> Outcome<u8> {
    let status = match command {
        Command::Check(arguments) => check::run(&arguments, &config.load()?),
        Command::Rewrite(arguments) => rewrite::run(&arguments, &config.load()?),
        Command::Tree(arguments) => tree::run(&arguments, &config.load()?),
        Command::Verify(arguments) => verify::run(&arguments, &config),
        Command::Stats(arguments) => stats::run(&arguments, &config.load()?),
        Command::Profiles(arguments) => profiles::run(&arguments),
        Command::Doctor(arguments) => doctor::run(&arguments, &config.load_for_own_servers("doctor")?),
        Command::Wrap(_) if config.names_file() => {
            Err(Failure("--config is a flag of the proxy, so put it after `--`".into()))
        }
        Command::Wrap(arguments) => wrap::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Cap(arguments) => cap::run(&arguments, &config.load()?),
        Command::Retrieve(arguments) => retrieve::run(&arguments, &config.load()?),
        Command::Compact(arguments) => compact::run(&arguments, &config.load()?),
        Command::Proxy(arguments) => return proxy::run(&arguments, &config.load_for_own_servers("the proxy")?),
        Command::Savings(arguments) => savings::run(&arguments),
        Command::Fetch(arguments) => fetch::run(&arguments),
        Command::Completions(arguments) => completions::run(&arguments, Arguments::grammar()),
    };
    status.map(|status| status as u8)
}
