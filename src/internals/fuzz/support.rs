//! What several targets need.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::catalog::Catalog;

pub static CATALOG: LazyLock<Catalog> =
    LazyLock::new(|| Catalog::load(None).expect("the built-in data loads"));

/// An input on disk, for the readers that take a path.
pub struct ScratchFile {
    pub path: PathBuf,
    pub folder: TempDir,
}

impl ScratchFile {
    /// `name` may have folders.
    pub fn new(name: &str, bytes: &[u8]) -> Self {
        let folder = tempfile::tempdir().expect("there is scratch space");
        let path = folder.path().join(name);
        fs::create_dir_all(crate::files::folder_of(&path)).expect("there is scratch space");
        fs::write(&path, bytes).expect("there is scratch space");
        Self { path, folder }
    }
}
