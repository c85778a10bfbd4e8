//! The length of an epoch in steps, for benchmarks whose convergence points count epochs.

use crate::catalog::Catalog;
use crate::convergence::Reference;
use crate::job::specs::{self, Specs};
use crate::log::{Log, TRAIN_SAMPLES_KEY};

pub fn steps_per_epoch(
    catalog: &Catalog,
    reference: &Reference,
    log: &Log,
    batch_size: u64,
) -> Result<Option<f64>, specs::Error> {
    let specs = Specs::load(&catalog.source, &[])?;
    let workload = specs.workloads.get(&reference.benchmark.name).ok();
    let data_set = workload.and_then(|(_, known)| known.epoch_samples(reference.round.id.version));
    let logged = log
        .first(TRAIN_SAMPLES_KEY)
        .and_then(|record| record.value().to_number())
        .filter(|count| (1.0..1e15).contains(count));
    Ok(steps(logged, data_set, batch_size as f64))
}

/// Some implementations log their batches as `train_samples`. The data set's size tells which.
fn steps(logged: Option<f64>, data_set: Option<f64>, batch_size: f64) -> Option<f64> {
    if let (Some(logged), Some(data_set)) = (logged, data_set) {
        let as_samples = (logged / data_set).ln().abs();
        let as_batches = (logged * batch_size / data_set).ln().abs();
        if as_batches < as_samples {
            return Some(logged);
        }
    }
    Some((logged.or(data_set)? / batch_size).ceil())
}

#[cfg(test)]
mod tests {
    use super::steps;

    #[test]
    fn train_samples_may_count_batches() {
        let data_set = Some(1_170_301.0);
        for logged in [None, data_set, Some(2286.0)] {
            assert_eq!(steps(logged, data_set, 512.0), Some(2286.0));
        }
        assert_eq!(steps(Some(1024.0), None, 512.0), Some(2.0));
        assert_eq!(steps(None, None, 512.0), None);
    }
}
