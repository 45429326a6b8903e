//! What the Python and npm packages call. All goes in and out as JSON text, so a binding holds no logic.

mod guard;
mod options;

use std::io;
use std::path::Path;

pub use guard::{Exchange, Guard};

use crate::cap::{Capper, Store};
use crate::json::Json;
use crate::json::encoding::lossy_utf8;
use crate::report::json::check_json;
use crate::{Catalog, Limits};
use options::Options;

/// What WebAssembly has to ask of the program around it.
pub trait Host {
    /// The store in `folder`, or else the user's.
    fn store(&self, folder: Option<&Path>) -> Store;
    /// The content of a profile's file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
}

/// The host of a process that has a file system.
pub struct Native;

impl Host for Native {
    fn store(&self, folder: Option<&Path>) -> Store {
        folder.map_or_else(Store::in_user_cache, Store::at)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        std::fs::read(path)
    }
}

/// What the command writes to its two streams.
#[derive(Debug)]
#[non_exhaustive]
pub struct Output {
    /// The value to return.
    pub json: String,
    /// What could not be mended or stored.
    pub warnings: Vec<String>,
}

/// Runs `check` or `rewrite` on tools, `cap` on a result, or `retrieve` on a reference.
pub fn run(job: &str, input: &str, options: &str, host: &dyn Host) -> Result<Output, String> {
    let mut options = Options::parse(options, host)?;
    let json = match job {
        "check" => check(input, &mut options),
        "rewrite" => rewrite(input, &mut options),
        "cap" => cap(input, &mut options),
        "retrieve" => retrieve(input, &mut options),
        _ => Err(format!("unknown job `{job}`")),
    }?;
    Ok(Output { json, warnings: options.warnings })
}

fn check(tools: &str, options: &mut Options<'_>) -> Result<String, String> {
    let limits = options.limits()?;
    // One set of options may serve both jobs.
    options.widening()?;
    options.refuse_unread()?;
    Ok(check_json(&crate::check(&catalog(tools, &limits, options)?, &limits), 0))
}

fn rewrite(tools: &str, options: &mut Options<'_>) -> Result<String, String> {
    let (limits, widening) = (options.limits()?, options.widening()?);
    options.refuse_unread()?;
    let rewritten = crate::rewrite(&catalog(tools, &limits, options)?, &limits, &widening);
    options.warnings.extend(rewritten.errors.iter().map(|error| format!("{}: {}", error.rule, error.message)));
    for tool in &rewritten.tools {
        let errors = tool.errors.iter().map(|error| format!("{}: {}", error.rule, error.message));
        options.warnings.extend(errors.chain(tool.warning.clone()).map(|cause| format!("`{}`: {cause}", tool.name)));
    }
    Ok(rewritten.text().to_owned())
}

fn catalog(tools: &str, limits: &Limits, options: &mut Options<'_>) -> Result<Catalog, String> {
    let catalog = Catalog::parse("tools", tools).map_err(|error| error.to_string())?;
    options.warnings.extend(limits.idle_globs(&catalog).iter().map(|glob| format!("`{glob}` matches no tool")));
    Ok(catalog)
}

fn cap(result: &str, options: &mut Options<'_>) -> Result<String, String> {
    let mut capping = options.capping(Default::default())?;
    capping.retrieve_tool = options.take("retrieve_tool")?;
    let (is_text, schema) = (options.take("text")?, options.output_schema()?);
    options.refuse_unread()?;
    let mut capper = Capper::new(capping).map_err(|error| error.to_string())?;
    if let Some(schema) = schema {
        capper = capper.with_output_schema(schema);
    }
    let text = string(result);
    if is_text == Some(true) && text.is_none() {
        return Err("with the option `text`, the result must be a string".into());
    }
    let text = text.filter(|_| is_text != Some(false));
    let capped = match &text {
        Some(text) => capper.cap_text(text.as_bytes()),
        None => capper.cap_json("result", result.as_bytes()).map_err(|error| error.to_string())?,
    };
    options
        .warnings
        .extend(capped.store_error.iter().map(|error| format!("what was cut cannot be retrieved: {error}")));
    if capped.breaks_schema {
        options.warnings.push("no value that satisfies the output schema fits the limit".into());
    }
    Ok(match (capped.is_cut, text.is_some()) {
        (false, _) => result.to_owned(),
        (true, true) => Json::string(&lossy_utf8(&capped.bytes)).compact(),
        (true, false) => lossy_utf8(&capped.bytes).into_owned(),
    })
}

fn retrieve(reference: &str, options: &mut Options<'_>) -> Result<String, String> {
    let (store, query) = (options.store()?, options.query()?);
    options.refuse_unread()?;
    let reference = string(reference).ok_or("the reference must be a string")?;
    let found = store.retrieve(&reference, &query).map_err(|error| error.to_string())?;
    Ok(Json::string(&lossy_utf8(&found)).compact())
}

fn string(json: &str) -> Option<String> {
    Json::parse(Some(json).filter(|json| json.starts_with('"'))?).ok()?.as_str().map(str::to_owned)
}
