//! What a job gives to a binding: an [`Output`], or an [`EmbedError`].

use crate::InputError;
use crate::cap::{Capped, OptionsError, StoreError};
use crate::json::Json;
use crate::json::encoding::lossy_utf8;
use crate::settings::SettingsError;

/// What the command writes to its two streams.
#[derive(Debug)]
#[non_exhaustive]
pub struct Output {
    /// The value to return, or `None` if that is the input itself.
    pub json: Option<String>,
    /// What could not be fixed or stored.
    pub warnings: Vec<String>,
}

/// Why a job cannot be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EmbedError {
    /// No job has this name.
    #[error("unknown job `{0}`")]
    UnknownJob(String),
    /// An option cannot be read.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The options cannot be used together.
    #[error(transparent)]
    Options(#[from] OptionsError),
    /// The input cannot be read.
    #[error(transparent)]
    Input(#[from] InputError),
    /// An original cannot be retrieved.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The schema rejects a call. The text is for the model.
    #[error("{0}")]
    InvalidCall(String),
}

/// The text of a JSON string.
pub(super) fn string(json: &str) -> Option<String> {
    Json::parse(Some(json).filter(|json| json.starts_with('"'))?).ok()?.as_str().map(str::to_owned)
}

pub(super) fn not_stored(error: &StoreError) -> String {
    format!("what was cut cannot be retrieved: {error}")
}

impl Output {
    pub(super) fn of_capped(capped: &Capped<'_>, is_text: bool) -> Self {
        let mut warnings: Vec<String> = capped.store_error.iter().map(not_stored).collect();
        if capped.breaks_schema {
            warnings.push("no value that satisfies the output schema fits the limit".into());
        }
        let cut = capped.is_cut.then(|| lossy_utf8(&capped.bytes));
        Self { json: cut.map(|cut| if is_text { Json::string(&cut).compact() } else { cut.into_owned() }), warnings }
    }
}
