//! Reading the body of a request or a reply, up to a limit.

use std::error::Error;

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Body;

type Cause = Box<dyn Error + Send + Sync>;

pub(crate) enum BodyError {
    TooLarge,
    Broken(Cause),
}

/// The whole body, without a byte order mark.
pub(crate) async fn read_body(
    body: impl Body<Data = Bytes, Error: Into<Cause>>,
    max_bytes: usize,
) -> Result<Vec<u8>, BodyError> {
    match Limited::new(body, max_bytes).collect().await {
        Ok(collected) => {
            let bytes = collected.to_bytes();
            Ok(bytes.strip_prefix("\u{FEFF}".as_bytes()).map(<[u8]>::to_vec).unwrap_or_else(|| bytes.into()))
        }
        Err(cause) if cause.is::<LengthLimitError>() => Err(BodyError::TooLarge),
        Err(cause) => Err(BodyError::Broken(cause)),
    }
}
