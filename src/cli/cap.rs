//! `schemacap cap`.

use std::io::IsTerminal;
use std::path::PathBuf;

use super::config::Config;
use super::source::Source;
use super::{Failure, Outcome, Status, output};
use crate::cap::{Capper, OutputSchema};
use crate::{Catalog, InputErrorKind};

#[derive(clap::Args)]
pub struct Arguments {
    /// A tool result, its JSON-RPC reply or other JSON; `-` or nothing reads standard input
    file: Option<PathBuf>,
    /// The tool's output schema, which `structuredContent` must go on satisfying
    #[arg(long, value_name = "FILE", conflicts_with = "text")]
    output_schema: Option<PathBuf>,
    /// The tool whose schema to take, if --output-schema is a catalog
    #[arg(long, value_name = "NAME", requires = "output_schema")]
    tool: Option<String>,
}

pub fn run(arguments: &Arguments, config: &Config) -> Outcome {
    let mut capper = Capper::new(config.settings.cap_options(Default::default()))?;
    if let Some(source) = arguments.output_schema.clone().map(Source::File) {
        let (name, bytes) = (source.name(), source.read()?);
        capper = capper.with_output_schema(match &arguments.tool {
            Some(tool) => OutputSchema::of_tool(&Catalog::parse(&name, bytes)?, tool)?,
            None => OutputSchema::parse(&name, bytes).map_err(|error| {
                let flag = if error.kind == InputErrorKind::Ambiguous { " with --tool" } else { "" };
                Failure(format!("{error}{flag}"))
            })?,
        });
    }
    let source = Source::of(arguments.file.as_deref(), "a file with a tool result")?;
    let input = source.read()?;
    let capped = match config.settings.text == Some(true) {
        true => capper.cap_text(&input),
        false => capper
            .cap_json(&source.name(), &input)
            .map_err(|error| Failure(format!("{error}; for plain text use --text")))?,
    };
    output::data(&capped.bytes)?;
    // In a pipe, a line end would count against the limit.
    if !capped.bytes.ends_with(b"\n") && std::io::stdout().is_terminal() {
        output::data("\n")?;
    }
    if let Some(error) = &capped.store_error {
        output::say("warning", &format!("what was cut cannot be retrieved: {error}"));
    }
    if capped.breaks_schema {
        output::say("error", &format!("{}: no value that satisfies the output schema fits the limit", source.name()));
    }
    Ok(Status::attention_if(capped.breaks_schema))
}
