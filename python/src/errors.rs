//! Turns the API's errors into Python's exceptions.

use pyo3::exceptions::PyOSError;
use pyo3::{PyErr, PyResult};
use rcp_check::{Error, Input};

mod raised {
    pyo3::import_exception!(rcp_check._errors, Error);
    pyo3::import_exception!(rcp_check._errors, InputError);
}

pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for Result<T, Error> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}

pub fn input_error(keyword: &str, message: String) -> PyErr {
    raised::InputError::new_err((message, vec![keyword.to_owned()]))
}

fn exception(error: Error) -> PyErr {
    match &error {
        Error::MissingInputs(inputs) => ask_for(inputs.iter().copied(), &error),
        Error::OpenInputs(inputs) => ask_for(inputs.iter().map(|open| open.input), &error),
        Error::InvalidInput { name, .. } => input_error(name, error.to_string()),
        Error::Unreadable { path, source } if source.raw_os_error().is_some() => {
            // From the number, Python picks a subclass such as FileNotFoundError.
            let number = source.raw_os_error();
            let path = path.as_os_str().to_owned();
            PyOSError::new_err((number, source.kind().to_string(), path))
        }
        _ => raised::Error::new_err(with_causes(&error)),
    }
}

fn ask_for(inputs: impl Iterator<Item = Input>, error: &Error) -> PyErr {
    let keywords: Vec<&str> = inputs.map(|input| input.name()).collect();
    let message = format!("{error}; give {}=", keywords.join("=, "));
    raised::InputError::new_err((message, keywords))
}

fn with_causes(error: &dyn std::error::Error) -> String {
    match error.source() {
        Some(cause) => format!("{error}: {}", with_causes(cause)),
        None => error.to_string(),
    }
}
