//! What a caller asks of a check.

use std::path::PathBuf;

use crate::catalog::Suite;
use crate::check::Check;
use crate::convergence::Method;

/// What to check, and how. A setting given here overrides that of `rcp-check.toml`, and the lists
/// of codes add to its lists.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Logs, result folders, packages, their archives or whole rounds.
    pub paths: Vec<PathBuf>,
    /// The round, such as `4.1` or `hpc_3.0.0`. Inferred if absent.
    pub ruleset: Option<String>,
    /// The suite that a bare round number is of.
    pub suite: Option<Suite>,
    /// The checks to run; all if empty.
    pub only: Vec<Check>,
    pub method: Option<Method>,
    /// Also apply what the rules' text demands and no official checker tests.
    pub review: bool,
    /// Warnings fail too.
    pub strict: bool,
    /// As `strict`, and a repeated key makes its log non-compliant.
    pub werror: bool,
    /// Codes whose warnings and notes are hidden, and whose errors are bypassed.
    pub allow: Vec<String>,
    /// Codes whose findings are errors.
    pub deny: Vec<String>,
    pub config: ConfigSource,
    /// A folder of data files to lay over the built-in ones.
    pub data: Option<PathBuf>,
    /// An RCP file to test against in place of the round's.
    pub custom_rcps: Option<PathBuf>,
    /// Test against all RCP entries, and not only those that pruning leaves.
    pub keep_pruned_entries: bool,
    pub bert_train_samples: bool,
    pub rcp_bypass: bool,
    pub seed_bypass: bool,
    /// Keep each run's evaluations, which the HTML report plots.
    pub keep_evaluations: bool,
    /// Give each run a digest of its records, by which two packages are compared.
    pub digest_logs: bool,
    pub write_scaling: WriteScaling,
}

/// Which `rcp-check.toml` is read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ConfigSource {
    /// For each path the nearest one above it, which may not loosen the check.
    #[default]
    Nearest,
    Named(PathBuf),
    None,
}

impl ConfigSource {
    /// A file that is named is read even where the search for one is off.
    pub fn new(named: Option<PathBuf>, is_search_off: bool) -> Self {
        match named {
            Some(file) => Self::Named(file),
            None if is_search_off => Self::None,
            None => Self::Nearest,
        }
    }
}

/// Whether a passing result whose score is normalised gets a `scaling.json`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WriteScaling {
    #[default]
    Never,
    IfMissing,
    /// Also in place of one that differs.
    Always,
}
