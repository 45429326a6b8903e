//! Runs the steps of a [`Transit`] that wait or block, for the transports that have a runtime.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::session::Session;
use super::transit::{Delivery, OwnRequest, Step, Transit};

/// How long the server gets for all the pages of a list of our own.
const LIST_TIMEOUT: Duration = Duration::from_secs(30);

/// A filter or an image may take much memory, so few are worked on at once in the whole process.
static BLOCKING: Semaphore = Semaphore::const_new(4);

/// Advances `transit` past any list that it needs. `ask` sends a request to the server, and gives the reply.
pub(super) async fn list<F: Future<Output = Option<String>>>(
    session: &Session,
    transit: &mut Transit,
    mut ask: impl FnMut(OwnRequest) -> F,
) -> Step {
    // Lines take turns, so that one list serves all that wait.
    let _turn = session.permits.listing.lock().await;
    transit.restart();
    let (deadline, mut reply) = (Instant::now() + LIST_TIMEOUT, None);
    loop {
        match transit.advance(session, reply.as_deref()) {
            Step::Ask(request) => reply = timeout_at(deadline, ask(request)).await.ok().flatten(),
            step => return step,
        }
    }
}

/// Ends a transit whose last step was `step`, off the runtime's thread if that step says so.
pub(super) async fn finish(session: &Arc<Session>, mut transit: Transit, step: Step) -> Delivery {
    if let Step::Done(delivery) = step {
        return delivery;
    }
    let permits = (session.permits.blocking.clone().acquire_owned().await, BLOCKING.acquire().await);
    let session = session.clone();
    let work = move || {
        // The work goes on if the client leaves, so its permits end only here.
        let _permits = permits;
        transit.advance(&session, None)
    };
    match tokio::task::spawn_blocking(work).await {
        Ok(Step::Done(delivery)) => delivery,
        _ => Delivery::default(),
    }
}
