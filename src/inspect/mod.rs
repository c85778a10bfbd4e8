//! One run, finished or live, from any kind of log: how fast it goes, where it is heading and what is wrong.

mod console;
mod deepspeed;
mod description;
mod follow;
pub mod measurement;
mod mllog;
mod projection;
mod reading;
mod series;
mod tail;
mod timing;
mod verdict;

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use logging_parsers::console::Framework;
use serde::Serialize;

use crate::catalog::rules::{Division, RuleBook};
use crate::catalog::{Benchmark, Catalog, Curve, Method, Round, RoundId, Suite, Unit};
use crate::checks::compliance::Stage;
use crate::finding::{Code, Finding, Severity};
use crate::sim::config::{self, Config, Flags, Merged};
use crate::submission::{self, BENCHMARK_KEY, DIVISION_KEY, RoundChoice, Run};
use crate::{files, text};
pub use description::Hyperparameter;
pub use follow::{Follower, News};
use projection::Pace;
pub use projection::{Projection, Target};
pub use reading::Reading;
pub use series::StepTime;
use timing::Timing;
pub use timing::{EvaluationPoint, Source, TimeSpent};

pub const CODE_GROUPS: &[&[&Code]] = &[deepspeed::CODES, verdict::CODES];
const SUITES: [Suite; 2] = [Suite::Training, Suite::Hpc];
/// A longer series of step times is averaged down to about this many points.
const REPORTED_STEPS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Still running, or cut off.
    Unfinished,
    Converged,
    NotConverged,
    /// A console log has counted its last step.
    Finished,
}

/// What `inspect` reports. What the log does not tell is `None`.
#[derive(Clone, Debug, Serialize)]
pub struct Inspection {
    pub path: String,
    /// `mllog`, or the framework whose console log it is.
    pub format: &'static str,
    pub framework: Option<&'static str>,
    pub state: State,
    /// No finding is an error.
    pub passed: bool,
    pub benchmark: Option<String>,
    pub division: Option<String>,
    pub ruleset: Option<String>,
    pub ruleset_reason: Option<String>,
    pub batch_size: Option<u64>,
    pub sequence_length: Option<u64>,
    pub accelerators: Option<u64>,
    pub steps_done: Option<u64>,
    /// The median, without warm-up and, unless its source says otherwise, without evaluation.
    pub step_seconds: Option<f64>,
    /// The 10th and 90th percentiles.
    pub step_seconds_range: Option<[f64; 2]>,
    pub step_seconds_source: Option<Source>,
    /// For a benchmark that counts epochs.
    pub epoch_seconds: Option<f64>,
    pub eval_seconds: Option<f64>,
    pub samples_per_second: Option<f64>,
    pub tokens_per_second: Option<f64>,
    pub tokens_per_second_per_accelerator: Option<f64>,
    /// By the framework's own count of operations.
    pub tflops_per_accelerator: Option<f64>,
    pub peak_mib: Option<f64>,
    pub seconds_spent: Option<TimeSpent>,
    /// What `evaluations`, `converged_at` and `projection` count.
    pub unit: Unit,
    pub converged_at: Option<f64>,
    pub targets: Vec<Target>,
    pub projection: Option<Projection>,
    pub hyperparameters: Vec<Hyperparameter>,
    pub evaluations: Vec<EvaluationPoint>,
    pub step_times: Vec<StepTime>,
    pub findings: Vec<Finding>,
}

/// What the user knows of a run beyond its log.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    pub ruleset: Option<RoundId>,
    /// They count over the log, except where mllog records are judged.
    pub flags: Flags,
    pub configs: Vec<Config>,
}

pub struct Inspector<'a> {
    catalog: &'a Catalog,
    context: config::Context<'a>,
    /// In the order of [`SUITES`].
    books: Vec<RuleBook>,
    hints: Hints,
}

/// What a run is a run of.
struct Subject<'a> {
    name: Option<String>,
    round: Option<RoundChoice<'a>>,
    benchmark: Option<Benchmark>,
    curve: Option<Curve>,
    batch_size: Option<u64>,
    setup: Merged,
}

impl<'a> Inspector<'a> {
    pub fn new(catalog: &'a Catalog, hints: Hints) -> Result<Self> {
        if let Some(name) = hints.flags.get("benchmark") {
            catalog.round_for(name, hints.ruleset)?;
        }
        let books = SUITES.into_iter().map(|suite| RuleBook::load(catalog, suite)).collect::<Result<_>>()?;
        Ok(Self { catalog, context: config::Context::new(catalog, None, config::Files::NONE)?, books, hints })
    }

    fn book(&self, round: &Round) -> &RuleBook {
        &self.books[usize::from(round.id.suite != SUITES[0])]
    }

    pub fn follow(&self, path: &Path) -> Follower<'_> {
        Follower::new(path, &self.books)
    }

    /// Reads a whole log; `-` is standard input.
    pub fn read(&self, path: &Path) -> Result<Reading<'_>> {
        if path == "-" {
            return self.read_from(std::io::stdin().lock(), path);
        }
        self.read_from(files::open(path).with_context(|| format!("cannot read {}", path.display()))?, path)
    }

    pub fn read_from(&self, source: impl std::io::Read, path: &Path) -> Result<Reading<'_>> {
        let mut reading = Reading::new(path, &self.books);
        reading.read(source).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(reading)
    }

    /// The set-up as the log prints it.
    pub fn printed(&self, reading: &Reading<'_>) -> Config {
        reading.printed.config(&self.context)
    }

    fn subject(&self, reading: &Reading<'_>) -> Result<Subject<'a>> {
        let (catalog, log) = (self.catalog, &reading.log);
        let setup = Merged::new(self.hints.configs.iter().chain([&self.printed(reading)]), self.hints.flags.clone());
        let name = Run::text_of(log, BENCHMARK_KEY).or(setup.text("benchmark").map(str::to_owned));
        let known = name.as_deref().filter(|name| catalog.knows_benchmark(name));
        let suite = known.and_then(|name| catalog.round_for(name, None).ok()).map(|round| round.id.suite);
        let round = match self.hints.ruleset {
            Some(id) => Some(RoundChoice {
                round: catalog.round(RoundId { suite: suite.unwrap_or(id.suite), ..id })?,
                reason: "from --ruleset".to_owned(),
            }),
            None if known.is_none() && log.record_count == 0 => None,
            None => submission::round_in_path(&log.path, catalog, suite).or_else(|| {
                // Only early records count, so that the round does not change as the log grows.
                let times: Vec<f64> =
                    [BENCHMARK_KEY, "init_start"].iter().filter_map(|key| Some(log.first(key)?.time_ms)).collect();
                submission::round_of_runs(
                    catalog,
                    suite.or(Some(SUITES[0])),
                    &Vec::from_iter(known.map(str::to_owned)),
                    &times,
                )
            }),
        };
        let (mut benchmark, mut curve) = (None, None);
        if let Some((name, RoundChoice { round, .. })) = known.zip(round.as_ref()) {
            let traits = benchmark.insert(catalog.benchmark(round, name)?);
            curve = catalog.rcps(round, traits)?.map(|file| Curve::new(&file.entries, traits, round, Method::Official));
        }
        let batch_size = Run::of(log, None, false).batch_size.or(setup.number("gbs"));
        Ok(Subject { name, round, benchmark, curve, batch_size, setup })
    }

    /// Only the findings about validity, which are cheaper than all of [`Inspector::inspect`].
    pub fn judge(&self, reading: &Reading<'_>, stage: Stage) -> Result<Vec<Finding>> {
        Ok(verdict::judge(self, reading, &self.subject(reading)?, stage))
    }

    pub fn inspect(&self, reading: &Reading<'_>, stage: Stage) -> Result<Inspection> {
        let (log, console) = (&reading.log, &reading.console);
        let subject = self.subject(reading)?;
        let Subject { benchmark, batch_size, setup, .. } = &subject;
        let format = match console.framework() {
            _ if reading.is_mllog() => "mllog",
            Some(framework) => description::names(framework).0,
            None => {
                let silence = setup.switch("timer_enabled").map(|_| format!("; {}", deepspeed::silence(setup).message));
                bail!(
                    "{} has no mllog record, and no line of Megatron-LM, NeMo, Megatron-Bridge, PaxML, MaxText or DeepSpeed{}",
                    log.path.display(),
                    silence.unwrap_or_default()
                );
            }
        };
        let (timing, mut remarks) = self.timing(reading, &subject);
        remarks.extend(verdict::caveats(reading, &timing));
        let mut findings = verdict::judge(self, reading, &subject, stage);
        findings.extend(remarks.into_iter().map(|finding| finding.at(&log.path)).chain(setup.findings.iter().cloned()));
        findings.sort_by_key(|finding| (finding.severity, finding.line));

        let run = Run::of(log, benchmark.as_ref(), false);
        let state = match (reading.has_stopped(), run.succeeded()) {
            (true, true) => State::Converged,
            (true, false) => State::NotConverged,
            _ if reading.has_counted_out() => State::Finished,
            _ => State::Unfinished,
        };
        let (unit, evaluations, projection) = self.progress(reading, &subject, &timing, state);
        let rules = subject.round.as_ref().zip(benchmark.as_ref()).map(|(choice, benchmark)| {
            (self.book(choice.round).resolve(choice.round, &benchmark.name, Division::Closed), benchmark)
        });
        let step_seconds = timing.step_seconds();
        let rate = |per_step: Option<f64>| Some(per_step? / step_seconds?);
        let track = console.track();
        let sequence_length =
            setup.number("seq").or(benchmark.as_ref().and_then(|benchmark| Some(benchmark.tokens_per_sample? as u64)));
        let samples_per_second = rate(batch_size.map(|size| size as f64)).or(timing.samples_per_second);
        let tokens_per_second = rate(track.and_then(|track| Some(track.latest.tokens? as f64)))
            .or(samples_per_second.zip(sequence_length).map(|(samples, length)| samples * length as f64));
        let accelerators = setup.number("count");
        let series = timing.detail.as_ref().or(timing.speed.as_ref().map(|speed| &speed.series));
        Ok(Inspection {
            path: text::path(&log.path),
            format,
            framework: description::framework(reading),
            state,
            passed: findings.iter().all(|finding| finding.severity != Severity::Error),
            division: Run::text_of(log, DIVISION_KEY),
            ruleset: subject.round.as_ref().map(|choice| choice.round.id.to_string()),
            ruleset_reason: subject.round.as_ref().map(|choice| choice.reason.clone()),
            batch_size: *batch_size,
            sequence_length,
            accelerators,
            steps_done: timing.steps_done,
            step_seconds,
            step_seconds_range: timing.speed.as_ref().map(|speed| speed.steady.range),
            step_seconds_source: timing.speed.as_ref().map(|speed| speed.source),
            epoch_seconds: timing.unit_seconds.filter(|_| unit == Unit::Epochs),
            eval_seconds: timing.eval_seconds(),
            samples_per_second,
            tokens_per_second,
            tokens_per_second_per_accelerator: rate(track.and_then(|track| track.work_per_device[1]))
                .or(tokens_per_second.zip(accelerators).map(|(tokens, count)| tokens / count as f64)),
            tflops_per_accelerator: rate(console.tflop_per_device()),
            peak_mib: console.peak_bytes.map(|bytes| bytes / f64::from(1 << 20)),
            seconds_spent: timing.time_spent(),
            unit,
            converged_at: run.converged_at(),
            targets: rules.map_or(Vec::new(), |(rules, benchmark)| projection::targets(&rules, benchmark)),
            projection,
            hyperparameters: description::hyperparameters(
                reading,
                &Merged::new([&self.printed(reading)], Flags::new()),
            ),
            evaluations,
            step_times: series.map_or(Vec::new(), |series| series::thinned(&series.points, REPORTED_STEPS)),
            findings,
            benchmark: subject.name.clone(),
        })
    }

    fn timing(&self, reading: &Reading<'_>, subject: &Subject<'_>) -> (Timing, Vec<Finding>) {
        let (mut timing, mut remarks) = (reading.console.timing(), Vec::new());
        if reading.console.framework() == Some(Framework::DeepSpeed) {
            remarks.extend(reading.console.timer.judge(&mut timing, subject.batch_size, &subject.setup));
        }
        if reading.is_mllog() {
            timing =
                mllog::timing(&reading.log, &reading.tracked, subject.benchmark.as_ref(), subject.batch_size, timing);
            // The timer matters only if the step time rests on it.
            remarks.retain(|_| timing.speed.as_ref().is_none_or(|speed| speed.source != Source::BetweenEvaluations));
        }
        (timing, remarks)
    }

    /// The evaluation curve and the projection, in the benchmark's unit if steps can be converted to it.
    fn progress(
        &self,
        reading: &Reading<'_>,
        subject: &Subject<'_>,
        timing: &Timing,
        state: State,
    ) -> (Unit, Vec<EvaluationPoint>, Option<Projection>) {
        let sized = subject.benchmark.as_ref().zip(subject.batch_size);
        let per_step = sized.and_then(|(benchmark, size)| mllog::units_per_step(benchmark, size));
        let benchmark = subject.benchmark.as_ref().filter(|_| per_step.is_some() || reading.is_mllog());
        let units_per_step = if benchmark.is_some() { per_step } else { Some(1.0) };
        let logged = benchmark.map_or(Vec::new(), |benchmark| submission::evaluations(&reading.log, benchmark));
        let mut evaluations: Vec<_> = logged
            .into_iter()
            .map(|point| EvaluationPoint { at: point.at, value: point.value, metric: point.metric })
            .collect();
        if let Some(units) = units_per_step.filter(|_| evaluations.is_empty()) {
            evaluations.extend(
                reading
                    .console
                    .evaluations
                    .iter()
                    .map(|point| EvaluationPoint { at: point.at * units, ..point.clone() }),
            );
        }
        evaluations.sort_by(|a, b| a.at.total_cmp(&b.at));
        evaluations.dedup_by(|a, b| (a.at, a.value, &a.metric) == (b.at, b.value, &b.metric));
        let schedule = sized
            .filter(|_| benchmark.is_some())
            .and_then(|(benchmark, size)| benchmark.first_eval(size).zip(benchmark.eval_interval(size)));
        let pace = Pace {
            timing,
            units_per_step,
            evaluations: &evaluations,
            schedule,
            has_stopped: state != State::Unfinished,
        };
        let projection = if benchmark.is_some() {
            let limit = subject.curve.as_ref().zip(subject.batch_size).and_then(|(curve, size)| curve.limit(size));
            limit.and_then(|limit| pace.project(limit.mean, Some(&limit)))
        } else {
            let total =
                reading.console.track().and_then(|track| track.latest.total).or(subject.setup.number("train_steps"));
            total.and_then(|steps| pace.project(steps as f64, None))
        };
        (benchmark.map_or(Unit::Steps, |benchmark| benchmark.unit), evaluations, projection)
    }
}
