//! What an agent loop uses: compact views, and the entry of the packages.

mod compacting;
mod conversations;
mod embedding;
