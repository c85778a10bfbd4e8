//! Why configs and logs give no estimate.

use crate::finding::Finding;
use crate::job::{self, Input};
use crate::{config, inspect, sim, text};

pub type Result<T> = std::result::Result<T, Error>;

/// Configs, logs and inputs that do not make a question which the simulator can answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A config cannot be read.
    #[error(transparent)]
    Config(#[from] config::Error),
    /// A log cannot be read.
    #[error(transparent)]
    Log(#[from] inspect::Error),
    /// The simulator has no answer.
    #[error(transparent)]
    Simulator(#[from] sim::Error),
    /// No search can be made.
    #[error(transparent)]
    Plan(#[from] sim::plan::Error),
    /// A system description cannot be read.
    #[error("{path} is no system description: {cause}")]
    System {
        /// The file.
        path: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The simulator has no answer for what the configs describe.
    #[error("with {}", text::list(paths, "and"))]
    Configured {
        /// The configs.
        paths: Vec<String>,
        /// Why there is no answer.
        source: Box<sim::Error>,
        /// The configs' own contradictions, which are the likelier cause.
        warnings: Vec<Finding>,
    },
    /// A config gives an input a value that it cannot have.
    #[error("{place}: {setting}")]
    BadValue {
        /// The file and line.
        place: String,
        /// The setting, or how the value follows from settings.
        setting: String,
        /// What is wrong with the value.
        source: job::Error,
    },
    /// The estimate needs inputs that the configs leave open.
    #[error("the config does not resolve {}", OpenInput::explain(.0, |input| input.to_string()))]
    Open(Vec<OpenInput>),
    /// A measured run's log has no speed in it.
    #[error("{path} gives no step time")]
    NoStepTime {
        /// The log.
        path: String,
    },
    /// A measured run's log lacks the count or the batch size.
    #[error("{path} does not say {}", size_in_words(*input))]
    UnsizedRun {
        /// The log.
        path: String,
        /// The size that it lacks.
        input: Input,
    },
    /// The simulator cannot repeat a measured run.
    #[error("the run in {path}")]
    MeasuredRun {
        /// The log.
        path: String,
        /// Why it cannot.
        source: Box<sim::Error>,
    },
    /// Measurements cannot be read or fitted.
    #[error(transparent)]
    Measurements(Box<dyn std::error::Error + Send + Sync>),
}

/// An input that the caller has to give.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpenInput {
    /// The input.
    pub input: Input,
    /// Why the configs do not tell it.
    pub reason: String,
}

impl OpenInput {
    /// Each reason, behind the inputs that it leaves open. `name` spells an input.
    pub(crate) fn explain(inputs: &[Self], name: fn(Input) -> String) -> String {
        let mut groups: Vec<(&str, Vec<String>)> = Vec::new();
        for open in inputs {
            match groups.iter_mut().find(|(reason, _)| *reason == open.reason) {
                Some((_, names)) => names.push(name(open.input)),
                None => groups.push((&open.reason, vec![name(open.input)])),
            }
        }
        let explained: Vec<String> = groups
            .into_iter()
            .map(|(reason, names)| format!("{} ({reason})", text::list(names, "and")))
            .collect();
        explained.join("; and ")
    }
}

impl Error {
    pub(super) fn measurements(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Measurements(cause.into())
    }
}

fn size_in_words(input: Input) -> &'static str {
    match input {
        Input::Count => "on how many accelerators it ran",
        _ => "its global batch size",
    }
}
