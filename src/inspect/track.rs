//! The step lines in one framework's wording.

use logging_parsers::console::{Event, Framework, Step};

use super::series::StepSeries;
use super::stopwatch::Stopwatch;

/// PaxML's default for `compute_steps_per_sec_interval_steps`.
const PAX_INTERVAL: u64 = 10;
/// A silence of more than so many logging intervals is a pause, as when a job is requeued.
const PAUSE_IN_INTERVALS: f64 = 5.0;

#[derive(Default)]
pub struct Track {
    pub series: StepSeries,
    pub stopwatch: Stopwatch,
    /// Seconds per token on one device.
    pub inverse_token_rates: StepSeries,
    /// The latest value of each field.
    pub latest: Step,
    /// The last step before the batch reached its present size.
    pub ramp_until: u64,
    /// The timestamps of the first and the latest line with a step time.
    first_clock: Option<f64>,
    latest_clock: Option<f64>,
    /// The line on which the step count last fell back.
    pub restart_line: Option<u64>,
    /// What one device does in a step, by the framework's own rates.
    pub tflop_per_device: Option<f64>,
    pub tokens_per_device: Option<f64>,
}

impl Track {
    pub fn push(&mut self, step: &Step, event: &Event) {
        let previous = self.latest.number.unwrap_or(0);
        if self.falls_back(step) {
            self.restart_line = Some(event.line);
            self.ramp_until = 0;
        } else if let (Some(new), Some(old)) = (step.batch_size, self.latest.batch_size)
            && new != old
        {
            self.ramp_until = previous;
        }
        if step.ramping_up {
            self.ramp_until = step.number.unwrap_or(previous);
        }
        if let Some(seconds) = step.seconds {
            self.push_time(step, seconds, event);
            self.note_work(step, seconds);
        } else if let Some(last) = self.series.points.last_mut() {
            last.loss = step.loss.or(last.loss);
        }
        if let (Some(number), Some(clock)) = (step.number, event.clock_seconds) {
            self.push_stamp(step, number, clock);
        }
        if let (Some(number), Some(rate)) = (step.number, step.tokens_per_second_per_device) {
            self.inverse_token_rates.push(number, 1.0 / rate, step.loss);
        }
        let latest = &mut self.latest;
        latest.number = step.number.or(latest.number);
        latest.total = step.total.or(latest.total);
        latest.batch_size = step.batch_size.or(latest.batch_size);
        latest.tokens = step.tokens.or(latest.tokens);
        latest.learning_rate = step.learning_rate.or(latest.learning_rate);
        latest.samples_per_second = step.samples_per_second.or(latest.samples_per_second);
    }

    /// From the start of the first timed step to the latest, by the timestamps.
    pub fn elapsed(&self) -> Option<f64> {
        let first = self.series.points.first()?;
        Some(self.latest_clock? - self.first_clock? + first.total_seconds())
    }

    fn falls_back(&self, step: &Step) -> bool {
        let (Some(number), Some(previous)) = (step.number, self.latest.number) else {
            return false;
        };
        // The lines of several hosts cross by a step or two.
        let interval = self.series.points.last().map_or(1, |point| point.steps);
        number.saturating_add(interval.saturating_mul(2)) < previous
    }

    fn push_stamp(&mut self, step: &Step, number: u64, clock: f64) {
        self.stopwatch.stamp(number, clock, step.loss);
        if step.seconds.is_none()
            && let Some(lap) = self.stopwatch.laps().points.last()
            && lap.step == number
        {
            self.note_work(step, lap.seconds);
        }
    }

    fn note_work(&mut self, step: &Step, seconds: f64) {
        if let Some(rate) = step.tflops_per_device {
            self.tflop_per_device = Some(rate * seconds);
        }
        if let Some(rate) = step.tokens_per_second_per_device {
            self.tokens_per_device = Some(rate * seconds);
        }
    }

    fn push_time(&mut self, step: &Step, seconds: f64, event: &Event) {
        if let Some(number) = step.number {
            let seconds = match event.framework {
                Framework::MegatronLm => self.without_first_iteration(number, seconds),
                _ => seconds,
            };
            self.series.push(number, seconds, step.loss);
        } else if let Some(steps) = self.steps_since_last_line(seconds, event) {
            self.series.append(steps, seconds);
        }
        if let Some(now) = event.clock_seconds {
            self.first_clock.get_or_insert(now);
            self.latest_clock = Some(now);
        }
    }

    /// Megatron-LM gives the first iteration a line of its own and also averages it into the next.
    fn without_first_iteration(&self, number: u64, mean: f64) -> f64 {
        if let [first] = &self.series.points[..]
            && first.step == 1
            && number >= 3
        {
            let rest = (mean * number as f64 - first.seconds) / (number - 1) as f64;
            if rest > 0.0 {
                return rest;
            }
        }
        mean
    }

    /// For a line without a step number. `None` if it only repeats that of another host.
    fn steps_since_last_line(&self, seconds: f64, event: &Event) -> Option<u64> {
        if let (Some(then), Some(now)) = (self.latest_clock, event.clock_seconds) {
            let steps = ((now - then) / seconds).round();
            if let [_, .., last] = &self.series.points[..]
                && steps > last.steps as f64 * PAUSE_IN_INTERVALS
            {
                return Some(last.steps);
            }
            if steps > 0.0 {
                return Some(steps as u64);
            }
            if steps == 0.0 && !self.series.points.is_empty() {
                return None;
            }
        }
        match event.framework {
            Framework::PaxMl => Some(PAX_INTERVAL),
            _ => Some(1),
        }
    }
}
