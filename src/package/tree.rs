//! The names, sizes and links below a folder.

use std::collections::HashSet;
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use crate::text;

/// The largest file that the official repository checker accepts.
pub const MAX_FILE_BYTES: u64 = 50 << 20;

pub struct TreeEntry {
    pub path: PathBuf,
    pub kind: EntryKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    Folder,
    File {
        bytes: u64,
    },
    Link {
        /// Its target is a file, and is written as a relative path.
        is_relative_to_file: bool,
    },
    BrokenLink,
    /// A pipe or a device.
    Other,
}

impl TreeEntry {
    pub fn name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }
}

/// What is below `root`, without the contents of `.git` and of the folders to `skip`. Links are not
/// followed.
pub fn list(root: &Path, skip: &HashSet<String>) -> Vec<TreeEntry> {
    with_all_below(entries_in(root), skip)
}

/// As [`list`], without what a checkout has at its top and does not hand in: Git's own files and,
/// since the official script packs only visible folders, any other hidden ones beside `.git`.
pub fn of_package(root: &Path, skip: &HashSet<String>) -> Vec<TreeEntry> {
    let left_out = if root.join(".git").exists() {
        "."
    } else {
        ".git"
    };
    let mut top = entries_in(root);
    top.retain(|entry| !entry.name().starts_with(left_out));
    with_all_below(top, skip)
}

fn with_all_below(mut pending: Vec<TreeEntry>, skip: &HashSet<String>) -> Vec<TreeEntry> {
    let mut entries = Vec::new();
    while let Some(entry) = pending.pop() {
        if entry.kind == EntryKind::Folder
            && !entry.path.ends_with(".git")
            && !skip.contains(&text::path(&entry.path))
        {
            pending.extend(entries_in(&entry.path));
        }
        entries.push(entry);
    }
    entries
}

/// Unlike walkdir, this asks the open folder for each size, which spares looking up the whole path.
fn entries_in(folder: &Path) -> Vec<TreeEntry> {
    // A folder that cannot be listed is reported where results are looked for.
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };
    entries
        .flatten()
        .map(|entry| TreeEntry {
            path: entry.path(),
            kind: kind_of(&entry),
        })
        .collect()
}

fn kind_of(entry: &DirEntry) -> EntryKind {
    let Ok(file_type) = entry.file_type() else {
        return EntryKind::Other;
    };
    if file_type.is_dir() {
        EntryKind::Folder
    } else if file_type.is_file() {
        let bytes = entry.metadata().map_or(0, |file| file.len());
        EntryKind::File { bytes }
    } else if !file_type.is_symlink() {
        EntryKind::Other
    } else if entry.path().exists() {
        let is_relative = entry.path().read_link().is_ok_and(|to| to.is_relative());
        EntryKind::Link {
            is_relative_to_file: is_relative && entry.path().is_file(),
        }
    } else {
        EntryKind::BrokenLink
    }
}
