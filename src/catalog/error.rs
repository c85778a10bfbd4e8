//! Why the data cannot be loaded, or lacks what was asked for.

use std::path::PathBuf;

use super::json::Malformed;
use super::round::{RoundId, Suite, Version};
use crate::{files, text};

/// A fault in the data, or a round or benchmark that it does not have.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] files::Error),

    #[error("cannot read the data folder {}: {cause}", folder.display())]
    UnreadableFolder {
        folder: PathBuf,
        cause: walkdir::Error,
    },

    #[error(
        "{} holds no data files; lay it out as rcp/ is, such as training_6.1.0/rcps_flux1.json",
        folder.display()
    )]
    EmptyFolder { folder: PathBuf },

    #[error(
        "{path} in the data folder belongs to no known round or benchmark; RCP files go in \
         ROUND/rcps_BENCHMARK.json (such as training_6.1.0/rcps_flux1.json) and rules in \
         rules/training/BENCHMARK.toml"
    )]
    StrayFile { path: String },

    #[error("there is no round {id}")]
    UnknownRound {
        id: RoundId,
        #[source]
        known: KnownRounds,
    },

    #[error(
        "there is no benchmark `{name}`{}",
        text::did_you_mean(name, known.iter().map(String::as_str))
    )]
    UnknownBenchmark { name: String, known: Vec<String> },

    #[error(
        "no round lists {name}; add it to a round's `benchmarks` in the data folder's rounds.toml"
    )]
    UnlistedBenchmark { name: String },

    #[error(
        "{benchmark} is not part of {round}; it is in {}",
        text::list(rounds, "and")
    )]
    NotInRound {
        benchmark: String,
        round: RoundId,
        /// The rounds that have it.
        rounds: Vec<Version>,
    },

    #[error("{file}:{line}: {name}: {cause}")]
    InvalidBenchmark {
        file: String,
        line: u64,
        name: String,
        cause: String,
    },

    #[error("{round} lists {benchmark}, but the data folder has no rules/{suite}/{benchmark}.toml")]
    MissingRules {
        round: RoundId,
        suite: Suite,
        benchmark: String,
    },

    #[error("{file}:{fault}")]
    Malformed { file: String, fault: Malformed },

    #[error("{file}:{line}: {entry} is an entry for {found}, but the runs are of {expected}")]
    ForeignEntry {
        file: String,
        line: u64,
        entry: String,
        found: String,
        expected: String,
    },

    #[error("{file}:{line}: {message} [{code}]; {help}")]
    ImplausibleEntry {
        file: String,
        line: u64,
        code: &'static str,
        message: String,
        help: String,
    },
}

/// The rounds that a suite has. As the cause of [`Error::UnknownRound`], it stays in the chain of
/// causes however many errors wrap that one transparently.
#[derive(Debug, thiserror::Error)]
#[error("the {suite} rounds are {}", text::list(versions, "and"))]
pub struct KnownRounds {
    pub suite: Suite,
    pub versions: Vec<Version>,
}

impl Malformed {
    /// The error for this fault in the file that messages call `name`.
    pub fn in_file(self, name: &str) -> Error {
        Error::Malformed {
            file: name.to_owned(),
            fault: self,
        }
    }
}
