//! `schemacap completions`.

use clap_complete::Shell;

use super::{Outcome, Status, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that will read the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(arguments: &Arguments, mut command: clap::Command) -> Outcome {
    // The generator panics when a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, env!("CARGO_PKG_NAME"), &mut script);
    output::data(script)?;
    Ok(Status::Fine)
}
