//! Images, audio and PDFs, which have limits of their own and count toward no other.
//!
//! [`fit`] brings the media of a result within their [`MediaLimits`], with the help of `image`. [`Media`] then sets
//! their data aside while the rest is measured and cut.

mod aside;
mod block;
mod fitting;
#[cfg(feature = "images")]
mod image;
mod limits;

pub(super) use aside::{Media, describe_binary};
pub(super) use fitting::{fit, without_copies};
pub(crate) use limits::Receiver;
pub(super) use limits::{DEFAULT_MEDIA_BYTES, MediaLimits};
