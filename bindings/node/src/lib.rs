//! The WebAssembly half of the npm package. Everything crosses as JSON text.

mod host;

use schemacap::unstable::embed;
use wasm_bindgen::prelude::*;

use host::JsHost;

/// The value as JSON, or an empty text for the input itself, followed by the warnings.
fn answer(output: embed::Output) -> Vec<String> {
    [output.json.unwrap_or_default()].into_iter().chain(output.warnings).collect()
}

/// See [`embed::run`].
#[wasm_bindgen]
pub fn run(job: &str, input: &str, options: &str) -> Result<Vec<String>, JsError> {
    Ok(answer(embed::run(job, input, options, &JsHost)?))
}

/// See [`embed::Budget`].
#[wasm_bindgen]
pub struct Budget(embed::Budget);

#[wasm_bindgen]
impl Budget {
    /// Fails on a bad option.
    #[wasm_bindgen(constructor)]
    pub fn new(options: &str) -> Result<Self, JsError> {
        Ok(Self(embed::Budget::new(options, &JsHost)?))
    }

    /// Starts the next reply.
    pub fn reset(&self) {
        self.0.reset();
    }

    /// Notes that a tool has begun to run.
    pub fn begin(&self) -> RunningCall {
        RunningCall(Some(self.0.begin()))
    }

    /// The retrieval tool's definition.
    #[wasm_bindgen(js_name = retrieveTool)]
    pub fn retrieve_tool(&self) -> String {
        self.0.retrieve_tool()
    }

    /// The retrieval tool's answer.
    pub fn retrieve(&self, call: &str) -> String {
        self.0.retrieve(call)
    }
}

/// See [`embed::RunningCall`].
#[wasm_bindgen]
pub struct RunningCall(Option<embed::RunningCall>);

#[wasm_bindgen]
impl RunningCall {
    /// Caps the call's result.
    pub fn cap(&mut self, result: &str) -> Result<Vec<String>, JsError> {
        Ok(answer(self.0.take().ok_or_else(|| JsError::new("the call has ended"))?.cap(result)?))
    }
}

/// Whether a guard must see requests with this method.
#[wasm_bindgen(js_name = isGuarded)]
pub fn is_guarded(method: &str) -> bool {
    embed::Guard::METHODS.contains(&method)
}

/// See [`embed::Guard`].
#[wasm_bindgen]
pub struct Guard(embed::Guard);

#[wasm_bindgen]
impl Guard {
    /// Fails on a bad option.
    #[wasm_bindgen(constructor)]
    pub fn new(options: &str) -> Result<Self, JsError> {
        embed::Guard::new(options, &JsHost).map(Self).map_err(JsError::from)
    }

    /// Takes a client's request.
    pub fn begin(&self, method: &str, params: &str, caller: &str) -> Exchange {
        Exchange(self.0.begin(method, params, caller))
    }
}

/// See [`embed::Exchange`].
#[wasm_bindgen]
pub struct Exchange(embed::Exchange);

#[wasm_bindgen]
impl Exchange {
    /// The names of the store's files that the request would read, unless the store has them.
    #[wasm_bindgen(js_name = missingFiles)]
    pub fn missing_files(&self) -> Vec<String> {
        self.0.missing_files()
    }

    /// Takes the server's reply to the last step, and gives the next.
    pub fn step(&mut self, reply: Option<String>) -> String {
        self.0.step(reply.as_deref())
    }
}
