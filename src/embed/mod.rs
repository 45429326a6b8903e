//! What the Python and npm packages call. All goes in and out as JSON text, so a binding holds no logic.
//!
//! [`run`] does each job that has no state. A [`Budget`] serves an agent loop, and a [`Guard`] serves `protect`.

mod agent;
mod budget;
mod guard;
mod jobs;
mod output;

pub use crate::settings::{Host, LogFile, Native};
pub use budget::{Budget, RunningCall};
pub use guard::{Exchange, Guard};
pub use output::{EmbedError, Output};

use crate::settings::{Job, Settings};

type Work = fn(&str, &mut Settings) -> Result<Option<String>, EmbedError>;

/// Runs the job of this name on `input`, with `options` as a JSON object.
pub fn run(job: &str, input: &str, options: &str, host: &dyn Host) -> Result<Output, EmbedError> {
    let (takes, work): (&[Job], Work) = match job {
        // One set of options may serve both `check` and `rewrite`.
        "check" => (&[Job::Rewrite], jobs::check),
        "rewrite" => (&[Job::Rewrite], jobs::rewrite),
        "cap" => (&[Job::Cap], jobs::cap),
        "retrieve" => (&[Job::Retrieve], jobs::retrieve),
        "compact" => (&[Job::Compact], jobs::compact),
        "repair" => (&[], jobs::repair),
        "agent-tools" => (&[Job::Agent], jobs::rewrite),
        "agent-view" => (&[Job::Agent], agent::view),
        "agent-retrieve-tool" => (&[Job::Agent], agent::retrieve_tool),
        "agent-retrieve" => (&[Job::Agent], agent::retrieve),
        _ => return Err(EmbedError::UnknownJob(job.to_owned())),
    };
    let mut settings = Settings::from_json(options, takes, host)?;
    let json = work(input, &mut settings)?;
    Ok(Output { json, warnings: settings.warnings })
}
