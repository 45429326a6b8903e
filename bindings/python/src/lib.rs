//! The extension module of the Python package. Values come and go as JSON text.

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;
    use schemacap::unstable::embed::{self, Native};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const METHODS: [&str; 5] = embed::Guard::METHODS;

    /// The value as JSON, or `None` for the input itself, and the warnings.
    type Answer = PyResult<(Option<String>, Vec<String>)>;

    fn raised(error: embed::EmbedError) -> PyErr {
        PyValueError::new_err(error.to_string())
    }

    fn answer(output: Result<embed::Output, embed::EmbedError>) -> Answer {
        output.map(|output| (output.json, output.warnings)).map_err(raised)
    }

    #[pyfunction]
    fn run(python: Python<'_>, job: &str, input: &str, options: &str) -> Answer {
        answer(python.detach(|| embed::run(job, input, options, &Native)))
    }

    #[pyclass(frozen)]
    struct Budget(embed::Budget);

    #[pymethods]
    impl Budget {
        #[new]
        fn new(options: &str) -> PyResult<Self> {
            embed::Budget::new(options, &Native).map(Self).map_err(raised)
        }

        fn reset(&self) {
            self.0.reset();
        }

        fn begin(&self, python: Python<'_>) -> RunningCall {
            RunningCall(Some(python.detach(|| self.0.begin())))
        }

        fn retrieve_tool(&self) -> String {
            self.0.retrieve_tool()
        }

        fn retrieve(&self, python: Python<'_>, arguments: &str) -> String {
            python.detach(|| self.0.retrieve(arguments))
        }
    }

    #[pyclass]
    struct RunningCall(Option<embed::RunningCall>);

    #[pymethods]
    impl RunningCall {
        fn cap(&mut self, python: Python<'_>, result: &str) -> Answer {
            let call = self.0.take().ok_or_else(|| PyValueError::new_err("the call has ended"))?;
            answer(python.detach(|| call.cap(result)))
        }

        /// Gives the call's share back. A traceback could keep the object itself alive for long.
        fn end(&mut self, python: Python<'_>) {
            python.detach(|| self.0 = None);
        }
    }

    #[pyfunction]
    fn run_command(python: Python<'_>, words: Vec<OsString>, script: PathBuf) -> u8 {
        python.detach(|| schemacap::unstable::run_command(words, Some(script)))
    }

    #[pyclass(frozen)]
    struct Guard(embed::Guard);

    #[pymethods]
    impl Guard {
        #[new]
        fn new(options: &str) -> PyResult<Self> {
            embed::Guard::new(options, &Native).map(Self).map_err(|error| PyValueError::new_err(error.to_string()))
        }

        fn begin(&self, method: &str, params: &str, caller: &str) -> Exchange {
            Exchange(self.0.begin(method, params, caller))
        }
    }

    #[pyclass]
    struct Exchange(embed::Exchange);

    #[pymethods]
    impl Exchange {
        fn step(&mut self, python: Python<'_>, reply: Option<&str>) -> String {
            python.detach(|| self.0.step(reply))
        }
    }
}
