//! The one error of the public API, which joins those of the modules.

use std::io;
use std::path::PathBuf;

use crate::forecast::OpenInput;
use crate::job::specs::UnknownName;
use crate::job::{self, Input};
use crate::results::published;
use crate::{authoring, catalog, check, checker, forecast, inspect, sim, text};

/// The error of the part that gave up. Its `Display` and its sources say why.
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why a question has no answer. A failed check is no error, but a report that has not passed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The simulator needs these inputs.
    #[error("a value is needed for {}", text::list(.0, "and"))]
    MissingInputs(Vec<Input>),
    /// The simulator needs these inputs, and the configs leave them open, each for its reason.
    #[error("a value is needed for {}", OpenInput::explain(.0, |input| input.to_string()))]
    OpenInputs(Vec<OpenInput>),
    /// An option or an input has a value that it cannot have.
    #[error("{reason}")]
    InvalidInput {
        /// The name of the option's field, or [`Input::name`].
        name: &'static str,
        /// What is wrong with the value.
        reason: String,
    },
    /// A path that the caller gave cannot be read.
    #[error("cannot read {}", path.display())]
    Unreadable {
        /// The path, as it was given.
        path: PathBuf,
        /// What the operating system said.
        source: io::Error,
    },
    /// A log holds a record that cannot be read.
    #[error("{}:{line}: {reason}", path.display())]
    DamagedRecord {
        /// The log.
        path: PathBuf,
        /// The record's line, from 1.
        line: u64,
        /// What is wrong with the record.
        reason: String,
    },
    /// The data is unusable, or lacks what was asked for.
    #[error(transparent)]
    Data(Cause),
    /// Nothing could be checked.
    #[error(transparent)]
    Check(Cause),
    /// The log cannot be inspected.
    #[error(transparent)]
    Inspect(Cause),
    /// The job cannot be simulated.
    #[error(transparent)]
    Simulate(Cause),
}

impl Error {
    pub(super) fn invalid(name: &'static str, reason: impl ToString) -> Self {
        Self::InvalidInput {
            name,
            reason: reason.to_string(),
        }
    }

    /// A name that the data lacks is the fault of the input that gave it.
    fn from_simulator_data(cause: Cause) -> Self {
        if let Some(unknown) = cause.downcast_ref::<UnknownName>()
            && let Some(input) = Input::named(unknown.kind)
        {
            return Self::invalid(input.name(), unknown);
        }
        match cause.downcast::<catalog::Error>() {
            Ok(cause) => Self::from(*cause),
            Err(other) => Self::Simulate(other),
        }
    }
}

impl From<catalog::Error> for Error {
    fn from(error: catalog::Error) -> Self {
        match &error {
            catalog::Error::UnknownRound { known, .. } => {
                Self::invalid("ruleset", format!("{error}: {known}"))
            }
            catalog::Error::UnknownBenchmark { .. } | catalog::Error::NotInRound { .. } => {
                Self::invalid("benchmark", error)
            }
            _ => Self::Data(error.into()),
        }
    }
}

impl From<authoring::Error> for Error {
    fn from(error: authoring::Error) -> Self {
        match error {
            authoring::Error::Catalog(cause) => cause.into(),
            other => Self::Data(other.into()),
        }
    }
}

impl From<published::Error> for Error {
    fn from(error: published::Error) -> Self {
        match error {
            published::Error::Catalog(cause) => cause.into(),
            published::Error::RoundNotCovered { .. } => Self::invalid("ruleset", error),
            published::Error::NoSuch { field, .. } => Self::invalid(field.into(), error),
            other => Self::Data(other.into()),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Data(error.into())
    }
}

impl From<checker::Error> for Error {
    fn from(error: checker::Error) -> Self {
        match error {
            checker::Error::BadRound(reason) => Self::invalid("ruleset", reason),
            checker::Error::UnknownCode { option, cause } => Self::invalid(option, cause),
            checker::Error::Catalog(cause)
            | checker::Error::Check(check::Error::Catalog(cause)) => cause.into(),
            other => Self::Check(other.into()),
        }
    }
}

impl From<inspect::Error> for Error {
    fn from(error: inspect::Error) -> Self {
        match error {
            inspect::Error::Catalog(cause) => cause.into(),
            other => Self::Inspect(other.into()),
        }
    }
}

impl From<job::Error> for Error {
    fn from(error: job::Error) -> Self {
        match &error {
            job::Error::BadValue { input, .. } | job::Error::Zero(input) => {
                Self::invalid(input.name(), &error)
            }
            job::Error::MissingSize(input) => Self::MissingInputs(vec![*input]),
            job::Error::ImpossibleLayout { nearest, .. } if !nearest.is_empty() => {
                Self::invalid(nearest[0].0.name(), &error)
            }
            _ => Self::Simulate(error.into()),
        }
    }
}

impl From<sim::Error> for Error {
    fn from(error: sim::Error) -> Self {
        match error {
            sim::Error::MissingInput(input) => Self::MissingInputs(vec![input]),
            sim::Error::NoModel => Self::MissingInputs(vec![Input::Model]),
            sim::Error::NoLength => Self::MissingInputs(vec![Input::Tokens]),
            sim::Error::NoEpoch(_) => Self::MissingInputs(vec![Input::EpochSamples]),
            sim::Error::LacksPrecision { .. } => Self::invalid(Input::Precision.name(), error),
            sim::Error::Job(cause) => cause.into(),
            sim::Error::Data(cause) => Self::from_simulator_data(cause),
            other => Self::Simulate(other.into()),
        }
    }
}

impl From<sim::plan::Error> for Error {
    fn from(error: sim::plan::Error) -> Self {
        match error {
            sim::plan::Error::Simulator(cause) => cause.into(),
            sim::plan::Error::NoMachine => Self::MissingInputs(vec![Input::Count]),
            sim::plan::Error::NoBatchSize => Self::MissingInputs(vec![Input::Gbs]),
            other => Self::Simulate(other.into()),
        }
    }
}

impl From<forecast::Error> for Error {
    fn from(error: forecast::Error) -> Self {
        match error {
            forecast::Error::Simulator(cause) => cause.into(),
            forecast::Error::Plan(cause) => cause.into(),
            forecast::Error::Open(open) => Self::OpenInputs(open),
            other => Self::Simulate(other.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_input_keeps_its_reason() {
        let open = OpenInput {
            input: Input::Tp,
            reason: "run.sh:3: $TP is not set".to_owned(),
        };
        let error = Error::from(forecast::Error::Open(vec![open]));
        assert_eq!(
            error.to_string(),
            "a value is needed for tp (run.sh:3: $TP is not set)"
        );
    }
}
