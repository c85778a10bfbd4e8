use crate::catalog::RoundId;
use crate::{catalog, files, overwrite, text};

/// What published results are filtered by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Field {
    Benchmark,
    Accelerator,
    Submitter,
}

/// Why published results cannot be listed, compared with or added to.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    File(#[from] files::Error),
    #[error(transparent)]
    Catalog(#[from] catalog::Error),
    #[error(transparent)]
    Overwrite(#[from] overwrite::Error),
    #[error(
        "no result has a readable system description; a round's repository holds \
         SUBMITTER/results/ and SUBMITTER/systems/"
    )]
    NothingToAdd,
    #[error("the result {result} is found twice; give a folder that holds it once")]
    FoundTwice { result: String },
    #[error("{file} is not named after a round, as published/training_6.0.0.csv is")]
    Misnamed { file: String },
    #[error("{file}:{line}: {cause}")]
    Malformed {
        file: String,
        line: u64,
        cause: String,
    },
    #[error(
        "the published results do not cover {round}; they cover {}",
        text::list(covered, "and")
    )]
    RoundNotCovered {
        round: RoundId,
        covered: Vec<RoundId>,
    },
    #[error("no published result has the {field} `{}`{hint}", text::clipped(value))]
    NoSuch {
        field: Field,
        value: String,
        hint: String,
    },
}
