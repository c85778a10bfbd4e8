//! Archives that stand where a package would.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::walk::Tree;
use crate::package::Packing;

/// The archives beside the `packages`, or in a folder beside them that is no package. Nothing but
/// names is looked at.
pub fn beside_packages(packages: &[&Path], tree: &Tree) -> Vec<PathBuf> {
    let rounds: HashSet<&Path> = packages.iter().filter_map(|root| root.parent()).collect();
    let mut archives = Vec::new();
    for (folder, listing) in &tree.folders {
        let is_in_round = folder.parent().is_some_and(|above| rounds.contains(above));
        if (rounds.contains(folder.as_path()) || is_in_round)
            && !packages.contains(&folder.as_path())
        {
            let files = listing.other_files.iter().map(|name| folder.join(name));
            archives.extend(files.filter(|file| Packing::of(file).is_some()));
        }
    }
    archives.sort();
    archives
}
