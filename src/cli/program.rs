//! The path that starts this command again.

use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;

/// Inside an interpreter, the running executable is the interpreter and not the command.
static SCRIPT: OnceLock<PathBuf> = OnceLock::new();

pub fn set_script(script: PathBuf) {
    SCRIPT.get_or_init(|| script);
}

pub fn path() -> io::Result<PathBuf> {
    SCRIPT.get().map_or_else(std::env::current_exe, std::path::absolute)
}
