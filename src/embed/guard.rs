//! The proxy's core inside a server's own process, one request at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::json::Json;
use crate::json::encoding::lossy_utf8;
use crate::mcp::message::Fields;
use crate::proxy::{ProxyOptions, Routed, Session, Survey};
use crate::settings::{Host, Job, Settings};

const INTERNAL_ERROR: &str = r#""answer":{"error":{"code":-32603,"message":"schemacap could not read the request"}}"#;

/// Stands before the handlers of one server, for any number of connections.
pub struct Guard {
    session: Arc<Session>,
    warnings: Arc<Mutex<Vec<String>>>,
    /// Clients' ids would clash, so each request gets one of ours.
    serial: AtomicU64,
}

/// One request on its way to the server's handler and back.
pub struct Exchange {
    session: Arc<Session>,
    warnings: Arc<Mutex<Vec<String>>>,
    id: u64,
    request: String,
    state: State,
}

enum State {
    New,
    /// With the reply to the client's request, if that has come already.
    Surveying(Survey, Option<String>),
    Forwarded,
    Ended,
}

impl Guard {
    /// The requests that a guard must see.
    pub const METHODS: [&str; 4] = ["tools/list", "tools/call", "tasks/get", "tasks/result"];

    /// `options` is a JSON object with the proxy's flags.
    pub fn new(options: &str, host: &dyn Host) -> Result<Self, String> {
        let settings = Settings::from_json(options, &[Job::Protect], host).map_err(|error| error.to_string())?;
        let proxy = ProxyOptions::from_settings(&settings);
        let warnings = Arc::new(Mutex::new(settings.warnings));
        let heard = warnings.clone();
        let session = Session::new(proxy, move |warning| heard.lock().push(warning.to_owned()));
        Ok(Self { session: Arc::new(session.map_err(|error| error.to_string())?), warnings, serial: AtomicU64::new(0) })
    }

    /// `params` is JSON text.
    pub fn begin(&self, method: &str, params: &str) -> Exchange {
        let (id, method) = (self.serial.fetch_add(1, Ordering::Relaxed), Json::string(method).compact());
        let request = format!(r#"{{"jsonrpc":"2.0","id":{id},"method":{method},"params":{params}}}"#);
        Exchange { session: self.session.clone(), warnings: self.warnings.clone(), id, request, state: State::New }
    }
}

impl Exchange {
    /// Takes the server's reply to the last step, as `{"result":…}` or `{"error":…}`, and gives the next step.
    ///
    /// A step is a JSON object with `warnings` and one of these members:
    ///
    /// | Member | The binding |
    /// |---|---|
    /// | `"forward": true` | hands the server the client's own request |
    /// | `"ask": {"method", "params"}` | hands the server this request |
    /// | `"answer": {"result"}` or `{"error"}` | gives the client this, and ends |
    /// | `"pass": true` | gives the client the server's last reply, and ends |
    pub fn step(&mut self, reply: Option<&str>) -> String {
        let reply = reply.unwrap_or_default();
        let action = match std::mem::replace(&mut self.state, State::Ended) {
            State::New => match self.session.survey_for(self.request.as_bytes()) {
                Some(survey) => self.survey(Some(survey), None),
                None => self.route(|session, request| session.from_client(request)),
            },
            State::Surveying(mut survey, held) => self.survey(survey.take(reply).map(|()| survey), held),
            State::Forwarded => match self.session.survey_for_reply(&self.request, reply) {
                Some(survey) => self.survey(Some(survey), Some(reply.to_owned())),
                None => self.reply(reply, true),
            },
            State::Ended => None,
        };
        let warnings = Json::array(self.warnings.lock().drain(..).map(|text| Json::string(&text))).compact();
        format!(r#"{{"warnings":{warnings},{}}}"#, action.as_deref().unwrap_or(INTERNAL_ERROR))
    }

    /// Asks for the next page of the list, and after the last goes on with the client's request.
    fn survey(&mut self, survey: Option<Survey>, held: Option<String>) -> Option<String> {
        let Some((_, request)) = survey.as_ref().and_then(Survey::request) else {
            let Some(reply) = held else { return self.route(|session, request| session.after_survey(request, survey)) };
            self.session.learn(survey);
            return self.reply(&reply, false);
        };
        self.state = State::Surveying(survey?, held);
        excerpt("ask", &request, ["method", "params"])
    }

    fn route(&mut self, by: impl for<'l> FnOnce(&Session, &'l [u8]) -> Routed<'l>) -> Option<String> {
        let Routed { to_server, to_client } = by(&self.session, self.request.as_bytes());
        let Some(request) = to_server else { return excerpt("answer", &to_client?, ["result", "error"]) };
        self.state = State::Forwarded;
        match *request == *self.request.as_bytes() {
            true => Some(r#""forward":true"#.to_owned()),
            false => excerpt("ask", &request, ["method", "params"]),
        }
    }

    fn reply(&self, reply: &str, is_last: bool) -> Option<String> {
        let line = format!(r#"{{"jsonrpc":"2.0","id":{},{}"#, self.id, reply.trim_start().strip_prefix('{')?);
        let for_client = self.session.from_server(line.as_bytes());
        match is_last && *for_client == *line.as_bytes() {
            true => Some(r#""pass":true"#.to_owned()),
            false => excerpt("answer", &for_client, ["result", "error"]),
        }
    }
}

/// A request that was cancelled must not go on waiting in the session.
impl Drop for Exchange {
    fn drop(&mut self) {
        if matches!(self.state, State::Surveying(..) | State::Forwarded) {
            self.reply(r#"{"error":{"code":-32800,"message":"cancelled"}}"#, true);
        }
    }
}

/// The member `name`, holding those of `keys` that the message has.
fn excerpt(name: &str, message: &[u8], keys: [&str; 2]) -> Option<String> {
    let text = lossy_utf8(message);
    let message = Fields::of_object(&text)?;
    let members: Vec<String> =
        keys.iter().filter_map(|key| Some(format!(r#""{key}":{}"#, message.raw(key)?))).collect();
    Some(format!(r#""{name}":{{{}}}"#, members.join(",")))
}
