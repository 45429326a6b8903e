//! What the Python and npm packages call. All goes in and out as JSON text, so a binding holds no logic.

mod guard;

pub use crate::settings::{Host, LogFile, Native};
pub use guard::{Exchange, Guard};

use crate::cap::{Capper, OutputSchema};
use crate::json::Json;
use crate::json::encoding::lossy_utf8;
use crate::report::json::check_json;
use crate::settings::{Job, Settings};
use crate::{Catalog, Limits};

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
    let (job, work): (_, fn(&str, &mut Settings) -> _) = match job {
        // One set of options may serve both `check` and `rewrite`.
        "check" => (Job::Rewrite, check),
        "rewrite" => (Job::Rewrite, rewrite),
        "cap" => (Job::Cap, cap),
        "retrieve" => (Job::Retrieve, retrieve),
        _ => return Err(format!("unknown job `{job}`")),
    };
    let mut settings = Settings::from_json(options, &[job], host).map_err(|error| error.to_string())?;
    let json = work(input, &mut settings)?;
    Ok(Output { json, warnings: settings.warnings })
}

fn check(tools: &str, options: &mut Settings) -> Result<String, String> {
    let limits = options.limits();
    Ok(check_json(&crate::check(&catalog(tools, &limits, options)?, &limits), 0))
}

fn rewrite(tools: &str, options: &mut Settings) -> Result<String, String> {
    let (limits, widening) = (options.limits(), options.rewrite_options());
    let rewritten = crate::rewrite(&catalog(tools, &limits, options)?, &limits, &widening);
    options.warnings.extend(rewritten.errors.iter().map(|error| format!("{}: {}", error.rule, error.message)));
    for tool in &rewritten.tools {
        let errors = tool.errors.iter().map(|error| format!("{}: {}", error.rule, error.message));
        options.warnings.extend(errors.chain(tool.warning.clone()).map(|cause| format!("`{}`: {cause}", tool.name)));
    }
    Ok(rewritten.text().to_owned())
}

fn catalog(tools: &str, limits: &Limits, options: &mut Settings) -> Result<Catalog, String> {
    let catalog = Catalog::parse("tools", tools).map_err(|error| error.to_string())?;
    options.warnings.extend(limits.idle_globs(&catalog).iter().map(|glob| format!("`{glob}` matches no tool")));
    Ok(catalog)
}

fn cap(result: &str, options: &mut Settings) -> Result<String, String> {
    let mut capper = Capper::new(options.cap_options(Default::default())).map_err(|error| error.to_string())?;
    if let Some(schema) = &options.output_schema {
        let schema = OutputSchema::parse("the output schema", schema.to_string());
        capper = capper.with_output_schema(schema.map_err(|error| error.to_string())?);
    }
    let is_text = options.text;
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

fn retrieve(reference: &str, options: &mut Settings) -> Result<String, String> {
    let (store, query) = (options.store(), options.query());
    let reference = string(reference).ok_or("the reference must be a string")?;
    let found = store.retrieve(&reference, &query).map_err(|error| error.to_string())?;
    Ok(Json::string(&lossy_utf8(&found)).compact())
}

fn string(json: &str) -> Option<String> {
    Json::parse(Some(json).filter(|json| json.starts_with('"'))?).ok()?.as_str().map(str::to_owned)
}
