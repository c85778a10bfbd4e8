//! The errors of many sets as one figure.

use std::collections::BTreeMap;

use super::cases::FitCase;
use super::errors::ErrorSummary;
use crate::sim::constants::Aspect;
use crate::sim::measurements::Quantity;
use crate::sim::profile::Profile;

/// Errors of many sets together. A set weighs no more than [`ErrorPool::FULL_SET`] runs, so that
/// a large sweep does not decide the figure.
#[derive(Default)]
pub struct ErrorPool(BTreeMap<String, Vec<f64>>);

impl ErrorPool {
    const FULL_SET: f64 = 10.0;

    pub fn add(&mut self, set: &str, percent: f64) {
        self.0
            .entry(set.to_owned())
            .or_default()
            .push(percent.abs());
    }

    pub fn count(&self) -> usize {
        self.0.values().map(Vec::len).sum()
    }

    /// The error that `share` of the weight stays within.
    pub fn quantile(&self, share: f64) -> f64 {
        let mut weighted = Vec::new();
        for errors in self.0.values() {
            let weight = (Self::FULL_SET / errors.len() as f64).min(1.0);
            weighted.extend(errors.iter().map(|&error| (error, weight)));
        }
        weighted.sort_by(|one, other| one.0.total_cmp(&other.0));
        let mut left = share * weighted.iter().map(|(_, weight)| weight).sum::<f64>();
        for (error, weight) in weighted {
            left -= weight;
            if left <= 1e-9 {
                return error;
            }
        }
        0.0
    }
}

/// The errors of the step and of the peak, over all runs but MLPerf's submissions.
#[derive(Default)]
pub struct Overall(BTreeMap<Quantity, ErrorPool>);

impl Overall {
    /// What its summaries are called in place of a set's name.
    const NAME: &str = "all but MLPerf";

    pub fn add(&mut self, case: &FitCase, profile: &Profile) {
        if case.is_submission() {
            return;
        }
        let (label, quantities): (Quantity, &[Quantity]) = match case.aspect {
            Aspect::Time => (Quantity::Step, &[Quantity::Step]),
            Aspect::Memory => (Quantity::Peak, &Quantity::OF_MEMORY),
        };
        if let Some(ratio) = case.worst_ratio(&profile.tuning(&case.setup), quantities) {
            self.0
                .entry(label)
                .or_default()
                .add(&case.run.set, (ratio - 1.0) * 100.0);
        }
    }

    /// One summary for each quantity that several sets have.
    pub fn finish(self) -> Vec<ErrorSummary> {
        let pools = self.0.into_iter().filter(|(_, pool)| pool.0.len() > 1);
        let summaries = pools.map(|(quantity, pool)| ErrorSummary {
            set: Self::NAME.to_owned(),
            quantity,
            count: pool.count(),
            median_percent: pool.quantile(0.5),
            p90_percent: pool.quantile(0.9),
        });
        summaries.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_set_weighs_as_much_as_one_of_ten() {
        let mut pool = ErrorPool::default();
        for _ in 0..1000 {
            pool.add("sweep", 1.0);
        }
        for error in 11..=20 {
            pool.add("table", -f64::from(error));
        }
        assert_eq!([pool.quantile(0.5), pool.quantile(0.9)], [1.0, 18.0]);
    }
}
