//! What clap cannot read from a command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::ValueEnum;

use crate::catalog::{RoundId, Suite};

/// Splits off the round where the paths end as in `FOLDER training 5.1.0`, which is how the
/// official tools are called.
pub fn split_round(words: &[PathBuf]) -> (&[PathBuf], Option<RoundId>) {
    if let [paths @ .., suite, version] = words
        && !paths.is_empty()
        && !version.exists()
        && let Ok(suite) = Suite::from_str(&suite.to_string_lossy(), true)
        && let Ok(round) = RoundId::parse_in(&version.to_string_lossy(), suite)
    {
        return (paths, Some(round));
    }
    (words, None)
}

/// The files that a command line names which could not be parsed.
#[derive(Default)]
pub struct NamedFiles<'a> {
    pub outputs: Vec<&'a str>,
    /// Every other word, since any may be an input.
    pub inputs: Vec<PathBuf>,
}

impl<'a> NamedFiles<'a> {
    pub fn find(arguments: &'a [OsString], output_flags: &[&str]) -> Self {
        let mut files = Self::default();
        let mut words = arguments.iter().filter_map(|word| word.to_str());
        while let Some(word) = words.next() {
            if output_flags.contains(&word) {
                files.outputs.extend(words.next());
            } else if let Some(file) = output_flags.iter().find_map(|flag| attached(word, flag)) {
                files.outputs.push(file);
            } else {
                files.inputs.push(word.into());
            }
        }
        files
    }
}

/// The value of `--flag=VALUE`, `-f=VALUE` or `-fVALUE`.
fn attached<'a>(word: &'a str, flag: &str) -> Option<&'a str> {
    let rest = word.strip_prefix(flag)?;
    match rest.strip_prefix('=') {
        None if !flag.starts_with("--") => Some(rest),
        value => value,
    }
}
