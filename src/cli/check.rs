//! `schemacap check`.

use std::path::PathBuf;

use super::baseline::Baseline;
use super::capped::CappedCopy;
use super::config::Config;
use super::input::InputFlags;
use super::source::Source;
use super::{Outcome, Status, output, shell};
use crate::report::findings::{FindingsText, summary_text};
use crate::report::github::check_github;
use crate::report::json::check_json;
use crate::{Checked, Profile, report};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: InputFlags,
    /// The form of the report
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
    /// An earlier report of `check --format json`; only findings that it lacks are reported
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Github,
}

pub fn run(arguments: &Arguments, config: &Config) -> Outcome {
    let (limits, options) = (config.settings.limits(), config.settings.rewrite_options());
    let mut inputs = arguments.input.inputs(config)?;
    let mut baseline = arguments.baseline.as_ref().map(|path| Baseline::read(path, inputs.sources())).transpose()?;
    let (mut all, mut has_tools, mut has_stale_copy) = (Checked::default(), false, false);
    let mut text = FindingsText::new(&limits, &options, output::wants_color());
    inputs.each_within(&limits, |source, catalog| {
        has_tools |= !catalog.is_empty();
        let catalog = match CappedCopy::of(source, &catalog, &limits, &options)? {
            CappedCopy::Absent => catalog,
            CappedCopy::Current(copy) => copy,
            CappedCopy::Stale(path) => {
                has_stale_copy = true;
                let cause = "stale: it is not what `schemacap rewrite --beside` writes now with these flags";
                output::say("error", &format!("{}: {cause}", path.display()));
                catalog
            }
        };
        let mut checked = crate::check(&catalog, &limits);
        if let Some(baseline) = &mut baseline {
            baseline.excuse(&mut checked);
        }
        if arguments.format == Format::Text {
            output::styled(
                &text.add(&catalog, &checked.findings, &|flags| ways_to_fix(source, catalog.name(), flags)),
            )?;
        }
        all.extend(checked);
        Ok(())
    });
    output::styled(&text.finish())?;
    if !has_tools {
        inputs.refuse_as_empty();
    }
    let excused = baseline.map_or(0, |baseline| baseline.excused);
    if excused > 0 {
        output::say("note", &format!("findings left out because the baseline has them: {excused}"));
    }
    match arguments.format {
        // "0 tools, none over" would read as a pass.
        Format::Text | Format::Github if inputs.status == Status::Failed && all.tools.is_empty() => {}
        Format::Text => {
            output::data(summary_text(&all, inputs.skipped))?;
            let several = limits.profiles.len() > 1 || limits.profiles.iter().any(Profile::is_guess);
            // A provider refuses a tool whether or not the baseline knows why.
            if several && excused == 0 {
                output::data(format!("\n{}", report::providers_text(&all, &limits.profiles)))?;
            }
        }
        Format::Sarif => output::data(report::check_sarif(&all, inputs.status != Status::Failed))?,
        Format::Github => output::data(check_github(&all, inputs.skipped))?,
        Format::Json => output::data(check_json(&all, inputs.skipped))?,
    }
    Ok(inputs.status.max(Status::attention_if(all.has_errors() || has_stale_copy)))
}

/// The lines of help for a finding that `flags` fix.
fn ways_to_fix(source: &Source, catalog: &str, flags: &str) -> Vec<String> {
    let in_code = "or call `protect(server)` with the same options in the server's own Python or TypeScript";
    let in_code = matches!(source, Source::Live(..)).then(|| in_code.to_owned());
    [fix_command(source, catalog, flags)].into_iter().chain(in_code).collect()
}

/// The command that applies `flags` to this source, safe to paste into a shell.
fn fix_command(source: &Source, catalog: &str, flags: &str) -> String {
    match source {
        Source::Stdin => format!("schemacap rewrite {flags}"),
        Source::File(_) => {
            let name = source.name();
            let name = if name.starts_with('-') { format!("./{name}") } else { name };
            format!("schemacap rewrite {flags} --beside {}", shell::quoted(&name))
        }
        Source::Live(.., server) => {
            let name = catalog.strip_prefix("<server ").and_then(|name| name.strip_suffix('>')).unwrap_or(catalog);
            let words: Vec<&str> =
                name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
            format!("schemacap proxy --name {} {flags} {server}", shell::quoted(&words.join("-")))
        }
    }
}
