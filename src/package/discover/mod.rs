//! Finds the results under the arguments.

mod archives;
mod arguments;
mod empty;
mod found;
mod links;
mod walk;

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use arguments::SearchTarget;
pub use empty::{EmptyArgument, ensure_each_has_logs};
pub use found::{Discovery, ResultFolder};
pub use links::lies_outside;
pub use walk::is_log_name;
use walk::{FolderListing, Tree};

use super::placement::{self, Placement};
use crate::catalog::Catalog;
use crate::files;

/// An argument that does not exist or cannot be looked at.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}", path.display())]
pub struct UnreadableArgument {
    pub path: PathBuf,
    pub source: io::Error,
}

pub fn discover(arguments: &[PathBuf], catalog: &Catalog) -> Result<Discovery, UnreadableArgument> {
    for path in arguments {
        // A log that is a broken link is reported with its result.
        let is_one_of_several_links = arguments.len() > 1 && path.is_symlink();
        if let Err(source) = path.metadata()
            && !is_one_of_several_links
        {
            let path = path.clone();
            return Err(UnreadableArgument { path, source });
        }
    }
    let mut found = Discovery::default();
    let mut searched = HashSet::new();
    for (argument, target) in arguments::targets(arguments) {
        let mut results = match target {
            SearchTarget::Path(folder) if folder.is_dir() => {
                searched.insert(placement::names(&folder));
                search(&folder, catalog, &mut found)
            }
            SearchTarget::Path(file) if is_system_file(&file) => {
                found.system_files.push(file);
                continue;
            }
            SearchTarget::Path(log) => vec![ResultFolder::single_log(&log)],
            SearchTarget::Logs { folder, logs } => {
                found.ignored.extend(logs_left_out(&folder, &logs));
                vec![ResultFolder::loose(&folder, in_natural_order(logs))]
            }
        };
        if results.iter().all(is_empty) {
            found.empty_arguments.push(argument);
        }
        for result in &mut results {
            result.argument = argument;
        }
        found.results.append(&mut results);
    }
    add_covered_packages(&searched, &mut found);
    remove_repeats(&mut found);
    add_links_beside_results(&mut found);
    Ok(found)
}

fn is_system_file(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending == "json")
}

fn is_empty(result: &ResultFolder) -> bool {
    result.logs.is_empty() && result.links_out.is_empty()
}

fn logs_left_out(folder: &Path, named: &[PathBuf]) -> Vec<PathBuf> {
    let named: HashSet<_> = named.iter().filter_map(|log| log.file_name()).collect();
    files::names_in(folder)
        .into_iter()
        .filter(|name| is_log_name(name) && !named.contains(std::ffi::OsStr::new(name)))
        .map(|name| folder.join(name))
        .collect()
}

fn in_natural_order(mut logs: Vec<PathBuf>) -> Vec<PathBuf> {
    logs.sort_by(|a, b| (a.as_os_str().len(), a).cmp(&(b.as_os_str().len(), b)));
    logs
}

/// The results under `root`. Whatever else is there is added to `found`.
fn search(root: &Path, catalog: &Catalog, found: &mut Discovery) -> Vec<ResultFolder> {
    let mut tree = Tree::under(root);
    let mut results = Vec::new();
    let mut packages = Vec::new();
    for (path, listing) in &tree.folders {
        let above = placement::ancestor(path, 1);
        let name = placement::names(path)
            .into_iter()
            .next()
            .unwrap_or_default();
        if name == "results" && placement::is_package(&above) {
            found.packages.push(above);
            packages.extend(path.parent());
        }
        let is_benchmark = catalog.knows_benchmark(&name);
        if !listing.has_logs() && !is_benchmark {
            let is_in_stray = found.strays.last().is_some_and(|up| path.starts_with(up));
            if !is_in_stray && is_stray(path, &tree) {
                found.strays.push(path.clone());
            }
            continue;
        }
        let placement = Placement::of(path, listing.depth);
        let is_in_place = placement.as_ref().is_some_and(|at| at.at_benchmark_level);
        let is_aside = is_beside_results(path, listing, placement.as_ref())
            || (!is_benchmark && is_inside_a_result(path, &tree));
        if is_in_place || (listing.has_logs() && !is_aside) {
            results.push(result_folder(path, listing, placement));
        } else if listing.has_logs() {
            found.ignored.push(path.clone());
        }
    }
    found
        .archives
        .extend(archives::beside_packages(&packages, &tree));
    let mut links_out = BTreeSet::from_iter(tree.links_out);
    for result in results.iter_mut().rev() {
        claim_links(result, &mut links_out);
    }
    found.links_out.extend(links_out);
    found.strays.append(&mut tree.loops);
    found.unreadable.append(&mut tree.unreadable);
    results
}

/// Whether a folder stands where a system or a benchmark should, with no log anywhere below. A
/// system's folder without folders in it does no harm.
fn is_stray(path: &Path, tree: &Tree) -> bool {
    if !placement::is_system_or_benchmark_level(path) {
        return false;
    }
    let mut below = tree
        .folders
        .range::<Path, _>((Bound::Excluded(path), Bound::Unbounded))
        .take_while(|(other, _)| other.starts_with(path))
        .peekable();
    let is_system = placement::names(path)
        .get(1)
        .is_some_and(|name| name == "results");
    if is_system && below.peek().is_none() {
        return false;
    }
    below.all(|(_, listing)| !listing.has_logs())
}

fn is_inside_a_result(path: &Path, tree: &Tree) -> bool {
    path.ancestors()
        .skip(1)
        .any(|above| tree.folders.get(above).is_some_and(FolderListing::has_logs))
}

/// Whether the search came upon a folder that is in a package, but not in its `results/`.
fn is_beside_results(path: &Path, listing: &FolderListing, placement: Option<&Placement>) -> bool {
    listing.depth > 0
        && !placement::names(path).iter().any(|name| name == "results")
        && placement.is_some_and(|placement| placement.root.join("results").is_dir())
}

fn result_folder(
    path: &Path,
    listing: &FolderListing,
    placement: Option<Placement>,
) -> ResultFolder {
    let mut logs = listing.logs.clone();
    logs.retain(|log| !is_packed_twin(log));
    let mut other_files = listing.other_files.clone();
    other_files.sort();
    ResultFolder {
        other_files,
        placement,
        ..ResultFolder::loose(path, in_natural_order(logs))
    }
}

/// `gzip -k` leaves a twin, which is no run of its own.
fn is_packed_twin(log: &Path) -> bool {
    log.extension().is_some_and(|ending| ending == "gz")
        && files::same_text(log, &log.with_extension(""))
}

/// Moves the links inside a result to it, and adds those that lead to it or to its side files.
fn claim_links(result: &mut ResultFolder, links_out: &mut BTreeSet<PathBuf>) {
    let Some(placement) = &result.placement else {
        return;
    };
    let root = &placement.root;
    let mut own: BTreeSet<PathBuf> = links_out
        .range::<Path, _>((Bound::Excluded(result.path.as_path()), Bound::Unbounded))
        .take_while(|link| link.starts_with(&result.path))
        .cloned()
        .collect();
    for link in &own {
        links_out.remove(link);
    }
    if let Some(link) = links::exit_on_the_way(&result.path, root) {
        result.logs.clear();
        result.other_files.clear();
        own = BTreeSet::from([link]);
    }
    let params = crate::package::params::FILE_NAME;
    let mut side_files = vec![root.join(params)];
    side_files.extend(placement.system_file());
    if let Some((_, system_folder)) = &placement.system {
        side_files.push(system_folder.join(params));
    }
    for file in side_files {
        own.extend(links::exit_on_the_way(&file, root));
    }
    result.links_out = own.into_iter().collect();
}

/// Naming every system, as `results/*` does, is naming the package.
fn add_covered_packages(searched: &HashSet<Vec<String>>, found: &mut Discovery) {
    let mut known: HashSet<_> = found
        .packages
        .iter()
        .map(|root| placement::names(root))
        .collect();
    for placement in found
        .results
        .iter()
        .filter_map(|result| result.placement.as_ref())
    {
        let root = &placement.root;
        if known.insert(placement::names(root))
            && placement::is_package(root)
            && arguments::cover_package(searched, root)
        {
            found.packages.push(root.clone());
        }
    }
}

fn remove_repeats(found: &mut Discovery) {
    let mut results = HashSet::new();
    found
        .results
        .retain(|result| results.insert(placement::names(&result.path)));
    let mut packages = HashSet::new();
    found
        .packages
        .retain(|root| packages.insert(placement::names(root)));
}

/// Adds the links in each package's `systems/`, and drops those that a result has.
fn add_links_beside_results(found: &mut Discovery) {
    for root in &found.packages {
        let systems = root.join("systems");
        for name in files::names_in(&systems) {
            found
                .links_out
                .extend(links::exit_on_the_way(&systems.join(name), root));
        }
    }
    let mut seen: HashSet<_> = found
        .results
        .iter()
        .flat_map(|result| &result.links_out)
        .map(|link| placement::names(link))
        .collect();
    found
        .links_out
        .retain(|link| seen.insert(placement::names(link)));
}
