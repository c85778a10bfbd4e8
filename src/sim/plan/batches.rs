//! The global batch sizes that a plan may have.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::error::Error;
use super::rules::Rules;
use crate::convergence::Match;
use crate::job::Request;
use crate::sim::resolve;
use crate::sim::run::{Schedule, ScoredBenchmark};

/// Batch sizes beyond this are not searched, whatever an RCP file lists.
const LARGEST_OPEN_BATCH: u64 = 1 << 18;

/// The global batch sizes that may be used, each with its run.
pub struct Batches<'a> {
    choice: BatchChoice<'a>,
    /// By unit, worked out when first needed.
    multiples: FxHashMap<u64, Rc<Multiples>>,
}

enum BatchChoice<'a> {
    Stated(Schedule),
    /// Every size that an RCP covers and the rules allow.
    Open {
        target: &'a ScoredBenchmark,
        rules: &'a Rules,
        largest: u64,
        epoch_samples: Option<f64>,
        /// By size, worked out when first needed. `None` is a size that the rules forbid.
        schedules: FxHashMap<u32, Option<Schedule>>,
    },
}

/// The allowed batch sizes that one number divides.
pub struct Multiples {
    /// Smallest first.
    pub schedules: Vec<Schedule>,
    /// The samples of the shortest run, or of one step where runs have no end.
    fewest_samples: f64,
    /// The least RCP mean, or 0 where the RCPs do not give the length.
    least_rcp_mean: f64,
}

impl Multiples {
    fn new(schedules: Vec<Schedule>) -> Self {
        let samples = schedules.iter().map(samples_of);
        let means = schedules.iter().map(rcp_mean_of);
        Self {
            fewest_samples: samples.fold(f64::INFINITY, f64::min),
            least_rcp_mean: means.fold(f64::INFINITY, f64::min),
            schedules,
        }
    }

    /// The samples that every run takes at least, if runs take `margin` times the RCP mean.
    pub fn least_samples(&self, margin: f64) -> f64 {
        (self.fewest_samples * margin.min(1.0)).max(self.least_rcp_mean * margin)
    }
}

impl<'a> Batches<'a> {
    pub fn new(
        request: &Request,
        target: Option<&'a ScoredBenchmark>,
        rules: &'a Rules,
        seq: Option<u32>,
    ) -> Result<Self, Error> {
        if let Some(seq) = seq {
            rules.allow_sequence_length(seq)?;
        }
        let largest = target.and_then(ScoredBenchmark::largest_batch_size);
        let choice = match (request.gbs, target, largest) {
            (Some(gbs), _, _) => {
                rules.allow_batch_size(gbs)?;
                let schedule = resolve::schedule(request, target, gbs, seq)?;
                if schedule
                    .reference
                    .is_some_and(|rcp| rcp.matched == Match::None)
                {
                    return Err(Error::NoRcp { gbs, largest });
                }
                BatchChoice::Stated(schedule)
            }
            (None, Some(target), Some(largest)) if request.tokens.is_none() => BatchChoice::Open {
                target,
                rules,
                largest: largest.min(LARGEST_OPEN_BATCH),
                epoch_samples: request.epoch_samples,
                schedules: FxHashMap::default(),
            },
            _ => return Err(Error::NoBatchSize),
        };
        Ok(Self {
            choice,
            multiples: FxHashMap::default(),
        })
    }

    pub fn multiples_of(&mut self, unit: u64) -> Rc<Multiples> {
        let entry = self.multiples.entry(unit);
        let known =
            entry.or_insert_with(|| Rc::new(Multiples::new(self.choice.multiples_of(unit))));
        Rc::clone(known)
    }
}

impl BatchChoice<'_> {
    fn multiples_of(&mut self, unit: u64) -> Vec<Schedule> {
        match self {
            Self::Stated(schedule) if u64::from(schedule.gbs).is_multiple_of(unit) => {
                vec![*schedule]
            }
            Self::Stated(_) => Vec::new(),
            Self::Open {
                target,
                rules,
                largest,
                epoch_samples,
                schedules,
            } => (1..=*largest / unit)
                .map(|multiple| (multiple * unit) as u32)
                .filter_map(|gbs| {
                    *schedules
                        .entry(gbs)
                        .or_insert_with(|| allowed_schedule(target, rules, gbs, *epoch_samples))
                })
                .collect(),
        }
    }
}

fn allowed_schedule(
    target: &ScoredBenchmark,
    rules: &Rules,
    gbs: u32,
    epoch_samples: Option<f64>,
) -> Option<Schedule> {
    if rules.allow_batch_size(gbs).is_err() || rules.refused_officially(gbs).is_some() {
        return None;
    }
    Some(target.schedule(gbs, epoch_samples))
}

fn rcp_mean_of(schedule: &Schedule) -> f64 {
    match (schedule.reference, schedule.samples) {
        (Some(_), Some(mean)) => mean,
        _ => 0.0,
    }
}

fn samples_of(schedule: &Schedule) -> f64 {
    match schedule.length(1.0) {
        Some(length) => length.scored_samples,
        None => f64::from(schedule.gbs),
    }
}
