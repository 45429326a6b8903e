//! The WebAssembly half of the npm package. Everything crosses as JSON text.

mod host;

use schemacap::unstable::embed;
use wasm_bindgen::prelude::*;

use host::JsHost;

/// A job's value as JSON, followed by its warnings.
#[wasm_bindgen]
pub fn run(job: &str, input: &str, options: &str) -> Result<Vec<String>, JsError> {
    let output = embed::run(job, input, options, &JsHost).map_err(|cause| JsError::new(&cause))?;
    Ok([output.json].into_iter().chain(output.warnings).collect())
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
