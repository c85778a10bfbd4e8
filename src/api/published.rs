//! Listing published results.

use std::path::PathBuf;

use super::error::Error;
use super::options::{load_catalog, parse_round};
use crate::catalog::rules::Division;
use crate::report::json;
use crate::results::published::{self as listing, Filter};

/// Which results to list. An empty filter lets every result pass.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PublishedOptions {
    /// Only these rounds, such as `5.1`.
    pub ruleset: Vec<String>,
    /// Only these benchmarks.
    pub benchmark: Vec<String>,
    /// Only these accelerators, in any spelling.
    pub accelerator: Vec<String>,
    /// Only systems with these numbers of accelerators.
    pub count: Vec<u64>,
    /// Only these submitters.
    pub submitter: Vec<String>,
    /// Only this division.
    pub division: Option<Division>,
    /// A folder of data files to lay over the built-in ones, such as a newer round's results.
    pub data: Option<PathBuf>,
}

/// The published results that pass the filters.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PublishedReport {
    /// They are sorted by round, benchmark, accelerator, count and score.
    pub results: Vec<PublishedResult>,
    /// The whole listing, as `--format json` prints it.
    pub json: String,
}

/// One system's published result on one benchmark.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PublishedResult {
    /// The round, such as `training_5.1.0`.
    pub ruleset: String,
    /// The organisation that submitted it.
    pub submitter: String,
    /// The system's folder in the round's repository.
    pub system: String,
    /// The benchmark.
    pub benchmark: String,
    /// The accelerator, under one name for all its spellings.
    pub accelerator: Option<String>,
    /// The number of accelerators.
    pub accelerator_count: Option<u64>,
    /// The score.
    pub minutes: Option<f64>,
}

/// Lists the results of the rounds that have been published.
///
/// ```
/// let mut options = rcp_check::PublishedOptions::default();
/// options.ruleset = vec!["5.1".into()];
/// options.benchmark = vec!["llama31_405b".into()];
/// let report = rcp_check::published(&options)?;
///
/// assert!(report.results.iter().any(|result| result.accelerator_count == Some(5120)));
/// # Ok::<(), rcp_check::Error>(())
/// ```
pub fn published(options: &PublishedOptions) -> Result<PublishedReport, Error> {
    let mut rounds = Vec::new();
    for round in &options.ruleset {
        rounds.push(parse_round(round)?);
    }
    let filter = Filter {
        rounds,
        benchmarks: options.benchmark.clone(),
        accelerators: options.accelerator.clone(),
        accelerator_counts: options.count.clone(),
        submitters: options.submitter.clone(),
        division: options.division,
    };
    let listing = listing::published(&load_catalog(options.data.as_deref())?, &filter)?;
    Ok(PublishedReport {
        json: json::render(&listing)?,
        results: listing.results.into_iter().map(public_result).collect(),
    })
}

fn public_result(result: listing::PublishedResult) -> PublishedResult {
    PublishedResult {
        ruleset: result.ruleset.to_string(),
        submitter: result.submitter,
        system: result.system,
        benchmark: result.benchmark,
        accelerator: result.accelerator,
        accelerator_count: result.accelerator_count,
        minutes: result.minutes,
    }
}
