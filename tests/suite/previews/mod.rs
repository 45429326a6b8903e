//! Previews of text.

mod logs;
mod pages;
mod truth;
