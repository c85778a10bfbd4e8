//! Reading text and folders.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::error::Error;

/// The most that is read of a file which is held in memory whole: configs, data and RCP files.
pub const MAX_TEXT_BYTES: u64 = 16 << 20;
const USUAL_TEXT_BYTES: usize = 4 << 10;

/// Opens a regular file. A named pipe or a device is refused, since opening one can wait for ever.
pub fn open(path: &Path) -> io::Result<File> {
    let kind = fs::metadata(path)?.file_type();
    if kind.is_dir() {
        return Err(io::Error::other("it is a folder"));
    }
    if !kind.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    File::open(path)
}

/// Reads a text file, as [`decode_text`] describes.
pub fn read_text(path: &Path) -> Result<String, Error> {
    open(path)
        .and_then(decode_text)
        .map_err(|cause| Error::Read {
            path: path.to_owned(),
            cause,
        })
}

/// Reads UTF-8, or what a byte order mark announces, gzipped or not. A byte that is not text
/// becomes U+FFFD, and every line ends in LF.
pub fn decode_text(source: impl Read) -> io::Result<String> {
    let bytes = read_within_limit(logging_parsers::decode(source)?)?;
    if bytes.contains(&0) {
        return Err(io::Error::other(
            "it holds zero bytes, as a binary file or UTF-16 without a byte order mark does; \
             save it as UTF-8",
        ));
    }
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The bytes of a text file as they are stored, for a check of their encoding.
pub fn read_undecoded(path: &Path) -> io::Result<Vec<u8>> {
    read_within_limit(open(path)?)
}

fn read_within_limit(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(USUAL_TEXT_BYTES);
    source.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        let limit = MAX_TEXT_BYTES >> 20;
        return Err(io::Error::other(format!(
            "it is larger than the limit of {limit} MiB"
        )));
    }
    Ok(bytes)
}

/// Whether both files can be read and say the same, however they are packed.
pub fn same_text(one: &Path, other: &Path) -> bool {
    match (digest_of_text(one), digest_of_text(other)) {
        (Ok(one), Ok(other)) => one == other,
        _ => false,
    }
}

fn digest_of_text(path: &Path) -> io::Result<[u8; 32]> {
    let mut text = BufReader::new(logging_parsers::decode(open(path)?)?);
    let mut digest = Sha256::new();
    loop {
        let chunk = text.fill_buf()?;
        if chunk.is_empty() {
            return Ok(digest.finalize().into());
        }
        digest.update(chunk);
        let length = chunk.len();
        text.consume(length);
    }
}

/// The folder that a file lies in, which is `.` for a bare name.
pub fn folder_of(file: &Path) -> &Path {
    match file.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

/// The names in a folder, in order; none if it cannot be listed.
pub fn names_in(folder: &Path) -> Vec<String> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };
    let mut names: Vec<String> = entries
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    names.sort();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stray_byte_spoils_only_itself() {
        let text = decode_text(&b"pr\xc3\xa9view \xff"[..]).unwrap();
        assert_eq!(text, "préview \u{fffd}");
    }

    #[test]
    fn a_byte_order_mark_decides_the_encoding() {
        let text = decode_text(&b"\xff\xfe\xe9\0\r\0\n\0"[..]).unwrap();
        assert_eq!(text, "é\n");
    }

    #[test]
    fn zero_bytes_are_refused_with_their_likely_cause() {
        let error = decode_text(&b"\0\0a\0"[..]).unwrap_err();
        assert!(error.to_string().contains("UTF-16"), "{error}");
    }

    #[test]
    fn endless_text_is_refused() {
        let error = decode_text(io::repeat(b'a')).unwrap_err();
        assert!(error.to_string().contains("16 MiB"), "{error}");
    }
}
