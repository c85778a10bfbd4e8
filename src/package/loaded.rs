//! Everything that the gate reads from disk, so that its rules need not.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::discover::{ResultFolder, lies_outside};
use super::params::Params;
use super::placement;
use super::power::PowerFolder;
use super::scaling::ScalingFile;
use super::side_files::SideFiles;
use super::system::{self, SystemFile};
use super::tree::{self, TreeEntry};
use crate::catalog::rules::RuleBook;
use crate::log::{Log, Progress, Scope};
use crate::text;

/// What belongs to a result besides its logs. A single log has none of it.
#[derive(Default)]
pub struct ResultFiles {
    pub params: Params,
    /// `None` unless the result stands in its place in a package.
    pub system: Option<SystemFile>,
    pub scaling: ScalingFile,
    pub side: SideFiles,
    pub power: Option<PowerFolder>,
    /// All that is below the folder, if it lies in a package.
    pub tree: Vec<TreeEntry>,
}

impl ResultFiles {
    pub fn load(folder: &ResultFolder) -> Self {
        if folder.is_single_log || !folder.may_read(&folder.path) {
            return Self::default();
        }
        let mut files = Self {
            params: Params::of(folder),
            side: SideFiles::load(folder),
            power: PowerFolder::load(folder),
            ..Self::default()
        };
        // `SideFiles` has left it out if it is missing, or is a link out of the package.
        if files.side.scaling.is_some() {
            files.scaling = ScalingFile::load(&folder.path);
        }
        if let Some(placement) = &folder.placement {
            files.tree = tree::list(&folder.path, &HashSet::new());
            if placement.at_benchmark_level
                && let Some(file) = placement.system_file()
                && folder.may_read(&file)
                && folder.may_read(&placement.root.join("systems"))
            {
                files.system = Some(SystemFile::load(file));
            }
        }
        files
    }
}

/// The files of a package that belong to none of its results.
pub struct PackageFiles {
    pub root: PathBuf,
    /// That of the root's folder, however the root was reached.
    pub name: String,
    pub tree: Vec<TreeEntry>,
    pub unused_systems: Vec<SystemFile>,
}

impl PackageFiles {
    /// `covered` is from [`paths_covered_by`].
    pub fn load(root: &Path, covered: &HashSet<String>) -> Self {
        let unused_systems = system::descriptions_in(&root.join("systems"))
            .into_iter()
            .filter(|file| !covered.contains(&text::path(file)) && !lies_outside(file, root))
            .map(SystemFile::load)
            .collect();
        Self {
            root: root.to_owned(),
            name: placement::names(root)
                .into_iter()
                .next()
                .unwrap_or_default(),
            tree: tree::of_package(root, covered),
            unused_systems,
        }
    }

    /// The entry at a path from the root, and all below it.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = &TreeEntry> {
        let folder = self.root.join(folder);
        self.tree
            .iter()
            .filter(move |entry| entry.path.starts_with(&folder))
    }
}

/// The folders and system descriptions that are loaded with these results.
pub fn paths_covered_by(results: &[ResultFolder]) -> HashSet<String> {
    let mut covered = HashSet::new();
    for result in results {
        covered.insert(text::path(&result.path));
        if let Some(placement) = &result.placement
            && placement.at_benchmark_level
            && let Some(file) = placement.system_file()
        {
            covered.insert(text::path(&file));
        }
    }
    covered
}

/// Reads a log, with every record that the rules of `book` look at.
pub fn load_log(path: &Path, book: &RuleBook, scope: Scope, progress: &Progress) -> Log {
    Log::read(path, &|key| book.reads(key), scope, progress)
}

/// The size on disk of all logs of these results.
pub fn log_bytes(results: &[ResultFolder]) -> u64 {
    let logs = results.iter().flat_map(|result| &result.logs);
    logs.filter_map(|log| log.metadata().ok())
        .map(|file| file.len())
        .sum()
}
