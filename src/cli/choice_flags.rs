//! The flags that `select` and `assemble` share.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

use super::check;
use crate::assemble::{Error, Exclusion, SortOptions};
use crate::catalog::{Catalog, Method};
use crate::checker::{ConfigSource, Request, Settings};

#[derive(clap::Args)]
pub struct ChoiceFlags {
    /// Leave this log out of the choice; needs --reason, and may be repeated
    #[arg(long, value_name = "FILE", requires = "reason")]
    exclude: Vec<PathBuf>,
    /// Why, for the reviewers: once for all excluded logs, or once for each
    #[arg(long, value_name = "TEXT", requires = "exclude")]
    reason: Vec<String>,
    /// Keep runs with the same settings together, though their speeds or platforms differ
    #[arg(long)]
    same_machine: bool,
    /// The round, such as 5.1 [default: from rcp-check.toml, the path, or the logs' dates]
    #[arg(long, value_name = "ROUND")]
    ruleset: Option<String>,
    /// Whom to follow where the official checker and the rules' text differ [default: official]
    #[arg(long, value_enum)]
    method: Option<Method>,
    /// Test against this RCP file instead of the round's
    #[arg(long, visible_alias = "custom_rcps", value_name = "FILE")]
    custom_rcps: Option<PathBuf>,
    /// Take BERT's convergence point from train_samples
    #[arg(long, alias = "bert_train_samples")]
    bert_train_samples: bool,
    /// Accept a median window that fails the RCP test, for the review committee to decide
    #[arg(long, alias = "rcp_bypass")]
    rcp_bypass: bool,
    /// Take settings from this file [default: the nearest rcp-check.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Read no rcp-check.toml
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

impl ChoiceFlags {
    /// The runs are judged with the settings that a check of `path` would use.
    pub fn resolve(&self, path: &Path, data: Option<&Path>) -> Result<(Catalog, SortOptions)> {
        let request = Request {
            paths: vec![path.to_owned()],
            ruleset: self.ruleset.clone(),
            method: self.method,
            custom_rcps: self.custom_rcps.clone(),
            bert_train_samples: self.bert_train_samples,
            rcp_bypass: self.rcp_bypass,
            config: ConfigSource::new(self.config.clone(), self.no_config),
            data: data.map(Path::to_owned),
            ..Request::default()
        };
        let settings = Settings::resolve(&request).map_err(check::advise)?;
        let options = SortOptions {
            check: settings.options,
            exclusions: self.exclusions()?,
            same_machine: self.same_machine,
            ..SortOptions::default()
        };
        Ok((settings.catalog, options))
    }

    fn exclusions(&self) -> Result<Vec<Exclusion>> {
        if self.reason.len() > 1 && self.reason.len() != self.exclude.len() {
            bail!("give one --reason for all excluded logs, or one for each");
        }
        let mut exclusions = Vec::new();
        for (file, reason) in self.exclude.iter().zip(self.reason.iter().cycle()) {
            exclusions.push(Exclusion {
                file: file.clone(),
                reason: reason.clone(),
            });
        }
        Ok(exclusions)
    }
}

/// Adds the flags that get past an error.
pub fn advise(error: Error) -> anyhow::Error {
    let advice = match error {
        Error::UnusableLog { .. } | Error::NoLaunchTime(_) | Error::NoChoice { .. } => {
            "mend that, or leave the log out with --exclude FILE --reason TEXT"
        }
        Error::CopiedLog { .. } => "move the copy away",
        Error::MixedRuns { same_settings, .. } if same_settings => {
            "`rcp-check assemble` sorts them, and --same-machine says that one machine made all"
        }
        Error::MixedRuns { .. } => "`rcp-check assemble` sorts them",
        Error::MixedRounds(..) | Error::GuessedRound { .. } | Error::UnknownRound(_) => {
            "name the round with --ruleset"
        }
        Error::NoSystem => "give one with --system or --assign; `rcp-check system new` starts it",
        _ => return error.into(),
    };
    anyhow!("{error}; {advice}")
}
