//! `schemacap savings`.

use std::io::IsTerminal;
use std::path::PathBuf;

use super::flags::Format;
use super::source::Source;
use super::{Failure, Outcome, Status, output};
use crate::proxy::rolling_log::RollingLog;
use crate::proxy::savings::Savings;
use crate::report::savings::{savings_json, savings_text};

#[derive(clap::Args)]
pub struct Arguments {
    /// The proxy's log [default: the one in the user's cache folder]
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// The form of the report
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
}

pub fn run(arguments: &Arguments) -> Outcome {
    // Until a proxy has done something there is no default log, which is no mistake of the user's.
    let default_log = || RollingLog::in_user_cache().map(|log| log.path).filter(|path| path.exists());
    let path = arguments.log.clone().or_else(default_log);
    let bytes = path.clone().map(|path| Source::File(path).read()).transpose()?.unwrap_or_default();
    let name = path.unwrap_or_default().display().to_string();
    let savings = Savings::of_log(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|cause| Failure::at(&name, cause))?;
    if savings.skipped_lines > 0 {
        output::say(
            "warning",
            &format!("{name}: lines that are no events were passed over: {}", savings.skipped_lines),
        );
    }
    output::data(match arguments.format {
        Format::Text => savings_text(&savings, std::io::stdout().is_terminal()),
        Format::Json => savings_json(&savings),
    })?;
    Ok(Status::Fine)
}
