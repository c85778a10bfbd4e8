//! Errors on runs that the fit has not seen: set-ups, sources and families are left out in turn.

use std::collections::{BTreeMap, BTreeSet};

use super::cases::FitCase;
use super::errors::Summaries;
use super::pool::{ErrorPool, Overall};
use super::problem::Problem;
use super::unknown::Start;
use crate::sim::constants::Aspect;
use crate::sim::measurements::Quantity;
use crate::sim::profile::{Profile, RangeClass, Spread};
use crate::sim::uncertainty::{memory_class, step_class};

/// More set-ups than this are left out in groups.
const MOST_FOLDS: usize = 10;
/// A 90th percentile of fewer errors says too little to replace a range.
const FEWEST_FOR_A_RANGE: usize = 10;

#[derive(Default)]
pub struct Validation {
    pub without_setup: Summaries,
    pub without_source: Summaries,
    pub overall_without_setup: Overall,
    pub overall_without_source: Overall,
    pools: BTreeMap<RangeClass, ErrorPool>,
}

impl Validation {
    /// Leaves out the set-ups of `problem`, and in a fit from the priors its sources and families.
    pub fn add(&mut self, problem: &Problem, solution: &[f64]) {
        for fold in setup_folds(problem.cases) {
            leave_out(
                problem,
                solution,
                |case| fold.contains(case.group.as_str()),
                |case, profile| self.add_setup(case, profile),
            );
        }
        if problem.start != Start::Priors {
            return;
        }
        for source in names(problem.cases, |case| case.run.source()) {
            leave_out(
                problem,
                solution,
                |case| case.run.source() == source,
                |case, profile| self.add_source(case, profile),
            );
        }
        if problem.aspect == Aspect::Memory {
            return;
        }
        for family in names(problem.cases, |case| case.setup.family_name()) {
            leave_out(
                problem,
                solution,
                |case| case.setup.family_name() == family,
                |case, profile| {
                    self.pool(RangeClass::NewFamilyStep, case, profile, &[Quantity::Step]);
                },
            );
        }
    }

    /// The ranges for which there are enough errors.
    pub fn ranges(&self) -> impl Iterator<Item = (RangeClass, Spread)> {
        let pools = self.pools.iter();
        pools
            .filter(|(_, pool)| pool.count() >= FEWEST_FOR_A_RANGE)
            .map(|(&class, pool)| {
                let percent = (pool.quantile(0.9) * 10.0).ceil().max(1.0) / 10.0;
                (
                    class,
                    Spread {
                        percent,
                        runs: pool.count(),
                    },
                )
            })
    }

    fn add_setup(&mut self, case: &FitCase, profile: &Profile) {
        case.record(&profile.tuning(&case.setup), &mut self.without_setup);
        self.overall_without_setup.add(case, profile);
        if step_class(&case.setup) == RangeClass::MlperfStep {
            self.pool(RangeClass::MlperfStep, case, profile, &[Quantity::Step]);
            self.pool(
                RangeClass::MlperfTimeToTrain,
                case,
                profile,
                &[Quantity::TimeToTrain],
            );
        }
    }

    fn add_source(&mut self, case: &FitCase, profile: &Profile) {
        case.record(&profile.tuning(&case.setup), &mut self.without_source);
        self.overall_without_source.add(case, profile);
        if case.aspect == Aspect::Memory {
            self.pool(
                memory_class(&case.setup),
                case,
                profile,
                &Quantity::OF_MEMORY,
            );
        } else if !case.is_submission() {
            self.pool(step_class(&case.setup), case, profile, &[Quantity::Step]);
        }
    }

    fn pool(
        &mut self,
        class: RangeClass,
        case: &FitCase,
        profile: &Profile,
        quantities: &[Quantity],
    ) {
        if let Some(ratio) = case.worst_ratio(&profile.tuning(&case.setup), quantities) {
            let percent = (ratio.max(ratio.recip()) - 1.0) * 100.0;
            self.pools
                .entry(class)
                .or_default()
                .add(&case.run.set, percent);
        }
    }
}

fn names<'c>(cases: &'c [FitCase], name: fn(&'c FitCase) -> &'c str) -> BTreeSet<&'c str> {
    cases.iter().map(name).collect()
}

/// The set-ups, dealt in turn to the folds.
fn setup_folds(cases: &[FitCase]) -> Vec<BTreeSet<&str>> {
    let groups = names(cases, |case| &case.group);
    let mut folds = vec![BTreeSet::new(); groups.len().min(MOST_FOLDS)];

    for (index, group) in groups.into_iter().enumerate() {
        folds[index % MOST_FOLDS].insert(group);
    }
    folds
}

/// Fits without the cases that are out, and shows each of them to `record` with that profile.
fn leave_out(
    problem: &Problem,
    solution: &[f64],
    is_out: impl Fn(&FitCase) -> bool,
    mut record: impl FnMut(&FitCase, &Profile),
) {
    let without = problem.solve(Some(solution), |case| !is_out(case));
    let profile = problem.profile(&without, |case| !is_out(case));
    for case in problem.cases.iter().filter(|case| is_out(case)) {
        record(case, &profile);
    }
}
