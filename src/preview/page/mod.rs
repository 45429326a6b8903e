//! The preview of text that is no log and no table: an unbroken first page, and an outline of the rest.
//!
//! `structure` tells what the text is built of, and one scanner for each structure adds its landmarks to an
//! `outline`. `marks` adds the lines that were asked for and failures. `render` shares out an allowance.

mod blocks;
mod changes;
mod document;
mod html;
mod hunks;
mod listing;
mod marks;
mod outline;
mod render;
mod snapshot;
mod structure;

pub(super) use render::Page;
pub(super) use structure::Structure;
