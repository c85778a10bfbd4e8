//! Checking submissions.

use std::path::{Path, PathBuf};

use super::error::Error;
use super::finding::{Finding, public_findings};
use super::options::ensure_exist;
use crate::check::{Check, ResultReport};
use crate::checker::{self, ConfigSource, Request};
use crate::convergence::Method;
use crate::log::Progress;
use crate::report::json;

/// How to check. Each field does what the flag of its name does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// The round, such as `4.1` or `hpc_3.0.0`. Without it, the round is inferred.
    pub ruleset: Option<String>,
    /// The checks to run, or all if it is empty.
    pub only: Vec<Check>,
    /// Whom to follow where the official checker and the rules' text differ.
    pub method: Option<Method>,
    /// Also test what the rules' text demands and no official checker tests.
    pub review: bool,
    /// Fail on warnings too.
    pub strict: bool,
    /// As `strict`, and a repeated key makes its log non-compliant.
    pub werror: bool,
    /// Codes whose warnings and notes are hidden, and whose errors are bypassed.
    pub allow: Vec<String>,
    /// Codes whose findings are errors.
    pub deny: Vec<String>,
    /// A file of settings, in place of the nearest `rcp-check.toml`.
    pub config: Option<PathBuf>,
    /// Look for no `rcp-check.toml`.
    pub no_config: bool,
    /// A folder of data files to lay over the built-in ones.
    pub data: Option<PathBuf>,
    /// An RCP file to test against, in place of the round's.
    pub custom_rcps: Option<PathBuf>,
    /// Test against all entries, and not only those that pruning leaves.
    pub full_rcps: bool,
    /// Take BERT's convergence point from `train_samples`.
    pub bert_train_samples: bool,
    /// Let a result pass that converges too fast or has no RCP.
    pub rcp_bypass: bool,
    /// Let a result pass with missing or repeated seeds.
    pub seed_checker_bypass: bool,
}

/// The verdict on everything that was checked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckReport {
    /// The command would exit with status 0.
    pub passed: bool,
    /// False if something could not be read, or the round is in doubt. The report has then not
    /// passed, and its findings say why.
    pub complete: bool,
    /// One for each result folder.
    pub results: Vec<CheckedResult>,
    /// The findings of all results, and those that belong to none.
    pub findings: Vec<Finding>,
    /// The whole report, as `--format json` prints it.
    pub json: String,
}

/// The verdict on one result, which is the runs of one benchmark on one system.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckedResult {
    /// The result's folder.
    pub path: String,
    /// The round that it was held to, such as `training_4.1.0`.
    pub ruleset: String,
    /// The benchmark, if the folder or the logs name one.
    pub benchmark: Option<String>,
    /// No check failed.
    pub passed: bool,
    /// The score, as it would be published.
    pub minutes: Option<f64>,
}

/// Checks logs, result folders, packages, their archives or whole rounds.
///
/// ```
/// let mut options = rcp_check::CheckOptions::default();
/// options.ruleset = Some("4.1".into());
/// let report = rcp_check::check(["fixtures/too-fast/results/paxml"], &options)?;
///
/// assert!(!report.passed);
/// assert!(report.findings.iter().any(|finding| finding.code == "rcp-too-fast"));
/// # Ok::<(), rcp_check::Error>(())
/// ```
pub fn check(
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
    options: &CheckOptions,
) -> Result<CheckReport, Error> {
    let paths: Vec<PathBuf> = paths
        .into_iter()
        .map(|path| path.as_ref().to_owned())
        .collect();
    ensure_exist(&paths)?;
    ensure_exist(
        options
            .config
            .iter()
            .chain(&options.data)
            .chain(&options.custom_rcps),
    )?;
    let report = checker::check(&request(paths, options), &Progress::default())?;
    Ok(CheckReport {
        passed: report.passed && report.complete,
        complete: report.complete,
        results: report.results.iter().map(checked_result).collect(),
        findings: public_findings(report.findings.iter().map(|reported| &reported.finding)),
        json: json::render(&report)?,
    })
}

fn request(paths: Vec<PathBuf>, options: &CheckOptions) -> Request {
    let options = options.clone();
    Request {
        paths,
        config: ConfigSource::new(options.config, options.no_config),
        ruleset: options.ruleset,
        only: options.only,
        method: options.method,
        review: options.review,
        strict: options.strict,
        werror: options.werror,
        allow: options.allow,
        deny: options.deny,
        data: options.data,
        custom_rcps: options.custom_rcps,
        keep_pruned_entries: options.full_rcps,
        bert_train_samples: options.bert_train_samples,
        rcp_bypass: options.rcp_bypass,
        seed_bypass: options.seed_checker_bypass,
        ..Request::default()
    }
}

fn checked_result(result: &ResultReport) -> CheckedResult {
    CheckedResult {
        path: result.path.clone(),
        ruleset: result.ruleset.to_string(),
        benchmark: result.benchmark.clone(),
        passed: result.passed,
        minutes: result.score.minutes,
    }
}
