//! How far a score lies from its peers', and why.

use serde::Serialize;

use crate::catalog::Unit;
use crate::results::figures;
use crate::results::published::PublishedResult;
use crate::stats;

/// What a score is made of.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    pub minutes: Option<f64>,
    pub raw_minutes: Option<f64>,
    pub converged_at: Option<f64>,
    pub unit: Option<Unit>,
    pub batch_size: Option<u64>,
}

impl Effort {
    fn of(peer: &PublishedResult) -> Self {
        Self {
            minutes: peer.minutes,
            raw_minutes: peer.raw_minutes,
            converged_at: peer.converged_at,
            unit: peer.unit,
            batch_size: peer.batch_size,
        }
    }

    /// The minutes that one unit of training takes, with its share of evaluation.
    fn pace(&self) -> Option<(f64, Unit)> {
        let (work, unit) = figures::work(self.converged_at, self.unit?, self.batch_size)?;
        Some((self.raw_minutes? / work, unit))
    }
}

/// Shares of the peers' median, of which 0.1 is 10% more time.
#[derive(Debug, Default, Serialize)]
pub struct Deviation {
    pub median_minutes: Option<f64>,
    pub deviation: Option<f64>,
    /// Of the time for each sample or epoch.
    pub speed_deviation: Option<f64>,
    /// The rest: how much training the runs needed, after normalisation.
    pub convergence_deviation: Option<f64>,
}

impl Deviation {
    pub(super) fn of(own: &Effort, peers: &[PublishedResult]) -> Self {
        let scores: Vec<f64> = peers.iter().filter_map(|peer| peer.minutes).collect();
        let median_minutes = median(&scores);
        let ratio = own
            .minutes
            .zip(median_minutes)
            .map(|(own, usual)| own / usual);
        let speed = pace_ratio(own, peers);
        Self {
            median_minutes,
            deviation: ratio.map(|ratio| ratio - 1.0),
            speed_deviation: speed.map(|speed| speed - 1.0),
            convergence_deviation: ratio.zip(speed).map(|(ratio, speed)| ratio / speed - 1.0),
        }
    }
}

fn pace_ratio(own: &Effort, peers: &[PublishedResult]) -> Option<f64> {
    let (own_pace, own_unit) = own.pace()?;
    let paces: Vec<f64> = peers
        .iter()
        .filter_map(|peer| Effort::of(peer).pace())
        .filter(|(_, unit)| *unit == own_unit)
        .map(|(pace, _)| pace)
        .collect();
    Some(own_pace / median(&paces)?)
}

fn median(values: &[f64]) -> Option<f64> {
    if values.is_empty() {
        None
    } else {
        Some(stats::median(values))
    }
}
