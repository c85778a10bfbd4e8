//! Reads tar and zip files into a sandbox.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use tar::EntryType;

use super::error::ArchiveFault;
use super::sandbox::{Limits, Sandbox};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// How `openssl enc` starts its output.
const ENCRYPTED_MAGIC: &[u8] = b"Salted__";
/// Room for an entry's header, long name and padding.
const TAR_BYTES_PER_ENTRY: u64 = 4096;
const MAX_LINK_BYTES: u64 = 4096;
/// The tar library holds an entry's long name and attributes in memory, whatever their size.
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// Ends early once `allowance` is used up, which its owner can renew while another reads.
struct Rationed<'a, R> {
    source: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (&mut self.source).take(self.allowance.get()).read(buffer)?;
        self.allowance.update(|left| left - count as u64);
        Ok(count)
    }
}

pub fn read_tar(file: File, limits: Limits, sandbox: &mut Sandbox<'_>) -> Result<(), ArchiveFault> {
    let mut packed = BufReader::new(file);
    if packed.fill_buf()?.starts_with(ENCRYPTED_MAGIC) {
        return Err(ArchiveFault::Encrypted);
    }
    let source: Box<dyn Read> = if packed.fill_buf()?.starts_with(&GZIP_MAGIC) {
        Box::new(MultiGzDecoder::new(packed))
    } else {
        Box::new(packed)
    };
    let most = limits.bytes + limits.entries as u64 * TAR_BYTES_PER_ENTRY;
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Rationed {
        source: source.take(most),
        allowance: &allowance,
    });
    for entry in archive.entries()? {
        if allowance.get() == 0 {
            return Err(ArchiveFault::LongHeader(MAX_HEADER_BYTES));
        }
        // The cause would quote the bytes that stand in place of a header.
        let entry = entry.map_err(|_| ArchiveFault::Damaged)?;
        allowance.set(u64::MAX);
        let name = entry.path()?.into_owned();
        let target = entry.link_name()?.unwrap_or_default().into_owned();
        match entry.header().entry_type() {
            EntryType::Directory => sandbox.add_folder(&name)?,
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                sandbox.add_file(&name, entry.size(), entry)?;
            }
            EntryType::Link => sandbox.add_copy(&name, &target)?,
            EntryType::Symlink => sandbox.add_link(&name, &target)?,
            // `git archive` records its commit in one.
            EntryType::XGlobalHeader => {}
            _ => return Err(ArchiveFault::Special(name)),
        }
        allowance.set(MAX_HEADER_BYTES);
    }
    // The library takes a source that ends at a header for the archive's end.
    if allowance.get() == 0 {
        return Err(ArchiveFault::LongHeader(MAX_HEADER_BYTES));
    }
    // Gzip's checksum follows the last entry.
    let mut rest = archive.into_inner().source;
    io::copy(&mut rest, &mut io::sink())?;
    if rest.limit() == 0 {
        return Err(ArchiveFault::TooLarge(limits.bytes));
    }
    Ok(())
}

pub fn read_zip(file: File, sandbox: &mut Sandbox<'_>) -> Result<(), ArchiveFault> {
    let mut archive = zip::ZipArchive::new(BufReader::new(file))?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        // Windows PowerShell separates folders with backslashes.
        let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
        let path = Path::new(&name);
        // macOS's Finder mirrors every folder there, for the files' attributes.
        if path.starts_with("__MACOSX") {
            continue;
        }
        if name.ends_with('/') {
            sandbox.add_folder(path)?;
        } else if entry.is_symlink() {
            let target = io::read_to_string(entry.take(MAX_LINK_BYTES))?;
            sandbox.add_link(path, Path::new(&target))?;
        } else {
            sandbox.add_file(path, entry.size(), entry)?;
        }
    }
    Ok(())
}
