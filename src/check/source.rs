//! What a checked result keeps of the package around it, for tables and comparisons.

use std::path::PathBuf;
use std::sync::Arc;

use crate::package::system::{Description, SystemFile};
use crate::package::{Placement, ResultFiles, ResultFolder, Scaling};

pub struct ResultSource {
    pub is_single_log: bool,
    pub scaling: Option<Scaling>,
    /// The package's root.
    pub package: Option<PathBuf>,
    /// The name of that folder, which is the submitter's in a round's repository.
    pub package_name: Option<String>,
    pub description: Option<Arc<Description>>,
    /// From the system's `privateid.json`, or else empty.
    pub private_id: String,
}

impl ResultSource {
    pub(super) fn of(folder: &ResultFolder, files: &ResultFiles) -> Self {
        let placement = folder.placement.as_ref();
        let id_file = files.side.private_id.as_ref();
        Self {
            is_single_log: folder.is_single_log,
            scaling: folder.scaling,
            package: placement.map(|placement| placement.root.clone()),
            package_name: placement.and_then(Placement::package_name),
            description: files
                .system
                .as_ref()
                .and_then(SystemFile::shared_description)
                .cloned(),
            private_id: id_file
                .and_then(SystemFile::description)
                .map(|ids| ids.written("private_id"))
                .unwrap_or_default(),
        }
    }
}
