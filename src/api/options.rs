//! Checks of the options that several functions share.

use std::fs;
use std::path::Path;

use super::error::Error;
use crate::catalog::{Catalog, RoundId};
use crate::threads;

/// The first step of a function's work, which may be parallel from here on.
pub fn load_catalog(data: Option<&Path>) -> Result<Catalog, Error> {
    threads::start();
    ensure_exist(data)?;
    Ok(Catalog::load(data)?)
}

pub fn parse_round(text: &str) -> Result<RoundId, Error> {
    text.parse()
        .map_err(|reason| Error::invalid("ruleset", reason))
}

pub fn parse_optional_round(text: Option<&str>) -> Result<Option<RoundId>, Error> {
    text.map(parse_round).transpose()
}

pub fn ensure_not_zero(name: &'static str, value: Option<u64>) -> Result<(), Error> {
    if value == Some(0) {
        return Err(Error::invalid(name, format!("`{name}` cannot be 0")));
    }
    Ok(())
}

/// Lets a caller tell a mistyped path from a file with the wrong contents.
pub fn ensure_exist(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<(), Error> {
    for path in paths {
        if let Err(source) = fs::metadata(&path) {
            return Err(Error::Unreadable {
                path: path.as_ref().to_owned(),
                source,
            });
        }
    }
    Ok(())
}
