//! What differs between two sets of checked results.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::change::{DiffEntries, DiffEntry, Difference};
use super::pairing;
use crate::catalog::{BATCH_SIZE_KEY, Catalog};
use crate::check::{Report, ResultReport, RunReport};
use crate::results::conventions::Conventions;
use crate::results::figures;
use crate::{files, text};

/// A path, with the check of all that is under it. The report's runs have their digests.
pub struct CheckedPath<'a> {
    pub path: &'a Path,
    pub report: &'a Report,
}

impl CheckedPath<'_> {
    fn is_one_result(&self) -> bool {
        matches!(&self.report.results[..], [only] if only.path == text::path(self.path))
    }
}

pub fn of_packages(
    old: &CheckedPath<'_>,
    new: &CheckedPath<'_>,
    catalog: &Catalog,
) -> Result<Difference, files::Error> {
    let (old_results, new_results) = (&old.report.results, &new.report.results);
    let partners = if old.is_one_result() && new.is_one_result() {
        vec![Some(0)]
    } else {
        pairing::pair(old_results, new_results, &Conventions::load(catalog)?)
    };
    let mut changes = Vec::new();
    let mut unchanged = 0;
    for (after, partner) in new_results.iter().zip(&partners) {
        let found = match partner {
            Some(index) => of_result(&old_results[*index], after),
            None => of_presence(after, Value::Null, outline(after)),
        };
        if found.is_empty() {
            unchanged += 1;
        }
        changes.extend(found);
    }
    for (index, before) in old_results.iter().enumerate() {
        if !partners.contains(&Some(index)) {
            changes.extend(of_presence(before, outline(before), Value::Null));
        }
    }
    Ok(Difference {
        old: text::path(old.path),
        new: text::path(new.path),
        changes,
        unchanged: Some(unchanged),
        gap_seconds: None,
    })
}

fn of_presence(result: &ResultReport, old: Value, new: Value) -> Vec<DiffEntry> {
    let mut changes = DiffEntries::at(&result.path);
    changes.compare("result", old, new);
    changes.found
}

fn outline(result: &ResultReport) -> Value {
    json!({
        "accelerator": result.accelerator,
        "count": result.accelerator_count,
        "minutes": result.score.minutes,
    })
}

fn of_result(old: &ResultReport, new: &ResultReport) -> Vec<DiffEntry> {
    let mut changes = DiffEntries::at(&new.path);
    changes.compare("folder", &old.system, &new.system);
    changes.compare("ruleset", old.ruleset, new.ruleset);
    changes.compare("benchmark", &old.benchmark, &new.benchmark);
    changes.compare("division", old.division, new.division);
    changes.compare("passed", old.passed, new.passed);
    changes.compare("bypassed", old.bypassed, new.bypassed);
    changes.compare("minutes", old.score.minutes, new.score.minutes);
    changes.compare("joules", old.score.joules, new.score.joules);
    changes.compare(
        "scaling_factor",
        old.score.scaling_factor,
        new.score.scaling_factor,
    );
    changes.compare(
        "converged_at",
        figures::converged_at(old),
        figures::converged_at(new),
    );
    changes.compare_all("", &settings(old), &settings(new));
    changes.compare("precision", &old.precision, &new.precision);
    changes.compare("parallelism", &old.parallelism, &new.parallelism);
    changes.compare_all("system.", &system_fields(old), &system_fields(new));
    compare_logs(&mut changes, old, new);
    changes.found
}

fn settings(result: &ResultReport) -> BTreeMap<String, Value> {
    let mut settings = result.hyperparameters.clone();
    settings.insert(BATCH_SIZE_KEY.to_owned(), json!(result.batch_size));
    settings
}

fn system_fields(result: &ResultReport) -> BTreeMap<String, Value> {
    match &result.source.description {
        Some(description) => description.fields.clone().into_iter().collect(),
        None => BTreeMap::new(),
    }
}

/// A log that was only renamed is no change. Where none is kept, one change stands for all.
fn compare_logs(changes: &mut DiffEntries, old: &ResultReport, new: &ResultReport) {
    let (removed, added) = (runs_only_in(old, new), runs_only_in(new, old));
    if !removed.is_empty() && removed.len() == old.runs.len() && added.len() == new.runs.len() {
        let [old, new] = [removed, added].map(|runs| text::count(runs.len(), "log"));
        changes.add("logs", json!(old), json!(format!("{new}, all new")));
        return;
    }
    let mut by_name: BTreeMap<&str, [Value; 2]> = BTreeMap::new();
    for (side, runs) in [removed, added].into_iter().enumerate() {
        for run in runs {
            by_name.entry(&run.file).or_default()[side] = json!({
                "file": run.file,
                "minutes": run.minutes,
                "converged_at": run.converged_at,
            });
        }
    }
    for [old, new] in by_name.into_values() {
        changes.add("log", old, new);
    }
}

/// Each log of `other` stands for one log with its records, so that a second copy is new.
fn runs_only_in<'a>(result: &'a ResultReport, other: &ResultReport) -> Vec<&'a RunReport> {
    let mut unmatched: Vec<_> = other.runs.iter().map(|run| run.digest).collect();
    let mut only_here = Vec::new();
    for run in &result.runs {
        match unmatched.iter().position(|each| *each == run.digest) {
            Some(index) => {
                unmatched.swap_remove(index);
            }
            None => only_here.push(run),
        }
    }
    only_here
}
