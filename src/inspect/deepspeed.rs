//! DeepSpeed's throughput timer, and how far its settings let it be trusted.

use logging_parsers::console::Step;

use super::error::{NoLogCause, TimerSilence};
use super::series::StepSeries;
use super::setup::StatedSetup;
use super::stopwatch::Stopwatch;
use super::timing::{LoggedTiming, Speed, SpeedSource};
use crate::finding::{Finding, Severity, codes};
use crate::text;

codes! {
    TIMER_SILENT: Note "throughput-timer-silent", "A DeepSpeed log has no lines of the throughput \
        timer.",
        "DeepSpeed prints SamplesPerSec only if timers.throughput.enabled is true, \
         steps_per_print is set (it has had no default since 0.15.2) and the log level lets INFO \
         through (it has not by default since 0.17.6). Without those lines the step time comes \
         from the timestamps of the `step=` lines, if there are any.";
    TIMER_UNRELIABLE: Warning "throughput-timer-unreliable", "DeepSpeed's SamplesPerSec may not \
        be the run's real rate.",
        "With timers.throughput.synchronized false the timer does not wait for the device, so \
         queued work ends outside the timed window. A loop that calls step() once per \
         accumulation cycle has only its last micro-batch timed. The timer also leaves out data \
         loading outside the engine. The line looks the same in each case, so the rate is checked \
         against the timestamps, and those are used where the two differ by more than 5%.";
}

const TOLERANCE: f64 = 0.05;

#[derive(Default)]
pub struct Timer {
    /// Seconds per sample, as the timer has them.
    inverse_rates: StepSeries,
    stopwatch: Stopwatch,
    /// The latest counts that stood on one line.
    counts: Option<Counts>,
    numbers_steps: bool,
}

#[derive(Clone, Copy)]
struct Counts {
    micro_steps: u64,
    steps: u64,
}

/// Why the timer's rate may be wrong.
#[derive(Clone, Copy)]
enum TimerDoubt {
    Unsynchronized,
    LastMicroStepOnly,
    OffTheClock,
}

impl Timer {
    pub fn push(&mut self, step: &Step, clock: Option<f64>) {
        // Before 0.8 the timer counts micro-steps, which will do unless another line counts steps.
        if step.number.is_some() && !self.numbers_steps {
            self.numbers_steps = true;
            self.stopwatch = Stopwatch::default();
        }
        if let Some(rate) = step.samples_per_second {
            self.inverse_rates
                .push(self.position_of(step), 1.0 / rate, None);
        }
        if let (Some(micro_steps), Some(steps)) = (step.micro_steps, step.number) {
            self.counts = Some(Counts { micro_steps, steps });
        }
        let number = if self.numbers_steps {
            step.number
        } else {
            step.micro_steps
        };
        if let (Some(number), Some(clock)) = (number, clock) {
            self.stopwatch.stamp(number, clock, step.loss);
        }
    }

    fn position_of(&self, step: &Step) -> u64 {
        match (step.number, self.stopwatch.last_step()) {
            (Some(number), _) => number,
            (None, Some(latest)) if self.numbers_steps => latest,
            _ => step
                .micro_steps
                .unwrap_or(self.inverse_rates.last_step() + 1),
        }
    }

    /// Completes the timing of a DeepSpeed log, and says what there is to know about its timer.
    pub fn judge(
        &self,
        timing: &mut LoggedTiming,
        batch_size: Option<u64>,
        setup: &StatedSetup,
    ) -> Option<Finding> {
        let by_clock = self.speed_by_clock(setup);
        let by_timer = timing.speed.take().or_else(|| {
            let times = self.inverse_rates.scaled(batch_size? as f64);
            Speed::of(times, SpeedSource::Throughput)
        });
        let excess = match (&by_timer, &by_clock) {
            (Some(timer), Some(clock)) => Some(clock.steady.seconds / timer.steady.seconds - 1.0),
            _ => None,
        };
        let doubt = self.doubt(setup, excess);
        timing.speed = match doubt {
            Some(_) => by_clock.or(by_timer),
            None => by_timer.or(by_clock),
        };
        timing.steps_timed = timing
            .speed
            .as_ref()
            .map_or(0, |speed| speed.series.steps());
        let steady = self.inverse_rates.clone().settle(0);
        timing.samples_per_second = steady.map(|steady| 1.0 / steady.seconds);
        match (timing.samples_per_second, doubt) {
            (None, _) => Some(TimerSilence::of(setup).finding()),
            (Some(_), None) => setup.timer_disabled_in_vain(),
            (Some(rate), Some(doubt)) => Some(doubt.finding(rate, excess, batch_size)),
        }
    }

    fn speed_by_clock(&self, setup: &StatedSetup) -> Option<Speed> {
        let counts_per_step = if self.numbers_steps {
            1
        } else {
            setup.micro_batches().unwrap_or(1)
        };
        Speed::of(
            self.stopwatch.laps().scaled(counts_per_step as f64),
            SpeedSource::Timestamps,
        )
    }

    /// `excess` is how much longer a step takes by the clock than by the timer.
    fn doubt(&self, setup: &StatedSetup, excess: Option<f64>) -> Option<TimerDoubt> {
        if setup.timer_synchronized() == Some(false) {
            return Some(TimerDoubt::Unsynchronized);
        }
        if let (Some(counts), Some(each)) = (self.counts, setup.micro_batches())
            && counts.micro_steps < counts.steps.saturating_mul(each) / 3 * 2
        {
            return Some(TimerDoubt::LastMicroStepOnly);
        }
        if excess?.abs() > TOLERANCE {
            Some(TimerDoubt::OffTheClock)
        } else {
            None
        }
    }
}

impl TimerDoubt {
    fn cause(self) -> &'static str {
        match self {
            Self::Unsynchronized => {
                "timers.throughput.synchronized is false, so the timer does not wait for the device"
            }
            Self::LastMicroStepOnly => {
                "the timer counts fewer micro-steps than gradient_accumulation_steps, so it times \
                 only the last of each step"
            }
            Self::OffTheClock => "the timer and the clock disagree",
        }
    }

    fn cure(self) -> &'static str {
        match self {
            Self::Unsynchronized => {
                "set timers.throughput.synchronized to true to measure, at some cost in speed"
            }
            Self::LastMicroStepOnly => "call the engine's step() after every micro-batch",
            Self::OffTheClock => {
                "look at the batch size, at timers.throughput.synchronized (give ds_config.json \
                 with --config) and at data loading outside the engine"
            }
        }
    }

    fn finding(self, rate: f64, excess: Option<f64>, batch_size: Option<u64>) -> Finding {
        let mut severity = TIMER_UNRELIABLE.severity;
        let mut cure = self.cure();
        let outcome = match excess {
            Some(excess) if excess.abs() > TOLERANCE => {
                let direction = if excess > 0.0 { "above" } else { "below" };
                let percent = excess.abs() * 100.0;
                format!(
                    "are {percent:.0}% {direction} the rate by the timestamps, which is used \
                    instead"
                )
            }
            Some(_) => {
                severity = Severity::Note;
                "agree with the timestamps all the same".to_owned()
            }
            None if batch_size.is_none() => {
                cure = "give the global batch size with --gbs, to check the rate against the \
                    timestamps";
                "may be too high".to_owned()
            }
            None => "may be too high, and the log has no timestamps to check them by".to_owned(),
        };
        let rate = text::number((rate * 100.0).round() / 100.0);
        TIMER_UNRELIABLE
            .finding(format!("{}: its {rate} samples/s {outcome}", self.cause()))
            .with_help(cure)
            .with_severity(severity)
    }
}

impl TimerSilence {
    pub(super) fn of(setup: &StatedSetup) -> Self {
        match (setup.timer_enabled(), setup.steps_per_print()) {
            (Some(false), _) => Self::Disabled,
            (Some(true), Some(f64::INFINITY)) => Self::NeverPrints,
            (Some(true), None) => Self::NoInterval,
            (Some(true), Some(_)) => Self::Hidden,
            (None, _) => Self::NoConfig,
        }
    }

    fn finding(self) -> Finding {
        let cure = match self {
            Self::Disabled => "set timers.throughput.enabled to true",
            Self::NeverPrints => {
                "take the speed from the Trainer's own log, or set steps_per_print on the engine"
            }
            Self::NoInterval => "set steps_per_print, to 10 for instance",
            Self::Hidden => "set the level of the DeepSpeed logger to INFO",
            Self::NoConfig => "give ds_config.json with --config to learn which",
        };
        TIMER_SILENT
            .finding(NoLogCause::SilentTimer(self).to_string())
            .with_help(cure)
    }
}
