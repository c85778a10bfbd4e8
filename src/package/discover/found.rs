//! What a search for results yields.

use std::path::{Path, PathBuf};

use super::links;
use crate::package::placement::{self, Placement, Scaling};

/// A folder of run logs, or one log that was named by itself.
#[derive(Clone, Debug)]
pub struct ResultFolder {
    pub path: PathBuf,
    pub name: String,
    /// In natural order: `result_2.txt` before `result_10.txt`.
    pub logs: Vec<PathBuf>,
    /// The names of the folder's other files.
    pub other_files: Vec<String>,
    /// The links out of the package that stand for this result or for one of its files.
    pub links_out: Vec<PathBuf>,
    pub is_single_log: bool,
    pub scaling: Option<Scaling>,
    pub placement: Option<Placement>,
    /// Which argument led here.
    pub argument: usize,
}

impl ResultFolder {
    /// A folder outside any package, whose `logs` may have any names.
    pub fn loose(path: &Path, logs: Vec<PathBuf>) -> Self {
        let names = placement::names(path);
        Self {
            path: path.to_owned(),
            name: names.first().cloned().unwrap_or_default(),
            logs,
            other_files: Vec::new(),
            links_out: Vec::new(),
            is_single_log: false,
            scaling: names.get(1).and_then(|name| Scaling::named(name)),
            placement: None,
            argument: 0,
        }
    }

    pub(super) fn single_log(log: &Path) -> Self {
        Self {
            path: log.to_owned(),
            is_single_log: true,
            scaling: None,
            ..Self::loose(&placement::ancestor(log, 1), vec![log.to_owned()])
        }
    }

    /// False for a file that really lies outside the package, which no report may quote.
    pub fn may_read(&self, file: &Path) -> bool {
        self.placement
            .as_ref()
            .is_none_or(|placement| !links::lies_outside(file, &placement.root))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Discovery {
    pub results: Vec<ResultFolder>,
    /// Packages whose whole `results/` the arguments take in.
    pub packages: Vec<PathBuf>,
    /// System descriptions that were named by themselves.
    pub system_files: Vec<PathBuf>,
    /// Logs that are no result: side folders of one, or outside a package's `results/`.
    pub ignored: Vec<PathBuf>,
    /// Archives that stand where a package would, and are not unpacked.
    pub archives: Vec<PathBuf>,
    /// Folders without logs that stand where a system or a benchmark should.
    pub strays: Vec<PathBuf>,
    /// The links out of a package that belong to no result.
    pub links_out: Vec<PathBuf>,
    /// Folders that could not be listed, with the cause.
    pub unreadable: Vec<(PathBuf, String)>,
    /// The positions of the arguments under which no log lies.
    pub empty_arguments: Vec<usize>,
}
