//! Step times over a run, and the steady time among them.

use serde::Serialize;

use crate::stats;

/// Beyond this many points, neighbours are averaged.
pub const MAX_POINTS: usize = 100_000;
/// A first few steps are warm-up while they are this far from the run's later speed.
const WARM_UP_DEVIATION: f64 = 0.1;
/// Steps are uneven if their mean is this far from their median.
const UNEVENNESS: f64 = 0.02;
/// Fewer points may all belong to one stall.
const FEWEST_RECENT: usize = 10;

/// The mean time of the `steps` steps that end with `step`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct StepTime {
    pub step: u64,
    pub steps: u64,
    pub seconds: f64,
    pub loss: Option<f64>,
    pub warm_up: bool,
}

impl StepTime {
    pub fn total_seconds(&self) -> f64 {
        self.seconds * self.steps as f64
    }

    fn excess_over(&self, seconds: f64) -> f64 {
        (self.seconds - seconds) * self.steps as f64
    }

    /// One point for consecutive ones, of which there is at least one.
    pub fn mean_of(group: &[Self]) -> Self {
        let steps = steps_in(group);
        let shares = group
            .iter()
            .map(|point| point.seconds * (point.steps as f64 / steps as f64));
        Self {
            steps,
            seconds: shares.sum(),
            ..group[group.len() - 1]
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct StepSeries {
    pub points: Vec<StepTime>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Steady {
    /// The median.
    pub seconds: f64,
    /// Without a stall that stands alone.
    pub mean: f64,
    /// The 10th and 90th percentiles.
    pub range: [f64; 2],
    pub measurements: usize,
    /// What warm-up took beyond the same steps at the steady time.
    pub warm_up_seconds: f64,
    /// There was nothing but the first measurement.
    pub includes_warm_up: bool,
}

impl Steady {
    pub fn is_uneven(&self) -> bool {
        is_uneven(self.seconds, self.mean)
    }

    /// What each of many steps is expected to take.
    pub fn expected_seconds(&self) -> f64 {
        if self.is_uneven() {
            self.mean
        } else {
            self.seconds
        }
    }
}

impl StepSeries {
    /// A report of a step that is not past the last replaces what came since: ranks and progress
    /// bars repeat themselves, and a job that resumes from a checkpoint redoes steps.
    pub fn push(&mut self, step: u64, seconds: f64, loss: Option<f64>) {
        if !seconds.is_normal() || seconds < 0.0 {
            return;
        }
        self.points
            .truncate(self.points.partition_point(|point| point.step < step));
        let steps = self
            .points
            .last()
            .map_or(step.max(1), |last| step - last.step);
        if let [first] = &mut self.points[..] {
            // A log may begin in the middle of a run.
            first.steps = first.steps.min(steps);
        }
        self.points.push(StepTime {
            step,
            steps,
            seconds,
            loss,
            warm_up: false,
        });
        if self.points.len() > MAX_POINTS {
            self.points = thinned(&self.points, MAX_POINTS / 2);
        }
    }

    /// For reports without a step number.
    pub fn append(&mut self, steps: u64, seconds: f64) {
        self.push(self.last_step().saturating_add(steps.max(1)), seconds, None);
    }

    pub fn last_step(&self) -> u64 {
        self.points.last().map_or(0, |point| point.step)
    }

    pub fn total_seconds(&self) -> f64 {
        self.points.iter().map(StepTime::total_seconds).sum()
    }

    pub fn scaled(&self, factor: f64) -> Self {
        let mut scaled = self.clone();
        for point in &mut scaled.points {
            point.seconds *= factor;
        }
        scaled
    }

    /// The expected step time by the last tenth of the run, if that is long enough to tell.
    pub fn recent_seconds(&self) -> Option<f64> {
        let count = self.points.len() / 10;
        if count < FEWEST_RECENT {
            return None;
        }
        let recent = &self.points[self.points.len() - count..];
        let median = stats::median(&sorted_times(recent));
        let mean = mean_without_lone_stall(recent, median);
        Some(if is_uneven(median, mean) {
            mean
        } else {
            median
        })
    }

    /// What warm-up took beyond `seconds` a step.
    pub fn warm_up_beyond(&self, seconds: f64) -> f64 {
        let warm_up = self.points.iter().filter(|point| point.warm_up);
        let excesses = warm_up.map(|point| point.excess_over(seconds));
        excesses.fold(0.0, |sum, excess| sum + excess).max(0.0)
    }

    pub fn steps(&self) -> u64 {
        steps_in(&self.points)
    }

    /// How many points are warm-up: the first, those up to step `unsettled_until`, and those after
    /// them that are still far from the later speed. `None` if that step is the last.
    fn warm_up_length(&self, unsettled_until: u64) -> Option<usize> {
        let count = self.points.len();
        let unsettled = self
            .points
            .partition_point(|point| point.step <= unsettled_until);
        if unsettled == count {
            return None;
        }
        let certain = unsettled.max(1).min(count - 1);
        let later = typical(&sorted_times(&self.points[certain..]));
        let unsteady = self.points[certain..count - 1]
            .iter()
            .take_while(|point| (point.seconds / later - 1.0).abs() > WARM_UP_DEVIATION);
        // A run that changes speed much later has not been warming up.
        Some(certain + unsteady.take(10 + count / 10).count())
    }

    /// Marks the warm-up, and gives the median of the rest.
    pub fn settle(&mut self, unsettled_until: u64) -> Option<Steady> {
        let warm_up = self.warm_up_length(unsettled_until)?;
        let steady = sorted_times(&self.points[warm_up..]);
        let seconds = typical(&steady);
        for point in &mut self.points[..warm_up] {
            point.warm_up = true;
        }
        Some(Steady {
            seconds,
            mean: mean_without_lone_stall(&self.points[warm_up..], seconds),
            range: [
                steady[steady.len() / 10],
                steady[steady.len() - 1 - steady.len() / 10],
            ],
            measurements: steady.len(),
            warm_up_seconds: self.warm_up_beyond(seconds),
            includes_warm_up: self.points.len() == 1,
        })
    }
}

fn is_uneven(median: f64, mean: f64) -> bool {
    (mean / median - 1.0).abs() > UNEVENNESS
}

/// A point that has lost more time than all others together is not expected to recur.
fn mean_without_lone_stall(points: &[StepTime], median: f64) -> f64 {
    let excesses = points.iter().map(|point| point.excess_over(median));
    let lost: f64 = excesses.map(|excess| excess.max(0.0)).sum();
    let mut usual = points.to_vec();
    usual.retain(|point| point.excess_over(median) <= lost / 2.0);
    if steps_in(&usual) == 0 {
        return median;
    }
    StepTime::mean_of(&usual).seconds
}

fn sorted_times(points: &[StepTime]) -> Vec<f64> {
    let mut times: Vec<f64> = points.iter().map(|point| point.seconds).collect();
    times.sort_by(f64::total_cmp);
    times
}

fn steps_in(points: &[StepTime]) -> u64 {
    let steps = points.iter().map(|point| point.steps);
    steps.fold(0, u64::saturating_add)
}

/// The median of ascending times. Where the middle two are far apart, one holds a stall or warm-up,
/// and those only add.
fn typical(sorted: &[f64]) -> f64 {
    let (low, high) = (sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2]);
    if high / low - 1.0 > WARM_UP_DEVIATION {
        low
    } else {
        low.midpoint(high)
    }
}

/// At most about `wanted` points with the same total time. Warm-up is not averaged with the rest.
pub fn thinned(points: &[StepTime], wanted: usize) -> Vec<StepTime> {
    let size = points.len().div_ceil(wanted).max(1);
    points
        .chunk_by(|a, b| a.warm_up == b.warm_up)
        .flat_map(|run| run.chunks(size))
        .map(StepTime::mean_of)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn series(times: &[f64]) -> StepSeries {
        let mut series = StepSeries::default();
        for seconds in times {
            series.append(1, *seconds);
        }
        series
    }

    #[test]
    fn compilation_a_short_step_and_a_stall_are_left_out() {
        let steady = series(&[50.0, 0.25, 3.0, 2.0, 2.0, 30.0, 2.0, 2.0, 2.0])
            .settle(0)
            .unwrap();
        assert_eq!((steady.seconds, steady.measurements), (2.0, 6));
        assert_eq!(steady.warm_up_seconds, 53.25 - 3.0 * 2.0);
    }

    #[test]
    fn a_slow_end_does_not_make_the_rest_warm_up() {
        assert_eq!(
            series(&[1.1, 1.0, 1.0, 1.0, 2.4])
                .settle(0)
                .unwrap()
                .seconds,
            1.0
        );
        assert_eq!(series(&[1.1, 1.0, 2.4]).settle(0).unwrap().seconds, 1.0);
    }

    #[test]
    fn slow_steps_that_recur_are_expected_and_a_lone_stall_is_not() {
        for (times, expected) in [
            ([9.0, 1.0, 3.0, 1.0, 3.0, 1.0], 1.8),
            ([9.0, 1.0, 1.0, 50.0, 1.0, 1.0], 1.0),
        ] {
            let steady = series(&times).settle(0).unwrap();
            assert!(
                (steady.expected_seconds() - expected).abs() < 1e-9,
                "{steady:?}"
            );
        }
    }

    #[test]
    fn one_measurement_is_given_with_a_caveat() {
        assert!(series(&[5.0]).settle(0).unwrap().includes_warm_up);
        assert_eq!(
            series(&[5.0, 1.0])
                .settle(0)
                .map(|steady| (steady.seconds, steady.includes_warm_up)),
            Some((1.0, false))
        );
        assert_eq!(series(&[5.0, 1.0]).settle(2), None);
    }

    #[test]
    fn an_endless_run_keeps_its_total_in_bounded_memory() {
        let long = series(&[1.0, 3.0].repeat(MAX_POINTS));
        assert!(long.points.len() <= MAX_POINTS);
        assert_eq!(long.steps(), 2 * MAX_POINTS as u64);
        assert!((long.total_seconds() / (4 * MAX_POINTS) as f64 - 1.0).abs() < 1e-9);
    }
}
