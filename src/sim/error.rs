//! Why the simulator has no answer.

use crate::job::terms::Precision;
use crate::job::{self, Input};
use crate::{files, text};

/// A question that the simulator cannot answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An input without a default is not given.
    #[error("`{0}` is missing")]
    MissingInput(Input),
    /// Neither a benchmark, a model nor a shape is given.
    #[error("nothing says which model is trained")]
    NoModel,
    /// The benchmark's step can only be measured.
    #[error("the simulator has no model of {0}")]
    NotModelled(String),
    /// A measured step time alone says nothing of a whole run.
    #[error("nothing says how long the run is")]
    NoLength,
    /// The size of the benchmark's epoch is not known.
    #[error("the RCPs of {0} count epochs")]
    NoEpoch(String),
    /// The accelerator lacks the number format.
    #[error(
        "{accelerator} has no {precision}; it has {}",
        text::list(offered, "and")
    )]
    LacksPrecision {
        /// The accelerator's name.
        accelerator: String,
        /// The format that was asked for.
        precision: Precision,
        /// The formats that it has.
        offered: Vec<Precision>,
    },
    /// A run that took place cannot have had the layout that it is described with.
    #[error("{0}")]
    UnstatedLayout(job::Error),
    /// A run that took place states no layout, and cannot have done without one.
    #[error(
        "no layout is given, and the weights and gradients of {model} do not fit one {accelerator}"
    )]
    NoLayout {
        /// The model's name.
        model: String,
        /// The accelerator's name.
        accelerator: String,
    },
    /// A measured step is shorter than its arithmetic at the peak rate.
    #[error(
        "a step of {} s would be {:.0}% of the {precision} peak of {count} x {accelerator}: check \
         the time, the count and the precision",
        text::number(*step_seconds),
        share * 100.0
    )]
    BeyondPeak {
        /// The step as it was given.
        step_seconds: f64,
        /// The rate that it implies, over the peak.
        share: f64,
        /// The format whose peak that is.
        precision: Precision,
        /// Accelerators in all.
        count: u32,
        /// Their name.
        accelerator: String,
    },
    /// A measured value is too far from its estimate to be of the run that is described.
    #[error(
        "{column} is {measured} and the estimate {}: check its unit and the row's other columns",
        text::number(*estimated)
    )]
    Implausible {
        /// The name of the quantity.
        column: &'static str,
        /// Its value as it was given.
        measured: f64,
        /// Its value by the simulator.
        estimated: f64,
    },
    /// A fit would take too long.
    #[error("there are more than the limit of {0} different runs")]
    TooManyRuns(usize),
    /// A table of runs cannot be read.
    #[error(transparent)]
    BadTable(#[from] TableFault),
    /// There is nothing to calibrate with.
    #[error("no row has a measurement: give step_seconds, time_to_train_minutes or stage_peak_mib")]
    NothingMeasured,
    /// The run has no constants to fit.
    #[error("only a run of a language model on a named accelerator is of use in calibration")]
    NotSimulated,
    /// A profile names a family or an accelerator with capitals, and so would never apply to it.
    #[error("the name `{0}` must be in lower case")]
    CapitalsInProfile(String),
    /// The program was built without one of its data files.
    #[error("{0} is missing")]
    NotBuiltIn(&'static str),
    /// A fault of one row or file.
    #[error("{place}: {cause}")]
    At {
        /// The file, and the line if there is one.
        place: String,
        /// The fault.
        cause: Box<Error>,
    },
    /// A file cannot be read or parsed.
    #[error(transparent)]
    File(#[from] files::Error),
    /// The job cannot be as it is described.
    #[error(transparent)]
    Job(#[from] job::Error),
    /// A data file cannot be read, or lacks what is asked for.
    #[error(transparent)]
    Data(Box<dyn std::error::Error + Send + Sync>),
}

/// What is wrong with a table of runs, or with one of its rows.
#[derive(Debug, thiserror::Error)]
pub enum TableFault {
    #[error("found no header with columns such as model, accelerator and count")]
    NoHeader,
    #[error("{0}")]
    LaterVersion(String),
    #[error("the column `{0}` appears twice")]
    RepeatedColumn(String),
    #[error("the column `{heading}` is not read; did you mean `{meant}`?")]
    MisspeltColumn {
        heading: String,
        meant: &'static str,
    },
    #[error("there are no rows below the header")]
    NoRows,
    #[error("a file may have at most {0} rows")]
    TooManyRows(usize),
    #[error(
        "the row has {cells} cells and the header {columns}; a value with a comma needs quotes"
    )]
    SurplusCells { cells: usize, columns: usize },
    #[error("a quote is not closed")]
    UnclosedQuote,
    #[error("{column} is `{cell}`: {expected}")]
    BadCell {
        column: &'static str,
        cell: String,
        expected: String,
    },
    #[error("stage_peak_mib has {values} values for {stages} stages")]
    StageCount { values: usize, stages: usize },
}

impl Error {
    pub(super) fn at(self, place: impl Into<String>) -> Self {
        Self::At {
            place: place.into(),
            cause: Box::new(self),
        }
    }

    pub(super) fn data(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Data(cause.into())
    }
}
