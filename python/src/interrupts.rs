//! Lets Ctrl-C end a long call.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use pyo3::prelude::*;

const TICK: Duration = Duration::from_millis(50);

/// Does `work` on a thread of its own, which is left to finish unseen if Python raises a signal.
pub fn interruptible<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> T + Clone + Send + 'static,
) -> PyResult<T> {
    let (sender, receiver) = mpsc::channel();
    let task = work.clone();
    let Ok(worker) = thread::Builder::new().spawn(move || sender.send(task()).is_ok()) else {
        // Login nodes may grant no further thread.
        return Ok(py.detach(work));
    };
    py.detach(move || {
        loop {
            match receiver.recv_timeout(TICK) {
                Ok(outcome) => return Ok(outcome),
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())?,
                Err(RecvTimeoutError::Disconnected) => {
                    panic::resume_unwind(worker.join().expect_err("only a panic sends nothing"))
                }
            }
        }
    })
}
