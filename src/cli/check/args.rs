//! The flags of `check`. Those with underscores are the official checkers' spellings.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::catalog::Suite;
use crate::check::Check;
use crate::checker::{ConfigSource, Request, WriteScaling};
use crate::cli::words;
use crate::convergence::Method;
use crate::report::check::Format;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum RcpPass {
    PrunedRcps,
    FullRcps,
}

#[derive(clap::Args)]
pub struct Args {
    /// A result folder, a system, results/, a package, its archive or a whole round; or one log,
    /// for compliance alone
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The round, such as 4.1 or hpc_3.0.0 [default: inferred from the path, or the logs' dates and
    /// benchmarks]
    #[arg(
        long,
        visible_alias = "rcp_version",
        alias = "rcp-version",
        value_name = "ROUND"
    )]
    pub ruleset: Option<String>,
    /// Run only these checks
    #[arg(long, value_enum, value_delimiter = ',', value_name = "CHECK")]
    pub only: Vec<Check>,
    /// Whom to follow where the official checker and the rules' text differ [default: official]
    #[arg(long, value_enum)]
    pub method: Option<Method>,
    /// Also test what the rules' text demands and no official checker tests; with --format
    /// markdown, give objections to file
    #[arg(long)]
    pub review: bool,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
    /// Hide this code's warnings and notes, and report its errors as bypassed
    #[arg(long, value_delimiter = ',', value_name = "CODE")]
    pub allow: Vec<String>,
    /// Make this code's findings errors
    #[arg(long, value_delimiter = ',', value_name = "CODE")]
    pub deny: Vec<String>,
    /// Take settings from this file [default: the nearest rcp-check.toml above each PATH, which may
    /// not loosen the check]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Read no rcp-check.toml, as when reviewing someone else's package
    #[arg(long, conflicts_with = "config")]
    pub no_config: bool,

    /// The form of standard output [default: text]
    #[arg(long, value_enum, help_heading = "Output")]
    pub format: Option<Format>,
    /// Also write a report, in the format of its ending (.json .xml .sarif .md .csv .html .txt) or
    /// as FORMAT=FILE; repeatable
    #[arg(long, short, value_name = "FILE", help_heading = "Output")]
    pub output: Vec<String>,
    /// Show only the findings that fail
    #[arg(long, short, help_heading = "Output")]
    pub quiet: bool,
    /// Also show each result's runs and reference points
    #[arg(long, short, help_heading = "Output")]
    pub verbose: bool,
    /// Write scaling.json for each passing result whose score is normalised
    #[arg(long, help_heading = "Output")]
    pub write_scaling: bool,
    /// Let --write-scaling replace a scaling.json that differs
    #[arg(long, requires = "write_scaling", help_heading = "Output")]
    pub force: bool,

    /// The suite that a bare round number is of
    #[arg(
        long = "rcp-usage",
        visible_alias = "rcp_usage",
        alias = "usage",
        value_enum,
        value_name = "SUITE",
        help_heading = OFFICIAL,
    )]
    pub suite: Option<Suite>,
    /// Test against this RCP file instead of the round's
    #[arg(
        long = "custom-rcps",
        visible_alias = "custom_rcps",
        value_name = "FILE",
        help_heading = OFFICIAL,
    )]
    pub custom_rcps: Option<PathBuf>,
    /// Test against the entries that pruning leaves, or against all [default: pruned_rcps]
    #[arg(
        long = "rcp-pass",
        visible_alias = "rcp_pass",
        value_enum,
        value_name = "ENTRIES",
        help_heading = OFFICIAL,
    )]
    pub rcp_pass: Option<RcpPass>,
    /// Take BERT's convergence point from train_samples
    #[arg(
        long,
        visible_aliases = ["bert_train_samples", "rcp-bert-train-samples"],
        help_heading = OFFICIAL,
    )]
    pub bert_train_samples: bool,
    /// Let a result pass that converges too fast or has no RCP, and say so
    #[arg(long, visible_alias = "rcp_bypass", help_heading = OFFICIAL)]
    pub rcp_bypass: bool,
    /// Let a result pass with missing or repeated seeds, and say so
    #[arg(long, alias = "seed_checker_bypass", help_heading = OFFICIAL)]
    pub seed_checker_bypass: bool,
    /// As --strict, and a repeated key makes its log non-compliant
    #[arg(long, help_heading = OFFICIAL)]
    pub werror: bool,
    /// Also write the text report to this file
    #[arg(
        long = "log-output",
        visible_alias = "log_output",
        value_name = "FILE",
        help_heading = OFFICIAL,
    )]
    pub log_output: Option<PathBuf>,
}

const OFFICIAL: &str = "Flags of the official checkers";

impl Args {
    pub fn request(&self, data: Option<&Path>) -> Request {
        let (paths, positional_round) = words::split_round(&self.paths);
        let write_scaling = if self.force {
            WriteScaling::Always
        } else if self.write_scaling {
            WriteScaling::IfMissing
        } else {
            WriteScaling::Never
        };
        Request {
            paths: paths.to_vec(),
            ruleset: self.ruleset.clone().or(positional_round.map(String::from)),
            suite: self.suite,
            only: self.only.clone(),
            method: self.method,
            review: self.review,
            strict: self.strict,
            werror: self.werror,
            allow: self.allow.clone(),
            deny: self.deny.clone(),
            config: ConfigSource::new(self.config.clone(), self.no_config),
            data: data.map(Path::to_owned),
            custom_rcps: self.custom_rcps.clone(),
            keep_pruned_entries: self.rcp_pass == Some(RcpPass::FullRcps),
            bert_train_samples: self.bert_train_samples,
            rcp_bypass: self.rcp_bypass,
            seed_bypass: self.seed_checker_bypass,
            keep_evaluations: false,
            digest_logs: false,
            write_scaling,
        }
    }
}
