//! Calls that run a jq filter wait for it off the runtime's thread, so that they hold up nothing else.

use std::borrow::Cow;
use std::sync::Arc;

use memchr::memmem;
use tokio::sync::Semaphore;

use super::survey::Survey;
use super::{Routed, Session};
use crate::cap::tool;
use crate::json::encoding::lossy_utf8;
use crate::mcp::message::Fields;

/// Each filter may take much memory, so few run at once in the whole process.
static TURNS: Semaphore = Semaphore::const_new(4);

/// The filters that one client may run at once, which leaves turns for the others.
pub(super) struct Turns(Arc<Semaphore>);

impl Default for Turns {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(2)))
    }
}

impl Session {
    pub(super) fn runs_filter(&self, line: &[u8]) -> bool {
        let has_filter = |message: &Fields<'_>| {
            let params =
                message.fields("params").filter(|_| message.string("method").as_deref() == Some("tools/call"))?;
            params.string("name").filter(|name| self.is_own_tool(name))?;
            tool::argument(&params.json("arguments")?, "jq")
        };
        // Most lines need not be read. The name may be written with escapes.
        [&b"\"jq\""[..], br"\u006", br"\u0071"].iter().any(|sign| memmem::find(line, sign).is_some())
            && Fields::of_line(&lossy_utf8(line))
                .is_some_and(|(each, _)| each.iter().any(|one| has_filter(one).is_some()))
    }
}

/// Routes a line for which [`Session::runs_filter`] holds. `survey` is for [`Session::after_survey`], if one was made.
pub(super) async fn route<H: AsRef<Session> + Send + Sync + 'static>(
    holder: Arc<H>,
    line: Vec<u8>,
    survey: Option<Option<Survey>>,
) -> Routed<'static> {
    let own_turns = (*holder).as_ref().retriever.turns.0.clone();
    let turns = (own_turns.acquire_owned().await, TURNS.acquire().await);
    let work = move || {
        // The filter goes on if the client leaves, so its turn ends only here.
        let _turns = turns;
        let session = (*holder).as_ref();
        let routed = match survey {
            Some(survey) => session.after_survey(&line, survey),
            None => session.from_client(&line),
        };
        Routed { to_server: routed.to_server.map(|line| Cow::Owned(line.into_owned())), to_client: routed.to_client }
    };
    tokio::task::spawn_blocking(work).await.unwrap_or(Routed { to_server: None, to_client: None })
}
