//! Undoes compression and text encodings, recognised by content.

use std::io::{self, Cursor, Read};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const UTF8_BOM: [u8; 3] = [0xef, 0xbb, 0xbf];
const SNIFFED_BYTES: u64 = 4;

/// The plain bytes of a file that may have been gzipped or saved as UTF-16.
pub struct Decoded<'a> {
    bytes: Box<dyn Read + 'a>,
    gzip: bool,
    utf16: bool,
}

impl Decoded<'_> {
    /// Whether the source was compressed with gzip.
    pub fn was_gzip(&self) -> bool {
        self.gzip
    }

    /// Whether the source was UTF-16.
    pub fn was_utf16(&self) -> bool {
        self.utf16
    }
}

impl Read for Decoded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer)
    }
}

/// Unpacks gzip, converts UTF-16 to UTF-8 and drops a byte order mark. Other bytes pass unchanged,
/// valid UTF-8 or not.
pub fn decode<'a>(source: impl Read + 'a) -> io::Result<Decoded<'a>> {
    let mut rest: Box<dyn Read + 'a> = Box::new(source);
    let mut head = sniff(&mut rest)?;
    let gzip = head.starts_with(&GZIP_MAGIC);
    if gzip {
        rest = Box::new(MultiGzDecoder::new(Cursor::new(head).chain(rest)));
        head = sniff(&mut rest)?;
    }
    if head.starts_with(&UTF8_BOM) {
        head.drain(..UTF8_BOM.len());
    }
    let utf16 = utf16_encoding(&head);
    let mut bytes: Box<dyn Read + 'a> = Box::new(Cursor::new(head).chain(rest));
    if utf16.is_some() {
        bytes = Box::new(DecodeReaderBytesBuilder::new().encoding(utf16).strip_bom(true).build(bytes));
    }
    Ok(Decoded { bytes, gzip, utf16: utf16.is_some() })
}

fn sniff(source: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(32);
    source.take(SNIFFED_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

/// Without a byte order mark, two ASCII characters give UTF-16 away by their zero bytes.
fn utf16_encoding(head: &[u8]) -> Option<&'static Encoding> {
    match head {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0] => Some(UTF_16LE),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f] => Some(UTF_16BE),
        _ => None,
    }
}
