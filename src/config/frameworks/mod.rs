//! One reader for each format, behind one table. A new format is a file here and a line in
//! `FORMATS`.

mod bridge;
mod command;
mod deepspeed;
mod format;
mod hugging_face;
mod maxtext;
mod mcore;
mod megatron;

mod mlperf;
mod model_types;
mod nemo;
mod primus;
pub mod records;
mod script_name;
pub mod slurm;
mod torchtitan;

use logging_parsers::console::Framework;

use super::file::Config;
use super::syntax;
use crate::text;
use format::Format;
pub use format::{Content, Knowledge, Source};

/// A file is read by the first format that finds its settings in it.
const FORMATS: &[Format] = &[
    primus::MEGATRON,
    primus::TORCHTITAN,
    primus::MAXTEXT,
    megatron::ARGUMENTS,
    bridge::FORMAT,
    nemo::FORMAT,
    torchtitan::FORMAT,
    maxtext::FORMAT,
    hugging_face::FORMAT,
    deepspeed::FORMAT,
    megatron::DUMP,
    mlperf::FORMAT,
];

/// `None` if the file is of no known format.
pub fn read(source: &Source<'_>) -> Result<Option<Config>, syntax::Error> {
    for format in FORMATS {
        if let Some(selection) = (format.find)(source)? {
            return Ok(Some(format.config(selection, source)));
        }
    }
    Ok(None)
}

/// The format of the settings that a framework prints into its log.
pub fn printed_by(framework: Framework) -> Option<&'static Format> {
    FORMATS
        .iter()
        .find(|format| format.printed_by == Some(framework))
}

/// The formats, as a list in words.
pub fn titles() -> String {
    let mut titles: Vec<&str> = FORMATS.iter().map(|format| format.title).collect();
    titles.dedup();
    text::list(titles, "and")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::catalog::Catalog;
    use crate::config::lists::Lists;

    #[test]
    fn the_formats_name_exactly_the_lists_that_are_shipped() {
        let catalog = Catalog::load(None).unwrap();
        let mut named = BTreeSet::new();
        for format in FORMATS {
            Lists::load(&catalog, format.lists).unwrap();
            named.extend(
                format
                    .lists
                    .iter()
                    .map(|name| format!("sim/settings/{name}.toml")),
            );
        }
        assert_eq!(named, catalog.source.paths("sim/settings/"));
    }
}
