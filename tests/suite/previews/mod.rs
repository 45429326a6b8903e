//! Previews of text.

mod logs;
