//! One connection to the server, which another thread can cut.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

use ureq::http::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use ureq::http::{HeaderMap, HeaderValue, Method, Request, Response};
use ureq::{Agent, AsSendBody, Body};

use super::failure::Failure;
use super::{Endpoint, lock};

const MAX_REDIRECTS: usize = 5;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Link {
    // An agent of its own, because shutting one down is the only way to interrupt a blocked read.
    agent: Agent,
    endpoint: Endpoint,
    cut: Mutex<bool>,
    changed: Condvar,
}

impl Link {
    /// `timeout` bounds each whole request. A tool may run for hours, so calls have none.
    pub fn new(endpoint: &Endpoint, timeout: Option<Duration>) -> Self {
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("schemacap/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(timeout);
        if endpoint.address.is_loopback() {
            config = config.proxy(None);
        }
        Self { agent: config.build().into(), endpoint: endpoint.clone(), cut: false.into(), changed: Condvar::new() }
    }

    pub fn post(&self, mut headers: HeaderMap, body: &[u8]) -> Result<Response<Body>, Failure> {
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        self.send(&Method::POST, &headers, body)
    }

    pub fn get(&self, mut headers: HeaderMap) -> Result<Response<Body>, Failure> {
        headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
        self.send(&Method::GET, &headers, ())
    }

    pub fn delete(&self, headers: &HeaderMap) -> Result<Response<Body>, Failure> {
        self.send(&Method::DELETE, headers, ())
    }

    fn send(&self, method: &Method, own: &HeaderMap, body: impl AsSendBody + Copy) -> Result<Response<Body>, Failure> {
        let mut address = self.endpoint.address.clone();
        for _ in 0..=MAX_REDIRECTS {
            let given = self.endpoint.headers.iter().filter(|(name, _)| !own.contains_key(*name));
            let request = Request::builder().method(method).uri(address.uri());
            let request = given.chain(own).fold(request, |request, (name, value)| request.header(name, value));
            let response = self.agent.run(request.body(body).map_err(ureq::Error::from)?)?;
            // The other redirects turn a POST into a GET.
            if !matches!(response.status().as_u16(), 307 | 308) {
                return Ok(response);
            }
            let location = response.headers().get(LOCATION).and_then(|location| location.to_str().ok());
            address = location.and_then(|location| address.follow(location)).ok_or(Failure::Elsewhere)?;
        }
        Err(ureq::Error::TooManyRedirects.into())
    }

    /// Fails the request in progress and every later one.
    pub fn cut(&self) {
        *lock(&self.cut) = true;
        self.changed.notify_all();
        self.agent.clone().shutdown();
    }

    pub fn is_cut(&self) -> bool {
        *lock(&self.cut)
    }

    /// Waits, and says whether the link is still whole.
    pub fn pause(&self, time: Duration) -> bool {
        self.changed.wait_timeout_while(lock(&self.cut), time, |cut| !*cut).is_ok_and(|(cut, _)| !*cut)
    }
}
