//! What only the logs of reference runs can show.

use super::codes::OTHER_NAME;
use super::read::ReferenceRun;
use super::{convergence, frameworks, precision, seeds, settings};
use crate::authoring::entry::codes::{HYPERPARAM_FORBIDDEN, INCONSISTENT};
use crate::authoring::entry::{Spot, SpottedFault, Standard};
use crate::catalog::rcp_file::BATCH_SIZE_FIELD;
use crate::catalog::{BATCH_SIZE_KEY, Entry};
use crate::check::compliance::check_integrity;
use crate::finding::Finding;
use crate::log::{BENCHMARK_KEY, EVALUATION_KEYS};
use crate::{stats, text};

/// What makes the runs unfit for an entry, at the logs.
pub fn faults(runs: &[&ReferenceRun], standard: &Standard<'_>) -> Vec<Finding> {
    let mut found = Vec::new();
    for one in runs {
        let own = faults_of_run(one, standard).into_iter();
        found.extend(own.map(|finding| finding.at(&one.log.path)));
    }
    found.extend(seeds::faults(runs, standard.round));
    found.extend(frameworks::faults(runs, standard.benchmark));
    found
}

fn faults_of_run(one: &ReferenceRun, standard: &Standard<'_>) -> Vec<Finding> {
    if let Some(finding) = other_benchmark(one, standard) {
        return vec![finding];
    }
    let mut found = check_integrity(&one.log);
    found.extend(unknown_name(one, standard));
    found.extend(precision::too_coarse(one));
    found.extend(convergence::not_converged(one, standard));
    for rules in &standard.rules.keys {
        if rules.when.is_empty() && bears_on_convergence(&rules.key) {
            found.extend(forbidden_setting(one, &rules.key, standard));
        }
    }
    found
}

fn other_benchmark(one: &ReferenceRun, standard: &Standard<'_>) -> Option<Finding> {
    let logged = one.known_benchmark(standard.catalog)?;
    let expected = &standard.benchmark.name;
    if logged == expected {
        return None;
    }
    let message = format!("the run is of {logged}, but the file is for {expected}");
    let line = one.log.first(BENCHMARK_KEY)?.line;
    Some(INCONSISTENT.finding(message).on_line(line))
}

fn unknown_name(one: &ReferenceRun, standard: &Standard<'_>) -> Option<Finding> {
    if one.known_benchmark(standard.catalog).is_some() {
        return None;
    }
    let finding = OTHER_NAME.finding(format!(
        "the run calls its benchmark `{}`, and is taken as one of {}",
        one.run.benchmark.as_ref()?,
        standard.benchmark.name
    ));
    Some(finding.on_line(one.log.first(BENCHMARK_KEY)?.line))
}

/// The rules of other keys are about submitting. The batch size is judged in the entry.
fn bears_on_convergence(key: &str) -> bool {
    !key.starts_with("submission_")
        && key != "cache_clear"
        && key != BATCH_SIZE_KEY
        && !EVALUATION_KEYS.contains(&key)
}

fn forbidden_setting(one: &ReferenceRun, key: &str, standard: &Standard<'_>) -> Option<Finding> {
    let record = one.log.first(key)?;
    let value = record.value();
    let rules = &standard.rules;
    let expected = rules.objection(key, &value, &|key| one.number(key))?;
    let finding = HYPERPARAM_FORBIDDEN.finding(format!(
        "the run has {key} {}, but {} expects {expected}",
        text::clipped(&value.to_string()),
        standard.round.id
    ));
    let help = "run it again within the closed division's rules, or stand by it with --allow \
                entry-hyperparam-forbidden";
    Some(finding.on_line(record.line).with_help(help))
}

/// Where `entry` says something else than the logs.
pub fn disagreements(
    entry: &Entry,
    runs: &[&ReferenceRun],
    standard: &Standard<'_>,
) -> Vec<SpottedFault> {
    let mut found = settings::disagreements(entry, runs, standard.benchmark);
    found.extend(precision::disagreement(entry, runs));
    found.extend(other_batch_size(entry, runs));
    found.extend(other_values(entry, runs, standard));
    found
}

fn other_batch_size(entry: &Entry, runs: &[&ReferenceRun]) -> Option<SpottedFault> {
    let mut strays = runs.to_vec();
    strays.retain(|one| one.run.batch_size != Some(entry.batch_size));
    let first = strays.first()?;
    // Where no run logs one, there is nothing to hold against the owner's word.
    if runs.iter().all(|one| one.run.batch_size.is_none()) {
        return None;
    }
    let logged = match first.run.batch_size {
        Some(size) => size.to_string(),
        None => "none".to_owned(),
    };
    let finding = INCONSISTENT
        .finding(format!(
            "{} has batch size {}, but {} logs {logged}",
            entry.name,
            entry.batch_size,
            text::path(&first.log.path)
        ))
        .with_help(format!(
            "an entry takes runs of one batch size; {} of {} differ",
            strays.len(),
            runs.len()
        ));
    Some(Spot::field(BATCH_SIZE_FIELD).has(finding))
}

fn other_values(
    entry: &Entry,
    runs: &[&ReferenceRun],
    standard: &Standard<'_>,
) -> Option<SpottedFault> {
    let logged = stats::trimmed(&convergence::values(runs, standard), 0);
    if stats::trimmed(&entry.values, 0) == logged {
        return None;
    }
    let listed = text::list(logged.iter().copied().map(text::exact), "and");
    let message = format!("the values of {} are not those of its logs", entry.name);
    let finding = INCONSISTENT
        .finding(message)
        .with_note(format!("the {} logs give {listed}", logged.len()))
        .with_help("`rcp add --from-logs --replace` rewrites the entry");
    Some(Spot::field(&standard.benchmark.values_key).has(finding))
}
