//! Why a log cannot be inspected.

use std::io;
use std::path::PathBuf;

use crate::{catalog, files, job};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Catalog(#[from] catalog::Error),
    #[error(transparent)]
    Config(crate::config::Error),
    #[error(transparent)]
    File(#[from] files::Error),
    #[error(transparent)]
    Specs(#[from] job::specs::Error),
    #[error(
        "{} has no mllog record, and no line of Megatron-LM, NeMo, Megatron-Bridge, Primus, \
         torchtitan, PaxML, MaxText or DeepSpeed; {likely_cause}",
        path.display()
    )]
    NoLog {
        path: PathBuf,
        likely_cause: NoLogCause,
    },
    #[error("cannot follow {}: {cause}", path.display())]
    Follow {
        path: PathBuf,
        cause: FollowObstacle,
    },
}

/// Why a log cannot be followed.
#[derive(Debug, thiserror::Error)]
pub enum FollowObstacle {
    #[error("standard input is no file")]
    StandardInput,
    #[error("there is no folder {}", .0.display())]
    NoFolder(PathBuf),
    #[error("it is gzipped or in UTF-16")]
    Encoded,
    #[error("it did not appear in time")]
    NeverAppeared,
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

/// Why a file may hold nothing that is known.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum NoLogCause {
    #[error("if it was saved as UTF-16 without a byte order mark, convert it to UTF-8")]
    Encoding,
    #[error("the log has no SamplesPerSec lines: {0}")]
    SilentTimer(TimerSilence),
}

/// Why a log has no lines of DeepSpeed's timer.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum TimerSilence {
    #[error("timers.throughput.enabled is false")]
    Disabled,
    #[error("steps_per_print is infinite, as the Hugging Face Trainer and Accelerate set it")]
    NeverPrints,
    #[error("steps_per_print is not set, and has had no default since DeepSpeed 0.15.2")]
    NoInterval,
    #[error(
        "the timer is on, so either the run has not reached steps_per_print or the log level \
         hides INFO, as it does by default since DeepSpeed 0.17.6"
    )]
    Hidden,
    #[error(
        "timers.throughput.enabled may be false, steps_per_print unset, or the log level above INFO"
    )]
    NoConfig,
}
