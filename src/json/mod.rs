//! JSON as it was written.
//!
//! `serde_json::Value` respells numbers, refuses lone surrogates and stops at 128 levels, and a
//! tree of `RawValue`s rescans its text once a level. So this module has a reader of its own, and
//! converts to `Value` only where the `jsonschema` crate needs one.

mod children;
pub(crate) mod encoding;
mod fold;
pub(crate) mod pointer;
mod position;
mod reader;
mod scan;
mod text;
mod value;
mod write;

pub(crate) use position::Cursor;
pub(crate) use reader::{Reader, Syntax, SyntaxError};
pub(crate) use text::{Text, escaped_len};
pub(crate) use value::{Json, Member};
pub(crate) use write::{Layout, splice};

/// The deepest nesting of objects and arrays that is read.
pub const MAX_NESTING: usize = 1000;

/// The largest input that is read, in bytes.
pub const MAX_INPUT_BYTES: usize = 256 << 20;

/// Runs one step of a recursion whose depth the input decides, on a new stack segment if need be.
pub(crate) fn recurse<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 8 << 20, step)
}

/// Runs code of other crates, which recurses over `levels` levels without such a guard.
pub(crate) fn with_stack_for<T>(levels: usize, work: impl FnOnce() -> T) -> T {
    let bytes = (levels.min(20_000) + 16) * (48 << 10);
    // WebAssembly's engines end a recursion long before this is used up, and never give memory back.
    let bytes = if cfg!(target_family = "wasm") { bytes.min(8 << 20) } else { bytes };
    stacker::maybe_grow(bytes, bytes * 2, work)
}
