//! The facts of a log that outlive its records.

use std::path::PathBuf;

use serde::Serializer;

use super::evaluations::{Convergence, Evaluation, PointSource, convergence, evaluations};
use super::keys::{BENCHMARK_KEY, DIVISION_KEY};
use super::records::Log;
use super::seed::Seed;
use super::settings::Settings;
use super::stored::{Logged, plain_text};
use crate::catalog::rules::Division;
use crate::catalog::{BATCH_SIZE_KEY, Benchmark};
use crate::text;

/// The first run of a log.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub path: PathBuf,
    pub benchmark: Option<String>,
    /// As spelt.
    pub division: Option<String>,
    pub batch_size: Option<u64>,
    /// The `status` of `run_stop`.
    pub status: Option<String>,
    pub converged: Option<Convergence>,
    /// The earliest `init_start`, or else `run_start`.
    pub launched_ms: Option<f64>,
    pub start_ms: Option<f64>,
    pub start_line: Option<u64>,
    /// The `file:line` of the source that logged `run_start`, without the file's folder.
    pub start_source: Option<String>,
    pub stop_ms: Option<f64>,
    pub seeds: Vec<Seed>,
    pub settings: Settings,
    /// None without a benchmark, which says where their positions are logged.
    pub evaluations: Vec<Evaluation>,
    /// See [`Log::fingerprint`]; `None` without records.
    pub fingerprint: Option<u64>,
}

impl Run {
    /// A run that converges at its last evaluation.
    pub fn new(log: &Log, benchmark: Option<&Benchmark>) -> Self {
        Self::with_point_from(log, benchmark, PointSource::Evaluations)
    }

    pub fn with_point_from(log: &Log, benchmark: Option<&Benchmark>, source: PointSource) -> Self {
        let start = log.first("run_start");
        let start_ms = start.map(|start| start.time_ms);
        let stop = log.first("run_stop");
        let status = stop.and_then(|stop| stop.metadata("status"));
        let init_times = log.records("init_start").map(|record| record.time_ms);
        let mut run = Self {
            path: log.path.clone(),
            benchmark: log.text_of(BENCHMARK_KEY),
            division: log.text_of(DIVISION_KEY),
            batch_size: batch_size(log),
            status: status.as_ref().map(plain_text),
            launched_ms: init_times.reduce(f64::min).or(start_ms),
            start_ms,
            start_line: start.map(|start| start.line),
            start_source: start.and_then(source_of),
            stop_ms: stop.map(|stop| stop.time_ms),
            seeds: log.records("seed").map(Seed::of).collect(),
            settings: Settings::of(log),
            ..Self::default()
        };
        if log.record_count > 0 {
            run.fingerprint = Some(log.fingerprint);
        }
        if let Some(benchmark) = benchmark {
            run.evaluations = evaluations(log, benchmark);
            if run.succeeded() {
                run.converged = convergence(log, benchmark, source);
            }
        }
        run
    }

    pub fn file_name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    /// Closed, unless the log says open.
    pub fn division(&self) -> Division {
        Division::meant_by(self.division.as_deref().unwrap_or_default())
    }

    pub fn succeeded(&self) -> bool {
        self.status.as_deref() == Some("success")
    }

    pub fn converged_at(&self) -> Option<f64> {
        self.converged.map(|converged| converged.at)
    }

    /// `None` unless the run has a start and a later stop.
    pub fn duration_ms(&self) -> Option<f64> {
        let duration = self.stop_ms? - self.start_ms?;
        if duration.is_finite() && duration > 0.0 {
            Some(duration)
        } else {
            None
        }
    }

    pub fn minutes(&self) -> Option<f64> {
        self.duration_ms().map(|duration| duration / 60_000.0)
    }

    /// A setting that is a number, or a string that spells one.
    pub fn number(&self, key: &str) -> Option<f64> {
        self.settings.get(key)?.value.to_number()
    }

    /// A setting that is a whole number.
    pub fn count(&self, key: &str) -> Option<u64> {
        let number = self.number(key)?;
        if (0.0..1e15).contains(&number) && number.fract() == 0.0 {
            Some(number as u64)
        } else {
            None
        }
    }

    /// A setting as a message shows it.
    pub fn text(&self, key: &str) -> Option<String> {
        Some(plain_text(&self.settings.get(key)?.value))
    }

    /// The accelerators in use, or the nodes where there are none.
    pub fn instance_scale(&self) -> Option<u64> {
        let nodes = self.number("number_of_nodes")? as u64;
        let each = self.number("accelerators_per_node")? as u64;
        Some(nodes.saturating_mul(each.max(1)))
    }
}

fn source_of(record: Logged<'_>) -> Option<String> {
    let (file, line) = (record.metadata("file")?, record.metadata("lineno")?);
    let name = text::clipped(text::base_name(file.as_text()?));
    Some(format!("{name}:{}", plain_text(&line)))
}

fn batch_size(log: &Log) -> Option<u64> {
    let record = log.in_force(BATCH_SIZE_KEY, log.end_of_run())?;
    let size = record.value().to_number()?;
    if (1.0..1e15).contains(&size) && size.fract() == 0.0 {
        Some(size as u64)
    } else {
        None
    }
}

/// Writes a count as `112`, not `112.0`.
pub fn whole_as_integer<S: Serializer>(
    number: &Option<f64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match number {
        Some(number) if number.fract() == 0.0 && number.abs() < 9e15 => {
            serializer.serialize_i64(*number as i64)
        }
        Some(number) => serializer.serialize_f64(*number),
        None => serializer.serialize_none(),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::catalog::Catalog;
    use crate::log::{Progress, Scope};

    #[test]
    fn a_run_keeps_its_settings_and_evaluations() {
        let catalog = Catalog::load(None).unwrap();
        let round = catalog.round("4.1".parse().unwrap()).unwrap();
        let benchmark = catalog.benchmark(round, "gpt3").unwrap();
        let path = Path::new("fixtures/passing/results/paxml/gpt3/result_0.txt");
        let log = Log::read(path, &|_| false, Scope::Records, &Progress::default());
        let run = Run::new(&log, Some(&benchmark));
        assert_eq!(run.batch_size, Some(6144));
        assert_eq!(run.number("max_sequence_length"), Some(2048.0));
        assert_eq!(run.settings.line("max_sequence_length"), Some(12));
        assert!(run.settings.get("init_start").is_none());
        let source = std::fs::read_to_string(path).unwrap();
        assert_eq!(
            run.evaluations.len(),
            source.matches(r#""eval_accuracy""#).count()
        );
        assert_eq!(
            run.evaluations.last().map(|last| last.at),
            run.converged_at()
        );
    }
}
