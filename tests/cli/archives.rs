//! A package as an archive, whole, damaged or made to do harm.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;

use tar::EntryType;

use crate::package::{GPT3, Package};
use crate::support::{Outcome, command, finish, run_in, tree, write};

/// The package's files as `org.tar`, `org.tar.gz` and `org.zip` in its root.
fn pack(package: &Package) {
    let files = tree(package.root());
    for (flags, name) in [("-cf", "org.tar"), ("-czf", "org.tar.gz")] {
        let mut tar = Command::new("tar");
        tar.current_dir(package.root())
            .args([flags, name, "results", "systems"]);
        assert_eq!(finish(&mut tar).status, 0);
    }
    let mut zip = zip::ZipWriter::new(File::create(package.path("org.zip")).unwrap());
    for (path, bytes) in files {
        let options = zip::write::SimpleFileOptions::default();
        zip.start_file(path.to_str().unwrap(), options).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap();
}

#[test]
fn an_archive_is_checked_as_its_package_and_leaves_nothing_behind() {
    let package = Package::too_fast();
    let unpacked = package.check(".").json();
    pack(&package);
    let scratch = tempfile::tempdir().unwrap();
    for name in ["org.tar", "org.tar.gz", "org.zip"] {
        let mut check = command(package.root());
        let outcome = finish(
            check
                .args([name, "--format", "json"])
                .env("TMPDIR", scratch.path()),
        );
        assert_eq!(outcome.status, 1, "{outcome:?}");
        let result = &outcome.json()["results"][0];
        assert_eq!(result["path"], format!("{name}/{GPT3}"));
        assert_eq!(result["rcp"], unpacked["results"][0]["rcp"]);
        assert!(!outcome.stdout.contains(scratch.path().to_str().unwrap()));
        assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
    }
}

#[test]
fn an_archive_that_lies_where_a_package_would_is_named() {
    let round = tempfile::tempdir().unwrap();
    for (path, bytes) in tree(Package::passing().root()) {
        write(round.path().join("Org").join(path), bytes);
    }
    let in_place_of_a_package = ["Acme.tar.gz", "Zeta/submission.ZIP"];
    let elsewhere = ["Org/slides.zip", "Org/benchmarks/a.tar", "tools/data/a.zip"];
    for name in in_place_of_a_package.iter().chain(&elsewhere) {
        write(round.path().join(name), "");
    }
    for (argument, expected) in [(".", &in_place_of_a_package[..]), ("Org", &[])] {
        let report = run_in(&round, &format!("{argument} --ruleset 4.1 --format json")).json();
        let named: Vec<_> = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| finding["code"] == "archive-ignored")
            .map(|finding| finding["path"].as_str().unwrap())
            .collect();
        assert_eq!(named, expected);
    }
}

#[test]
fn a_cut_archive_is_refused() {
    let package = Package::passing();
    pack(&package);
    for name in ["org.tar", "org.tar.gz", "org.zip"] {
        let bytes = fs::read(package.path(name)).unwrap();
        fs::write(package.path(name), &bytes[..(bytes.len() / 2) | 1]).unwrap();
        let outcome = package.run(name);
        assert_eq!(outcome.status, 2);
        assert!(outcome.stderr.contains("cannot unpack"), "{outcome:?}");
    }
}

/// The header of a tar entry, with a name that the `tar` crate would refuse to write.
fn tar_header(kind: EntryType, name: &str, target: &str, size: u64) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    let fields = header.as_old_mut();
    fields.name[..name.len()].copy_from_slice(name.as_bytes());
    fields.linkname[..target.len()].copy_from_slice(target.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header.as_bytes().to_vec()
}

/// Checks an archive, and asserts that it is refused and that no file is made or left.
fn refusal(name: &str, bytes: &[u8]) -> Outcome {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join(name), bytes).unwrap();
    let mut check = command(scratch.path());
    let outcome = finish(check.arg(name).env("TMPDIR", scratch.path()));
    assert_eq!(outcome.status, 2, "{outcome:?}");
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 1);
    outcome
}

#[test]
fn a_tar_entry_cannot_reach_outside() {
    let outside = tempfile::tempdir().unwrap();
    let folder = outside.path().to_str().unwrap();
    let file = format!("{folder}/a");
    fs::write(&file, "ours").unwrap();
    let link = tar_header(EntryType::Symlink, "out", folder, 0);
    let through_link = [link.clone(), tar_header(EntryType::Regular, "out/a", "", 0)].concat();
    for (bytes, cause) in [
        (tar_header(EntryType::Regular, &file, "", 0), "lies outside"),
        (
            tar_header(EntryType::Regular, "../a", "", 0),
            "lies outside",
        ),
        (tar_header(EntryType::Link, "a", &file, 0), "lies outside"),
        (tar_header(EntryType::Fifo, "a", "", 0), "no file, folder"),
        (link, "a link out"),
        (through_link, "cannot unpack"),
    ] {
        let outcome = refusal("org.tar", &bytes);
        assert!(outcome.stderr.contains(cause), "{outcome:?}");
        assert_eq!(tree(outside.path()), [("a".into(), b"ours".to_vec())]);
    }
}

#[test]
fn a_zip_entry_cannot_reach_outside() {
    for name in ["../a", "results\\..\\..\\a"] {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        let options = zip::write::SimpleFileOptions::default();
        zip.start_file(name, options).unwrap();
        let outcome = refusal("org.zip", zip.finish().unwrap().get_ref());
        assert!(outcome.stderr.contains("lies outside"), "{outcome:?}");
    }
}

#[test]
fn a_file_past_the_limit_is_refused_before_it_is_unpacked() {
    let outcome = refusal("org.tar", &tar_header(EntryType::Regular, "a", "", 1 << 32));
    assert!(outcome.stderr.contains("more than 256 MiB"), "{outcome:?}");
}

#[test]
fn an_encrypted_submission_is_named_as_such() {
    let outcome = refusal("mlperf_submission_org.tar.gz", b"Salted__12345678");
    assert!(outcome.stderr.contains("encrypted"), "{outcome:?}");
}

#[test]
fn a_name_that_could_fill_the_memory_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let mut builder = tar::Builder::new(File::create(folder.path().join("org.tar")).unwrap());
    let mut header = tar::Header::new_gnu();
    header.set_size(0);
    let name = "a".repeat(2 << 20);
    builder.append_data(&mut header, name, &[][..]).unwrap();
    builder.finish().unwrap();
    let outcome = run_in(folder.path(), "org.tar");
    assert_eq!(outcome.status, 2);
    assert!(
        outcome.stderr.contains("over 1 MiB of names"),
        "{outcome:?}"
    );
}
