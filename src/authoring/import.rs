//! Brings a tree of RCP files, such as a release of `mlperf-logging`, into canonical form.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::WalkDir;

use super::canonical;
use super::chosen::benchmark_in_name;
use super::entry::are_rivals;
use super::error::Error;
use crate::catalog::{Benchmark, Catalog, Entry, RoundId, rcp_file, rcp_path};
use crate::{files, text};

#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// A folder with `ROUND/rcps_BENCHMARK.json` files somewhere below it.
    pub from: PathBuf,
    /// The data folder to write.
    pub to: PathBuf,
    /// An imported entry replaces one of the user's own with its name or batch size.
    pub overwrite: bool,
    /// Entries that the imported file lacks are removed, the user's own included.
    pub prune: bool,
    pub dry_run: bool,
}

#[derive(Serialize)]
pub struct Import {
    pub written: bool,
    pub files: Vec<ImportedFile>,
}

#[derive(Serialize)]
pub struct ImportedFile {
    pub path: String,
    pub entries: usize,
    /// Whether the file is new or differs from the one in its place.
    pub changed: bool,
    /// The entries that stay although the imported file lacks them.
    pub kept: Vec<String>,
    #[serde(skip)]
    target: PathBuf,
    #[serde(skip)]
    text: String,
}

/// An RCP file in a round's folder.
struct SourceFile {
    path: PathBuf,
    round: RoundId,
    benchmark: String,
}

/// Every file is converted before any is written, so a bad one leaves the target as it was.
pub fn import(catalog: &Catalog, options: &ImportOptions) -> Result<Import, Error> {
    let sources = source_files(&options.from)?;
    let mut files = Vec::new();
    for source in &sources {
        files.push(convert(catalog, source, options)?);
    }
    for (source, file) in sources.iter().zip(&mut files) {
        if file.changed && !options.dry_run {
            let folder = files::folder_of(&file.target);
            fs::create_dir_all(folder).map_err(|cause| Error::unwritable(folder, cause))?;
            // An entry may have been added since the first reading.
            let _lock = files::Lock::on_file(&file.target)?;
            *file = convert(catalog, source, options)?;
            files::write_atomically(&file.target, file.text.as_bytes())?;
        }
    }
    Ok(Import {
        written: !options.dry_run,
        files,
    })
}

fn source_files(folder: &Path) -> Result<Vec<SourceFile>, Error> {
    let mut found: Vec<SourceFile> = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry.map_err(|cause| Error::unreadable(folder, cause))?;
        let Some(file) = SourceFile::at(entry.path()) else {
            continue;
        };
        let mut earlier = found.iter();
        if earlier.any(|other| other.round == file.round && other.benchmark == file.benchmark) {
            return Err(Error::SecondFile {
                file: text::path(&file.path),
                benchmark: file.benchmark,
                round: file.round,
            });
        }
        found.push(file);
    }
    if found.is_empty() {
        return Err(Error::NothingToImport {
            folder: folder.to_owned(),
        });
    }
    Ok(found)
}

impl SourceFile {
    fn at(path: &Path) -> Option<Self> {
        let benchmark = benchmark_in_name(path)?.to_owned();
        let absolute = std::path::absolute(path).ok()?;
        let folder = absolute.parent()?.file_name()?.to_str()?;
        // A folder called `1` is more likely a run's than a round's.
        if !folder.contains('.') {
            return None;
        }
        Some(Self {
            path: path.to_owned(),
            round: folder.parse().ok()?,
            benchmark,
        })
    }
}

fn convert(
    catalog: &Catalog,
    source: &SourceFile,
    options: &ImportOptions,
) -> Result<ImportedFile, Error> {
    let name = text::path(&source.path);
    let round = catalog
        .round(source.round)
        .map_err(|error| Error::from(error).in_file(&name))?;
    let benchmark = catalog
        .benchmark(round, &source.benchmark)
        .map_err(|error| Error::from(error).in_file(&name))?;
    let mut entries = read_entries(&source.path, &benchmark)?;
    let target = options.to.join(rcp_path(source.round, &source.benchmark));
    let mut kept = Vec::new();
    if target.exists() && !(options.overwrite && options.prune) {
        let shipped = catalog.shipped_entries(round, &benchmark);
        let present = read_entries(&target, &benchmark)?;
        if !options.overwrite {
            protect_own_entries(&present, &entries, &shipped, &target)?;
        }
        if !options.prune {
            kept = present;
            kept.retain(|old| !entries.iter().any(|new| are_rivals(old, new)));
        }
    }
    entries.extend(kept.iter().cloned());
    entries.sort_by_key(|entry| entry.batch_size);
    let text = canonical::file(&entries);
    Ok(ImportedFile {
        path: text::path(&target),
        entries: entries.len(),
        changed: !fs::read(&target).is_ok_and(|old| old == text.as_bytes()),
        kept: kept.into_iter().map(|entry| entry.name).collect(),
        target,
        text,
    })
}

fn read_entries(path: &Path, benchmark: &Benchmark) -> Result<Vec<Entry>, Error> {
    let entries = rcp_file::parse_entries(&files::read_text(path)?, benchmark);
    Ok(entries.map_err(|malformed| malformed.in_file(&text::path(path)))?)
}

/// An entry that is neither built in nor imported may be the only record of its runs.
fn protect_own_entries(
    present: &[Entry],
    imported: &[Entry],
    shipped: &[Entry],
    file: &Path,
) -> Result<(), Error> {
    for old in present {
        let mut elsewhere = imported.iter().chain(shipped);
        if elsewhere.any(|other| other.fields == old.fields) {
            continue;
        }
        if let Some(new) = imported.iter().find(|new| are_rivals(old, new)) {
            return Err(Error::OwnEntryInTheWay {
                file: text::path(file),
                own: old.name.clone(),
                imported: new.name.clone(),
            });
        }
    }
    Ok(())
}
