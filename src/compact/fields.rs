//! Reading a field that SDKs spell in several ways.

use crate::json::Json;

/// The first of `keys` that is set. Python SDKs write the fields that are not set as null.
pub(super) fn given<'v, 'a>(holder: &'v Json<'a>, keys: &[&'static str]) -> Option<(&'static str, &'v Json<'a>)> {
    keys.iter().find_map(|&key| Some((key, holder.get(key).filter(|value| !matches!(value, Json::Null))?)))
}
