//! Files that hold runs which cannot be counted. To choose without them would be to pick.

use std::io::Read;

use super::heap::HeapFile;
use crate::assemble::error::{Error, Result, Unusable};
use crate::files;
use crate::log::{EVALUATION_KEYS, Log};

/// The records in these show, but run together.
const TAR_ENDINGS: [&str; 3] = [".tar", ".tar.gz", ".tgz"];
/// The records in these do not show at all.
const OPAQUE_ENDINGS: [&str; 10] = [
    ".7z", ".bz2", ".lz4", ".lzma", ".rar", ".tbz2", ".txz", ".xz", ".zip", ".zst",
];
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
/// Fewer are a record that a crash cut off, or a script that mentions the marker.
const MANY_CORRUPT_RECORDS: u64 = 10;

/// For a file in which no record was found.
pub fn refuse_concealed(file: &HeapFile) -> Result<()> {
    if ends_with_any(file, &OPAQUE_ENDINGS) {
        return Err(unusable(file, Unusable::OtherCompression));
    }
    let mut head = [0; LFS_POINTER.len()];
    let read = files::open(&file.path).and_then(|mut source| source.read_exact(&mut head));
    if read.is_ok() && head == LFS_POINTER {
        return Err(unusable(file, Unusable::LfsPointer));
    }
    Ok(())
}

pub fn refuse_several_runs(file: &HeapFile, log: &Log) -> Result<()> {
    if ends_with_any(file, &TAR_ENDINGS) {
        return Err(unusable(file, Unusable::Archive));
    }
    if let Some(line) = second_run_line(log) {
        return Err(unusable(file, Unusable::SecondRun { line }));
    }
    Ok(())
}

/// For a log that shows no start, which may then be among the corrupt records.
pub fn refuse_garbled(file: &HeapFile, log: &Log) -> Result<()> {
    if log.corrupt_count >= MANY_CORRUPT_RECORDS {
        let count = log.corrupt_count;
        return Err(unusable(file, Unusable::CorruptRecords { count }));
    }
    Ok(())
}

/// Several ranks may each log `run_start`, but nothing of a run's course lies between those.
fn second_run_line(log: &Log) -> Option<u64> {
    let first = log.first("run_start")?;
    let keys = ["init_start", "run_stop"].iter().chain(&EVALUATION_KEYS);
    let records = keys.flat_map(|key| log.records(key));
    let orders = records.map(|record| record.order);
    let next = orders.filter(|order| *order > first.order).min()?;
    let second = log.records("run_start").find(|start| start.order > next)?;
    Some(second.line)
}

fn ends_with_any(file: &HeapFile, endings: &[&str]) -> bool {
    let name = file.name.to_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

fn unusable(file: &HeapFile, cause: Unusable) -> Error {
    Error::UnusableLog {
        path: file.path.clone(),
        cause,
    }
}
