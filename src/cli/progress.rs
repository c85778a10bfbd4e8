//! A progress bar for long work, on a terminal only.

use std::io::IsTerminal;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::log::Progress;

/// Work that ends sooner shows no bar.
const TICK: Duration = Duration::from_millis(200);

/// Runs `work`, and shows on standard error how much of the logs it has read.
pub fn reading_logs<T>(work: impl FnOnce(&Progress) -> T) -> T {
    with_bar(
        "Reading logs {wide_bar} {bytes}/{total_bytes}, {eta} left",
        work,
    )
}

/// Runs `work` beside a bar in the form of an indicatif template.
pub fn with_bar<T>(template: &str, work: impl FnOnce(&Progress) -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work(&Progress::default());
    }
    let progress = &Progress::shown();
    thread::scope(|scope| {
        let (_running, ended) = mpsc::channel();
        // Where the system grants no further thread, the work is done without a bar.
        let _ =
            thread::Builder::new().spawn_scoped(scope, move || draw(template, progress, &ended));
        work(progress)
    })
}

/// Keeps the bar current until the other end of `ended` is dropped.
fn draw(template: &str, progress: &Progress, ended: &Receiver<()>) {
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style);
    while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        let (done, total) = progress.get();
        if total == 0 {
            continue;
        }
        bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
    }
    bar.finish_and_clear();
}
