//! What an agent loop uses: compact views, and the entry of the packages.

mod agents;
mod compacting;
mod conversations;
mod embedding;
mod rust_page;
