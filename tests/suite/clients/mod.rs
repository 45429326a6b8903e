//! Clients' files, and the commands that read and edit them.

mod commands;
