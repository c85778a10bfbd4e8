//! What rules are given that look beyond one result.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::submission::Submission;
use crate::catalog::{Catalog, Round};
use crate::check::system_rules::SystemRules;
use crate::finding::Finding;
use crate::log::{Run, Setting};
use crate::package::system::{Description, SystemFile};
use crate::package::{Discovery, PackageFiles, ResultFolder};

/// What tells one run from another.
pub struct RunTrace {
    pub path: PathBuf,
    pub fingerprint: Option<u64>,
    /// The bits of the times of its start and its stop.
    pub times: Option<[u64; 2]>,
    pub config_file: Option<Setting>,
}

impl RunTrace {
    pub fn of(run: &Run) -> Self {
        let times = run.start_ms.zip(run.stop_ms);
        Self {
            path: run.path.clone(),
            fingerprint: run.fingerprint,
            times: times.map(|(start, stop)| [start.to_bits(), stop.to_bits()]),
            config_file: run.settings.get("config_filename"),
        }
    }
}

pub struct DescribedSystem {
    pub path: PathBuf,
    pub description: Arc<Description>,
    pub accelerator: Option<String>,
}

impl DescribedSystem {
    pub fn of(submission: &Submission<'_>) -> Option<Self> {
        let file = submission.files.system.as_ref()?;
        Some(Self {
            path: file.path.clone(),
            description: Arc::clone(file.shared_description()?),
            accelerator: submission.accelerator(),
        })
    }
}

/// The little that is kept of a result once it is checked, so that a whole round fits in memory.
pub struct Trace<'a> {
    /// The result's place in the batch.
    pub index: usize,
    pub folder: &'a ResultFolder,
    pub round: &'a Round,
    /// `None` for a name that is no benchmark.
    pub benchmark: Option<String>,
    pub minutes: Option<f64>,
    /// Kept only in a review.
    pub system: Option<DescribedSystem>,
    pub runs: Vec<RunTrace>,
    /// Some check that was asked for applied to it.
    pub was_checked: bool,
}

impl Trace<'_> {
    pub fn package_root(&self) -> Option<&Path> {
        Some(&self.folder.placement.as_ref()?.root)
    }
}

/// A package whose whole `results/` is checked.
pub struct Package<'a> {
    pub files: PackageFiles,
    pub results: Vec<&'a Trace<'a>>,
    pub system_rules: &'a SystemRules,
}

impl Package<'_> {
    /// `None` if it has no results.
    pub fn round(&self) -> Option<&Round> {
        self.results.last().map(|result| result.round)
    }
}

/// A system description that was named by itself.
pub struct NamedSystem<'a> {
    pub file: SystemFile,
    pub round: &'a Round,
    pub rules: &'a SystemRules,
    /// The check of systems is among those that run.
    pub is_asked_for: bool,
}

/// All that is checked together.
pub struct Batch<'a> {
    pub catalog: &'a Catalog,
    pub found: &'a Discovery,
    pub results: &'a [Trace<'a>],
    pub systems: &'a [NamedSystem<'a>],
}

/// A finding, with the place in the batch of the result that it counts against.
pub struct Attributed {
    pub result: Option<usize>,
    pub finding: Finding,
}

impl Attributed {
    pub fn to(result: usize, finding: Finding) -> Self {
        Self {
            result: Some(result),
            finding,
        }
    }

    pub fn to_no_result(finding: Finding) -> Self {
        Self {
            result: None,
            finding,
        }
    }
}
