//! Which round a result belongs to. Logs do not say.

mod by_date;
mod by_path;
mod choice;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::Path;

use logging_parsers::mllog::Event;
use rayon::prelude::*;

pub use by_date::round_of_runs;
pub use by_path::{UnknownRound, named_round, round_in_path};
pub use choice::{CODES, Guess, ROUND_AMBIGUOUS, RoundChoice};

use super::discover::ResultFolder;
use super::placement;
use crate::catalog::{Catalog, Suite};
use crate::files;
use crate::log::{BENCHMARK_KEY, Progress, read_events};

/// The round of each result: from its path, or else from the newest log under its argument.
/// Arguments in one package, as from `results/*`, count as one.
pub fn choose_rounds<'a>(
    results: &[ResultFolder],
    catalog: &'a Catalog,
    suite: Option<Suite>,
) -> Vec<Option<RoundChoice<'a>>> {
    let mut choices: Vec<_> = results
        .iter()
        .map(|result| round_in_path(&result.path, catalog, suite))
        .collect();
    if choices.iter().all(Option::is_some) {
        return choices;
    }
    for group in undecided_groups(results, catalog, suite) {
        let choice = group.choose(catalog);
        for index in group.results {
            choices[index] = choice.clone();
        }
    }
    choices
}

/// Those choices of [`choose_rounds`] that rest on dates and that a later round contests.
pub fn guesses<'a>(
    results: &[ResultFolder],
    catalog: &'a Catalog,
    suite: Option<Suite>,
) -> Vec<Guess<'a>> {
    let mut guesses = Vec::new();
    for group in undecided_groups(results, catalog, suite) {
        let Some(RoundChoice { round, .. }) = group.choose(catalog) else {
            continue;
        };
        // A package is handed in whole, so its other results rule out later rounds too.
        let mut benchmarks = group.benchmarks;
        if let Some(root) = only_package(&group.results, results) {
            benchmarks.extend(
                benchmarks_in(root)
                    .into_iter()
                    .filter(|name| round.has(name)),
            );
        }
        let rivals = by_date::rivals(catalog, round, &Vec::from_iter(benchmarks), &group.times_ms);
        if !rivals.is_empty() {
            guesses.push(Guess {
                results: group.results,
                round,
                rivals,
            });
        }
    }
    guesses
}

fn only_package<'a>(members: &[usize], results: &'a [ResultFolder]) -> Option<&'a Path> {
    let mut placements = members
        .iter()
        .map(|index| results[*index].placement.as_ref());
    let root = &placements.next()??.root;
    if placements.all(|other| other.is_some_and(|other| other.root == *root)) {
        Some(root)
    } else {
        None
    }
}

/// The names of what a package has in its systems' folders.
fn benchmarks_in(root: &Path) -> BTreeSet<String> {
    let results = root.join("results");
    files::names_in(&results)
        .into_iter()
        .flat_map(|system| files::names_in(&results.join(system)))
        .collect()
}

/// Results that share a round, which their paths do not name.
struct RoundGroup {
    suite: Suite,
    results: Vec<usize>,
    benchmarks: BTreeSet<String>,
    times_ms: Vec<f64>,
}

impl RoundGroup {
    fn choose<'a>(&self, catalog: &'a Catalog) -> Option<RoundChoice<'a>> {
        let benchmarks = Vec::from_iter(self.benchmarks.iter().cloned());
        round_of_runs(catalog, Some(self.suite), &benchmarks, &self.times_ms)
    }
}

fn undecided_groups(
    results: &[ResultFolder],
    catalog: &Catalog,
    suite: Option<Suite>,
) -> Vec<RoundGroup> {
    let undecided: Vec<(usize, Clues)> = results
        .par_iter()
        .enumerate()
        .filter(|(_, result)| round_in_path(&result.path, catalog, suite).is_none())
        .map(|(index, result)| (index, Clues::of(result, catalog)))
        .collect();
    let mut groups = BTreeMap::new();
    let mut first_argument_of_package = BTreeMap::new();
    for (index, clues) in undecided {
        let result = &results[index];
        let argument = match &result.placement {
            Some(placement) => *first_argument_of_package
                .entry(placement::names(&placement.root))
                .or_insert(result.argument),
            None => result.argument,
        };
        let suite = suite.unwrap_or_else(|| clues.suite(result, catalog));
        let group = groups
            .entry((argument, suite))
            .or_insert_with(|| RoundGroup {
                suite,
                results: Vec::new(),
                benchmarks: BTreeSet::new(),
                times_ms: Vec::new(),
            });
        group.results.push(index);
        group.benchmarks.extend(clues.benchmark);
        group.times_ms.extend(clues.times_ms);
    }
    groups.into_values().collect()
}

/// A result's benchmark and the time of each log, from the first records alone.
#[derive(Default)]
struct Clues {
    benchmark: Option<String>,
    times_ms: Vec<f64>,
}

impl Clues {
    fn of(result: &ResultFolder, catalog: &Catalog) -> Self {
        let mut clues = Self::default();
        if !result.is_single_log && catalog.knows_benchmark(&result.name) {
            clues.benchmark = Some(result.name.clone());
        }
        for log in &result.logs {
            clues.read(log, catalog);
        }
        clues
    }

    fn read(&mut self, log: &Path, catalog: &Catalog) {
        let mut time_ms = None;
        // A log that cannot be read is reported when it is checked.
        let _ = read_events(log, &Progress::default(), &mut None, |event| {
            let Event::Record(record) = event else {
                return ControlFlow::Continue(());
            };
            if time_ms.is_none() && by_date::plausible_month(record.time_ms(), catalog).is_some() {
                time_ms = Some(record.time_ms());
            }
            if self.benchmark.is_none()
                && record.key() == BENCHMARK_KEY
                && let Some(name) = record.value().parse().as_text()
                && catalog.knows_benchmark(name)
            {
                self.benchmark = Some(name.to_owned());
            }
            if time_ms.is_some() && self.benchmark.is_some() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        self.times_ms.extend(time_ms);
    }

    fn suite(&self, result: &ResultFolder, catalog: &Catalog) -> Suite {
        if let Some(benchmark) = &self.benchmark
            && let Ok(round) = catalog.round_for(benchmark, None)
        {
            round.id.suite
        } else if result.scaling.is_some() {
            Suite::Hpc
        } else {
            Suite::Training
        }
    }
}
