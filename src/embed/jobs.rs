//! The packages' functions. Each takes JSON and gives JSON, or `None` where the answer is the input itself.

use super::output::{EmbedError, Output, not_stored, string};
use crate::calls::{InputSchema, Judgement};
use crate::cap::{Capper, OutputSchema};
use crate::compact::{CompactOptions, Log, View};
use crate::json::Json;
use crate::json::encoding::lossy_utf8;
use crate::report::json::check_json;
use crate::settings::Settings;
use crate::{Catalog, InputError, Limits};

pub(super) type Answer = Result<Option<String>, EmbedError>;

pub(super) fn check(tools: &str, settings: &mut Settings) -> Answer {
    let limits = settings.limits();
    Ok(Some(check_json(&crate::check(&catalog(tools, &limits, settings)?, &limits), 0)))
}

pub(super) fn rewrite(tools: &str, settings: &mut Settings) -> Answer {
    let (limits, widening) = (settings.limits(), settings.rewrite_options());
    let rewritten = crate::rewrite(&catalog(tools, &limits, settings)?, &limits, &widening);
    settings.warnings.extend(rewritten.errors.iter().map(|error| format!("{}: {}", error.rule, error.message)));
    for tool in &rewritten.tools {
        let errors = tool.errors.iter().map(|error| format!("{}: {}", error.rule, error.message));
        settings.warnings.extend(errors.chain(tool.warning.clone()).map(|cause| format!("`{}`: {cause}", tool.name)));
    }
    Ok(Some(rewritten.text().to_owned()))
}

fn catalog(tools: &str, limits: &Limits, settings: &mut Settings) -> Result<Catalog, InputError> {
    let catalog = Catalog::parse("tools", tools)?;
    settings.warnings.extend(limits.idle_globs(&catalog).iter().map(|glob| format!("`{glob}` matches no tool")));
    Ok(catalog)
}

pub(super) fn cap(result: &str, settings: &mut Settings) -> Answer {
    let mut capper = Capper::new(settings.cap_options(Default::default()))?;
    if let Some(schema) = &settings.output_schema {
        capper = capper.with_output_schema(OutputSchema::parse("the output schema", schema.to_string())?);
    }
    let output = match (string(result), settings.text) {
        (None, Some(true)) => {
            return Err(InputError::new("result", "with the option `text`, it must be a string").into());
        }
        (None, _) | (_, Some(false)) => Output::of_capped(&capper.cap_json("result", result.as_bytes())?, false),
        (Some(text), _) => Output::of_capped(&capper.cap_text(text.as_bytes()), true),
    };
    settings.warnings.extend(output.warnings);
    Ok(output.json)
}

pub(super) fn retrieve(reference: &str, settings: &mut Settings) -> Answer {
    let reference = string(reference).ok_or_else(|| InputError::new("reference", "it must be a string"))?;
    let found = settings.store().retrieve(&reference, &settings.query())?;
    Ok(Some(Json::string(&lossy_utf8(&found)).compact()))
}

pub(super) fn compact(log: &str, settings: &mut Settings) -> Answer {
    let options = settings.compact_options();
    Ok(Some(view_json(&Log::parse("messages", log)?.compact(&options)?, &options, &mut settings.warnings)))
}

/// Gives `{"view", "key", "unchanged"}`. `key` says where a request has its messages. For each of those, `unchanged`
/// has its index in the log or null, so that a binding can give back the caller's own objects.
pub(super) fn view_json(view: &View, options: &CompactOptions, warnings: &mut Vec<String>) -> String {
    warnings.extend(view.store_error.iter().map(not_stored).chain(view.excess(options)));
    let (key, unchanged) = (serde_json::json!(view.list_key), serde_json::json!(view.unchanged));
    format!(r#"{{"view":{},"key":{key},"unchanged":{unchanged}}}"#, lossy_utf8(&view.bytes))
}

/// Takes `[arguments, schema]`.
pub(super) fn repair(call: &str, _: &mut Settings) -> Answer {
    let call = Json::parse(call).map_err(|error| InputError::new("arguments", error.describe(call)))?;
    let [arguments, schema] = call.items() else { return Err(InputError::new("schema", "it is missing").into()) };
    match InputSchema::parse("schema", schema.compact())?.judge(&arguments.compact()) {
        Judgement::Valid => Ok(None),
        Judgement::Repaired(arguments) => Ok(Some(arguments)),
        Judgement::Invalid(cause) => Err(EmbedError::InvalidCall(cause)),
    }
}
