//! The files of a package besides its logs: the system description, the parameters and the scaling.

use std::fs;

use anyhow::Result;

use super::support::{CATALOG, ScratchFile};
use crate::check::{self, Options};
use crate::files;
use crate::log::Progress;
use crate::package::{self, ResultFiles};

const LOG: &[u8] = include_bytes!("../../../fixtures/passing/results/paxml/gpt3/result_0.txt");
const RESULT: &str = "results/system/gpt3";
const SIDE_FILES: [&str; 4] = [
    "systems/system.json",
    "package_checker_params",
    "results/system/package_checker_params",
    "results/system/gpt3/scaling.json",
];

/// Every side file of a package holds `bytes`.
pub fn side_files(bytes: &[u8]) -> Result<()> {
    let log = ScratchFile::new(&format!("{RESULT}/result_0.txt"), LOG);
    let root = log.folder.path();
    for name in SIDE_FILES {
        let path = root.join(name);
        fs::create_dir_all(files::folder_of(&path))?;
        fs::write(path, bytes)?;
    }
    let found = package::discover(&[root.to_owned()], &CATALOG)?;
    let loaded = ResultFiles::load(&found.results[0]);
    // A whole check is slow, and has little to look at without a description.
    if loaded
        .system
        .is_some_and(|file| file.description().is_some())
    {
        let options = Options {
            review: true,
            ..Options::default()
        };
        check::check_found(found, &CATALOG, &options, &Progress::default())?;
    }
    Ok(())
}
