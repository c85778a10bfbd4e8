//! Finds results on disk, with the files that belong to them.

mod discover;
mod heap;
mod loaded;
pub mod official_text;
mod packing;
pub mod params;
mod placement;
pub mod power;
mod repository;
mod round_inference;
pub mod scaling;
pub mod side_files;
pub mod system;
pub mod tree;

pub use discover::{
    Discovery, EmptyArgument, ResultFolder, UnreadableArgument, discover, ensure_each_has_logs,
    is_log_name,
};
pub use heap::files_in_heap;
pub use loaded::{PackageFiles, ResultFiles, load_log, log_bytes, paths_covered_by};
pub use packing::Packing;
pub use placement::{Placement, Scaling, from_working_folder};
pub use repository::path_in_repository;
pub use round_inference::{
    CODES, Guess, ROUND_AMBIGUOUS, RoundChoice, UnknownRound, choose_rounds, guesses, named_round,
    round_in_path, round_of_runs,
};
