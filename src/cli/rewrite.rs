//! `schemacap rewrite`.

use std::path::{Path, PathBuf};

use super::config::Config;
use super::input::{InputFlags, Inputs};
use super::source::Source;
use super::{Failure, Outcome, Status, capped, files, output};
use crate::report::diff::diff_text;
use crate::report::rewrites::rewrite_text;
use crate::{Catalog, Limits, Rewritten, report};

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
    /// Write NAME.capped.EXT beside each catalog that needs a rewrite, and exit 1 if a copy changed; --in-place wins
    #[arg(long, conflicts_with_all = ["output", "diff"])]
    beside: bool,
    /// Show what would change, and exit 1 if anything would
    #[arg(long, group = "destination")]
    diff: bool,
    /// Write what was dropped where, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, config: &Config) -> Outcome {
    let mut inputs = arguments.input.inputs(config)?;
    if arguments.beside {
        inputs.pass_over(capped::is_copy);
    }
    arguments.validate(&inputs)?;
    let (limits, options) = (arguments.limits(config, &inputs), config.settings.rewrite_options().with_losses(true));
    let mut tools = Vec::new();
    let mut catalog_errors = Vec::new();
    let mut differs = false;
    inputs.each_within(&limits, |source, catalog| {
        let rewritten = crate::rewrite(&catalog, &limits, &options);
        catalog_errors.extend(rewritten.errors.iter().map(|error| (source.name(), error.clone())));
        let (outcomes, hidden) = (rewritten.tools.clone(), rewritten.hidden.clone());
        differs |= arguments.deliver(source, &catalog, rewritten)?;
        hidden.iter().for_each(|name| output::say("note", &format!("{}: left out `{name}`", source.name())));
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
        let has_only_files = inputs.sources().all(|source| source.path().is_some());
        if self.in_place && !has_only_files {
            return Err(Failure("--in-place needs a file to replace".into()));
        }
        if self.beside && !has_only_files {
            return Err(Failure("--beside needs a file to write beside".into()));
        }
        if !self.in_place && !self.beside && !self.diff && inputs.sources().len() > 1 {
            return Err(Failure("several files need --beside, --in-place or --diff".into()));
        }
        let catalogs = inputs.sources().filter_map(Source::path);
        let copies = inputs.sources().filter(|_| self.beside).filter_map(Source::path).map(capped::path_of);
        let mut taken = catalogs.map(Path::to_owned).chain(copies).chain(self.output.clone());
        match &self.report {
            Some(report) if taken.any(|path| is_same_file(&path, report)) => {
                Err(Failure::at(report.display(), "--report would overwrite a catalog"))
            }
            _ => Ok(()),
        }
    }

    /// A catalog that is replaced may be the only full copy, so only the command line can remove a tool from it.
    fn limits(&self, config: &Config, inputs: &Inputs) -> Limits {
        let is_output = |path: &Path| self.output.as_ref().is_some_and(|output| is_same_file(path, output));
        let mut limits = config.settings.limits();
        if self.in_place || inputs.sources().filter_map(Source::path).any(is_output) {
            (limits.hide, limits.only) = (config.flags.hide.clone(), config.flags.only.clone());
        }
        limits
    }

    /// Writes or shows the new catalog, and says whether that needs the user's attention.
    fn deliver(&self, source: &Source, catalog: &Catalog, rewritten: Rewritten) -> Outcome<bool> {
        match (source, &self.output) {
            _ if (self.diff || self.in_place) && !rewritten.is_changed() => return Ok(false),
            _ if self.diff => output::data(diff_text(catalog, &rewritten))?,
            (Source::File(path), _) if self.in_place => files::replace(path, &rewritten.into_bytes())?,
            (Source::File(path), _) if self.beside => return capped::update(path, rewritten),
            (_, Some(path)) if path.as_os_str() != "-" => files::replace(path, &rewritten.into_bytes())?,
            _ => output::data(rewritten.into_bytes())?,
        }
        Ok(self.diff)
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    real(a) == real(b)
}

fn is_report(path: &Path) -> bool {
    let read = || serde_json::from_slice::<serde_json::Value>(&std::fs::read(path).ok()?).ok();
    path.is_file()
        && read().is_some_and(|json| ["version", "proved", "tools"].iter().all(|key| json.get(key).is_some()))
}
