//! Inspecting one run.

use std::path::{Path, PathBuf};

use super::error::Error;
use super::finding::{Finding, public_findings};
use super::options::{ensure_exist, ensure_not_zero, load_catalog, parse_optional_round};
use crate::report::json;

/// What is known of a run beyond its log. Each field does what the flag of its name does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InspectOptions {
    /// The round, such as `4.1`. Without it, the path or the log's date decides.
    pub ruleset: Option<String>,
    /// The benchmark, for a log that does not name it.
    pub benchmark: Option<String>,
    /// The global batch size, for a log that does not give it.
    pub gbs: Option<u64>,
    /// The number of accelerators, for a log that does not give it.
    pub count: Option<u32>,
    /// Configs of the run, for what the log does not print.
    pub config: Vec<PathBuf>,
    /// Fail if a run that has started lacks a setting that the round demands.
    pub strict: bool,
    /// A folder of data files to lay over the built-in ones.
    pub data: Option<PathBuf>,
}

/// How fast a run goes, and what is wrong with it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inspection {
    /// The command would exit with status 0.
    pub passed: bool,
    /// The benchmark, if it is known.
    pub benchmark: Option<String>,
    /// The steps that the log shows.
    pub steps_done: Option<u64>,
    /// The time of a step, without warm-up and evaluation.
    pub step_seconds: Option<f64>,
    /// The violations, and doubts about the figures.
    pub findings: Vec<Finding>,
    /// The whole report, as `--format json` prints it.
    pub json: String,
}

/// Reads the log of one run, as far as it has been written.
///
/// ```
/// let log = "fixtures/passing/results/paxml/gpt3/result_0.txt";
/// let run = rcp_check::inspect(log, &rcp_check::InspectOptions::default())?;
///
/// assert!(run.passed);
/// assert_eq!(run.benchmark.as_deref(), Some("gpt3"));
/// # Ok::<(), rcp_check::Error>(())
/// ```
pub fn inspect(log: impl AsRef<Path>, options: &InspectOptions) -> Result<Inspection, Error> {
    ensure_exist([&log])?;
    ensure_exist(&options.config)?;
    ensure_not_zero("gbs", options.gbs)?;
    ensure_not_zero("count", options.count.map(u64::from))?;
    let known = crate::inspect::Options {
        ruleset: parse_optional_round(options.ruleset.as_deref())?,
        benchmark: options.benchmark.clone(),
        batch_size: options.gbs,
        accelerators: options.count,
        configs: options.config.clone(),
        strict: options.strict,
    };
    let catalog = load_catalog(options.data.as_deref())?;
    let inspection = crate::inspect::inspect(&catalog, log.as_ref(), &known)?;
    Ok(Inspection {
        passed: inspection.passed,
        benchmark: inspection.benchmark.clone(),
        steps_done: inspection.steps_done,
        step_seconds: inspection.step_seconds,
        findings: public_findings(&inspection.findings),
        json: json::render(&inspection)?,
    })
}
