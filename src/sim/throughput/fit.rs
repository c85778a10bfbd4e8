//! Fits a model's costs to published scores.

use std::collections::{BTreeMap, BTreeSet};

use super::machine::Machine;
use crate::job::costs::Costs;
use crate::sim::calibration::least_squares::{self, Priors, Residual};
use crate::sim::run::Schedule;
use crate::stats::median;

/// Submitters of one set-up differ by about this share.
const SCORE_SPREAD: f64 = 0.04;
/// The priors' standard deviations, as natural logarithms.
const COUNTED_SPREAD: f64 = 1.0;
const GUESSED_SPREAD: f64 = 1.5;
const FAMILY_SPREAD: f64 = 0.2;
/// What is guessed of the costs that cannot be counted from a model's shape.
const HOST_SHARE: f64 = 0.2;
const FIXED_MS_PER_STEP: f64 = 2.0;
const STARTUP_SECONDS: f64 = 5.0;
const EARLY_SLOWDOWN: f64 = 0.2;
/// The rates of an H100, against which the host's share is guessed.
const GFLOP_PER_MS: f64 = 800.0;
const MB_PER_MS: f64 = 3350.0;
const NUDGE: f64 = 1e-4;

/// The scores of all results that had the same inputs.
#[derive(Clone)]
pub struct ScoredCase {
    pub machine: Machine,
    pub schedule: Schedule,
    pub minutes: Vec<f64>,
}

impl ScoredCase {
    pub fn predicted(&self, costs: &Costs) -> f64 {
        let (timing, _) = self.machine.time(costs, &self.schedule);
        timing.minutes().expect("every score has an RCP")
    }

    /// In standard deviations, from the median score.
    fn residual(&self, costs: &Costs) -> f64 {
        (self.predicted(costs) / median(&self.minutes)).ln() / SCORE_SPREAD
    }
}

/// The costs that explain `cases` best. `counted` has those that follow from the model's shape.
pub fn fit(counted: &Costs, cases: &[&ScoredCase]) -> Costs {
    let mut start = with_guesses(counted, cases);
    let spreads: Vec<f64> = unknowns(&mut start).map(|(_, spread)| spread).collect();
    let origin = vec![0.0; spreads.len()];
    let priors = Priors {
        means: &origin,
        spreads: &spreads,
    };
    let best =
        least_squares::minimise(&origin, &priors, |point, _| residuals(&start, point, cases));
    scaled(&start, &best)
}

fn with_guesses(counted: &Costs, cases: &[&ScoredCase]) -> Costs {
    let device_ms =
        counted.gflop_per_sample / GFLOP_PER_MS + counted.memory_mb_per_sample / MB_PER_MS;
    let families: BTreeSet<&str> = cases.iter().map(|case| case.machine.family()).collect();
    let families: BTreeMap<String, f64> = families
        .into_iter()
        .map(|family| (family.to_owned(), 1.0))
        .collect();
    Costs {
        host_ms_per_sample: HOST_SHARE * device_ms,
        fixed_ms_per_step: FIXED_MS_PER_STEP,
        startup_seconds: STARTUP_SECONDS,
        early_slowdown: EARLY_SLOWDOWN,
        families,
        ..counted.clone()
    }
}

/// Each fitted constant, with its prior's spread.
pub fn unknowns(costs: &mut Costs) -> impl Iterator<Item = (&mut f64, f64)> {
    let own = [
        (&mut costs.gflop_per_sample, COUNTED_SPREAD),
        (&mut costs.memory_mb_per_sample, COUNTED_SPREAD),
        (&mut costs.exchanged_mb_per_sample, GUESSED_SPREAD),
        (&mut costs.host_ms_per_sample, COUNTED_SPREAD),
        (&mut costs.fixed_ms_per_step, GUESSED_SPREAD),
        (&mut costs.startup_seconds, COUNTED_SPREAD),
        (&mut costs.early_slowdown, GUESSED_SPREAD),
    ];
    let families = costs.families.values_mut();
    own.into_iter()
        .chain(families.map(|factor| (factor, FAMILY_SPREAD)))
}

/// A point of the search holds the logarithm of each constant over its prior.
fn scaled(start: &Costs, point: &[f64]) -> Costs {
    let mut costs = start.clone();
    for ((value, _), logarithm) in unknowns(&mut costs).zip(point) {
        *value *= logarithm.exp();
    }
    costs
}

fn residuals(start: &Costs, point: &[f64], cases: &[&ScoredCase]) -> Vec<Residual> {
    let costs = scaled(start, point);
    let mut residuals: Vec<Residual> = cases
        .iter()
        .map(|case| Residual {
            value: case.residual(&costs),
            weight: 1.0,
            slopes: Vec::new(),
        })
        .collect();
    for unknown in 0..point.len() {
        let mut moved = point.to_vec();
        moved[unknown] += NUDGE;
        let nudged = scaled(start, &moved);
        for (residual, case) in residuals.iter_mut().zip(cases) {
            let slope = (case.residual(&nudged) - residual.value) / NUDGE;
            residual.slopes.push((unknown, slope));
        }
    }
    residuals
}
