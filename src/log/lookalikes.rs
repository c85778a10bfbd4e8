//! Records that the official tools take for those of another key, since they match by substring.

use std::sync::LazyLock;

use aho_corasick::packed::Searcher;

use super::keys::{BENCHMARK_KEY, EVALUATION_KEYS, TRAIN_SAMPLES_KEY};
use crate::catalog::BATCH_SIZE_KEY;

pub const MARKER: &str = ":::MLLOG ";
/// What the official tools look for anywhere in a record's text.
pub const SUBSTRING_KEYS: [&str; 6] = [
    BATCH_SIZE_KEY,
    BENCHMARK_KEY,
    EVALUATION_KEYS[0],
    EVALUATION_KEYS[1],
    TRAIN_SAMPLES_KEY,
    MARKER,
];
/// `None` on a processor without the vector instructions for it.
static SUBSTRINGS: LazyLock<Option<Searcher>> = LazyLock::new(|| Searcher::new(SUBSTRING_KEYS));

/// For each of [`SUBSTRING_KEYS`], whether a record is taken for it.
pub type Mentions = [bool; SUBSTRING_KEYS.len()];

/// Which keys a record's text holds, other than its own.
pub fn mentioned_keys(text: &[u8], own: &str) -> Mentions {
    let Some(searcher) = &*SUBSTRINGS else {
        return SUBSTRING_KEYS
            .map(|key| key != own && memchr::memmem::find(text, key.as_bytes()).is_some());
    };
    let mut mentions = Mentions::default();
    let mut rest = text;
    while let Some(found) = searcher.find(rest) {
        let index = found.pattern().as_usize();
        mentions[index] = SUBSTRING_KEYS[index] != own;
        // The next key may begin within this one.
        rest = &rest[found.start() + 1..];
    }
    mentions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_in_a_text_is_found_but_its_own() {
        let text = b"train_samples: global_batch_sizeval_error";
        assert_eq!(
            mentioned_keys(text, "train_samples"),
            [true, false, false, true, false, false]
        );
    }
}
