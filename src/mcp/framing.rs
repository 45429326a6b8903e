//! One message to a line.

use std::io::{self, BufRead, Read};

use crate::json::MAX_INPUT_BYTES;

/// What a read left in the buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Frame {
    /// A line with its end, or the last bytes of the input.
    Line,
    /// The start of a line that is too long to hold.
    Start,
    End,
}

pub(crate) fn read(input: &mut dyn BufRead, buffer: &mut Vec<u8>) -> Frame {
    buffer.clear();
    // One large message must not cost its memory for the rest of the session.
    buffer.shrink_to(4 << 20);
    match input.take(MAX_INPUT_BYTES as u64).read_until(b'\n', buffer) {
        Ok(0) | Err(_) => Frame::End,
        Ok(MAX_INPUT_BYTES) if !buffer.ends_with(b"\n") => Frame::Start,
        Ok(_) => Frame::Line,
    }
}

/// Copies `start` and the rest of its line.
pub(crate) fn pass_long_line(
    start: &mut Vec<u8>,
    input: &mut dyn BufRead,
    output: &mut dyn io::Write,
) -> io::Result<()> {
    output.write_all(start)?;
    loop {
        let frame = read(input, start);
        output.write_all(start)?;
        if frame != Frame::Start {
            return output.flush();
        }
    }
}
