//! Tells an archive by its name.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Tar,
    Zip,
    /// One that cannot be unpacked here.
    Other,
}

const ENDINGS: [(&str, Packing); 8] = [
    (".tar", Packing::Tar),
    (".tar.gz", Packing::Tar),
    (".tgz", Packing::Tar),
    (".zip", Packing::Zip),
    (".tar.xz", Packing::Other),
    (".tar.bz2", Packing::Other),
    (".tar.zst", Packing::Other),
    (".7z", Packing::Other),
];

impl Packing {
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let (_, packing) = ENDINGS.iter().find(|(ending, _)| name.ends_with(ending))?;
        Some(*packing)
    }
}
