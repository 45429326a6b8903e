//! The proxy as a Streamable HTTP server, with a session of its own for each client.

mod clients;
mod command;
mod handler;
mod hosts;
mod incoming;
mod reply;
mod routes;
mod url;

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::{sleep, timeout};

use super::Session;
use crate::mcp::runtime;
use crate::{InputError, Server};
use clients::Clients;

const MAX_CONNECTIONS: usize = 4096;
/// Also ends an idle connection, so it is longer than the minute for which reverse proxies keep one.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// After the last call: the time for servers to end, and for the last bytes to leave.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(8);

/// Whom [`Session::listen`] serves, and how much.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ListenOptions {
    /// Names, without a port, that `Host` and `Origin` may have besides `localhost`.
    pub allowed_hosts: Vec<String>,
    /// The most bytes in a request's body. By default 4 MiB.
    pub max_body_bytes: usize,
    /// The most sessions and stateless credentials at once. By default 256.
    pub max_sessions: usize,
    /// A session with no request or stream open for this long is ended. By default 30 minutes.
    pub idle_timeout: Duration,
    /// How long calls in flight get to finish after an interruption. By default 20 seconds.
    pub drain_timeout: Duration,
}

impl Default for ListenOptions {
    fn default() -> Self {
        Self {
            allowed_hosts: Vec::new(),
            max_body_bytes: 4 << 20,
            max_sessions: 256,
            idle_timeout: Duration::from_secs(30 * 60),
            drain_timeout: Duration::from_secs(20),
        }
    }
}

/// What every request sees.
struct Listener {
    options: ListenOptions,
    clients: Arc<Clients>,
    /// Each call in flight holds a receiver.
    calls: watch::Sender<()>,
    is_draining: AtomicBool,
}

impl Session {
    /// Serves Streamable HTTP at `/mcp` on `socket`, in front of `server`, until [`Server::interrupt`] is called.
    ///
    /// Each client gets a session with this one's options, and a command is started once for each.
    /// The answer is an exit status: 0 if every call in flight finished, or else 128 plus the signal's number.
    pub fn listen(
        &self,
        server: &Server,
        socket: std::net::TcpListener,
        options: &ListenOptions,
    ) -> Result<i32, InputError> {
        let cannot_listen = |error: std::io::Error| InputError::new("the listening socket", error.to_string());
        let work = async {
            socket.set_nonblocking(true).map_err(cannot_listen)?;
            let socket = TcpListener::from_std(socket).map_err(cannot_listen)?;
            let clients = Arc::new(Clients::new(self.for_client(false), server, options)?);
            let (calls, is_draining) = Default::default();
            Ok(serve(Arc::new(Listener { options: options.clone(), clients, calls, is_draining }), socket, server)
                .await)
        };
        runtime::block_on(work, || {}).map_err(cannot_listen)?
    }
}

async fn serve(listener: Arc<Listener>, socket: TcpListener, server: &Server) -> i32 {
    let (router, closing) = (handler::router(listener.clone()), watch::Sender::new(()));
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let accept = async {
        while let Ok(slot) = slots.clone().acquire_owned().await {
            match socket.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(converse(stream, router.clone(), closing.subscribe(), slot))),
                // Most likely out of descriptors, which a connection's end will mend.
                Err(_) => sleep(ACCEPT_PAUSE).await,
            }
        }
        std::future::pending().await
    };
    // Connections are still accepted meanwhile, since a call may need its client's answer to finish.
    let drain = async {
        let status = server.interrupted().await;
        listener.is_draining.store(true, Ordering::Relaxed);
        timeout(listener.options.drain_timeout, listener.calls.closed()).await.map_or(status, |()| 0)
    };
    let status = tokio::select! {
        status = accept => status,
        status = drain => status,
    };
    drop(socket);
    closing.send_replace(());
    let _ = timeout(CLOSE_TIMEOUT, async { tokio::join!(listener.clients.close(), closing.closed()) }).await;
    status
}

/// Serves one connection. If it breaks, the reply in progress is dropped, and that is how a call learns of it.
async fn converse(stream: TcpStream, router: Router, mut closing: watch::Receiver<()>, _slot: OwnedSemaphorePermit) {
    // Events are small, and must not wait for each other. Failing costs only time.
    let _ = stream.set_nodelay(true);
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)));
    tokio::select! {
        _ = &mut connection => return,
        _ = closing.changed() => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}
