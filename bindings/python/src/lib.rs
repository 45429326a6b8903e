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

    #[pyfunction]
    fn run(python: Python<'_>, job: &str, input: &str, options: &str) -> PyResult<(String, Vec<String>)> {
        let output = python.detach(|| embed::run(job, input, options, &Native)).map_err(PyValueError::new_err)?;
        Ok((output.json, output.warnings))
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
