//! The lines that go to the client.

use std::io::{PipeWriter, Write};
use std::sync::Mutex;

use super::lock;

/// Threads block here while the client is slow, and so stop reading from the server.
pub(super) struct Output(Mutex<Option<PipeWriter>>);

impl Output {
    pub fn new(pipe: PipeWriter) -> Self {
        Self(Mutex::new(Some(pipe)))
    }

    /// In valid JSON a line break can only stand between tokens, where a space means the same.
    pub fn write(&self, mut json: Vec<u8>) {
        json.truncate(json.trim_ascii_end().len());
        if memchr::memchr2(b'\n', b'\r', &json).is_some() {
            json.iter_mut().filter(|byte| matches!(byte, b'\n' | b'\r')).for_each(|byte| *byte = b' ');
        }
        json.push(b'\n');
        let mut pipe = lock(&self.0);
        if pipe.as_mut().is_some_and(|pipe| pipe.write_all(&json).is_err()) {
            *pipe = None;
        }
    }

    pub fn close(&self) {
        *lock(&self.0) = None;
    }
}
