//! The configuration files of clients: finding them, reading their servers, and editing them.
//!
//! [`places`] finds the files. A [`Document`] is one file as a tree of spans, and an [`Entry`] is one server in it.
//! A [`Launch`] is how the client would reach that server, and an [`Offer`] is which of its tools the client would
//! show its model. [`command_line`], [`remote`] and [`allowing`] make the edits of `wrap`. Each has an exact
//! inverse, so an undo needs no saved state.

pub(crate) mod allowing;
pub(crate) mod command_line;
mod document;
mod edit;
mod entry;
mod environment;
mod launch;
pub(crate) mod mentions;
mod offer;
pub(crate) mod permissions;
mod placeholders;
pub(crate) mod places;
pub(crate) mod remote;
mod switches;

pub(crate) use document::{Document, Node};
pub(crate) use entry::{Entry, EntryError, entries};
pub(crate) use launch::{Launch, LaunchError};
pub(crate) use offer::Offer;
pub(crate) use placeholders::placeholders_in;
pub(crate) use places::Place;
pub(crate) use switches::Switches;
