//! Why a check could not be made.

use std::path::PathBuf;

use super::archive;
use crate::package::{EmptyArgument, UnknownRound, UnreadableArgument};
use crate::{catalog, check, codes, files};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no path to check")]
    NoPaths,
    #[error("{0}")]
    BadRound(String),
    #[error(transparent)]
    UnknownRound(#[from] UnknownRound),
    #[error("{cause}")]
    UnknownCode {
        option: &'static str,
        cause: codes::UnknownCode,
    },
    /// Whoever wrote the package may have written the file, and nobody asked for it.
    #[error("{file} was found, not named, and its {setting} could turn a failure into a pass")]
    FoundConfigLoosens { file: String, setting: String },
    #[error("{file} was found, not named, and is a link out of its folder")]
    FoundConfigIsLink { file: String },
    #[error("scaling.json holds the official factor, which needs the official method and pruning")]
    UnofficialScaling,
    #[error("cannot write scaling.json into the archive {}; unpack it first", .0.display())]
    ScalingInArchive(PathBuf),
    #[error(transparent)]
    Archive(#[from] archive::Error),
    #[error(transparent)]
    Argument(#[from] UnreadableArgument),
    #[error(transparent)]
    EmptyArgument(#[from] EmptyArgument),
    #[error(transparent)]
    Catalog(#[from] catalog::Error),
    #[error(transparent)]
    Check(#[from] check::Error),
    #[error(transparent)]
    File(#[from] files::Error),
}
