//! Chooses among the published results.

use serde::Serialize;

use super::error::{Error, Field};
use super::record::PublishedResult;
use super::store::Published;
use crate::catalog::rules::Division;
use crate::catalog::{Catalog, RoundId};
use crate::results::conventions::Conventions;
use crate::results::figures::comparable;

/// A result must have one of the values of each list that is not empty.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    pub rounds: Vec<RoundId>,
    /// A name also takes in the rounds that had another name for the same benchmark.
    pub benchmarks: Vec<String>,
    /// In any spelling.
    pub accelerators: Vec<String>,
    pub accelerator_counts: Vec<u64>,
    pub submitters: Vec<String>,
    pub division: Option<Division>,
}

/// The published results that pass a filter.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct PublishedListing {
    /// The rounds that the data covers, whatever the filter.
    pub rounds: Vec<RoundId>,
    /// By round, benchmark, accelerator, count and score.
    pub results: Vec<PublishedResult>,
}

/// Lists published results. A value that no result at all has is an error, since it is a typo.
pub fn published(catalog: &Catalog, filter: &Filter) -> Result<PublishedListing, Error> {
    let published = Published::load(catalog)?;
    for round in &filter.rounds {
        if !published.rounds.contains(round) {
            return Err(Error::RoundNotCovered {
                round: *round,
                covered: published.rounds,
            });
        }
    }
    let benchmarks = comparable_names(&published, Field::Benchmark, &filter.benchmarks)?;
    let accelerators = comparable_names(&published, Field::Accelerator, &filter.accelerators)?;
    let submitters = comparable_names(&published, Field::Submitter, &filter.submitters)?;
    let conventions = Conventions::load(catalog)?;
    let mut results = published.results;
    results.retain(|result| {
        let latest_name = conventions.latest_name(&result.benchmark, result.ruleset);
        admits_name(&benchmarks, &result.benchmark) || admits_name(&benchmarks, latest_name)
    });
    results.retain(|result| {
        admits(&filter.rounds, &result.ruleset)
            && admits_name(&accelerators, result.value_of(Field::Accelerator))
            && admits_name(&submitters, &result.submitter)
            && admits(filter.division.as_slice(), &result.division)
            && admits(
                &filter.accelerator_counts,
                &result.accelerator_count.unwrap_or(0),
            )
    });
    results.sort_by(|a, b| group_of(a).cmp(&group_of(b)).then(a.by_score(b)));
    Ok(PublishedListing {
        rounds: published.rounds,
        results,
    })
}

fn comparable_names(
    published: &Published,
    field: Field,
    typed: &[String],
) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    for name in typed {
        names.push(comparable(published.resolve(field, name)?));
    }
    Ok(names)
}

fn admits_name(wanted: &[String], name: &str) -> bool {
    admits(wanted, &comparable(name))
}

fn admits<T: PartialEq>(wanted: &[T], value: &T) -> bool {
    wanted.is_empty() || wanted.contains(value)
}

fn group_of(result: &PublishedResult) -> impl Ord {
    (
        result.ruleset,
        &result.benchmark,
        &result.accelerator,
        result.accelerator_count,
    )
}
