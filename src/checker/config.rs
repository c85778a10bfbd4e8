//! `rcp-check.toml`: the settings of a check, kept with a package.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::error::Error;
use super::request::{ConfigSource, Request};
use crate::catalog::RoundId;
use crate::check::Check;
use crate::convergence::Method;
use crate::files::{self, Version1};
use crate::finding::Code;
use crate::report::check::Format;
use crate::{codes, package, text};

const FILE_NAME: &str = "rcp-check.toml";
/// Files of version 1 may name this code, which no finding has.
const RETIRED_CODE: &str = "estimate-stock-stack";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct CheckConfig {
    /// `None` for the empty settings that stand in where there is no file.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    #[serde(rename = "version")]
    _version: Version1,
    pub ruleset: Option<ConfiguredRound>,
    pub only: Vec<Check>,
    pub method: Option<Method>,
    pub strict: bool,
    pub allow: Vec<KnownCode>,
    pub deny: Vec<KnownCode>,
    pub data: Option<PathBuf>,
    #[serde(alias = "custom_rcps")]
    pub custom_rcps: Option<PathBuf>,
    #[serde(alias = "bert_train_samples", alias = "rcp-bert-train-samples")]
    pub bert_train_samples: bool,
    #[serde(alias = "rcp_bypass")]
    pub rcp_bypass: bool,
    #[serde(alias = "seed_checker_bypass")]
    pub seed_checker_bypass: bool,
    pub werror: bool,
    // These three are validated here, and read by `Presentation`.
    #[serde(rename = "format")]
    _format: Option<Format>,
    #[serde(rename = "output")]
    _output: Vec<String>,
    #[serde(rename = "quiet")]
    _quiet: bool,
}

/// `None` for the retired code.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct KnownCode(pub Option<&'static Code>);

impl TryFrom<String> for KnownCode {
    type Error = codes::UnknownCode;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        if name == RETIRED_CODE {
            return Ok(Self(None));
        }
        Ok(Self(Some(codes::find(&name)?)))
    }
}

/// People write `ruleset = 4.1` as often as `"4.1"`.
#[derive(Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct ConfiguredRound(pub RoundId);

impl TryFrom<toml::Value> for ConfiguredRound {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let text = match value {
            toml::Value::String(text) => text,
            other => other.to_string(),
        };
        text.parse().map(Self)
    }
}

impl CheckConfig {
    fn read(file: &Path) -> Result<Self, Error> {
        let config: Self = files::parse_toml(&files::read_text(file)?, &text::path(file))?;
        Ok(Self {
            file: Some(file.to_owned()),
            ..config
        })
    }

    /// A parser's error would quote whatever file a link leads to.
    fn read_found(file: &Path) -> Result<Self, Error> {
        if let Ok(real) = file.canonicalize()
            && let Ok(folder) = files::folder_of(file).canonicalize()
            && !real.starts_with(folder)
        {
            let file = text::path(file);
            return Err(Error::FoundConfigIsLink { file });
        }
        Self::read(file)
    }

    /// The file, as messages name it.
    pub fn name(&self) -> Option<String> {
        self.file.as_deref().map(text::path)
    }

    /// The folder that the file's paths start from.
    pub fn folder(&self) -> &Path {
        self.file
            .as_deref()
            .map_or(Path::new("."), files::folder_of)
    }
}

/// The paths that one file governs.
pub struct GovernedPaths {
    pub config: CheckConfig,
    pub paths: Vec<PathBuf>,
}

/// Sorts the request's paths by the file that governs them.
pub fn scopes(request: &Request) -> Result<Vec<GovernedPaths>, Error> {
    let mut scopes: Vec<GovernedPaths> = Vec::new();
    for path in &request.paths {
        let file = file_for(path, request);
        if let Some(scope) = scopes.iter_mut().find(|scope| scope.config.file == file) {
            scope.paths.push(path.clone());
            continue;
        }
        let config = match file {
            Some(file) if request.config == ConfigSource::Nearest => {
                CheckConfig::read_found(&file)?
            }
            Some(file) => CheckConfig::read(&file)?,
            None => CheckConfig::default(),
        };
        let paths = vec![path.clone()];
        scopes.push(GovernedPaths { config, paths });
    }
    Ok(scopes)
}

/// The file that governs `path`.
pub fn file_for(path: &Path, request: &Request) -> Option<PathBuf> {
    match &request.config {
        ConfigSource::Nearest => nearest(path),
        ConfigSource::Named(file) => Some(file.clone()),
        ConfigSource::None => None,
    }
}

/// The nearest file at or above `path`, up to the root of its repository. A path that does not
/// exist is taken for the folder that would hold it.
fn nearest(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|above| above.exists());
    let start = existing.unwrap_or(Path::new(".")).canonicalize().ok()?;
    for folder in start.ancestors() {
        if folder.join(FILE_NAME).exists() {
            return Some(as_reached(folder, path)?.join(FILE_NAME));
        }
        if folder.join(".git").exists() {
            break;
        }
    }
    None
}

/// The real `folder`, written from the working folder unless the user typed an absolute `path`.
fn as_reached(folder: &Path, path: &Path) -> Option<PathBuf> {
    if path.is_absolute() {
        return Some(folder.to_owned());
    }
    package::from_working_folder(folder)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_search_stops_at_the_repositorys_root() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        let package = top.join("repository/package");
        fs::create_dir_all(&package).unwrap();
        fs::write(top.join(FILE_NAME), "").unwrap();
        assert_eq!(nearest(&package), Some(top.join(FILE_NAME)));
        fs::create_dir(top.join("repository/.git")).unwrap();
        assert_eq!(nearest(&package), None);
    }
}
