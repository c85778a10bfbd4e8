//! A package as `.tar`, `.tar.gz` or `.zip`, unpacked into a temporary folder.

mod error;
mod formats;
mod sandbox;

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use error::ArchiveFault;
pub use error::Error;
use sandbox::{Limits, Sandbox};

use crate::check::Report;
use crate::package::Packing;
use crate::{files, text};

pub fn is_archive(path: &Path) -> bool {
    Packing::of(path).is_some() && path.is_file()
}

/// An archive's files, which are deleted when this is dropped.
pub struct Unpacked {
    archive: PathBuf,
    pub root: PathBuf,
    _folder: TempDir,
}

impl Unpacked {
    pub fn new(archive: &Path) -> Result<Self, Error> {
        Self::unpack(archive).map_err(|fault| Error {
            archive: archive.to_owned(),
            fault,
        })
    }

    fn unpack(archive: &Path) -> Result<Self, ArchiveFault> {
        let file = files::open(archive)?;
        let limits = Limits::for_archive_of(file.metadata()?.len());
        let folder = private_folder()?;
        // Under the archive's own path, whose folders may name the round.
        let mut root = folder.path().canonicalize()?;
        let real = archive.canonicalize()?;
        root.extend(
            real.components()
                .filter(|part| matches!(part, Component::Normal(_))),
        );
        fs::create_dir_all(&root)?;
        let mut sandbox = Sandbox::new(&root, limits);
        match Packing::of(archive) {
            Some(Packing::Tar) => formats::read_tar(file, limits, &mut sandbox)?,
            Some(Packing::Zip) => formats::read_zip(file, &mut sandbox)?,
            Some(Packing::Other) | None => return Err(ArchiveFault::OtherFormat),
        }
        sandbox.finish()?;
        Ok(Self {
            archive: archive.to_owned(),
            root,
            _folder: folder,
        })
    }

    /// Names the files as if the archive were a folder.
    pub fn rename_in(&self, report: &mut Report) {
        let mut texts: Vec<&mut String> = Vec::new();
        for result in &mut report.results {
            texts.push(&mut result.path);
            texts.push(&mut result.ruleset_reason);
        }
        for reported in &mut report.findings {
            let finding = &mut reported.finding;
            texts.push(&mut finding.message);
            texts.extend(&mut finding.path);
            texts.extend(finding.related.iter_mut().map(|place| &mut place.path));
            texts.extend(&mut finding.note);
            texts.extend(&mut finding.help);
            texts.extend(&mut reported.result);
        }
        let (root, archive) = (text::path(&self.root), text::path(&self.archive));
        for text in texts {
            *text = text.replace(&root, &archive);
        }
    }
}

/// A submission is confidential until it is published, and login nodes share their `/tmp`.
fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("rcp-check-").tempdir()
}

/// `path` as the user knows it: under its archive, if it was unpacked from one.
pub fn shown(path: &Path, archives: &[Unpacked]) -> PathBuf {
    for unpacked in archives {
        if let Ok(inside) = path.strip_prefix(&unpacked.root) {
            return unpacked.archive.join(inside).components().collect();
        }
    }
    path.to_owned()
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    #[test]
    fn other_users_cannot_read_what_is_unpacked() {
        let folder = super::private_folder().unwrap();
        let mode = folder.path().metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0);
    }
}
