//! The compiled half of the Python package, over the public API of `rcp-check`.
//!
//! Each function takes the keywords that `rcp_check/_api.py` has put in order, works with the GIL
//! released, and gives the report as JSON.

mod errors;
mod interrupts;
mod keywords;
mod records;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use pyo3::prelude::*;
    use pyo3::types::PyDict;

    use crate::errors::OrRaise;
    use crate::interrupts::interruptible;
    use crate::keywords::Keywords;
    use crate::records;

    #[pyfunction]
    fn check(py: Python<'_>, paths: Vec<PathBuf>, keywords: Keywords<'_>) -> PyResult<String> {
        let options = keywords.check_options()?;
        let report = py.detach(|| rcp_check::check(paths, &options));
        Ok(report.or_raise()?.json)
    }

    #[pyfunction]
    fn reference(py: Python<'_>, benchmark: &str, keywords: Keywords<'_>) -> PyResult<String> {
        let options = keywords.reference_options()?;
        let report = py.detach(|| rcp_check::reference(benchmark, &options));
        Ok(report.or_raise()?.json)
    }

    #[pyfunction]
    fn inspect(py: Python<'_>, log: PathBuf, keywords: Keywords<'_>) -> PyResult<String> {
        let options = keywords.inspect_options()?;
        let report = py.detach(|| rcp_check::inspect(log, &options));
        Ok(report.or_raise()?.json)
    }

    #[pyfunction]
    fn estimate(py: Python<'_>, keywords: Keywords<'_>) -> PyResult<String> {
        let job = keywords.job()?;
        let report = py.detach(|| rcp_check::estimate(&job));
        Ok(report.or_raise()?.json)
    }

    #[pyfunction]
    fn plan(py: Python<'_>, keywords: Keywords<'_>) -> PyResult<String> {
        let job = keywords.job()?;
        let options = keywords.plan_options()?;
        let report = interruptible(py, move || rcp_check::plan(&job, &options))?;
        Ok(report.or_raise()?.json)
    }

    #[pyfunction]
    fn published(py: Python<'_>, keywords: Keywords<'_>) -> PyResult<String> {
        let options = keywords.published_options()?;
        let report = py.detach(|| rcp_check::published(&options));
        Ok(report.or_raise()?.json)
    }

    #[pyfunction]
    fn read_log(py: Python<'_>, path: PathBuf) -> PyResult<Vec<Bound<'_, PyDict>>> {
        let log = py.detach(|| rcp_check::read_log(path)).or_raise()?;
        log.iter()
            .map(|record| records::to_dict(py, record))
            .collect()
    }

    #[pyfunction]
    fn input_names() -> Vec<&'static str> {
        let inputs = rcp_check::Input::ALL.iter();
        inputs.map(|input| input.name()).collect()
    }

    #[pyfunction]
    fn version() -> &'static str {
        env!("CARGO_PKG_VERSION")
    }

    #[pyfunction]
    fn run(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        match py.detach(|| rcp_check::run(arguments)) {
            rcp_check::Status::Passed => 0,
            rcp_check::Status::Failed => 1,
            _ => 2,
        }
    }
}
