//! Turns a text into a shorter text.
//!
//! A [`text::Previewer`] studies a text once, and then makes previews of any size. `kind` tells which of three
//! treatments suits the text: `log` keeps failures and each kind of message, `table` keeps the header and whole
//! rows, and `page` keeps the start and an outline of the rest. `failure`, `ranking` and `records` also serve
//! the capper, which cuts JSON.

mod blobs;
mod codes;
pub(crate) mod failure;
pub(crate) mod focus;
mod gutter;
mod kind;
mod log;
mod page;
mod pattern;
pub(crate) mod ranking;
pub(crate) mod records;
mod sample;
pub(crate) mod source;
mod spelling;
mod table;
pub(crate) mod text;
mod wanted;
