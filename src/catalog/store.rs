//! The rounds and benchmarks, and the way from them to their RCP files.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::benchmark::{Benchmark, History};
use super::error::{Error, KnownRounds};
use super::faults;
use super::rcp_file::{self, BENCHMARK_FIELD, Entry, RcpFile};
use super::round::{Round, RoundId, Suite};
use super::source::{DataFile, Source};
use crate::files::Version1;
use crate::text;

/// How much further a user's entry may lie from the built-in ones than from its own file's. A file
/// that agrees with itself may be an experiment on another scale, but not in another unit.
const SLACK_AGAINST_BUILT_IN: f64 = 4.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RoundsFile {
    #[serde(default, rename = "version")]
    _version: Version1,
    rounds: Vec<Round>,
}

#[derive(Deserialize)]
struct BenchmarksFile {
    #[serde(default, rename = "version")]
    _version: Version1,
    #[serde(flatten)]
    benchmarks: BTreeMap<String, History>,
}

/// A benchmark's table, and where it stands.
struct BenchmarkTable {
    history: History,
    file: String,
    line: u64,
}

/// The built-in data, under the files of a user's data folder.
pub struct Catalog {
    pub source: Source,
    rounds: BTreeMap<RoundId, Round>,
    benchmarks: BTreeMap<String, BenchmarkTable>,
}

impl Catalog {
    /// The built-in data, under the files of `overlay`.
    pub fn load(overlay: Option<&Path>) -> Result<Self, Error> {
        let source = match overlay {
            Some(folder) => Source::with_overlay(folder)?,
            None => Source::default(),
        };
        let catalog = Self {
            rounds: load_rounds(&source)?,
            benchmarks: load_benchmarks(&source)?,
            source,
        };
        if overlay.is_some() {
            catalog.validate_overlay()?;
        }
        Ok(catalog)
    }

    /// A data file that nothing would read is a mistake: the verdict would silently rest on ours.
    fn validate_overlay(&self) -> Result<(), Error> {
        for round in self.rounds() {
            for name in &round.benchmarks {
                self.benchmark(round, name)?;
            }
        }
        for path in self.source.overlay_paths() {
            if looks_like_data(path) && !self.reads(path) {
                return Err(Error::StrayFile {
                    path: path.to_owned(),
                });
            }
        }
        Ok(())
    }

    /// Whether a file at `path` of a data folder has any effect.
    fn reads(&self, path: &str) -> bool {
        if path.starts_with("sim/") || Source::built_in(path).is_some() {
            return true;
        }
        self.benchmark_names().any(|name| {
            self.rounds().any(|round| path == rcp_path(round.id, name))
                || Suite::ALL
                    .iter()
                    .any(|suite| path == format!("rules/{suite}/{name}.toml"))
        })
    }

    /// Training rounds, then HPC rounds, each oldest first.
    pub fn rounds(&self) -> impl DoubleEndedIterator<Item = &Round> + Clone {
        self.rounds.values()
    }

    pub fn round(&self, id: RoundId) -> Result<&Round, Error> {
        self.rounds.get(&id).ok_or_else(|| {
            let same_suite = self.rounds().filter(|round| round.id.suite == id.suite);
            let known = KnownRounds {
                suite: id.suite,
                versions: same_suite.map(|round| round.id.version).collect(),
            };
            Error::UnknownRound { id, known }
        })
    }

    /// The round that `ruleset` names, or else the newest that has `benchmark`.
    pub fn round_for(&self, benchmark: &str, ruleset: Option<RoundId>) -> Result<&Round, Error> {
        let Some(newest) = self.rounds().rfind(|round| round.has(benchmark)) else {
            if self.knows_benchmark(benchmark) {
                return Err(Error::UnlistedBenchmark {
                    name: benchmark.to_owned(),
                });
            }
            return Err(self.unknown_benchmark(benchmark));
        };
        let Some(id) = ruleset else {
            return Ok(newest);
        };
        // A benchmark belongs to one suite, so a bare `3.0` is enough for an HPC benchmark.
        let round = self.round(RoundId {
            suite: newest.id.suite,
            ..id
        })?;
        if round.has(benchmark) || self.source.file(&rcp_path(round.id, benchmark)).is_some() {
            return Ok(round);
        }
        let having = self.rounds().filter(|round| round.has(benchmark));
        Err(Error::NotInRound {
            benchmark: benchmark.to_owned(),
            round: round.id,
            rounds: having.map(|round| round.id.version).collect(),
        })
    }

    pub fn benchmark_names(&self) -> impl Iterator<Item = &str> {
        self.benchmarks.keys().map(String::as_str)
    }

    pub fn knows_benchmark(&self, name: &str) -> bool {
        self.benchmarks.contains_key(name)
    }

    /// A benchmark's traits in `round`, whether or not the round has it.
    pub fn benchmark(&self, round: &Round, name: &str) -> Result<Benchmark, Error> {
        let Some(definition) = self.benchmarks.get(name) else {
            return Err(self.unknown_benchmark(name));
        };
        let traits = definition.history.at(name, round.id.version);
        traits.map_err(|cause| Error::InvalidBenchmark {
            file: definition.file.clone(),
            line: definition.line,
            name: name.to_owned(),
            cause,
        })
    }

    fn unknown_benchmark(&self, name: &str) -> Error {
        Error::UnknownBenchmark {
            name: name.to_owned(),
            known: self.benchmarks.keys().cloned().collect(),
        }
    }

    /// The round's RCP file for a benchmark, if it has one.
    pub fn rcps(&self, round: &Round, benchmark: &Benchmark) -> Result<Option<RcpFile>, Error> {
        match self.source.file(&rcp_path(round.id, &benchmark.name)) {
            Some(file) => Ok(Some(self.read_rcps(&file, round, benchmark)?)),
            None => Ok(None),
        }
    }

    /// Parses an RCP file, and refuses a user's if a verdict could not rest on it.
    pub fn read_rcps(
        &self,
        file: &DataFile<'_>,
        round: &Round,
        benchmark: &Benchmark,
    ) -> Result<RcpFile, Error> {
        let entries = rcp_file::parse_entries(&file.text, benchmark)
            .map_err(|malformed| malformed.in_file(&file.name))?;
        let rcps = RcpFile {
            name: file.name.clone(),
            entries,
        };
        if !file.built_in {
            let shipped = self.shipped_entries(round, benchmark);
            for entry in &rcps.entries {
                self.refuse_foreign(entry, &rcps, benchmark)?;
                refuse_implausible(entry, &rcps, &shipped, benchmark)?;
            }
        }
        Ok(rcps)
    }

    fn refuse_foreign(
        &self,
        entry: &Entry,
        file: &RcpFile,
        benchmark: &Benchmark,
    ) -> Result<(), Error> {
        match entry.text_field(BENCHMARK_FIELD) {
            Some(name) if name != benchmark.name && self.knows_benchmark(name) => {
                Err(Error::ForeignEntry {
                    file: file.name.clone(),
                    line: entry.line,
                    entry: entry.name.clone(),
                    found: name.to_owned(),
                    expected: benchmark.name.clone(),
                })
            }
            _ => Ok(()),
        }
    }

    /// The built-in entries of a round, to hold a user's against.
    pub fn shipped_entries(&self, round: &Round, benchmark: &Benchmark) -> Vec<Entry> {
        let Some(file) = Source::built_in(&rcp_path(round.id, &benchmark.name)) else {
            return Vec::new();
        };
        // They parse unless the user has redefined the benchmark, and then they say nothing of it.
        rcp_file::parse_entries(&file.text, benchmark).unwrap_or_default()
    }
}

/// Where an RCP file lies below the data folder.
pub fn rcp_path(round: RoundId, benchmark: &str) -> String {
    format!("{round}/rcps_{benchmark}.json")
}

fn load_rounds(source: &Source) -> Result<BTreeMap<RoundId, Round>, Error> {
    let mut rounds = BTreeMap::new();
    for file in source.layers("rounds.toml") {
        for round in file.parse_toml::<RoundsFile>()?.rounds {
            rounds.insert(round.id, round);
        }
    }
    Ok(rounds)
}

fn load_benchmarks(source: &Source) -> Result<BTreeMap<String, BenchmarkTable>, Error> {
    let mut benchmarks = BTreeMap::new();
    for file in source.layers("benchmarks.toml") {
        for (name, history) in file.parse_toml::<BenchmarksFile>()?.benchmarks {
            let heading = file.text.find(&format!("[{name}]")).unwrap_or(0);
            let (line, _) = text::line_and_column(&file.text, heading);
            let definition = BenchmarkTable {
                history,
                file: file.name.clone(),
                line,
            };
            benchmarks.insert(name, definition);
        }
    }
    Ok(benchmarks)
}

fn looks_like_data(path: &str) -> bool {
    (path.ends_with(".toml") && !path.ends_with("rcp-check.toml")) || path.contains("rcps_")
}

fn refuse_implausible(
    entry: &Entry,
    file: &RcpFile,
    shipped: &[Entry],
    benchmark: &Benchmark,
) -> Result<(), Error> {
    let neighbours: Vec<&Entry> = file
        .entries
        .iter()
        .filter(|other| other.name != entry.name)
        .collect();
    let shipped: Vec<&Entry> = shipped.iter().collect();
    let fault = faults::implausible(entry, &neighbours, benchmark, 1.0)
        .or_else(|| faults::implausible(entry, &shipped, benchmark, SLACK_AGAINST_BUILT_IN));
    match fault {
        Some(fault) => Err(Error::ImplausibleEntry {
            file: file.name.clone(),
            line: entry.line,
            code: fault.code.name,
            message: fault.message,
            help: fault.help.unwrap_or_default(),
        }),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_published_entries_load_and_are_plausible() {
        let catalog = Catalog::load(None).unwrap();
        catalog.validate_overlay().unwrap();
        let (mut files, mut entries) = (0, 0);
        for round in catalog.rounds() {
            for name in catalog.benchmark_names() {
                let benchmark = catalog.benchmark(round, name).unwrap();
                let Some(file) = Source::built_in(&rcp_path(round.id, name)) else {
                    assert!(
                        !round.has(name) || benchmark.without_rcps,
                        "{} has no RCPs for {name}",
                        round.id
                    );
                    continue;
                };
                let as_users = DataFile {
                    built_in: false,
                    ..file
                };
                let rcps = catalog.read_rcps(&as_users, round, &benchmark).unwrap();
                entries += rcps.entries.len();
                files += 1;
            }
        }
        assert_eq!((files, entries), (100, 591));
    }

    #[test]
    fn a_benchmark_that_no_round_lists_is_not_called_unknown() {
        let folder = tempfile::tempdir().unwrap();
        let traits = "[novel]\nruns = 5\nunit = 'samples'\nprogress_field = 'samples_count'";
        std::fs::write(folder.path().join("benchmarks.toml"), traits).unwrap();
        let catalog = Catalog::load(Some(folder.path())).unwrap();
        let error = catalog.round_for("novel", None).unwrap_err();
        assert!(matches!(error, Error::UnlistedBenchmark { .. }), "{error}");
    }

    #[test]
    fn a_bare_round_number_takes_the_benchmarks_suite() {
        let catalog = Catalog::load(None).unwrap();
        let round = catalog.round_for("deepcam", "3.0".parse().ok()).unwrap();
        assert_eq!(round.id.to_string(), "hpc_3.0.0");
        let missing = catalog.round_for("gpt3", "5.1".parse().ok());
        assert!(matches!(missing, Err(Error::NotInRound { .. })));
    }
}
