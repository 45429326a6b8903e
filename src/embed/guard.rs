//! The proxy's core inside a server's own process. A [`Guard`] makes an [`Exchange`] of each request.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::cap::OptionsError;
use crate::json::Json;
use crate::json::encoding::lossy_utf8;
use crate::mcp::message::{self, Fields, error_response};
use crate::mcp::protocol::{code, header};
use crate::proxy::{Access, Bounded, Peer, ProxyOptions, Session, Step, Transit};
use crate::settings::{Host, Job, Settings, SettingsError};
use crate::store::{Kind, file_names};

/// A caller who is forgotten loses nothing: its tools are listed again, and its references are in the store.
const MAX_CALLERS: usize = 256;

/// Why the options of a guard cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum GuardError {
    /// One cannot be read.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// They do not work together.
    #[error(transparent)]
    Options(#[from] OptionsError),
}

/// Stands before the handlers of one server, for any number of callers.
pub struct Guard {
    /// The session of the one user of a transport that is not HTTP.
    local: Arc<Session>,
    callers: Mutex<Bounded<Vec<String>, Arc<Session>>>,
    warnings: Arc<Mutex<Vec<String>>>,
    /// Clients' ids would clash, so each request gets one of ours.
    serial: AtomicU64,
}

/// One request on its way to the server's handler and back.
pub struct Exchange {
    session: Arc<Session>,
    identities: Vec<String>,
    warnings: Arc<Mutex<Vec<String>>>,
    id: u64,
    request: String,
    /// The request or its reply, while that is on its way through the session.
    transit: Option<Transit>,
    /// The reply to the request, as long as it is the last that the server gave.
    last_reply: Option<String>,
    is_answered: bool,
}

impl Guard {
    /// The requests that a guard must see.
    pub const METHODS: [&str; 5] = ["tools/list", "tools/call", "tasks/get", "tasks/result", "resources/read"];

    /// `options` is a JSON object with the proxy's flags.
    pub fn new(options: &str, host: &dyn Host) -> Result<Self, GuardError> {
        let settings = Settings::from_json(options, &[Job::Protect], host)?;
        let proxy = ProxyOptions::from_settings(&settings);
        let warnings = Arc::new(Mutex::new(settings.warnings));
        let heard = warnings.clone();
        let session = Session::on_host(proxy, host, move |warning| heard.lock().push(warning.to_owned()))?;
        let (local, callers) = (Arc::new(session.without_notifications()), Mutex::new(Bounded::new(MAX_CALLERS)));
        Ok(Self { local, callers, warnings, serial: AtomicU64::new(0) })
    }

    /// `params` is JSON text. So is `caller`, an object with these members:
    ///
    /// | Member | Holds |
    /// |---|---|
    /// | `headers` | over HTTP, the request's headers as a list of names and values; otherwise null |
    /// | `token` | the access token that the server has verified, if the framework tells it |
    /// | `initialize` | the parameters of the connection's `initialize`, if there was one |
    pub fn begin(&self, method: &str, params: &str, caller: &str) -> Exchange {
        let caller = Fields::of_object(caller);
        let greeting =
            caller.as_ref().and_then(|caller| caller.fields("initialize")).map(|params| Peer::of_greeting(&params));
        let identities = caller.as_ref().map(identities).unwrap_or_default();
        let id = self.serial.fetch_add(1, Ordering::Relaxed);
        let request = message::request(&id.to_string(), method, params);
        Exchange {
            session: self.session_of(&identities),
            identities,
            warnings: self.warnings.clone(),
            id,
            transit: Some(Transit::from_client(request.clone().into_bytes(), greeting)),
            request,
            last_reply: None,
            is_answered: false,
        }
    }

    fn session_of(&self, identities: &Vec<String>) -> Arc<Session> {
        if identities.is_empty() {
            return self.local.clone();
        }
        let mut callers = self.callers.lock();
        let new =
            || Arc::new(self.local.for_caller(Access::Granted(identities.clone()), false).without_notifications());
        let session = callers.remove(identities).unwrap_or_else(new);
        callers.insert(identities, session.clone());
        session
    }
}

/// What an HTTP caller is known by: all its credentials together, and its session. Either one opens its references,
/// since a token may be renewed within a session, and some clients open a session for each call.
fn identities(caller: &Fields<'_>) -> Vec<String> {
    let (headers, token) = (caller.json("headers").filter(Json::is_array), caller.string("token"));
    if headers.is_none() && token.is_none() {
        return Vec::new();
    }
    let values = |name: &str| -> Vec<&str> {
        let pairs = headers
            .iter()
            .flat_map(Json::items)
            .filter_map(|pair| pair.items().first()?.as_str().zip(pair.items().get(1)?.as_str()));
        pairs.filter(|(given, _)| given.eq_ignore_ascii_case(name)).map(|(_, value)| value).collect()
    };
    let credentials: Vec<_> =
        header::CREDENTIALS.into_iter().map(values).chain([Vec::from_iter(token.as_deref())]).collect();
    let session = values(header::SESSION_ID);
    // Callers with neither cannot be told apart, and count as one.
    let has_credentials = session.is_empty() || credentials.iter().any(|values| !values.is_empty());
    let known_by =
        [has_credentials.then(|| format!("{credentials:?}")), session.first().map(|id| format!("session {id}"))];
    known_by.into_iter().flatten().map(|identity| Kind::Text.hash(identity.as_bytes())).collect()
}

impl Exchange {
    /// The names of the store's files that this request would read, unless the store has them. A host that shares
    /// files among its processes fetches them before the first step.
    pub fn missing_files(&self) -> Vec<String> {
        let reference = || {
            let params = Fields::of_object(&self.request)?.fields("params")?;
            params.string("name").filter(|name| self.session.is_own_tool(name))?;
            params.fields("arguments")?.string("ref").filter(|reference| !self.session.serves(reference))
        };
        reference().map(|reference| file_names(&reference, &self.identities)).unwrap_or_default()
    }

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
        let action = self.next_action(reply).unwrap_or_else(|| {
            let failure = self.error("schemacap could not read the request");
            excerpt("answer", failure.as_bytes(), ["result", "error"]).unwrap_or_default()
        });
        let warnings = Json::array(self.warnings.lock().drain(..).map(|text| Json::string(&text))).compact();
        format!(r#"{{"warnings":{warnings},{action}}}"#)
    }

    fn next_action(&mut self, reply: Option<&str>) -> Option<String> {
        self.last_reply = None;
        if self.transit.is_none() {
            let line = format!(r#"{{"jsonrpc":"2.0","id":{},{}"#, self.id, reply?.trim_start().strip_prefix('{')?);
            (self.transit, self.last_reply) = (Some(Transit::from_server(line.clone().into_bytes())), Some(line));
        }
        let delivery = loop {
            match self.transit.as_mut()?.advance(&self.session, reply) {
                Step::Ask(request) => return excerpt("ask", &request.line, ["method", "params"]),
                // The binding has chosen the thread.
                Step::Block => {}
                Step::Done(delivery) => break delivery,
            }
        };
        self.transit = None;
        self.is_answered = delivery.to_server.is_none();
        match (delivery.to_server, delivery.to_client) {
            (Some(request), _) if request == self.request.as_bytes() => Some(r#""forward":true"#.to_owned()),
            (Some(request), _) => excerpt("ask", &request, ["method", "params"]),
            (None, answer) if answer.as_deref()? == self.last_reply.as_deref().unwrap_or_default().as_bytes() => {
                Some(r#""pass":true"#.to_owned())
            }
            (None, answer) => excerpt("answer", &answer?, ["result", "error"]),
        }
    }

    fn error(&self, message: &str) -> String {
        error_response(&self.id.to_string(), code::INTERNAL_ERROR, message)
    }
}

/// A request that was cancelled must not go on waiting in the session.
impl Drop for Exchange {
    fn drop(&mut self) {
        if !self.is_answered {
            self.session.from_server(self.error("cancelled").as_bytes());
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
