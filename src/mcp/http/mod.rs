//! Streamable HTTP, as a client.

mod body;
mod challenge;
mod client;
mod dispatch;
mod endpoint;
mod events;
mod failure;
mod mirror;
mod network;
mod outgoing;
mod relay;
mod remote;
mod reply;
mod screen;
mod session;
mod sse;
mod unframed;
mod validator;

use std::sync::Arc;

use tokio::sync::oneshot;
use tokio::task::JoinHandle;

pub(crate) use body::{BodyError, read_body};
pub(super) use client::Client;
pub(super) use endpoint::Endpoint;
pub(crate) use failure::Failure;
#[cfg(feature = "cli")]
pub(crate) use failure::SIGN_IN;
pub(crate) use relay::{METADATA_PATH, Relay, Relayed};
pub(crate) use sse::Event;
pub(crate) use validator::Validator;

use super::connection::{Connection, SERVER_BACKLOG};
use remote::Remote;
use screen::Screen;

/// One session with a server. It closes when its input has ended and its calls are answered, or when this is dropped.
pub(crate) struct Task {
    cancel: Option<oneshot::Sender<()>>,
    handle: Option<JoinHandle<()>>,
    screen: Arc<Screen>,
}

impl Task {
    pub(super) fn spawn(client: Client) -> (Connection, Self) {
        let ((ours, theirs), (cancel, cancelled)) = (Connection::pair(SERVER_BACKLOG), oneshot::channel());
        let remote = Arc::new(Remote::new(client, theirs.sender));
        let screen = remote.screen.clone();
        let handle = tokio::spawn(async move {
            tokio::select! {
                () = dispatch::run(&remote, theirs.receiver) => {}
                _ = cancelled => {}
            }
            remote.close().await;
        });
        (ours, Self { cancel: Some(cancel), handle: Some(handle), screen })
    }

    /// For a client that inspects tools and calls none: those with an invalid `x-mcp-header` stay listed.
    pub(super) fn keep_invalid_tools(&self) {
        self.screen.turn_off();
    }

    pub async fn wait(&mut self) {
        if let Some(handle) = &mut self.handle {
            let _ = handle.await;
            self.handle = None;
        }
    }

    /// Drops the requests in flight, and closes the session.
    pub async fn shut_down(&mut self) {
        self.cancel = None;
        self.wait().await;
    }
}
