//! Clients' files, and the commands that read and edit them.

mod commands;
#[cfg(unix)]
mod habits;
mod wrapping;
