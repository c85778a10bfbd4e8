//! Draws the report on a run from what has been read of its log.

use logging_parsers::console::Framework;

use super::description::{self, LogFormat};
use super::error::{Error, NoLogCause, TimerSilence};
use super::identity::Identity;
use super::inspection::{Inspection, State};
use super::projection::{Course, End, RunProjection};
use super::reading::Reading;
use super::timing::{EvaluationPoint, LoggedTiming, SpeedSource};
use super::{caveats, mllog, series, verdict};
use crate::catalog::rules::Division;
use crate::catalog::{Benchmark, Unit};
use crate::check::targets::{self, Target};
use crate::config::Config;
use crate::finding::Finding;
use crate::log::{self, DIVISION_KEY, Run};
use crate::text;

/// A longer series of step times is averaged down to about this many points.
const REPORTED_STEPS: usize = 2000;
const MIB: f64 = (1 << 20) as f64;

pub struct Analysis<'a> {
    reading: &'a Reading<'a>,
    identity: &'a Identity<'a>,
    printed: &'a Config,
    run: Run,
    timing: LoggedTiming,
    /// What there is to know about DeepSpeed's timer.
    timer_finding: Option<Finding>,
}

impl<'a> Analysis<'a> {
    /// `printed` is the configuration in the log.
    pub fn new(reading: &'a Reading<'a>, identity: &'a Identity<'a>, printed: &'a Config) -> Self {
        let mut timing = reading.console.timing(identity.tokens_per_device());
        let mut timer_finding = None;
        if reading.console.framework() == Some(Framework::DeepSpeed) {
            let timer = &reading.console.timer;
            timer_finding = timer.judge(&mut timing, identity.batch_size, &identity.setup);
        }
        if reading.is_mllog() {
            timing = mllog::timing(reading, identity, timing);
        }
        // The timer matters only if the step time rests on it.
        if timing.source() == Some(SpeedSource::BetweenEvaluations) {
            timer_finding = None;
        }
        Self {
            reading,
            identity,
            printed,
            run: Run::new(&reading.log, identity.benchmark()),
            timing,
            timer_finding,
        }
    }

    pub fn report(&self, violations: Vec<Finding>) -> Result<Inspection, Error> {
        let (reading, identity, timing) = (self.reading, self.identity, &self.timing);
        let format = self.format(&violations)?;
        let findings = self.findings(violations);
        let evaluations = self.evaluations();
        let round = identity.round.as_ref();
        Ok(Inspection {
            path: text::path(&reading.log.path),
            format,
            framework: description::framework(reading),
            state: self.state(),
            passed: !verdict::has_error(&findings),
            benchmark: identity.name.clone(),
            division: reading.log.text_of(DIVISION_KEY),
            ruleset: round.map(|choice| choice.round.id.to_string()),
            ruleset_reason: round.map(|choice| choice.reason.clone()),
            batch_size: identity.batch_size,
            sequence_length: self.sequence_length(),
            accelerators: identity.setup.accelerators(),
            steps_done: timing.steps_done,
            step_seconds: timing.step_seconds(),
            steady_step_seconds: timing.step_seconds(),
            step_seconds_range: timing.speed.as_ref().map(|speed| speed.steady.range),
            step_seconds_source: timing.source(),
            epoch_seconds: self.epoch_seconds(),
            eval_seconds: timing.eval_seconds(),
            samples_per_second: self.samples_per_second(),
            tokens_per_second: self.tokens_per_second(),
            tokens_per_second_per_accelerator: self.tokens_per_second_per_accelerator(),
            tflops_per_accelerator: self.per_second(reading.console.tflop_per_device()),
            peak_mib: reading.console.peak_bytes.map(|bytes| bytes / MIB),
            seconds_spent: timing.time_spent(),
            unit: self.unit(),
            converged_at: self.run.converged_at(),
            targets: self.targets(),
            projection: self.projection(&evaluations),
            hyperparameters: description::hyperparameters(reading, self.printed),
            evaluations,
            step_times: series::thinned(timing.finest_step_times(), REPORTED_STEPS),
            findings,
        })
    }

    fn format(&self, violations: &[Finding]) -> Result<LogFormat, Error> {
        if self.reading.is_mllog() {
            return Ok(LogFormat::Mllog);
        }
        if let Some(framework) = self.reading.console.framework() {
            return Ok(LogFormat::of(framework));
        }
        // A run can be invalid by the hints alone, or die, before it has logged anything.
        if verdict::has_error(violations) || self.reading.health.has_last_words() {
            return Ok(LogFormat::Unknown);
        }
        let setup = &self.identity.setup;
        let likely_cause = if setup.timer_enabled().is_some() {
            NoLogCause::SilentTimer(TimerSilence::of(setup))
        } else {
            NoLogCause::Encoding
        };
        Err(Error::NoLog {
            path: self.reading.log.path.clone(),
            likely_cause,
        })
    }

    fn findings(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        let caveats = caveats::of(self.reading, &self.timing);
        let remarks = self.death().into_iter().chain(self.timer_finding.clone());
        for finding in remarks.chain(caveats) {
            findings.push(verdict::in_log(finding, &self.reading.log));
        }
        findings.extend(self.identity.setup.findings());
        findings.sort_by_key(|finding| (finding.severity, finding.line));
        findings
    }

    fn state(&self) -> State {
        if self.run.succeeded() {
            State::Converged
        } else if self.reading.has_stopped() {
            State::NotConverged
        } else if self.has_made_all_steps() {
            State::Finished
        } else if self.reading.health.death().is_some() {
            State::Died
        } else {
            State::Unfinished
        }
    }

    fn has_made_all_steps(&self) -> bool {
        let total = self.total_steps();
        !self.reading.is_mllog() && total.is_some() && self.timing.steps_done >= total
    }

    fn death(&self) -> Option<Finding> {
        match self.state() {
            State::Died => self.reading.health.death(),
            _ => None,
        }
    }

    fn sequence_length(&self) -> Option<u64> {
        match self.identity.setup.sequence_length() {
            Some(length) => Some(length),
            None => Some(self.identity.benchmark()?.tokens_per_sample? as u64),
        }
    }

    fn epoch_seconds(&self) -> Option<f64> {
        match self.unit() {
            Unit::Epochs => self.timing.unit_seconds,
            _ => None,
        }
    }

    fn per_second(&self, per_step: Option<f64>) -> Option<f64> {
        Some(per_step? / self.timing.step_seconds()?)
    }

    fn samples_per_second(&self) -> Option<f64> {
        self.per_second(self.identity.batch_size.map(|size| size as f64))
            .or(self.timing.samples_per_second)
    }

    fn tokens_per_second(&self) -> Option<f64> {
        let track = self.reading.console.track();
        let counted = track.and_then(|track| track.latest.tokens);
        if let Some(rate) = self.per_second(counted.map(|tokens| tokens as f64)) {
            return Some(rate);
        }
        Some(self.samples_per_second()? * self.sequence_length()? as f64)
    }

    fn tokens_per_second_per_accelerator(&self) -> Option<f64> {
        let track = self.reading.console.track();
        if let Some(rate) = self.per_second(track.and_then(|track| track.tokens_per_device)) {
            return Some(rate);
        }
        Some(self.tokens_per_second()? / self.identity.setup.accelerators()? as f64)
    }

    fn targets(&self) -> Vec<Target> {
        let Some(reference) = &self.identity.reference else {
            return Vec::new();
        };
        let (round, benchmark) = (&reference.round, &reference.benchmark);
        let book = self.reading.books.of(round);
        targets::of(
            &book.resolve(round, &benchmark.name, Division::Closed),
            benchmark,
        )
    }

    /// The benchmark, if the run's progress can be told in its unit.
    fn counting_benchmark(&self) -> Option<&'a Benchmark> {
        if self.reading.is_mllog() || self.identity.units_per_step().is_some() {
            self.identity.benchmark()
        } else {
            None
        }
    }

    fn unit(&self) -> Unit {
        self.counting_benchmark()
            .map_or(Unit::Steps, |benchmark| benchmark.unit)
    }

    fn units_per_step(&self) -> Option<f64> {
        match self.counting_benchmark() {
            Some(_) => self.identity.units_per_step(),
            None => Some(1.0),
        }
    }

    /// Those in the records, or else those that the framework prints.
    fn evaluations(&self) -> Vec<EvaluationPoint> {
        let mut points = Vec::new();
        if let Some(benchmark) = self.counting_benchmark() {
            for logged in log::evaluations(&self.reading.log, benchmark) {
                points.push(EvaluationPoint {
                    at: logged.at,
                    value: logged.value,
                    metric: logged.metric,
                });
            }
        }
        if points.is_empty()
            && let Some(units) = self.units_per_step()
        {
            for printed in &self.reading.console.evaluations {
                points.push(EvaluationPoint {
                    at: printed.at * units,
                    ..printed.clone()
                });
            }
        }
        points.sort_by(|a, b| a.at.total_cmp(&b.at));
        points.dedup();
        points
    }

    fn projection(&self, evaluations: &[EvaluationPoint]) -> Option<RunProjection> {
        let benchmark = self.counting_benchmark();
        let end = match benchmark {
            Some(_) => End::Reference(self.identity.limit()?),
            None => End::LastStep(self.total_steps()?),
        };
        let course = Course {
            timing: &self.timing,
            units_per_step: self.units_per_step(),
            evaluations,
            prescribed: benchmark
                .zip(self.identity.batch_size)
                .and_then(|(benchmark, size)| benchmark.schedule(size)),
            is_running: self.state() == State::Unfinished && !self.reading.health.is_diverging(),
        };
        course.project(&end)
    }

    fn total_steps(&self) -> Option<u64> {
        let track = self.reading.console.track();
        let announced = track.and_then(|track| track.latest.total);
        announced.or(self.identity.setup.total_steps())
    }
}
