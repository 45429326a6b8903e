//! The pump between a client and a server that runs in this process, such as one made with rmcp.

use tokio::io::{AsyncRead, AsyncWrite, DuplexStream, duplex};

use super::pump::pump;
use super::session::Session;
use crate::mcp::in_process::StreamTasks;
use crate::mcp::server::Running;

const PIPE_BYTES: usize = 1 << 16;

impl Session {
    /// Stands between a client and a server in this process until either ends, and gives the outcome of `serve`.
    ///
    /// The first argument is the input from the client and the output to it, such as rmcp's `stdio()`. `serve` gets a
    /// pair of the same kind, which rmcp takes as a transport. It needs a Tokio runtime with timers.
    pub async fn protect<Serving: Future>(
        self,
        (input, output): (impl AsyncRead + Send + Unpin + 'static, impl AsyncWrite + Send + Unpin + 'static),
        serve: impl FnOnce((DuplexStream, DuplexStream)) -> Serving,
    ) -> Serving::Output {
        let ((to_server, servers_input), (servers_output, from_server)) = (duplex(PIPE_BYTES), duplex(PIPE_BYTES));
        let (client, mut client_tasks) = StreamTasks::spawn(input, output);
        let (server, server_tasks) = StreamTasks::spawn(from_server, to_server);
        let relay = async {
            pump(self, client, (server, Running::InProcess(server_tasks)), std::future::pending()).await;
            client_tasks.flush().await;
        };
        tokio::join!(serve((servers_input, servers_output)), relay).0
    }
}
