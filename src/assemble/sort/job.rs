//! What one log of a heap says about its job.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::PathBuf;

use rayon::prelude::*;

use super::heap::{Heap, HeapFile, SetAside};
use super::setup::{self, RunSetup};
use super::{speed, unusable};
use crate::assemble::error::{Error, Result, Unusable};
use crate::catalog::{Catalog, Round};
use crate::log::{BENCHMARK_KEY, EVALUATION_KEYS, Log, Progress, Run, Scope};
use crate::package::is_log_name;

/// A job that became a run.
#[derive(Clone)]
pub struct LoggedJob {
    pub file: HeapFile,
    /// Other files with the same run.
    pub copies: Vec<HeapFile>,
    /// Gzipped or UTF-16.
    pub is_packed: bool,
    pub benchmark: Option<String>,
    pub batch_size: Option<u64>,
    pub launched_ms: f64,
    pub setup: RunSetup,
    /// In the benchmark's unit per second.
    pub speed: Option<f64>,
    /// The description of the system that the user gives it.
    pub system: Option<PathBuf>,
    identity: RunIdentity,
    has_stopped: bool,
}

impl LoggedJob {
    /// As a copy is that was made while the job still ran.
    fn is_start_of(&self, whole: &Self) -> bool {
        let seeds = &self.identity.seeds;
        !self.has_stopped
            && whole.has_stopped
            && self.launched_ms == whole.launched_ms
            && !seeds.is_empty()
            && *seeds == whole.identity.seeds
            && setup::agree(&self.setup.settings, &whole.setup.settings)
            && setup::agree(&self.setup.machine, &whole.setup.machine)
    }
}

/// What all copies of a run's log share.
#[derive(Clone, PartialEq, Eq, Hash)]
struct RunIdentity {
    fingerprint: u64,
    /// The fingerprint sees only their lengths.
    seeds: Vec<i128>,
}

/// The jobs of a heap.
#[derive(Default)]
pub struct Jobs {
    /// In order of launch.
    pub started: Vec<LoggedJob>,
    pub never_started: Vec<SetAside>,
}

enum JobLog {
    Started(Box<LoggedJob>),
    NeverStarted(SetAside),
}

impl Jobs {
    pub fn read(heap: &Heap, catalog: &Catalog, round: &Round) -> Result<Self> {
        let logs = heap.logs.par_iter();
        let readings: Vec<_> = logs.map(|file| read(file, catalog, round)).collect();
        let mut jobs = Self::default();
        for reading in readings {
            match reading? {
                JobLog::Started(job) => jobs.started.push(*job),
                JobLog::NeverStarted(log) => jobs.never_started.push(log),
            }
        }
        for file in &heap.without_records {
            unusable::refuse_concealed(file)?;
            if is_log_name(&file.path.file_name().unwrap_or_default().to_string_lossy()) {
                jobs.never_started.push(never_started(file, None));
            }
        }
        jobs.started = without_copies(jobs.started);
        jobs.started
            .sort_by(|a, b| a.launched_ms.total_cmp(&b.launched_ms));
        Ok(jobs)
    }
}

fn read(file: &HeapFile, catalog: &Catalog, round: &Round) -> Result<JobLog> {
    let log = Log::read(&file.path, &|_| false, Scope::Records, &Progress::default());
    if let Some(cause) = log.read_error {
        return Err(Error::UnusableLog {
            path: file.path.clone(),
            cause: Unusable::Unreadable(cause),
        });
    }
    unusable::refuse_several_runs(file, &log)?;
    let name = log.text_of(BENCHMARK_KEY);
    if !has_started(&log) {
        unusable::refuse_garbled(file, &log)?;
        return Ok(JobLog::NeverStarted(never_started(file, name)));
    }
    let benchmark = match &name {
        Some(name) if round.has(name) => Some(catalog.benchmark(round, name)?),
        _ => None,
    };
    let run = Run::new(&log, benchmark.as_ref());
    // Its place would decide which runs share a window, so it cannot be guessed.
    let Some(launched_ms) = run.launched_ms else {
        return Err(Error::NoLaunchTime(file.path.clone()));
    };
    let seeds = run.seeds.iter().flat_map(|seed| &seed.identity);
    Ok(JobLog::Started(Box::new(LoggedJob {
        file: file.clone(),
        copies: Vec::new(),
        is_packed: log.encoding.is_some() || file.name.ends_with(".gz"),
        benchmark: name,
        batch_size: run.batch_size,
        launched_ms,
        setup: RunSetup::of(&run),
        speed: benchmark.and_then(|benchmark| speed::steady(&log, &benchmark)),
        system: None,
        identity: RunIdentity {
            fingerprint: log.fingerprint,
            seeds: seeds.map(|(seed, _)| *seed).collect(),
        },
        has_stopped: log.first("run_stop").is_some(),
    })))
}

fn never_started(file: &HeapFile, benchmark: Option<String>) -> SetAside {
    SetAside {
        file: file.name.clone(),
        benchmark,
        reason: "the job ended before run_start".to_owned(),
        path: file.path.clone(),
    }
}

/// A log that lost its `run_start` still shows by other records that it trained.
fn has_started(log: &Log) -> bool {
    let signs = ["run_start", "run_stop", "block_stop", "epoch_stop"];
    let mut keys = signs.iter().chain(&EVALUATION_KEYS);
    keys.any(|key| log.first(key).is_some())
}

/// Of several files with one run, the largest of those that reach its end stays.
fn without_copies(mut jobs: Vec<LoggedJob>) -> Vec<LoggedJob> {
    jobs.sort_by_cached_key(|job| Reverse(job.file.path.metadata().map_or(0, |file| file.len())));
    jobs.sort_by_key(|job| Reverse(job.has_stopped));
    let mut places: HashMap<RunIdentity, usize> = HashMap::new();
    let mut distinct: Vec<LoggedJob> = Vec::new();
    for job in jobs {
        if let Some(place) = places.get(&job.identity) {
            distinct[*place].copies.push(job.file);
        } else if let Some(whole) = distinct.iter_mut().find(|whole| job.is_start_of(whole)) {
            whole.copies.push(job.file);
        } else {
            places.insert(job.identity.clone(), distinct.len());
            distinct.push(job);
        }
    }
    // Runs that were launched together keep the order of their names.
    distinct.sort_by_cached_key(|job| (job.file.name.len(), job.file.name.clone()));
    distinct
}
