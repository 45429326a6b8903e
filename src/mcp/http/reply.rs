//! [`ReplyReader`] reads the reply to one POST until each of its requests has a response.

use reqwest::header::HeaderMap;
use reqwest::{Body, Response, StatusCode};
use tokio::sync::mpsc::Sender;

use super::body::read_body;
use super::challenge;
use super::client::Client;
use super::events::Events;
use super::failure::Failure;
use super::outgoing::{OpenId, Outgoing};
use super::sse::is_stream;
use super::unframed::Unframed;
use crate::json::encoding::lossy_utf8;
use crate::json::{MAX_INPUT_BYTES, splice};
use crate::mcp::connection::Frame;
use crate::mcp::message::{Fields, one_line};

const MAX_ERROR_BYTES: usize = 1 << 20;
/// Somebody waits for this stream, so it is not retried for ever.
const MAX_RESUME_FAILURES: u32 = 5;

/// Sees each `result` before the client can act on it, and may give another in its place.
type OnResult<'a> = &'a mut (dyn FnMut(&str) -> Option<String> + Send);

pub(super) struct ReplyReader<'a> {
    /// The requests that have no response yet.
    pub open: Vec<OpenId>,
    /// `None` for a request of our own, whose reply the client must not see.
    output: Option<&'a Sender<Frame>>,
    on_result: OnResult<'a>,
}

impl<'a> ReplyReader<'a> {
    pub fn new(ids: &[OpenId], output: Option<&'a Sender<Frame>>, on_result: OnResult<'a>) -> Self {
        Self { open: ids.to_vec(), output, on_result }
    }

    /// `resume` holds the headers that continue a broken stream, in the generation that can.
    /// Returns what is left of the stream, if the reply was one.
    pub async fn read(
        &mut self,
        client: &Client,
        response: Response,
        resume: Option<&HeaderMap>,
    ) -> Result<Option<Events>, Failure> {
        if !is_stream(&response) {
            let body = read_body(Body::from(response), MAX_INPUT_BYTES).await?;
            // No single JSON value holds these bytes, so the server has sent a message a line.
            if memchr::memmem::find(&body, b"}\n{").is_some() {
                for line in body.split(|&byte| byte == b'\n') {
                    self.pass(client.endpoint.redact_errors(line.to_vec())).await?;
                }
            } else {
                self.pass(client.endpoint.redact_errors(body)).await?;
            }
            return if self.open.is_empty() { Ok(None) } else { Err(Failure::NoResponse) };
        }
        let mut events = Events::new(Some(response));
        while !self.open.is_empty() {
            let failure = match events.next().await {
                Ok(Some(message)) => {
                    self.pass(client.endpoint.redact_errors(message)).await?;
                    continue;
                }
                Ok(None) => Failure::NoResponse,
                Err(failure @ (Failure::TooLarge | Failure::LegacyTransport)) => return Err(failure),
                Err(failure) => failure,
            };
            match resume.filter(|_| events.last_id().is_some()) {
                Some(headers) if events.reconnect(client, headers, MAX_RESUME_FAILURES).await => {}
                _ => return Err(failure),
            }
        }
        Ok(Some(events))
    }

    /// As `read`, for a subscription that is no event stream.
    pub async fn read_unframed(&mut self, mut messages: Unframed, mut response: Response) -> Result<(), Failure> {
        while !self.open.is_empty() {
            self.pass(messages.next(&mut response).await?.ok_or(Failure::NoResponse)?).await?;
        }
        Ok(())
    }

    /// Hands one message or batch to the client. Other text is dropped.
    pub async fn pass(&mut self, message: Vec<u8>) -> Result<(), Failure> {
        if let Some(message) = self.match_responses(message)?
            && let Some(output) = self.output
        {
            deliver(output, message).await;
        }
        Ok(())
    }

    /// Closes the requests that `message` answers, and gives what to pass on. `None` if it is no JSON-RPC.
    fn match_responses(&mut self, message: Vec<u8>) -> Result<Option<Vec<u8>>, Failure> {
        let (text, mut edits) = (lossy_utf8(&message), Vec::new());
        let (each, _) = Fields::of_line(&text).unwrap_or_default();
        for response in each.iter().filter(|one| one.is_response()) {
            match OpenId::at(response, "id") {
                Some(OpenId { value, .. }) => {
                    if let Some(place) = value.find(|id| self.open.iter().position(|open| open.value == *id)) {
                        self.open.remove(place);
                        edits.extend(
                            response.span_of("result").zip(response.raw("result").and_then(&mut *self.on_result)),
                        );
                    }
                }
                // Without an id the client could not tell which request has failed.
                None if each.len() == 1 && !self.open.is_empty() => {
                    return Err(match error_in(response) {
                        error @ Some(_) => Failure::Status { status: StatusCode::OK, error, scope: None },
                        None => Failure::NoResponse,
                    });
                }
                None => {}
            }
        }
        if !edits.is_empty() {
            return Ok(Some(splice(&text, &edits).into_bytes()));
        }
        Ok(each.iter().any(|one| one.is_response() || one.raw("method").is_some()).then_some(message))
    }
}

/// Sends JSON to the client as one line. While the client is slow this waits, and so stops reading from the server.
pub(super) async fn deliver(output: &Sender<Frame>, json: Vec<u8>) {
    let mut json = one_line(json);
    json.push(b'\n');
    // If the client is gone, the end of its input follows.
    let _ = output.send(Frame::Message(json)).await;
}

/// Posts `message`, and fails unless the status is a success.
pub(super) async fn post(client: &Client, headers: HeaderMap, message: &Outgoing) -> Result<Response, Failure> {
    let response = client.post(headers, message).await?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let scope = challenge::scope(response.headers());
    let body = read_body(Body::from(response), MAX_ERROR_BYTES).await.unwrap_or_default();
    let error = Fields::of_line(&lossy_utf8(&body)).and_then(|(each, _)| each.iter().find_map(error_in));
    Err(Failure::Status { status, error, scope })
}

/// Reads the reply to a request of our own, and returns its result.
pub(super) async fn result_of(
    client: &Client,
    message: &Outgoing,
    response: Response,
    resume: Option<&HeaderMap>,
) -> Result<String, Failure> {
    let mut result = None;
    let mut keep = |text: &str| {
        result = Some(text.to_owned());
        None
    };
    ReplyReader::new(&message.ids, None, &mut keep).read(client, response, resume).await?;
    result.ok_or(Failure::NoResponse)
}

/// The `error` member, if it is shaped as JSON-RPC's. OAuth and many gateways use the name too.
fn error_in(message: &Fields<'_>) -> Option<String> {
    let error = message.fields("error")?;
    error.raw("code")?.parse::<i64>().ok().and(error.string("message")).map(|_| error.text().to_owned())
}
