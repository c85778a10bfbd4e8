//! Why runs cannot be chosen or laid out.

use std::io;
use std::path::PathBuf;

use crate::catalog::RoundId;
use crate::package::{UnknownRound, UnreadableArgument};
use crate::{catalog, check, files, text};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} holds no log of a run with :::MLLOG records", text::short_list(.0))]
    NoRuns(Vec<String>),
    #[error("{} is one log; give the folder with all the runs", .0.display())]
    OneLog(PathBuf),
    #[error("{} holds several results ({names}); give the folder of one", path.display())]
    SeveralResults { path: PathBuf, names: String },
    #[error("{} is a weak-scaling result, which counts all of its runs", .0.display())]
    WeakScaling(PathBuf),
    #[error("{}: {cause}", path.display())]
    UnusableLog { path: PathBuf, cause: Unusable },
    #[error(
        "{} has neither init_start nor run_start, so its place among the runs is unknown",
        .0.display()
    )]
    NoLaunchTime(PathBuf),
    #[error("{} has the same records as {}", copy.display(), original.display())]
    CopiedLog { copy: PathBuf, original: PathBuf },
    #[error("the runs are not of one set-up: they have different {difference}")]
    MixedRuns {
        difference: String,
        same_settings: bool,
    },
    #[error("{location}: {message}")]
    NoChoice { location: String, message: String },
    #[error("{path} has {}, and {benchmark} needs {needed}", text::count(*runs, "run"))]
    TooFewRuns {
        path: String,
        benchmark: String,
        runs: usize,
        needed: usize,
    },
    #[error("{} is to be excluded, but is not among the logs", .0.display())]
    ExcludesNothing(PathBuf),
    #[error("{} is to be excluded, but the reason is empty", .0.display())]
    NoReason(PathBuf),
    #[error("`{0}` is no group's number, and no log has that path, folder or pattern")]
    AssignsNothing(String),
    #[error("{log} is assigned to both {} and {}", one.display(), other.display())]
    AssignedTwice {
        log: String,
        one: PathBuf,
        other: PathBuf,
    },
    #[error("{} must be named SYSTEM.json, since that names the system's folder", .0.display())]
    SystemName(PathBuf),
    #[error("{} and {} differ, but would have one name", one.display(), other.display())]
    SystemNameTwice { one: PathBuf, other: PathBuf },
    #[error("no system description is given, so there is no place for the results")]
    NoSystem,
    #[error("the logs' folders name both {0} and {1}")]
    MixedRounds(RoundId, RoundId),
    #[error("the logs' dates suggest {guessed}, but they may as well be meant for {rival}")]
    GuessedRound { guessed: RoundId, rival: RoundId },
    #[error("{} already holds {name}, and nothing is overwritten", folder.display())]
    HoldsResult { folder: PathBuf, name: String },
    #[error("{} already holds another description, and nothing is overwritten", .0.display())]
    OtherSystem(PathBuf),
    #[error("the records of {} changed while it was copied", .0.display())]
    RecordsChanged(PathBuf),
    #[error("a system description has no field `{name}`{suggestion}")]
    UnknownField { name: String, suggestion: String },
    #[error(transparent)]
    UnknownRound(#[from] UnknownRound),
    #[error(transparent)]
    Argument(#[from] UnreadableArgument),
    #[error(transparent)]
    Catalog(#[from] catalog::Error),
    #[error(transparent)]
    Check(#[from] check::Error),
    #[error(transparent)]
    File(#[from] files::Error),
}

/// Why the run that a file may hold cannot be counted or copied.
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error(transparent)]
    Unreadable(io::Error),
    #[error("cannot copy it: {0}")]
    CannotCopy(io::Error),
    #[error("it is an archive of logs, which must be unpacked")]
    Archive,
    #[error("it may hold runs, but only gzip is read, so it must be unpacked")]
    OtherCompression,
    #[error("it only points to a file that `git lfs pull` must fetch")]
    LfsPointer,
    #[error("a second run starts on line {line}, and each needs its own file")]
    SecondRun { line: u64 },
    #[error("{count} of its records are corrupt, so its run cannot be read")]
    CorruptRecords { count: u64 },
}

pub type Result<T> = std::result::Result<T, Error>;
