//! What the text of a log holds besides its records.

use std::collections::BTreeSet;
use std::mem;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter, memrchr};

use super::lookalikes::MARKER;
use super::secrets::secrets_in;

/// A longer line is searched in pieces, which overlap so that no secret is cut in two.
const MAX_LINE_BYTES: usize = 64 << 10;
const OVERLAP_BYTES: usize = 512;
const MAX_LISTED_SECRETS: usize = 100;
/// A token that was masked with one character has fewer, its prefix included.
const LEAST_DISTINCT_BYTES: usize = 6;

/// A line with a secret holds one of these, unless its name is oddly spelt. Looking for them is
/// many times quicker than matching the shapes everywhere. A search slows down with over 32 cues,
/// and with short cues among many, so there are two.
const CUES: [&str; 2] = [
    "_key _KEY _Key ikey IKEY iKey -key -Key tKey ecret ECRET ssword SSWORD sswd SSWD _PASS _PAT= \
     _token _TOKEN _Token -token \"token 'token Authorization login curl ghp_ gho_ ghu_ ghs_ ghr_",
    "github_pat_ glpat- AKIA ASIA AIza ya29. nvapi- Bearer BEGIN hf_ xox sk- eyJ ://",
];
static SEARCHERS: LazyLock<[AhoCorasick; 2]> = LazyLock::new(|| CUES.map(searcher));
static RECORD_FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(MARKER));

fn searcher(cues: &str) -> AhoCorasick {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(cues.split(' '))
        .expect("the cues are few and short")
}

/// Where they start, in rising order.
fn cues_in(text: &[u8]) -> Vec<usize> {
    let cues = SEARCHERS
        .iter()
        .flat_map(|searcher| searcher.find_iter(text));
    let mut starts: Vec<usize> = cues.map(|cue| cue.start()).collect();
    starts.sort_unstable();
    starts
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct ScannedText {
    /// The lines that hold something other than a record, counted until there are enough.
    pub other_lines: u64,
    /// The first few. Their text is not kept, so that no report can quote it.
    pub lines_with_secrets: Vec<u64>,
}

/// Takes a log's text in chunks of any size.
pub struct OutputScanner {
    output: ScannedText,
    enough_lines: u64,
    ended_lines: u64,
    open_line: Vec<u8>,
}

impl OutputScanner {
    pub fn new(enough_lines: u64) -> Self {
        Self {
            output: ScannedText::default(),
            enough_lines,
            ended_lines: 0,
            open_line: Vec::new(),
        }
    }

    pub fn feed(&mut self, chunk: &[u8]) {
        let (Some(first_end), Some(last_end)) = (memchr(b'\n', chunk), memrchr(b'\n', chunk))
        else {
            return self.extend_open_line(chunk);
        };
        self.end_open_line(&chunk[..first_end]);
        self.take_lines(&chunk[first_end + 1..=last_end]);
        self.extend_open_line(&chunk[last_end + 1..]);
    }

    pub fn finish(mut self) -> ScannedText {
        self.end_open_line(b"");
        self.output
    }

    fn extend_open_line(&mut self, text: &[u8]) {
        self.open_line.extend_from_slice(text);
        if self.open_line.len() > MAX_LINE_BYTES {
            let piece = mem::take(&mut self.open_line);
            if !cues_in(&piece).is_empty() {
                self.search_line(&piece);
            }
            self.open_line = piece[piece.len() - OVERLAP_BYTES..].to_vec();
        }
    }

    fn end_open_line(&mut self, rest: &[u8]) {
        let line = [&self.open_line, rest, b"\n"].concat();
        self.open_line.clear();
        self.take_lines(&line);
    }

    /// `text` consists of whole lines, each with its line feed.
    fn take_lines(&mut self, text: &[u8]) {
        self.count_other_lines(text);
        let mut done = 0;
        for cue in cues_in(text) {
            if cue < done {
                continue;
            }
            let start = memrchr(b'\n', &text[..cue]).map_or(0, |end| end + 1);
            let end = memchr(b'\n', &text[cue..]).map_or(text.len(), |length| cue + length);
            self.pass_lines(&text[done..start]);
            self.search_line(&text[start..end]);
            done = end;
        }
        self.pass_lines(&text[done..]);
    }

    fn pass_lines(&mut self, text: &[u8]) {
        self.ended_lines += memchr_iter(b'\n', text).count() as u64;
    }

    fn count_other_lines(&mut self, text: &[u8]) {
        let mut start = 0;
        for end in memchr_iter(b'\n', text) {
            if self.output.other_lines == self.enough_lines {
                return;
            }
            let line = text[start..end].trim_ascii_end();
            if !line.is_empty() && RECORD_FINDER.find(line).is_none() {
                self.output.other_lines += 1;
            }
            start = end + 1;
        }
    }

    fn search_line(&mut self, line: &[u8]) {
        let (found, number) = (&mut self.output.lines_with_secrets, self.ended_lines + 1);
        if found.len() == MAX_LISTED_SECRETS || found.last() == Some(&number) {
            return;
        }
        if secrets_in(line).into_iter().any(|at| !is_masked(&line[at])) {
            found.push(number);
        }
    }
}

fn is_masked(secret: &[u8]) -> bool {
    BTreeSet::from_iter(secret).len() < LEAST_DISTINCT_BYTES
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scan(text: &str, chunk_size: usize) -> ScannedText {
        let mut scanner = OutputScanner::new(10);
        for chunk in text.as_bytes().chunks(chunk_size) {
            scanner.feed(chunk);
        }
        scanner.finish()
    }

    #[test]
    fn the_size_of_the_chunks_changes_nothing() {
        let (masked, invented) = ("x".repeat(36), "Invented0".repeat(4));
        let text =
            format!("{MARKER}{{}}\r\n\r\nhf_{masked}\n\nit is hf_{invented}.\npassword={invented}");
        for size in [1, 7, 4096] {
            let expected = ScannedText {
                other_lines: 3,
                lines_with_secrets: vec![5, 6],
            };
            assert_eq!(scan(&text, size), expected, "chunks of {size}");
        }
    }

    #[test]
    fn a_secret_is_found_where_an_endless_line_is_cut() {
        let padding = ".".repeat(MAX_LINE_BYTES + 1000);
        let text = format!("{padding} hf_{} {padding}", "Invented0".repeat(4));
        assert_eq!(scan(&text, 1024).lines_with_secrets, [1]);
    }
}
