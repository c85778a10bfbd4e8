//! Each parser that we wrote, with the code that uses what it yields. A refusal is fine; a panic is
//! a find.

mod archive;
mod config;
mod data;
mod logs;
mod package;

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::catalog::Catalog;

/// Reads any bytes.
pub type Target = fn(&[u8]) -> anyhow::Result<()>;

/// The target of this name. `fuzz/run` has the seeds of each.
pub fn target(name: &str) -> Option<Target> {
    Some(match name {
        "mllog" => logs::mllog,
        "official" => logs::official,
        "console" => logs::console,
        "power" => logs::power,
        "secrets" => logs::secrets,
        "shell" => config::shell,
        "yaml" => config::yaml,
        "json" => config::json,
        "toml" => config::toml,
        "rcps" => data::rcps,
        "rules" => data::rules,
        "profile" => data::profile,
        "measurements" => data::measurements,
        "published" => data::published,
        "package" => package::side_files,
        "archive" => archive::entries_and_bytes,
        _ => return None,
    })
}

static CATALOG: LazyLock<Catalog> =
    LazyLock::new(|| Catalog::load(None).expect("the built-in data loads"));

/// An input on disk, for the readers that take a path.
struct ScratchFile {
    path: PathBuf,
    folder: TempDir,
}

impl ScratchFile {
    /// `name` may have folders.
    fn new(name: &str, bytes: &[u8]) -> Self {
        let folder = tempfile::tempdir().expect("there is scratch space");
        let path = folder.path().join(name);
        fs::create_dir_all(crate::files::folder_of(&path)).expect("there is scratch space");
        fs::write(&path, bytes).expect("there is scratch space");
        Self { path, folder }
    }
}
