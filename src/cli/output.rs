//! Data goes to standard output, and everything else to standard error.

use std::io::{self, IsTerminal, Write};

use super::{Failure, Outcome};
use crate::report::printable;

/// A reader that has seen enough and left is no failure.
pub fn data(bytes: impl AsRef<[u8]>) -> Outcome<()> {
    let mut stdout = io::stdout().lock();
    ignore_closed_pipe(stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()))
}

/// Text with colour in it, which old Windows consoles need translated.
pub fn styled(text: &str) -> Outcome<()> {
    ignore_closed_pipe(anstream::AutoStream::always(io::stdout().lock()).write_all(text.as_bytes()))
}

fn ignore_closed_pipe(written: io::Result<()>) -> Outcome<()> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::at("standard output", error)),
        _ => Ok(()),
    }
}

pub fn wants_color() -> bool {
    io::stdout().is_terminal() && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// Text that the library has already made safe to print.
pub fn remark(text: &str) {
    // With standard error gone there is nobody left to tell.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// One line, such as `error: …`.
pub fn say(level: &str, message: &str) {
    remark(&format!("{level}: {}\n", printable(message)));
}
