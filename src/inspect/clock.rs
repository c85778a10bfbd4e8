//! What the times of an mllog's records say of its run.

use super::blocks::{self, EvaluationSpan, TIMING_KEYS, TrainingBlock};
use super::identity::Identity;
use super::reading::Reading;
use super::series::StepSeries;
use super::timing::SpeedSource;
use crate::catalog::{Benchmark, Unit};
use crate::log::{EVALUATION_KEYS, Log};
use crate::stats;

pub struct Clock {
    start_ms: Option<f64>,
    /// The time of `run_stop`, or else of the latest progress.
    end_ms: Option<f64>,
    /// They count from `origin`.
    blocks: Vec<TrainingBlock>,
    /// Where the log's count starts: 1 if it numbers the fractions of its first epoch from 1.
    pub origin: f64,
    /// What bounds the blocks.
    pub source: SpeedSource,
    pub evaluates_afterwards: bool,
    /// Those within the timed run.
    evaluations: Vec<EvaluationSpan>,
}

impl Clock {
    pub fn of(reading: &Reading<'_>, identity: &Identity<'_>) -> Self {
        let log = &reading.log;
        let benchmark = identity.benchmark();
        // Metrics that are logged apart come from separate passes over saved checkpoints.
        let evaluates_afterwards = benchmark.is_some_and(|benchmark| {
            benchmark.evaluates_afterwards || !benchmark.joint_metrics.is_empty()
        });
        let mut clock = Self {
            start_ms: time_of(log, "run_start"),
            end_ms: time_of(log, "run_stop").or_else(|| latest_progress_ms(reading)),
            blocks: Vec::new(),
            origin: 0.0,
            source: match log.first("eval_start") {
                Some(_) => SpeedSource::BetweenEvaluations,
                None => SpeedSource::EvaluationResults,
            },
            evaluates_afterwards,
            evaluations: blocks::evaluation_spans(log),
        };
        if let (Some(benchmark), Some(start_ms)) = (benchmark, clock.start_ms) {
            clock.find_blocks(log, benchmark, start_ms);
        }
        // Evaluations less than a step apart are numbered, and do not count the benchmark's unit.
        if let Some(units) = identity.units_per_step()
            && clock
                .blocks
                .iter()
                .all(|block| block.length() < units / 2.0)
        {
            clock.blocks.clear();
        }
        let timed = clock.start_ms..clock.end_ms;
        clock
            .evaluations
            .retain(|span| timed.contains(&Some(span.start_ms)));
        clock
    }

    fn find_blocks(&mut self, log: &Log, benchmark: &Benchmark, start_ms: f64) {
        if self.evaluates_afterwards {
            self.blocks = blocks::between_block_starts(log, benchmark);
            self.source = SpeedSource::Timestamps;
            return;
        }
        self.blocks = blocks::between_evaluations(log, benchmark, start_ms, &self.evaluations);
        if benchmark.unit != Unit::Epochs {
            return;
        }
        if self.blocks.is_empty() && log.first("run_stop").is_none() {
            self.blocks = blocks::whole_epochs(log);
            self.source = SpeedSource::Timestamps;
        } else if self.numbers_epochs_from_one() {
            self.origin = 1.0;
            for block in &mut self.blocks {
                block.from = (block.from - 1.0).max(0.0);
                block.to -= 1.0;
            }
        }
    }

    /// Whether the first block is at least half an epoch too quick for the point at its end.
    fn numbers_epochs_from_one(&self) -> bool {
        match (&self.blocks[..], self.unit_seconds()) {
            ([first, _, ..], Some(each)) => {
                first.from == 0.0 && first.to > 1.0 && first.seconds < (first.to - 0.5) * each
            }
            _ => false,
        }
    }

    pub fn elapsed(&self) -> Option<f64> {
        seconds_between(self.start_ms, self.end_ms)
    }

    pub fn evaluation_seconds(&self) -> Vec<f64> {
        Vec::from_iter(self.evaluations.iter().map(EvaluationSpan::seconds))
    }

    pub fn step_times(&self, units_per_step: Option<f64>) -> StepSeries {
        let mut series = StepSeries::default();
        let Some(units) = units_per_step else {
            return series;
        };
        for block in &self.blocks {
            let step = (block.to / units).round() as u64;
            series.push(step, block.seconds * units / block.length(), None);
        }
        // The clock has seen the run from its first step.
        if let Some(first) = series.points.first_mut() {
            first.steps = first.step.max(1);
        }
        series
    }

    /// The usual number of steps between two evaluations. The first block is often longer.
    pub fn steps_per_block(&self, units_per_step: Option<f64>) -> Option<f64> {
        let [_, later @ ..] = &self.blocks[..] else {
            return None;
        };
        if later.is_empty() {
            return None;
        }
        let lengths: Vec<f64> = later.iter().map(TrainingBlock::length).collect();
        Some(stats::median(&lengths) / units_per_step?)
    }

    /// The training time of one of the benchmark's units.
    pub fn unit_seconds(&self) -> Option<f64> {
        let mut series = StepSeries::default();
        for block in &self.blocks {
            series.append(1, block.seconds / block.length());
        }
        Some(series.settle(0)?.seconds)
    }

    pub fn first_block_excess(&self) -> f64 {
        match (self.blocks.first(), self.unit_seconds()) {
            (Some(first), Some(each)) => first.seconds - first.to * each,
            _ => 0.0,
        }
    }
}

/// From `init_start` to `run_start`.
pub fn initialisation_seconds(log: &Log) -> Option<f64> {
    seconds_between(time_of(log, "init_start"), time_of(log, "run_start"))
}

fn time_of(log: &Log, key: &str) -> Option<f64> {
    log.first(key).map(|record| record.time_ms)
}

fn latest_progress_ms(reading: &Reading<'_>) -> Option<f64> {
    let keys = TIMING_KEYS.iter().chain(&EVALUATION_KEYS);
    keys.filter_map(|key| reading.log.records(key).next_back())
        .map(|record| record.time_ms)
        .chain(reading.tracked.latest_ms)
        .reduce(f64::max)
}

fn seconds_between(from_ms: Option<f64>, to_ms: Option<f64>) -> Option<f64> {
    let span = (to_ms? - from_ms?) / 1000.0;
    if span.is_finite() && span > 0.0 {
        Some(span)
    } else {
        None
    }
}
