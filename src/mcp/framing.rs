//! One message to a line, over streams that block and streams that do not.

use std::io::{BufRead, ErrorKind, Write};

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc::{Receiver, Sender};

use super::connection::Frame;
use crate::json::MAX_INPUT_BYTES;

pub(super) const BUFFER_BYTES: usize = 256 << 10;

/// Splits a stream into frames of at most `limit` bytes.
struct Decoder {
    limit: usize,
    line: Vec<u8>,
    is_oversized: bool,
}

impl Decoder {
    fn new(limit: usize) -> Self {
        Self { limit, line: Vec::new(), is_oversized: false }
    }

    /// How much of `input` was used, and the frame that this completed. Empty input is the end of the stream.
    fn decode(&mut self, input: &[u8]) -> (usize, Option<Frame>) {
        let fitting = &input[..input.len().min(self.limit - self.line.len())];
        let end = memchr::memchr(b'\n', fitting).map(|at| at + 1);
        let used = end.unwrap_or(fitting.len());
        self.line.extend_from_slice(&fitting[..used]);
        let is_full = end.is_none() && self.line.len() == self.limit;
        if self.line.is_empty() || !(end.is_some() || is_full || input.is_empty()) {
            return (used, None);
        }
        let is_fragment = std::mem::replace(&mut self.is_oversized, is_full) || is_full;
        let line = std::mem::take(&mut self.line);
        (used, Some(if is_fragment { Frame::Fragment(line) } else { Frame::Message(line) }))
    }
}

/// Keeps a message off the line of one that a dying server left unfinished.
#[derive(Default)]
struct Encoder {
    is_mid_line: bool,
}

impl Encoder {
    fn separator(&mut self, frame: &Frame) -> &'static [u8] {
        let was_mid_line = std::mem::replace(&mut self.is_mid_line, !frame.bytes().ends_with(b"\n"));
        if was_mid_line && matches!(frame, Frame::Message(_)) { b"\n" } else { b"" }
    }
}

/// Reads until the input ends or fails, or nobody receives. A read that `give_up` outruns counts as the end.
pub(super) async fn read<F: Future<Output = ()>>(
    input: impl AsyncRead + Unpin,
    frames: Sender<Frame>,
    mut give_up: impl FnMut() -> F,
) {
    let (mut input, mut decoder) = (BufReader::with_capacity(BUFFER_BYTES, input), Decoder::new(MAX_INPUT_BYTES));
    loop {
        let (used, frame) = decoder.decode(tokio::select! {
            biased;
            bytes = input.fill_buf() => bytes.unwrap_or_default(),
            () = give_up() => &[],
        });
        input.consume(used);
        if let Some(frame) = frame
            && frames.send(frame).await.is_err()
        {
            return;
        }
        if used == 0 {
            return;
        }
    }
}

pub(super) fn read_blocking(mut input: impl BufRead, frames: &Sender<Frame>) {
    let mut decoder = Decoder::new(MAX_INPUT_BYTES);
    loop {
        let (used, frame) = match input.fill_buf() {
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            bytes => decoder.decode(bytes.unwrap_or_default()),
        };
        input.consume(used);
        if frame.is_some_and(|frame| frames.blocking_send(frame).is_err()) || used == 0 {
            return;
        }
    }
}

/// Writes until the frames end or the output fails.
pub(super) async fn write(mut output: impl AsyncWrite + Unpin, mut frames: Receiver<Frame>) -> std::io::Result<()> {
    let mut encoder = Encoder::default();
    while let Some(frame) = frames.recv().await {
        output.write_all(encoder.separator(&frame)).await?;
        output.write_all(frame.bytes()).await?;
        output.flush().await?;
    }
    Ok(())
}

pub(super) fn write_blocking(mut output: impl Write, mut frames: Receiver<Frame>) -> std::io::Result<()> {
    let mut encoder = Encoder::default();
    while let Some(frame) = frames.blocking_recv() {
        output.write_all(encoder.separator(&frame))?;
        output.write_all(frame.bytes())?;
        output.flush()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_comes_in_fragments_however_the_reads_fall() {
        let (message, fragment) = (|text: &str| Frame::Message(text.into()), |text: &str| Frame::Fragment(text.into()));
        for size in 1..20 {
            let (mut decoder, mut frames) = (Decoder::new(4), Vec::new());
            for mut chunk in b"abc\n123456789\n\nz".chunks(size) {
                while !chunk.is_empty() {
                    let (used, frame) = decoder.decode(chunk);
                    frames.extend(frame);
                    chunk = &chunk[used..];
                }
            }
            frames.extend(decoder.decode(b"").1);
            let long = ["1234", "5678", "9\n"].map(fragment);
            assert!(frames[0] == message("abc\n") && frames[1..4] == long, "{frames:?}");
            assert_eq!(frames[4..], [message("\n"), message("z")]);
        }
    }
}
