//! Why an archive is refused.

use std::io;
use std::path::PathBuf;

use crate::text;

#[derive(Debug, thiserror::Error)]
#[error("cannot unpack {}: {fault}", archive.display())]
pub struct Error {
    pub archive: PathBuf,
    pub fault: ArchiveFault,
}

#[derive(Debug, thiserror::Error)]
pub enum ArchiveFault {
    #[error("only .tar, .tar.gz and .zip are read; unpack it yourself")]
    OtherFormat,
    #[error("it is encrypted, as pack_submission.sh leaves it; decrypt it with `openssl enc -d`")]
    Encrypted,
    #[error("it is damaged, cut short or no tar file")]
    Damaged,
    #[error("it has more than {} entries; unpack it yourself", text::number(*.0 as f64))]
    TooManyEntries(usize),
    #[error(
        "it holds more than {} MiB, the limit for an archive of its size; unpack it yourself",
        text::number((.0 >> 20) as f64)
    )]
    TooLarge(u64),
    #[error("an entry has over {} MiB of names and attributes", .0 >> 20)]
    LongHeader(u64),
    #[error("its entry {} lies outside it", .0.display())]
    EntryOutside(PathBuf),
    #[error("its entry {} is a link out of it", .0.display())]
    LinkOut(PathBuf),
    #[error("its entry {} is no file, folder or link", .0.display())]
    Special(PathBuf),
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("{0}")]
    Zip(#[from] zip::result::ZipError),
}
