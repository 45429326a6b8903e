//! Every option that commands, `schemacap.toml` and the packages share, declared once.
//!
//! [`Settings`] holds the values. [`OPTIONS`] describes each option as a [`Declaration`]: the [`Form`] of its
//! value, its key in the file and the [`Job`]s that take it. The flags, the file's JSON Schema, the packages' types
//! and the reference in the docs all come from that table. Flags, a file and a package's options are each read into
//! a `Settings`, and [`Settings::update`] lays one over another.

mod apply;
mod declaration;
mod error;
#[cfg(feature = "cli")]
mod file;
mod form;
mod host;
mod options;
mod read;

pub use declaration::{Declaration, Job};
pub use error::SettingsError;
#[cfg(feature = "cli")]
pub(crate) use file::Origin;
pub use form::Form;
#[cfg(feature = "cli")]
pub(crate) use form::{count, duration};
#[cfg(feature = "cli")]
pub(crate) use host::load_profile;
pub use host::{Host, LogFile, Native};
pub use options::OPTIONS;
pub(crate) use options::Settings;
