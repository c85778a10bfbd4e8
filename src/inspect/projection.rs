//! Where a run is heading: its time to train at the measured speed.

use serde::Serialize;

use super::timing::{EvaluationPoint, LoggedTiming};
use crate::catalog::EvalSchedule;
use crate::convergence::{Limit, Match};
use crate::stats;

#[derive(Clone, Debug, Serialize)]
pub struct RunProjection {
    /// How the batch size relates to the RCPs; `None` if the run's own step count sets its length.
    pub rcp_match: Option<Match>,
    /// Where the run is expected to end, in the inspection's `unit`: the RCP's mean, or the last
    /// step.
    pub ends_at: f64,
    /// The fastest mean that the RCP test accepts.
    pub min_mean: Option<f64>,
    pub steps: Option<f64>,
    /// What each of them is taken to last: the median, or the mean if the steps are uneven.
    pub step_seconds: Option<f64>,
    pub evaluations: Option<f64>,
    /// False while no evaluation has been timed.
    pub includes_evaluation: bool,
    pub time_to_train_minutes: f64,
    /// `None` once the run has stopped or died, and while its loss is not finite.
    pub remaining_minutes: Option<f64>,
}

/// What sets a run's length.
pub enum End {
    Reference(Limit),
    LastStep(u64),
}

/// How far a run has come and how fast it goes, in one unit.
pub struct Course<'a> {
    pub timing: &'a LoggedTiming,
    pub units_per_step: Option<f64>,
    pub evaluations: &'a [EvaluationPoint],
    /// When the benchmark wants a run to evaluate.
    pub prescribed: Option<EvalSchedule>,
    pub is_running: bool,
}

/// The seconds that a run's parts take.
struct PartSeconds {
    origin: f64,
    per_unit: f64,
    /// Beyond `per_unit`, at the run's recent speed.
    drift_per_unit: f64,
    start_up: f64,
    per_evaluation: Option<f64>,
    schedule: Option<EvalSchedule>,
}

impl PartSeconds {
    /// Without the start-up.
    fn seconds_to(&self, point: f64) -> f64 {
        let evaluating = match (self.schedule, self.per_evaluation) {
            (Some(schedule), Some(each)) => schedule.evaluations_by(point) * each,
            _ => 0.0,
        };
        (point - self.origin) * self.per_unit + evaluating
    }

    fn seconds_between(&self, from: f64, to: f64) -> f64 {
        let drift = self.drift_per_unit * (to - from);
        (self.seconds_to(to) - self.seconds_to(from) + drift).max(0.0)
    }
}

impl Course<'_> {
    pub fn project(&self, end: &End) -> Option<RunProjection> {
        let parts = self.part_seconds()?;
        let (ends_at, limit) = match end {
            // A benchmark's run can stop no sooner than its first evaluation.
            End::Reference(limit) => {
                let earliest = parts.schedule.map_or(0.0, |schedule| schedule.first);
                (limit.mean.max(earliest), Some(limit))
            }
            End::LastStep(step) => (*step as f64, None),
        };
        let mut total = parts.seconds_to(ends_at) + parts.start_up;
        let mut remaining = None;
        if self.is_running
            && let Some(done) = self.done()
        {
            let seconds = parts.seconds_between(done, ends_at);
            remaining = Some(seconds);
            // Stalls and slow stretches that are past cannot be won back.
            if done < ends_at
                && let Some(spent) = self.timing.time_spent()
            {
                total = total.max(spent.total + seconds);
            }
        }
        let has_timed_evaluation = parts.per_evaluation.is_some() && parts.schedule.is_some();
        Some(RunProjection {
            rcp_match: limit.map(|limit| limit.matched),
            ends_at,
            min_mean: limit.map(|limit| limit.min_mean),
            steps: self
                .units_per_step
                .map(|units| (ends_at - parts.origin) / units),
            step_seconds: self.units_per_step.map(|units| parts.per_unit * units),
            evaluations: parts
                .schedule
                .map(|schedule| schedule.evaluations_by(ends_at)),
            includes_evaluation: self.timing.evaluation_inside || has_timed_evaluation,
            time_to_train_minutes: total / 60.0,
            remaining_minutes: remaining.map(|seconds| seconds / 60.0),
        })
    }

    fn part_seconds(&self) -> Option<PartSeconds> {
        let timing = self.timing;
        let per_evaluation = if timing.evaluation_inside {
            None
        } else {
            let each = timing.eval_seconds();
            each.map(|seconds| seconds + timing.wait_per_evaluation)
        };
        let schedule = self.schedule();
        let (Some(speed), Some(units)) = (&timing.speed, self.units_per_step) else {
            return Some(PartSeconds {
                origin: timing.origin,
                per_unit: timing.unit_seconds?,
                drift_per_unit: 0.0,
                start_up: timing.first_block_excess,
                per_evaluation,
                schedule,
            });
        };
        let expected = speed.steady.expected_seconds();
        let recent = speed.series.recent_seconds().unwrap_or(expected);
        Some(PartSeconds {
            origin: timing.origin,
            per_unit: expected / units,
            drift_per_unit: (recent - expected) / units,
            start_up: speed.series.warm_up_beyond(expected),
            per_evaluation,
            schedule,
        })
    }

    /// What the log shows of the schedule overrides what is prescribed.
    fn schedule(&self) -> Option<EvalSchedule> {
        let mut points: Vec<f64> = self.evaluations.iter().map(|point| point.at).collect();
        points.retain(|at| *at > 0.0);
        points.dedup();
        let gaps: Vec<f64> = points.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let Some(&first) = points.first() else {
            return self.prescribed;
        };
        let interval = if gaps.is_empty() {
            self.prescribed.map_or(first, |schedule| schedule.interval)
        } else {
            stats::median(&gaps)
        };
        Some(EvalSchedule { first, interval })
    }

    fn done(&self) -> Option<f64> {
        match (self.timing.steps_done, self.units_per_step) {
            (Some(steps), Some(units)) => Some(self.timing.origin + steps as f64 * units),
            _ => self.evaluations.last().map(|point| point.at),
        }
    }
}
