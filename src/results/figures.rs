//! Figures of a checked result that tables and comparisons share.

use crate::catalog::Unit;
use crate::check::ResultReport;
use crate::convergence::dropped_of;
use crate::stats;

/// The olympic mean of the runs' convergence points, also where the RCP test does not apply.
pub fn converged_at(result: &ResultReport) -> Option<f64> {
    if result.rcp.submission_mean.is_some() {
        return result.rcp.submission_mean;
    }
    let benchmark = &result.reference.as_ref()?.benchmark;
    mean_point(result, dropped_of(result.runs.len(), benchmark))
}

/// The mean convergence point without `dropped` runs at each end. `None` if a run that did not
/// converge would count.
pub fn mean_point(result: &ResultReport, dropped: usize) -> Option<f64> {
    let points: Vec<f64> = result
        .runs
        .iter()
        .map(|run| run.converged_at.unwrap_or(f64::INFINITY))
        .collect();
    stats::olympic_mean(&points, dropped).filter(|mean| mean.is_finite())
}

/// Submitters change the case and punctuation of their names from round to round.
pub fn comparable(name: &str) -> String {
    let mut name = name.to_lowercase();
    name.retain(char::is_alphanumeric);
    name
}

/// How far a run trained, in a unit that does not depend on the batch size as steps do.
pub fn work(converged_at: Option<f64>, unit: Unit, batch_size: Option<u64>) -> Option<(f64, Unit)> {
    let point = converged_at.filter(|point| *point > 0.0)?;
    match unit {
        Unit::Steps => Some((point * batch_size? as f64, Unit::Samples)),
        _ => Some((point, unit)),
    }
}
