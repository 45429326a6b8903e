//! `schemacap check`.

use schemacap::{Checked, report, unstable};

use super::config::Config;
use super::flags::SchemaFlags;
use super::input::{InputFlags, Source};
use super::{Outcome, Status, output};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: InputFlags,
    /// The form of the report
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
    #[command(flatten)]
    schema: SchemaFlags,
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
    let limits = arguments.schema.limits(config)?;
    let mut inputs = arguments.input.inputs(config)?;
    let mut all = Checked::default();
    inputs.each(|source, catalog| {
        let checked = schemacap::check(&catalog, &limits);
        if arguments.format == Format::Text {
            let color = output::wants_color();
            output::styled(&unstable::findings_text(&catalog, &checked.findings, &fix_target(source), color))?;
        }
        all.extend(checked);
        Ok(())
    });
    match arguments.format {
        // "0 tools, none over" would read as a pass.
        Format::Text | Format::Github if inputs.status == Status::Failed && all.tools.is_empty() => {}
        Format::Text => {
            output::data(unstable::summary_text(&all, inputs.skipped))?;
            if limits.profiles.len() > 1 {
                output::data(format!("\n{}", report::providers_text(&all, &limits.profiles)))?;
            }
        }
        Format::Sarif => output::data(report::check_sarif(&all, inputs.status != Status::Failed))?,
        Format::Github => output::data(unstable::check_github(&all, inputs.skipped))?,
        Format::Json => output::data(unstable::check_json(&all, inputs.skipped))?,
    }
    Ok(inputs.status.max(Status::attention_if(all.has_errors())))
}

/// The end of the `rewrite` command that fixes this source, safe to paste into a shell.
fn fix_target(source: &Source) -> String {
    let Source::File(_) = source else { return String::new() };
    let name = source.name();
    let name = if name.starts_with('-') { format!("./{name}") } else { name };
    let plain = |c: char| c.is_alphanumeric() || "/._-+:@".contains(c) || (cfg!(windows) && c == '\\');
    if name.chars().all(plain) {
        format!("--in-place {name}")
    } else {
        format!("--in-place '{}'", name.replace('\'', r"'\''"))
    }
}
