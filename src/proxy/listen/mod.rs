//! The proxy as a Streamable HTTP server, with a session of its own for each client.

mod caller;
mod callers;
mod command;
mod handler;
mod hosts;
mod incoming;
mod options;
mod reply;
mod routes;
mod url;

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::{sleep, timeout};

use super::access::Access;
use super::session::Session;
use crate::mcp::runtime;
use crate::{InputError, InputErrorKind, Server};
use callers::Callers;
use handler::Listener;
pub use options::ListenOptions;

const MAX_CONNECTIONS: usize = 4096;
/// Also ends an idle connection, so it is longer than the minute for which reverse proxies keep one.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// After the last call: the time for servers to end, and for the last bytes to leave.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(8);

impl Session {
    /// Serves Streamable HTTP at `/mcp` on `socket`, in front of `server`, until [`Server::interrupt`] is called.
    ///
    /// Each client gets a session with this one's options, and a command is started once for each.
    /// Outside loopback, a command or a URL with a credential needs [`ListenOptions::token`] or [`ListenOptions::no_auth`].
    /// The answer is an exit status: 0 if every call in flight finished, or else 128 plus the signal's number.
    pub fn listen(
        &self,
        server: &Server,
        socket: std::net::TcpListener,
        options: &ListenOptions,
    ) -> Result<i32, InputError> {
        let cannot_listen = |error| InputError::caused_by(InputErrorKind::Io, "the listening socket", error);
        options.check(server, socket.local_addr().map_err(cannot_listen)?)?;
        let work = async {
            socket.set_nonblocking(true).map_err(cannot_listen)?;
            let socket = TcpListener::from_std(socket).map_err(cannot_listen)?;
            let callers = Arc::new(Callers::new(self.for_caller(Access::of_session(), false), server, options)?);
            let (calls, is_draining) = Default::default();
            Ok(serve(Arc::new(Listener { options: options.clone(), callers, calls, is_draining }), socket, server)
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
                // Most likely out of descriptors, which a connection's end will fix.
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
    let _ = timeout(CLOSE_TIMEOUT, async { tokio::join!(listener.callers.close(), closing.closed()) }).await;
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
