//! `schemacap rewrite`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::config::Config;
use super::input::{InputFlags, Inputs, Source};
use super::{Failure, Outcome, Status, files, output};
use crate::report::rewrites::rewrite_text;
use crate::{Catalog, Rewritten, report};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: InputFlags,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE", group = "destination")]
    output: Option<PathBuf>,
    /// Replace each file that changes, after saving the original in the cache folder
    #[arg(long, group = "destination")]
    in_place: bool,
    /// Show what would change, and exit 1 if anything would
    #[arg(long, group = "destination")]
    diff: bool,
    /// Write what was dropped where, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, config: &Config) -> Outcome {
    let (limits, options) = (config.settings.limits(), config.settings.rewrite_options());
    let mut inputs = arguments.input.inputs(config)?;
    arguments.validate(&inputs)?;
    let mut tools = Vec::new();
    let mut catalog_errors = Vec::new();
    let mut differs = false;
    inputs.each_within(&limits, |source, catalog| {
        let rewritten = crate::rewrite(&catalog, &limits, &options);
        differs |= arguments.diff && rewritten.is_changed();
        catalog_errors.extend(rewritten.errors.iter().map(|error| (source.name(), error.clone())));
        let outcomes = rewritten.tools.clone();
        arguments.deliver(source, &catalog, rewritten)?;
        tools.extend(outcomes);
        Ok(())
    });
    for (source, error) in &catalog_errors {
        output::say(&format!("error[{}]", error.rule), &format!("{source}: {}", error.message));
    }
    if inputs.status != Status::Failed || !tools.is_empty() {
        output::remark(&rewrite_text(&tools, inputs.skipped));
    }
    if let Some(path) = &arguments.report {
        // An earlier report can be made again; any other file is saved first.
        let write = if is_report(path) { files::write } else { files::replace };
        write(path, report::rewrite_json(&tools, &catalog_errors).as_bytes())?;
    }
    let errors = !catalog_errors.is_empty() || tools.iter().any(|tool| !tool.errors.is_empty());
    Ok(inputs.status.max(Status::attention_if(differs || errors)))
}

impl Arguments {
    fn validate(&self, inputs: &Inputs) -> Outcome<()> {
        if self.in_place && inputs.sources().any(|source| !matches!(source, Source::File(_))) {
            return Err(Failure("--in-place needs a file to replace".into()));
        }
        if !self.in_place && !self.diff && inputs.sources().len() > 1 {
            return Err(Failure("several files need --in-place or --diff".into()));
        }
        let paths =
            inputs.sources().filter_map(|source| if let Source::File(path) = source { Some(path) } else { None });
        let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
        match &self.report {
            Some(report) if paths.chain(&self.output).any(|path| real(path) == real(report)) => {
                Err(Failure::at(report.display(), "--report would overwrite a catalog"))
            }
            _ => Ok(()),
        }
    }

    fn deliver(&self, source: &Source, catalog: &Catalog, rewritten: Rewritten) -> Outcome<()> {
        match (source, &self.output) {
            _ if (self.diff || self.in_place) && !rewritten.is_changed() => Ok(()),
            _ if self.diff => output::data(diff(catalog, rewritten.text())),
            (Source::File(path), _) if self.in_place => files::replace(path, &rewritten.into_bytes()),
            (_, Some(path)) if path.as_os_str() != "-" => files::replace(path, &rewritten.into_bytes()),
            _ => output::data(rewritten.into_bytes()),
        }
    }
}

fn is_report(path: &Path) -> bool {
    let read = || serde_json::from_slice::<serde_json::Value>(&std::fs::read(path).ok()?).ok();
    path.is_file()
        && read().is_some_and(|json| ["version", "proved", "tools"].iter().all(|key| json.get(key).is_some()))
}

fn diff(catalog: &Catalog, new: &str) -> String {
    let name = report::printable(catalog.name());
    // Past the deadline the diff is still right, only longer than it need be.
    let lines = similar::TextDiff::configure().timeout(Duration::from_secs(5)).diff_lines(catalog.text(), new);
    lines.unified_diff().header(&name, &name).to_string()
}
