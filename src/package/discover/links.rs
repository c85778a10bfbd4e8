//! Symbolic links. One that leaves its package leads nowhere once the package is handed in.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::package::placement::{self, Placement};

/// The entries of a package's root that the checks read.
pub const CHECKED_ENTRIES: [&str; 3] = ["results", "systems", "package_checker_params"];

/// Where a link stands, and where it leads.
#[derive(Debug, PartialEq, Eq)]
pub enum LinkPlace {
    /// In no package, or from a package's checked files to another place in it.
    Harmless,
    /// From a package's checked files to a place outside it.
    Outward,
    /// Among a package's code or documents.
    Unchecked,
}

impl LinkPlace {
    /// `depth` is how far the link lies below the argument.
    pub fn at(link: &Path, depth: usize) -> Self {
        let folder = placement::ancestor(link, 1);
        let root = if placement::is_package(&folder) {
            folder.clone()
        } else if let Some(placement) = Placement::of(&folder, depth.saturating_sub(1)) {
            placement.root
        } else {
            return Self::Harmless;
        };
        if !is_checked(link, &root) {
            Self::Unchecked
        } else if leads_out(link, &root) {
            Self::Outward
        } else {
            Self::Harmless
        }
    }
}

fn is_checked(link: &Path, root: &Path) -> bool {
    let names = placement::names(link);
    let Some(below_root) = names.strip_suffix(placement::names(root).as_slice()) else {
        // The package was itself reached through a link.
        return true;
    };
    below_root
        .last()
        .is_some_and(|top| CHECKED_ENTRIES.contains(&top.as_str()))
}

/// Whether `path` exists, and lies outside `root` once all links are resolved.
pub fn lies_outside(path: &Path, root: &Path) -> bool {
    if lies_plainly_below(path, root) {
        return false;
    }
    let Ok(real) = path.canonicalize() else {
        return false;
    };
    root.canonicalize()
        .is_ok_and(|root| !real.starts_with(root))
}

/// Whether the way from `root` to `path` has no `..` and no link. That takes fewer calls of the
/// system than resolving both.
fn lies_plainly_below(path: &Path, root: &Path) -> bool {
    let Ok(way) = path.strip_prefix(root) else {
        return false;
    };
    let mut step = root.to_owned();
    for part in way.components() {
        step.push(part);
        if !matches!(part, Component::Normal(_)) || step.is_symlink() {
            return false;
        }
    }
    true
}

/// An absolute link counts wherever it leads, since it does not move with the package.
pub fn leads_out(link: &Path, root: &Path) -> bool {
    let Ok(target) = fs::read_link(link) else {
        return false;
    };
    (target.is_absolute() && link.exists()) || lies_outside(link, root)
}

/// The outermost link on the way from `root` to `path` that leads out of the package.
pub fn exit_on_the_way(path: &Path, root: &Path) -> Option<PathBuf> {
    if lies_plainly_below(path, root) {
        return None;
    }
    let levels = placement::names(path)
        .strip_suffix(placement::names(root).as_slice())?
        .len();
    (0..levels)
        .rev()
        .map(|level| placement::ancestor(path, level))
        .find(|step| leads_out(step, root))
}

/// Whether a link leads to the folder that holds it, or to one above.
pub fn is_loop(link: &Path, target: &Path) -> bool {
    placement::ancestor(link, 1)
        .canonicalize()
        .is_ok_and(|folder| folder.starts_with(target))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_link_is_judged_by_its_place_and_its_target() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().join("package");
        for folder in ["results/a", "systems", "docs"] {
            fs::create_dir_all(root.join(folder)).unwrap();
        }
        for (link, target, expected) in [
            ("results/b", Path::new("a"), LinkPlace::Harmless),
            ("results/c", Path::new("../.."), LinkPlace::Outward),
            ("results/d", &root.join("results/a"), LinkPlace::Outward),
            ("results/e", Path::new("c"), LinkPlace::Outward),
            ("systems/f", Path::new("../.."), LinkPlace::Outward),
            ("docs/g", Path::new("../.."), LinkPlace::Unchecked),
        ] {
            symlink(target, root.join(link)).unwrap();
            assert_eq!(LinkPlace::at(&root.join(link), 2), expected, "{link}");
        }
    }
}
