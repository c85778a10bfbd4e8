//! One benchmark's RCPs, and what a batch size is held to.

use std::path::Path;

use serde::Serialize;

use super::outlook::Outlook;
use super::overview::Overview;
use crate::authoring::chosen::ChosenReference;
use crate::authoring::entry::{self, Standard};
use crate::authoring::error::Error;
use crate::catalog::rules::RuleBook;
use crate::catalog::{Catalog, RoundId};
use crate::check::rcp;
use crate::convergence::{Curve, Match, Method};
use crate::finding::Finding;

/// What [`show`] is asked.
#[derive(Clone, Debug, Default)]
pub struct ShowOptions {
    /// A benchmark's name, or the path of an RCP file.
    pub benchmark: String,
    /// The global batch size to give an [`Outlook`] for.
    pub batch_size: Option<u64>,
    /// By default the last round with the benchmark.
    pub ruleset: Option<RoundId>,
    pub method: Method,
    /// Entries that pruning would drop stay in force.
    pub keep_pruned_entries: bool,
    /// Seeds the draws behind the chance of failing.
    pub seed: u64,
}

/// A benchmark's RCPs, and what a batch size is held to.
#[derive(Debug, Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub overview: Overview,
    #[serde(flatten)]
    pub outlook: Option<Outlook>,
    /// False if the rules forbid the batch size, or no RCP covers it.
    pub passed: bool,
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub curve: Curve,
}

pub fn show(catalog: &Catalog, options: &ShowOptions) -> Result<Shown, Error> {
    let mut chosen = load(catalog, options)?;
    chosen.reference.keep_pruned_entries = options.keep_pruned_entries;
    let reference = &chosen.reference;
    let Some(overview) = Overview::new(&chosen, options.method) else {
        return Err(Error::NoRcps {
            benchmark: options.benchmark.clone(),
            round: reference.round.id,
        });
    };
    let book = RuleBook::load(catalog, reference.round.id.suite)?;
    let standard = Standard::new(catalog, &book, reference);
    let mut findings = Vec::new();
    let mut outlook = None;
    if let Some(size) = options.batch_size {
        let round = reference.round.id;
        let found = Outlook::new(reference, options.method, size, options.seed);
        findings.extend(entry::forbidden_batch_size(size, &standard.rules, round));
        if found.limit.matched == Match::None {
            findings.push(uncovered(size));
        }
        outlook = Some(found);
    }
    let passed = findings.is_empty();
    for entry in reference.entries() {
        if let Some(outlook) = &outlook
            && !outlook.rests_on.contains(&entry.name)
        {
            continue;
        }
        for doubt in entry::doubts(entry, reference.entries(), &standard) {
            findings.push(doubt.at(&overview.path).on_line(entry.line));
        }
    }
    Ok(Shown {
        overview,
        outlook,
        passed,
        findings,
        curve: reference.curve(options.method),
    })
}

fn uncovered(batch_size: u64) -> Finding {
    rcp::MISSING
        .finding(format!(
            "batch size {batch_size} is above every RCP, so no closed result passes"
        ))
        .with_help("choose a smaller batch size, or have reference runs made at this one")
}

fn load(catalog: &Catalog, options: &ShowOptions) -> Result<ChosenReference, Error> {
    let name = &options.benchmark;
    let path = Path::new(name);
    if !catalog.knows_benchmark(name) && (path.exists() || name.ends_with(".json")) {
        ChosenReference::read(catalog, path, options.ruleset)
    } else {
        ChosenReference::named(catalog, name, options.ruleset)
    }
}
