//! Archives. Checksums refuse nearly every changed byte of a real one, so an input that is too
//! short to be one is read as a list of entries, which are packed and may then be cut short.

use std::io::{Cursor, Write};

use anyhow::Result;
use tar::EntryType;
use zip::write::SimpleFileOptions;

use super::support::ScratchFile;
use crate::checker::archive::Unpacked;
use crate::files;

const MAX_ENTRIES: usize = 5;
const MAX_PARTS: usize = 3;
const PARTS: [&str; 4] = ["a", "b", "..", "."];
const KINDS: [EntryType; 5] = [
    EntryType::Regular,
    EntryType::Directory,
    EntryType::Symlink,
    EntryType::Link,
    EntryType::Fifo,
];
const CONTENTS: &[u8] = b"a log\n";

struct ArchiveEntry {
    kind: EntryType,
    name: String,
    target: String,
}

/// Unpacks a tar and a zip file. Nothing may be made beside the folder that takes their entries.
pub fn entries_and_bytes(bytes: &[u8]) -> Result<()> {
    if bytes.len() <= 1 + 3 * MAX_ENTRIES {
        pack_and_unpack(bytes);
    } else {
        unpack("p.tar", bytes);
        unpack("p.zip", bytes);
    }
    Ok(())
}

fn pack_and_unpack(bytes: &[u8]) {
    let Some((cut, rest)) = bytes.split_first() else {
        return;
    };
    let mut entries = Vec::new();
    for [kind, name, target] in rest.as_chunks().0.iter().take(MAX_ENTRIES) {
        entries.push(ArchiveEntry {
            kind: KINDS[usize::from(*kind) % KINDS.len()],
            name: path(*name),
            target: path(*target),
        });
    }
    for (name, packed) in [("p.tar", tar(&entries)), ("p.zip", zip(&entries))] {
        if let Ok(packed) = packed {
            let lost = packed.len() * usize::from(*cut) / 256;
            unpack(name, &packed[..packed.len() - lost]);
        }
    }
}

/// Two bits give the number of parts, and two more each part.
fn path(mut code: u8) -> String {
    let mut parts = Vec::new();
    for _ in 0..code & 3 {
        code >>= 2;
        parts.push(PARTS[usize::from(code & 3)]);
    }
    parts.join("/")
}

fn tar(entries: &[ArchiveEntry]) -> Result<Vec<u8>> {
    let mut builder = tar::Builder::new(Vec::new());
    for entry in entries {
        let contents = if entry.kind.is_file() { CONTENTS } else { &[] };
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(entry.kind);
        header.set_size(contents.len() as u64);
        // The setters refuse `..`.
        let fields = header.as_old_mut();
        fields.name[..entry.name.len()].copy_from_slice(entry.name.as_bytes());
        fields.linkname[..entry.target.len()].copy_from_slice(entry.target.as_bytes());
        header.set_cksum();
        builder.append(&header, contents)?;
    }
    Ok(builder.into_inner()?)
}

fn zip(entries: &[ArchiveEntry]) -> Result<Vec<u8>> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for entry in entries {
        match entry.kind {
            EntryType::Directory => writer.add_directory(&entry.name, options)?,
            EntryType::Symlink => writer.add_symlink(&entry.name, &entry.target, options)?,
            _ => {
                writer.start_file(&entry.name, options)?;
                writer.write_all(CONTENTS)?;
            }
        }
    }
    Ok(writer.finish()?.into_inner())
}

fn unpack(name: &str, packed: &[u8]) {
    // An archive is unpacked under its own path. This one lies so deep that an entry which did get
    // out would still be in scratch space.
    let depth = MAX_ENTRIES * MAX_PARTS;
    let file = ScratchFile::new(&format!("{}{name}", "d/".repeat(depth)), packed);
    let Ok(unpacked) = Unpacked::new(&file.path) else {
        return;
    };
    for folder in unpacked.root.ancestors().skip(1).take(depth) {
        assert_eq!(files::names_in(folder).len(), 1, "an entry got out");
    }
}
