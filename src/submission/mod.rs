//! Finds results on disk and reads each log once.

mod convergence;
mod discover;
mod log;
pub mod params;
mod placement;
pub mod power;
mod progress;
mod round_inference;
mod run;

pub use convergence::{EVALUATION_KEYS, Evaluation, convergence_point, evaluations};
pub use discover::{Discovery, ResultFolder, discover, is_log_name};
pub use log::{Log, Logged, MARKER, read_events};
pub use placement::Scaling;
pub use progress::Progress;
pub use round_inference::{RoundChoice, choose_rounds, round_in_path, round_of_runs};
pub use run::{BENCHMARK_KEY, DIVISION_KEY, Run, whole_as_integer};
