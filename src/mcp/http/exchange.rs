//! One POST, read until each of its requests has a response.

use std::io::Read;

use ureq::Body;
use ureq::http::{HeaderMap, Response, StatusCode};

use super::events::{Events, is_stream};
use super::failure::Failure;
use super::link::Link;
use super::message::{Fields, Id, Message};
use super::output::Output;
use crate::json::MAX_INPUT_BYTES;

const MAX_ERROR_BYTES: usize = 1 << 20;

pub(super) struct Exchange<'a> {
    /// The requests that have no response yet.
    pub open: Vec<Id>,
    /// `None` for a request of our own, whose reply the client must not see.
    output: Option<&'a Output>,
    /// Sees each `result` before the client can act on it.
    on_result: &'a mut dyn FnMut(&str),
}

impl<'a> Exchange<'a> {
    pub fn new(message: &Message, output: Option<&'a Output>, on_result: &'a mut dyn FnMut(&str)) -> Self {
        Self { open: message.ids.clone(), output, on_result }
    }

    /// `resume` holds the headers that continue a broken stream, in the generation that can.
    /// Returns what is left of the stream, if the reply was one.
    pub fn read(
        &mut self,
        link: &Link,
        response: Response<Body>,
        resume: Option<&HeaderMap>,
    ) -> Result<Option<Events>, Failure> {
        if !is_stream(&response) {
            self.pass(body(response, MAX_INPUT_BYTES)?)?;
            return if self.open.is_empty() { Ok(None) } else { Err(Failure::NoResponse) };
        }
        let mut events = Events::new(response);
        while !self.open.is_empty() {
            let failure = match events.next() {
                Ok(Some(message)) => {
                    self.pass(message)?;
                    continue;
                }
                Ok(None) => Failure::NoResponse,
                Err(Failure::TooLarge) => return Err(Failure::TooLarge),
                Err(failure) => failure,
            };
            if !resume.is_some_and(|headers| events.last_id().is_some() && events.reconnect(link, headers.clone())) {
                return Err(failure);
            }
        }
        Ok(Some(events))
    }

    /// Hands one message or batch to the client. Other text is dropped.
    pub fn pass(&mut self, message: Vec<u8>) -> Result<(), Failure> {
        let text = String::from_utf8_lossy(&message);
        let each = Fields::each(&text);
        for response in each.iter().filter(|one| one.is_response()) {
            match response.id("id") {
                Some(id) => {
                    if let Some(place) = self.open.iter().position(|open| *open == id) {
                        self.open.remove(place);
                        response.raw("result").into_iter().for_each(&mut *self.on_result);
                    }
                }
                // Without an id the client could not tell which request has failed.
                None if each.len() == 1 && !self.open.is_empty() => {
                    return Err(match response.error() {
                        Some(error) => Failure::Status(StatusCode::OK, Some(error.to_owned())),
                        None => Failure::NoResponse,
                    });
                }
                None => {}
            }
        }
        let is_rpc = each.iter().any(|one| one.is_response() || one.raw("method").is_some());
        if let Some(output) = self.output.filter(|_| is_rpc) {
            output.write(message);
        }
        Ok(())
    }
}

/// Posts `message`, and fails unless the status is a success.
pub(super) fn post(link: &Link, headers: HeaderMap, message: &Message) -> Result<Response<Body>, Failure> {
    let response = link.post(headers, &message.body)?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let body = body(response, MAX_ERROR_BYTES).unwrap_or_default();
    let error = Fields::each(&String::from_utf8_lossy(&body)).iter().find_map(Fields::error).map(str::to_owned);
    Err(Failure::Status(status, error))
}

/// Reads the reply to a request of our own, and returns its result.
pub(super) fn result_of(
    link: &Link,
    message: &Message,
    response: Response<Body>,
    resume: Option<&HeaderMap>,
) -> Result<String, Failure> {
    let mut result = None;
    Exchange::new(message, None, &mut |text| result = Some(text.to_owned())).read(link, response, resume)?;
    result.ok_or(Failure::NoResponse)
}

fn body(response: Response<Body>, limit: usize) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    response.into_body().into_reader().take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.starts_with("\u{FEFF}".as_bytes()) {
        bytes.drain(..3);
    }
    if bytes.len() > limit { Err(Failure::TooLarge) } else { Ok(bytes) }
}
