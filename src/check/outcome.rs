//! What a check of submissions yields. The serialised form is the JSON report.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::disclosure::{Parallelism, Precision};
use super::incomplete::leaves_check_incomplete;
use super::kind::Check;
use super::score::Score;
use super::source::ResultSource;
use super::targets::Target;
use crate::catalog::rules::Division;
use crate::catalog::{Provenance, RoundId};
use crate::convergence::{RcpOutcome, Reference};
use crate::finding::{Finding, Severity};
use crate::log::{Evaluation, whole_as_integer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Pass,
    Fail,
    Skipped,
}

#[derive(Serialize)]
pub struct Report {
    pub passed: bool,
    /// False if something could not be read.
    pub complete: bool,
    /// Warnings fail as errors do.
    pub strict: bool,
    /// The rules that no official checker tests were applied too.
    pub review: bool,
    pub data: Provenance,
    /// The `rcp-check.toml` in force.
    pub config: Option<String>,
    pub requested_checks: Vec<Check>,
    pub results: Vec<ResultReport>,
    pub findings: Vec<Reported>,
    /// How many warnings and notes were left out as allowed.
    pub allowed_count: usize,
}

impl Report {
    pub fn fails(&self, finding: &Finding) -> bool {
        finding.severity == Severity::Error
            || (self.strict && finding.severity == Severity::Warning)
    }

    /// The findings of one result, or with `None` those of no result.
    pub fn findings_of(&self, result: Option<usize>) -> &[Reported] {
        let wanted = result.unwrap_or(usize::MAX);
        let start = self
            .findings
            .partition_point(|reported| reported.place() < wanted);
        let end = self
            .findings
            .partition_point(|reported| reported.place() <= wanted);
        &self.findings[start..end]
    }

    /// Each finding once, though results that share a system file each have its findings.
    pub fn distinct_findings(&self) -> Vec<&Finding> {
        let mut seen = HashSet::new();
        let mut distinct = Vec::new();
        for Reported { finding, .. } in &self.findings {
            if seen.insert((
                finding.code.name,
                &finding.path,
                finding.line,
                &finding.message,
            )) {
                distinct.push(finding);
            }
        }
        distinct
    }

    /// Sorts the findings, and fails whatever has one that fails.
    pub(super) fn settle(&mut self) {
        self.findings
            .sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
        self.findings
            .dedup_by(|a, b| a.index == b.index && a.finding == b.finding);
        for reported in &self.findings {
            if leaves_check_incomplete(&reported.finding) {
                self.complete = false;
            }
            if !self.fails(&reported.finding) {
                continue;
            }
            self.passed = false;
            if let Some(index) = reported.index {
                let result = &mut self.results[index];
                result.passed = false;
                if self.requested_checks.contains(&reported.check) {
                    result.checks.insert(reported.check, CheckStatus::Fail);
                }
            }
        }
    }
}

/// A finding with the check that raised it.
#[derive(Clone, Debug, Serialize)]
pub struct Reported {
    #[serde(flatten)]
    pub finding: Finding,
    pub check: Check,
    /// The path of the result that it counts against.
    pub result: Option<String>,
    /// That result's place in the report, by which findings are sorted.
    #[serde(skip)]
    pub index: Option<usize>,
}

impl Reported {
    /// `result` is the place in the report of the result that the finding counts against.
    pub(crate) fn new(finding: Finding, check: Check, result: Option<usize>) -> Self {
        Self {
            finding,
            check,
            result: None,
            index: result,
        }
    }

    /// Findings of no result come last.
    fn place(&self) -> usize {
        self.index.unwrap_or(usize::MAX)
    }

    fn sort_key(&self) -> impl Ord {
        let finding = &self.finding;
        // By length first, so that result_2.txt comes before result_10.txt.
        let path = finding.path.as_ref().map(|path| (path.len(), path));
        (
            self.place(),
            finding.severity,
            path,
            finding.line,
            finding.code.name,
            &finding.message,
        )
    }
}

#[derive(Serialize)]
pub struct ResultReport {
    pub path: String,
    pub ruleset: RoundId,
    /// How the round was chosen.
    pub ruleset_reason: String,
    /// From the system's description, as the accelerator and their count are.
    pub submitter: Option<String>,
    pub system: Option<String>,
    /// One name for all its spellings.
    pub accelerator: Option<String>,
    pub accelerator_count: Option<u64>,
    pub benchmark: Option<String>,
    pub division: Division,
    pub batch_size: Option<u64>,
    /// By log key, as most runs have them.
    pub hyperparameters: BTreeMap<String, serde_json::Value>,
    pub precision: Option<Precision>,
    pub parallelism: Option<Parallelism>,
    pub passed: bool,
    /// It passes only because a failure was bypassed or allowed.
    pub bypassed: bool,
    /// The figures rest on another number of runs than the benchmark's N.
    pub provisional: bool,
    pub checks: BTreeMap<Check, CheckStatus>,
    pub rcp: RcpOutcome,
    pub score: Score,
    pub runs: Vec<RunReport>,
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(skip)]
    pub source: ResultSource,
    #[serde(skip)]
    pub(super) has_scaling_file: bool,
    #[serde(skip)]
    pub reference: Option<Arc<Reference>>,
    /// Kept with the runs' evaluations, for a plot.
    #[serde(skip)]
    pub targets: Vec<Target>,
}

#[derive(Serialize)]
pub struct RunReport {
    pub file: String,
    #[serde(serialize_with = "whole_as_integer")]
    pub converged_at: Option<f64>,
    pub minutes: Option<f64>,
    pub compliant: bool,
    /// The `status` of its `run_stop`.
    pub status: Option<String>,
    /// Whether its time may enter the score; if not, it ranks slowest.
    pub valid: bool,
    /// Equal for logs whose records have the same times and sizes.
    #[serde(skip)]
    pub fingerprint: Option<u64>,
    /// Equal for logs with the same records. `None` unless it was asked for.
    #[serde(skip)]
    pub digest: Option<u64>,
    #[serde(skip)]
    pub evaluations: Vec<Evaluation>,
}
