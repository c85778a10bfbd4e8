//! Copies one run's log, as plain text that is fit to publish.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::WalkDir;

use super::cut::cut_to;
use super::lines::{self, each_line, records_digest};
use super::mask::Masker;
use crate::assemble::codes::{OUTPUT_CUT, SECRET_COPIED, SECRET_IN_RECORD, SECRETS_MASKED};
use crate::assemble::error::{Error, Result, Unusable};
use crate::finding::Finding;
use crate::package::tree::MAX_FILE_BYTES;
use crate::{files, text};

pub const POWER: &str = "power";

/// What may be changed in the copies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Editing {
    pub mask_secrets: bool,
    pub cut_output: bool,
}

/// How a copy differs from its original.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Edits {
    /// Numbered as in the original.
    pub masked_lines: Vec<u64>,
    pub cut_bytes: u64,
    /// Those of the run's power logs that hold a secret, by their path below its power folder.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub power_logs: BTreeMap<String, Edits>,
    #[serde(skip)]
    copied_secrets: Vec<u64>,
    #[serde(skip)]
    unmaskable_secrets: Vec<u64>,
}

impl Edits {
    fn of_secrets(masker: Masker, editing: Editing) -> Self {
        let mut edits = Self::default();
        if editing.mask_secrets {
            edits.masked_lines = masker.masked;
            edits.unmaskable_secrets = masker.unmaskable;
        } else {
            edits.copied_secrets = [masker.masked, masker.unmaskable].concat();
            edits.copied_secrets.sort_unstable();
        }
        edits
    }

    pub fn is_empty(&self) -> bool {
        self.masked_lines.is_empty()
            && self.cut_bytes == 0
            && self.power_logs.values().all(Self::is_empty)
    }

    /// They point to the original, and quote nothing.
    pub fn findings(&self, original: &Path) -> Vec<Finding> {
        let mut found = Vec::new();
        for (code, lines, outcome) in [
            (SECRETS_MASKED, &self.masked_lines, "is masked in the copy"),
            (SECRET_COPIED, &self.copied_secrets, "is copied as it is"),
            (SECRET_IN_RECORD, &self.unmaskable_secrets, "is in a record"),
        ] {
            if let Some(first) = lines.first() {
                let finding = code.finding(format!("text that is shaped like a secret {outcome}"));
                let note = format!("the lines are {}", text::short_list(lines));
                found.push(finding.at(original).on_line(*first).with_note(note));
            }
        }
        if self.cut_bytes > 0 {
            let size = text::number(self.cut_bytes as f64 / f64::from(1 << 20));
            let message = format!("{size} MiB of the framework's output are cut from the copy");
            found.push(OUTPUT_CUT.finding(message).at(original));
        }
        for (name, edits) in &self.power_logs {
            found.extend(edits.findings(&power_folder(original).join(name)));
        }
        found
    }
}

/// Writes `NAME.txt` and `power/NAME/` into `folder`.
pub fn copy_run(log: &Path, folder: &Path, name: &str, editing: Editing) -> Result<Edits> {
    let copy = folder.join(format!("{name}.txt"));
    let mut edits = copy_faithfully(log, &copy, editing)?;
    let power = power_folder(log);
    if power.is_dir() {
        let target = folder.join(POWER).join(name);
        let names = copy_folder(&power, &target).map_err(|cause| cannot_copy(&power, cause))?;
        for name in names {
            if let Some(own) = treat_secrets(&power.join(&name), &target.join(&name), editing)? {
                edits.power_logs.insert(text::path(&name), own);
            }
        }
    }
    Ok(edits)
}

fn power_folder(log: &Path) -> PathBuf {
    log.with_file_name(POWER).join(run_name(log))
}

/// The copy of a power log stays as it is unless there is something to mask. `None` if it holds
/// no secret.
fn treat_secrets(log: &Path, copy: &Path, mut editing: Editing) -> Result<Option<Edits>> {
    let mut masker = Masker::default();
    each_line(log, |line| masker.mask(line).map(drop)).map_err(|cause| cannot_copy(log, cause))?;
    if masker.masked.is_empty() && masker.unmaskable.is_empty() {
        return Ok(None);
    }
    if !editing.mask_secrets {
        return Ok(Some(Edits::of_secrets(masker, editing)));
    }
    fs::remove_file(copy).map_err(|cause| cannot_copy(log, cause))?;
    editing.cut_output = false;
    copy_faithfully(log, copy, editing).map(Some)
}

fn copy_faithfully(log: &Path, copy: &Path, editing: Editing) -> Result<Edits> {
    let edits = copy_log(log, copy, editing).map_err(|cause| cannot_copy(log, cause))?;
    let is_faithful = have_same_records(log, copy).map_err(|cause| cannot_copy(log, cause))?;
    if !is_faithful {
        return Err(Error::RecordsChanged(log.to_owned()));
    }
    Ok(edits)
}

/// The official checker reads neither gzip nor UTF-16, so the copy is plain.
fn copy_log(log: &Path, copy: &Path, editing: Editing) -> io::Result<Edits> {
    let mut out = BufWriter::new(File::create_new(copy)?);
    let mut masker = Masker::default();
    each_line(log, |line| {
        let masked = masker.mask(line)?;
        out.write_all(if editing.mask_secrets { &masked } else { line })
    })?;
    out.into_inner()?.sync_all()?;
    let mut edits = Edits::of_secrets(masker, editing);
    if editing.cut_output {
        edits.cut_bytes = cut_to(copy, MAX_FILE_BYTES)?;
    }
    Ok(edits)
}

fn have_same_records(log: &Path, copy: &Path) -> io::Result<bool> {
    Ok(records_digest(lines::open(log)?)? == records_digest(lines::open(copy)?)?)
}

/// `7` for `7.log` and `7.log.gz`.
fn run_name(log: &Path) -> String {
    let name = log.file_name().unwrap_or_default().to_string_lossy();
    let stem = Path::new(name.trim_end_matches(".gz")).file_stem();
    stem.unwrap_or_default().to_string_lossy().into_owned()
}

/// Gives the files' paths below `folder`.
fn copy_folder(folder: &Path, target: &Path) -> io::Result<Vec<PathBuf>> {
    let mut names = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true) {
        let entry = entry?;
        let below = entry.path().strip_prefix(folder);
        let below = below.map_err(io::Error::other)?;
        let copy = target.join(below);
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)?;
        } else {
            let mut original = files::open(entry.path())?;
            io::copy(&mut original, &mut File::create_new(copy)?)?;
            names.push(below.to_owned());
        }
    }
    Ok(names)
}

fn cannot_copy(path: &Path, cause: io::Error) -> Error {
    Error::UnusableLog {
        path: path.to_owned(),
        cause: Unusable::CannotCopy(cause),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_copy_of_a_power_log_is_masked() {
        let (heap, result) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let log = heap.path().join("7.log");
        fs::write(&log, "").unwrap();
        fs::create_dir_all(power_folder(&log)).unwrap();
        let line = format!("token hf_{}\n", "Invented0".repeat(4));
        fs::write(power_folder(&log).join("node_0.txt"), line).unwrap();
        let editing = Editing {
            mask_secrets: true,
            cut_output: false,
        };
        copy_run(&log, result.path(), "result_0", editing).unwrap();
        let copy = fs::read_to_string(result.path().join("power/result_0/node_0.txt"));
        assert_eq!(copy.unwrap(), "token [masked]\n");
    }
}
