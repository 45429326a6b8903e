//! Messages to and from a peer, whatever carries them.

use tokio::sync::mpsc::{self, Receiver, Sender};

/// Messages that may wait for a server, so that the client is seen to leave even if the server does not read.
pub(super) const SERVER_BACKLOG: usize = 16;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Frame {
    /// A message or a batch, with its line end if it had one. It need not be JSON.
    Message(Vec<u8>),
    /// A piece of a line that is too long to hold. The last piece has the line end.
    Fragment(Vec<u8>),
}

impl Frame {
    pub fn bytes(&self) -> &[u8] {
        let (Self::Message(bytes) | Self::Fragment(bytes)) = self;
        bytes
    }

    /// Whether more of the same line follows.
    pub fn is_continued(&self) -> bool {
        matches!(self, Self::Fragment(bytes) if !bytes.ends_with(b"\n"))
    }
}

/// Both channels are bounded, so a slow reader slows its writer. Dropping `sender` ends the peer's input.
pub(crate) struct Connection {
    pub sender: Sender<Frame>,
    pub receiver: Receiver<Frame>,
}

impl Connection {
    /// Our end and the transport's. `backlog` frames may wait for the peer.
    pub fn pair(backlog: usize) -> (Self, Self) {
        let ((sender, outgoing), (incoming, receiver)) = (mpsc::channel(backlog), mpsc::channel(1));
        (Self { sender, receiver }, Self { sender: incoming, receiver: outgoing })
    }
}
