//! One pass over a log gives a run, with its settings and evaluations.

mod evaluations;
mod events;
mod keys;
mod lookalikes;
pub mod output;
mod progress;
mod records;
mod run;
mod secrets;
mod seed;
mod settings;
mod stored;
pub mod stream;

pub use evaluations::{Evaluation, Metrics, PointSource, evaluations, position};
pub use events::read_events;
pub use keys::{
    ACCUMULATION_KEY, BENCHMARK_KEY, DIVISION_KEY, EVALUATION_KEYS, PARALLELISM_KEYS,
    PRECISION_KEYS, TRAIN_SAMPLES_KEY, is_hyperparameter,
};
pub use lookalikes::MARKER;
#[cfg(feature = "internals")]
pub use lookalikes::SUBSTRING_KEYS;
pub use progress::Progress;
pub use records::{Log, Scope};
pub use run::{Run, whole_as_integer};
pub use secrets::secrets_in;
pub use seed::Seed;
pub use settings::Setting;
pub use stored::Logged;
