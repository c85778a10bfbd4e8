//! Fits the unknowns to a set of runs. The fit works on logarithms.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Serialize;

use super::cases::FitCase;
use super::least_squares::{self, Priors, Residual};
use super::unknown::{Start, Unknown, unknowns};
use crate::sim::constants::{Aspect, Prior, Tuning};
use crate::sim::measurements::Quantity;
use crate::sim::profile::Profile;

/// The scatter of published times about a right model. Routing and young kernels double it for
/// experts.
const TIME_NOISE: f64 = 0.03;
const ALLOCATED_NOISE: f64 = 0.015;
/// What an allocator reserves depends on the order of its requests.
const RESERVED_NOISE: f64 = 0.05;
/// A user's own runs share one cluster and one stack, so they scatter less than published ones.
const OWN_NOISE_SHARE: f64 = 1.0 / 3.0;
/// A run that is more deviations off had a fault or an unstated setting, so it pulls ever less.
const DOUBTFUL_DEVIATIONS: f64 = 2.0;
const NUDGE: f64 = 1e-6;

#[derive(Debug, Serialize)]
pub struct FittedConstant {
    pub name: String,
    pub meaning: &'static str,
    pub before: f64,
    pub after: f64,
}

pub struct Problem<'a> {
    pub cases: &'a [FitCase],
    pub aspect: Aspect,
    pub start: Start,
    base: &'a Profile,
    unknowns: Vec<Unknown>,
    means: Vec<f64>,
    spreads: Vec<f64>,
    /// For each case, the unknowns that bear on it.
    bearing: Vec<Vec<usize>>,
}

impl<'a> Problem<'a> {
    pub fn new(cases: &'a [FitCase], aspect: Aspect, base: &'a Profile, start: Start) -> Self {
        let unknowns = unknowns(cases, aspect, start);
        let priors: Vec<Prior> = unknowns
            .iter()
            .map(|unknown| unknown.prior(base, start))
            .collect();
        let mut problem = Self {
            cases,
            aspect,
            start,
            base,
            unknowns,
            means: priors.iter().map(|prior| prior.centre.ln()).collect(),
            spreads: priors.iter().map(|prior| prior.spread).collect(),
            bearing: Vec::new(),
        };
        problem.bearing = cases
            .par_iter()
            .map(|case| problem.bearing_on(case))
            .collect();
        problem
    }

    /// Fits the cases that are `used`, beginning at `guess` or else at the priors.
    pub fn solve(&self, guess: Option<&[f64]>, used: impl Fn(&FitCase) -> bool) -> Vec<f64> {
        let used: Vec<usize> = (0..self.cases.len())
            .filter(|&index| used(&self.cases[index]))
            .collect();
        let priors = Priors {
            means: &self.means,
            spreads: &self.spreads,
        };
        least_squares::minimise(
            guess.unwrap_or(&self.means),
            &priors,
            |point, with_slopes| {
                let cases = used.par_iter();
                if with_slopes {
                    cases
                        .flat_map_iter(|&index| self.linearised(index, point))
                        .collect()
                } else {
                    cases
                        .flat_map_iter(|&index| self.residuals(index, &self.tuning(index, point)))
                        .collect()
                }
            },
        )
    }

    /// The profile that a `solution` for the cases that were `used` makes.
    pub fn profile(&self, solution: &[f64], used: impl Fn(&FitCase) -> bool) -> Profile {
        let mut profile = self.base.clone();
        let mut is_known = vec![false; self.unknowns.len()];
        let mut is_first = self.start == Start::Priors;
        for (case, bearing) in self
            .cases
            .iter()
            .zip(&self.bearing)
            .filter(|(case, _)| used(case))
        {
            cover(&mut profile, case, std::mem::take(&mut is_first));
            for &index in bearing {
                is_known[index] = true;
            }
        }
        for (index, unknown) in self.unknowns.iter().enumerate() {
            let value = rounded(solution[index].exp());
            match unknown {
                Unknown::Shared(definition) => profile.constants[definition.constant] = value,
                Unknown::Own(factor, owner) if is_known[index] => {
                    profile.set_factor(*factor, owner, value)
                }
                Unknown::Own(..) => {}
            }
        }
        profile
    }

    /// The constants that some case bears on, as they were and as `fitted` has them.
    pub fn changes(&self, fitted: &Profile) -> Vec<FittedConstant> {
        let known: BTreeSet<usize> = self.bearing.iter().flatten().copied().collect();
        let mut changes = Vec::new();
        for index in known {
            match &self.unknowns[index] {
                Unknown::Shared(definition) => changes.push(FittedConstant {
                    name: definition.name.to_owned(),
                    meaning: definition.meaning,
                    before: self.base.constants[definition.constant],
                    after: fitted.constants[definition.constant],
                }),
                Unknown::Own(factor, owner) => changes.push(FittedConstant {
                    name: format!("{owner}.{}", factor.name()),
                    meaning: factor.meaning(),
                    before: self.base.factor(*factor, owner),
                    after: fitted.factor(*factor, owner),
                }),
            }
        }
        changes
    }

    fn bearing_on(&self, case: &FitCase) -> Vec<usize> {
        let tuning = self.starting_tuning(case);
        let usual = case.predict(&tuning);
        let indices = 0..self.unknowns.len();
        indices
            .filter(|&index| self.unknowns[index].bears_on(case, &tuning, &usual))
            .collect()
    }

    fn starting_tuning(&self, case: &FitCase) -> Tuning {
        match self.start {
            Start::Priors => Tuning::of_priors(),
            Start::Profile => self.base.tuning(&case.setup),
        }
    }

    fn tuning(&self, case: usize, point: &[f64]) -> Tuning {
        let mut tuning = self.starting_tuning(&self.cases[case]);
        for &index in &self.bearing[case] {
            *self.unknowns[index].value_in(&mut tuning) = point[index].exp();
        }
        tuning
    }

    fn noise(&self, case: &FitCase, quantity: Quantity) -> f64 {
        let published = match quantity.aspect() {
            Aspect::Memory if quantity == Quantity::Reserved => RESERVED_NOISE,
            Aspect::Memory => ALLOCATED_NOISE,
            Aspect::Time if case.setup.model.experts > 0 => 2.0 * TIME_NOISE,
            Aspect::Time => TIME_NOISE,
        };
        match self.start {
            Start::Priors => published,
            Start::Profile => published * OWN_NOISE_SHARE,
        }
    }

    /// A user's runs are meant to move the profile, however far off it is.
    fn tamed(&self, deviations: f64) -> f64 {
        match self.start {
            Start::Priors => DOUBTFUL_DEVIATIONS * (deviations / DOUBTFUL_DEVIATIONS).asinh(),
            Start::Profile => deviations,
        }
    }

    fn residuals(&self, index: usize, tuning: &Tuning) -> Vec<Residual> {
        let case = &self.cases[index];
        let pairs = case.observations.iter().zip(case.predict(tuning));
        let residuals = pairs.map(|(seen, predicted)| Residual {
            value: self.tamed((predicted / seen.value).ln() / self.noise(case, seen.quantity)),
            weight: seen.weight,
            slopes: Vec::new(),
        });
        residuals.collect()
    }

    /// The residuals with their slopes.
    fn linearised(&self, index: usize, point: &[f64]) -> Vec<Residual> {
        let tuning = self.tuning(index, point);
        let mut residuals = self.residuals(index, &tuning);
        for &unknown in &self.bearing[index] {
            let mut nudged = tuning;
            *self.unknowns[unknown].value_in(&mut nudged) *= 1.0 + NUDGE;
            for (residual, after) in residuals.iter_mut().zip(self.residuals(index, &nudged)) {
                if after.value != residual.value {
                    residual
                        .slopes
                        .push((unknown, (after.value - residual.value) / NUDGE));
                }
            }
        }
        residuals
    }
}

fn cover(profile: &mut Profile, case: &FitCase, is_first: bool) {
    match case.aspect {
        Aspect::Time => {
            if is_first {
                profile.forget_times(&case.setup);
            }
            profile.cover_time(&case.setup);
        }
        Aspect::Memory => {
            if is_first {
                profile.coverage.memory.clear();
            }
            profile.cover_memory(&case.setup);
        }
    }
}

/// Four digits are more than the measurements support, and keep the file readable.
fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}
