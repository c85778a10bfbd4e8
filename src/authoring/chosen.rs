//! Which benchmark and round a query or an RCP file is about.

use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value};

use super::error::Error;
use crate::catalog::rcp_file::{self, BENCHMARK_FIELD};
use crate::catalog::{Benchmark, Catalog, RcpFile, Round, RoundId, Unit};
use crate::convergence::Reference;
use crate::package::{RoundChoice, round_in_path};
use crate::{files, text};

/// A reference, with the reason why it is of its round.
pub struct ChosenReference {
    pub reference: Reference,
    /// In words that follow the round's name.
    pub reason: String,
}

/// How a report names its benchmark and round.
#[derive(Clone, Debug, Serialize)]
pub struct Heading {
    pub benchmark: String,
    pub ruleset: RoundId,
    pub ruleset_reason: String,
    pub unit: Unit,
}

impl ChosenReference {
    /// The catalog's RCPs of a benchmark in `ruleset`, or else in its last round.
    pub fn named(catalog: &Catalog, name: &str, ruleset: Option<RoundId>) -> Result<Self, Error> {
        let choice = given_or_last_round(catalog, name, ruleset)?;
        Ok(Self {
            reference: Reference::load(catalog, choice.round, name)?,
            reason: choice.reason,
        })
    }

    /// What a file is for, without its entries. The benchmark is the one in the file's name, or
    /// that most entries name, or `fallback`. The round is `ruleset`, or the one in the path, or
    /// the last that shares the most entries.
    pub fn for_file(
        catalog: &Catalog,
        path: &Path,
        source: &str,
        ruleset: Option<RoundId>,
        fallback: Option<&str>,
    ) -> Result<Self, Error> {
        let written: Map<String, Value> = serde_json::from_str(source).unwrap_or_default();
        let written: Vec<&Value> = written.values().take(rcp_file::MAX_ENTRIES).collect();
        let name = benchmark_of_file(catalog, path, &written, fallback)?;
        let mut choice = given_or_last_round(catalog, name, ruleset)?;
        if ruleset.is_none() {
            let benchmark = catalog.benchmark(choice.round, name)?;
            choice = round_in_path(path, catalog, Some(choice.round.id.suite))
                .or_else(|| round_sharing_most(catalog, &benchmark, &written))
                .unwrap_or(choice);
        }
        let benchmark = catalog.benchmark(choice.round, name)?;
        Ok(Self {
            reference: Reference::new(choice.round, benchmark, None),
            reason: choice.reason,
        })
    }

    /// Reads a user's file, which may hold any fault but must be well formed.
    pub fn read(catalog: &Catalog, path: &Path, ruleset: Option<RoundId>) -> Result<Self, Error> {
        // An unknown round is no fault of the file.
        if let Some(id) = ruleset {
            catalog.round(id)?;
        }
        let name = text::path(path);
        let source = files::read_text(path)?;
        rcp_file::file_members(&source).map_err(|malformed| malformed.in_file(&name))?;
        let mut chosen = Self::for_file(catalog, path, &source, ruleset, None)
            .map_err(|error| error.in_file(&name))?;
        let entries = rcp_file::parse_entries(&source, &chosen.reference.benchmark)
            .map_err(|malformed| malformed.in_file(&name))?;
        chosen.reference.rcps = Some(RcpFile { name, entries });
        Ok(chosen)
    }

    pub fn heading(&self) -> Heading {
        Heading {
            benchmark: self.reference.benchmark.name.clone(),
            ruleset: self.reference.round.id,
            ruleset_reason: self.reason.clone(),
            unit: self.reference.benchmark.unit,
        }
    }
}

/// The `BENCHMARK` of `rcps_BENCHMARK.json`.
pub fn benchmark_in_name(path: &Path) -> Option<&str> {
    path.file_name()?
        .to_str()?
        .strip_prefix("rcps_")?
        .strip_suffix(".json")
}

fn given_or_last_round<'a>(
    catalog: &'a Catalog,
    benchmark: &str,
    ruleset: Option<RoundId>,
) -> Result<RoundChoice<'a>, Error> {
    let reason = match ruleset {
        Some(_) => "from the command line",
        None => "the last round with this benchmark",
    };
    Ok(RoundChoice {
        round: catalog.round_for(benchmark, ruleset)?,
        reason: reason.to_owned(),
    })
}

fn benchmark_of_file<'a>(
    catalog: &Catalog,
    path: &'a Path,
    entries: &[&'a Value],
    fallback: Option<&'a str>,
) -> Result<&'a str, Error> {
    let in_name = benchmark_in_name(path);
    if let Some(name) = in_name
        && catalog.knows_benchmark(name)
    {
        return Ok(name);
    }
    let named: Vec<&str> = entries
        .iter()
        .filter_map(|entry| entry.get(BENCHMARK_FIELD)?.as_str())
        .collect();
    let known = named.iter().filter(|name| catalog.knows_benchmark(name));
    let commonest = known.max_by_key(|name| named.iter().filter(|other| other == name).count());
    commonest.copied().or(fallback).ok_or_else(|| {
        let typed = in_name.or(named.first().copied()).unwrap_or_default();
        Error::UnnamedBenchmark {
            suggestion: text::did_you_mean(typed, catalog.benchmark_names()),
        }
    })
}

fn round_sharing_most<'a>(
    catalog: &'a Catalog,
    benchmark: &Benchmark,
    entries: &[&Value],
) -> Option<RoundChoice<'a>> {
    let mut best: Option<&Round> = None;
    let mut most = 1;
    for round in catalog.rounds() {
        let mut shared = catalog.shipped_entries(round, benchmark);
        shared.retain(|one| {
            entries
                .iter()
                .any(|own| own.as_object() == Some(&one.fields))
        });
        if shared.len() >= most {
            best = Some(round);
            most = shared.len();
        }
    }
    Some(RoundChoice {
        round: best?,
        reason: "the last round that shares the most entries with the file".to_owned(),
    })
}
