//! Connections over async streams, for a server that runs in this process.

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::task::JoinSet;

use super::connection::{Connection, SERVER_BACKLOG};
use super::framing;

/// The tasks that move the lines of one connection. Dropping it ends them.
pub(crate) struct StreamTasks {
    reading: JoinSet<()>,
    writing: JoinSet<()>,
}

impl StreamTasks {
    pub fn spawn(
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> (Connection, Self) {
        let (ours, Connection { sender, receiver }) = Connection::pair(SERVER_BACKLOG);
        let (mut reading, mut writing) = (JoinSet::new(), JoinSet::new());
        reading.spawn(framing::read(input, sender, std::future::pending));
        // A peer that no longer reads is noticed when its own output ends.
        writing.spawn(async { drop(framing::write(output, receiver).await) });
        (ours, Self { reading, writing })
    }

    /// Waits for the end of the peer's output.
    pub async fn input_ended(&mut self) {
        self.reading.join_next().await;
    }

    pub async fn stop_reading(&mut self) {
        self.reading.shutdown().await;
    }

    /// Once the connection is dropped, waits until all that was sent is written or the peer is gone.
    pub async fn flush(&mut self) {
        self.writing.join_next().await;
    }
}
