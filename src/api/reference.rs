//! Querying reference convergence points.

use std::path::PathBuf;

use super::error::Error;
use super::finding::{Finding, public_findings};
use super::options::{ensure_not_zero, load_catalog, parse_optional_round};
use crate::authoring::{self, ShowOptions};
use crate::convergence::Method;
use crate::report::json;

/// Which reference to look at. Each field does what the flag of its name does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReferenceOptions {
    /// The round, such as `4.1`. Without it, the last round with the benchmark counts.
    pub ruleset: Option<String>,
    /// The global batch size to give the limits for.
    pub gbs: Option<u64>,
    /// Keep in force the entries that pruning would drop.
    pub unpruned: bool,
    /// Seeds the draws behind the chance of failing.
    pub seed: u64,
    /// Whom to follow where the official checker and the rules' text differ.
    pub method: Method,
    /// A folder of data files to lay over the built-in ones.
    pub data: Option<PathBuf>,
}

/// A benchmark's reference convergence points, and what they hold a batch size to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReferenceReport {
    /// False if the rules forbid the batch size, or no RCP covers it.
    pub passed: bool,
    /// The reference's mean at the batch size, if one was given and has a reference.
    pub reference_mean: Option<f64>,
    /// The lowest mean that passes there.
    pub min_mean: Option<f64>,
    /// Why it has not passed, and the faults of the entries that were used.
    pub findings: Vec<Finding>,
    /// The whole report with its entries, as `rcp show --format json` prints it.
    pub json: String,
}

/// Looks up the reference convergence points of a benchmark, or of an RCP file.
///
/// ```
/// let mut options = rcp_check::ReferenceOptions::default();
/// options.ruleset = Some("4.1".into());
/// options.gbs = Some(6144);
/// let report = rcp_check::reference("gpt3", &options)?;
///
/// // 112 steps of 6,144 sequences of 2,048 tokens.
/// assert_eq!(report.reference_mean, Some(112.0 * 6144.0 * 2048.0));
/// # Ok::<(), rcp_check::Error>(())
/// ```
pub fn reference(benchmark: &str, options: &ReferenceOptions) -> Result<ReferenceReport, Error> {
    ensure_not_zero("gbs", options.gbs)?;
    let query = ShowOptions {
        benchmark: benchmark.to_owned(),
        batch_size: options.gbs,
        ruleset: parse_optional_round(options.ruleset.as_deref())?,
        method: options.method,
        keep_pruned_entries: options.unpruned,
        seed: options.seed,
    };
    let shown = authoring::show(&load_catalog(options.data.as_deref())?, &query)?;
    let outlook = shown.outlook.as_ref();
    Ok(ReferenceReport {
        passed: shown.passed,
        reference_mean: outlook.and_then(|outlook| outlook.limit.reference_mean),
        min_mean: outlook.and_then(|outlook| outlook.limit.min_mean),
        findings: public_findings(&shown.findings),
        json: json::render(&shown)?,
    })
}
