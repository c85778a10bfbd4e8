//! What follows for a result from the way that the official tools read its logs.

use std::collections::BTreeSet;

use crate::check::differs::{differs, is_another_figure};
use crate::check::input::{JudgedRun, OfficialRun, Submission};
use crate::check::kind::Check;
use crate::check::rules::compliance::KEY_REPEATED;
use crate::check::score::{Instance, Score};
use crate::convergence::{Method, RcpStatus};
use crate::finding::Finding;
use crate::log::Run;
use crate::package::params;
use crate::text::{self, number};

/// One finding of each run that has it, at the run's log.
fn of_each(
    submission: &Submission<'_>,
    pick: fn(&OfficialRun) -> Option<&Finding>,
) -> Vec<Finding> {
    let mut found = Vec::new();
    for judged in &submission.runs {
        if let Some(finding) = pick(&judged.official) {
            found.push(finding.clone().at(&judged.run.path));
        }
    }
    found
}

fn with_consequence(findings: Vec<Finding>, consequence: &str) -> Vec<Finding> {
    let mut explained = Vec::new();
    for finding in findings {
        let note = match &finding.note {
            Some(note) => format!("{note}; {consequence}"),
            None => consequence.to_owned(),
        };
        explained.push(finding.with_note(note));
    }
    explained
}

pub fn fatal_logs(submission: &Submission<'_>) -> Vec<Finding> {
    of_each(submission, |run| run.fatal.as_ref())
}

/// A log that only they fail matters if the allowance does not cover it, or if the score changes.
pub fn verdict_and_score(submission: &Submission<'_>) -> Vec<Finding> {
    let mut causes = Vec::new();
    for judged in &submission.runs {
        if judged.official.fatal.is_none()
            && let Some(rejection) = &judged.official.rejection
        {
            causes.push(rejection.clone().at(&judged.run.path));
        }
    }
    if submission.folder.is_single_log || failed_count(submission) > submission.allowance() {
        return causes;
    }
    let theirs = official_score(submission);
    let ours = &submission.score;
    let (Some(our_minutes), Some(their_minutes)) = (ours.raw_minutes, theirs.raw_minutes) else {
        return causes;
    };
    causes.extend(of_each(submission, |run| run.other_time.as_ref()));
    if is_another_figure(our_minutes, their_minutes) || ours.models != theirs.models {
        let consequence = format!(
            "the official score would be {} minutes before scaling, not {}",
            number(their_minutes),
            number(our_minutes)
        );
        return with_consequence(causes, &consequence);
    }
    match (ours.raw_joules, theirs.raw_joules) {
        (Some(ours), Some(theirs)) if is_another_figure(ours, theirs) => {
            with_consequence(causes, "the official energy would be that of other runs")
        }
        _ => Vec::new(),
    }
}

/// The runs that their package checker counts against the allowance.
fn failed_count(submission: &Submission<'_>) -> usize {
    let runs = 0..submission.runs.len();
    runs.filter(|run| fails(submission, *run)).count()
}

fn fails(submission: &Submission<'_>, run: usize) -> bool {
    let power = submission.power.get(run);
    !submission.runs[run].official.complies || power.is_some_and(|power| !power.faults.is_empty())
}

/// A package can ask their checker to fail the logs that repeat a key.
pub fn repeats_under_werror(submission: &Submission<'_>) -> Vec<Finding> {
    let Some((path, line)) = &submission.files.params.werror else {
        return Vec::new();
    };
    let mut files = Vec::new();
    for (run, judged) in submission.runs.iter().enumerate() {
        if repeats_a_key(judged) && !fails(submission, run) {
            files.push(judged.run.file_name());
        }
    }
    if files.is_empty() || files.len() + failed_count(submission) <= submission.allowance() {
        return Vec::new();
    }
    let finding = differs(format!(
        "this line makes the official checker fail {}, for the repeated keys in {}",
        text::path(&submission.folder.path),
        text::list(files, "and")
    ));
    let help = "delete the line, or log each key from one rank";
    vec![finding.at(path).on_line(*line).with_help(help)]
}

fn repeats_a_key(judged: &JudgedRun) -> bool {
    let mut findings = judged.findings.iter();
    findings.any(|raised| raised.finding.code == KEY_REPEATED)
}

fn official_score(submission: &Submission<'_>) -> Score {
    let Some(benchmark) = submission.benchmark() else {
        return Score::default();
    };
    let runs = submission.runs.iter().map(|judged| &judged.official);
    let joules: Vec<Option<f64>> = submission.power.iter().map(|run| run.joules).collect();
    if !submission.is_weak() {
        let minutes: Vec<Option<f64>> = runs.map(OfficialRun::minutes).collect();
        return Score::olympic(&minutes, &joules, benchmark);
    }
    let timed: Vec<Run> = runs
        .filter(|run| run.complies)
        .map(|run| Run {
            start_ms: run.start_ms,
            stop_ms: run.stop_ms,
            ..Run::default()
        })
        .collect();
    let instances = timed.iter().map(|run| Instance { run, joules: None });
    Score::weak(&Vec::from_iter(instances), benchmark)
}

pub fn seeds(submission: &Submission<'_>) -> Vec<Finding> {
    if !submission.is_subject_to(Check::Seeds) {
        return Vec::new();
    }
    let faults = of_each(submission, |run| match run.fatal {
        Some(_) => None,
        None => run.seed_fault.as_ref(),
    });
    match submission.switch(params::SEED_BYPASS) {
        Some(switch) if !faults.is_empty() => Vec::from_iter(switch.missed_officially()),
        _ => faults,
    }
}

/// A misread batch size or point matters if it changes the verdict or the factor.
pub fn rcp_test(submission: &Submission<'_>) -> Vec<Finding> {
    let Ok(trial) = submission.trial() else {
        return Vec::new();
    };
    if submission.rcp.status == RcpStatus::Skipped
        || trial.reference.benchmark.official_rcp_checker_crashes
    {
        return Vec::new();
    }
    let crashes = of_each(submission, |run| match run.fatal {
        Some(_) => None,
        None => run.rcp.crash.as_ref(),
    });
    let misreadings: Vec<Finding> = submission.runs.iter().flat_map(misreadings).collect();
    if !crashes.is_empty() || misreadings.is_empty() {
        return crashes;
    }
    let taken = submission.runs.iter().map(|judged| &judged.official.rcp);
    let sizes: BTreeSet<u64> = taken
        .clone()
        .filter_map(|run| run.batch_size)
        .map(|size| size as u64)
        .collect();
    let [batch_size] = Vec::from_iter(sizes.iter().copied())[..] else {
        let sizes = text::list(sizes, "and");
        let consequence = format!("it finds the batch sizes {sizes}, and crashes");
        return with_consequence(misreadings, &consequence);
    };
    let points: Vec<Option<f64>> = taken.map(|run| run.point).collect();
    let theirs = trial.reference.test(&points, batch_size, Method::Official);
    let ours = trial.test(Method::Official);
    if theirs.status != ours.status {
        return with_consequence(misreadings, "its RCP test would have another verdict");
    }
    let [our_factor, their_factor] = [ours, theirs].map(|test| test.norm_factor.unwrap_or(1.0));
    if !is_another_figure(our_factor, their_factor) {
        return Vec::new();
    }
    let consequence = format!("it would scale the score by {their_factor:.5}, not {our_factor:.5}");
    with_consequence(misreadings, &consequence)
}

fn misreadings(judged: &JudgedRun) -> Vec<Finding> {
    let findings = judged.official.rcp.misreadings.iter().cloned();
    findings
        .map(|finding| finding.at(&judged.run.path))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::check::Check;
    use crate::check::differs::OFFICIAL_DIFFERS;
    use crate::check::testing::Case;

    const DIFFERS: [&str; 1] = ["official-checker-differs"];
    /// Of the three runs of [`Case::gpt3`].
    const MIDDLE: usize = 0;
    const SLOWEST: usize = 1;

    fn open_case() -> Case {
        let mut case = Case::gpt3();
        case.set("submission_division", "open");
        case.system["division"] = json!("open");
        case.run(SLOWEST).delay("run_stop", 20.0);
        case
    }

    #[test]
    fn an_unparsed_line_fails_the_seeds_of_a_closed_result() {
        let mut case = Case::gpt3();
        case.run(SLOWEST).set("note", "a :::MLLOG b");
        assert_eq!(case.errors(), DIFFERS);
        assert!(case.report().results[0].score.minutes.is_some());
        case.options.seed_bypass = true;
        assert!(case.codes().is_empty());
    }

    #[test]
    fn a_log_that_only_they_fail_matters_if_the_score_changes() {
        let mut case = open_case();
        case.run(SLOWEST).set("note", "a :::MLLOG b");
        assert!(case.codes().is_empty());
        let mut case = open_case();
        case.run(MIDDLE).set("note", "a :::MLLOG b");
        assert_eq!(case.errors(), DIFFERS);
    }

    #[test]
    fn a_log_that_only_they_fail_shares_the_allowance() {
        let mut case = open_case();
        case.run(SLOWEST).remove("eval_samples");
        assert!(case.errors().is_empty());
        case.run(MIDDLE).set("note", "a :::MLLOG b");
        assert_eq!(case.errors(), DIFFERS);
    }

    #[test]
    fn an_aborted_run_matters_if_they_would_count_it() {
        for (run, errors) in [(MIDDLE, &DIFFERS[..]), (SLOWEST, &[])] {
            let mut case = open_case();
            case.run(run).first("run_stop")["metadata"]["status"] = json!("aborted");
            assert_eq!(case.errors(), errors);
        }
    }

    #[test]
    fn a_key_like_the_batch_size_matters_only_behind_it() {
        let mut case = Case::gpt3();
        case.run(MIDDLE).set("eval_global_batch_size", 64);
        assert!(case.codes().is_empty());
        let lookalike = case.run(MIDDLE).0.remove(0);
        case.run(MIDDLE).0.push(lookalike);
        assert_eq!(case.errors(), DIFFERS);
    }

    #[test]
    fn a_key_like_an_evaluation_crashes_them_without_a_position() {
        let mut case = Case::gpt3();
        case.run(SLOWEST).set("target_eval_accuracy", 2.69);
        assert_eq!(case.errors(), DIFFERS);
        case.run(SLOWEST).first("target_eval_accuracy")["metadata"]["epoch_num"] = json!(0);
        assert!(case.codes().is_empty());
    }

    #[test]
    fn a_record_with_two_watched_words_is_taken_for_both() {
        let mut case = Case::gpt3();
        let dump = json!({"global_batch_size": 6144, "target_eval_accuracy": 2.69});
        case.run(SLOWEST).set("config", dump);
        assert_eq!(case.errors(), DIFFERS);
    }

    #[test]
    fn a_run_stop_that_names_an_evaluation_is_taken_for_one() {
        let mut case = Case::gpt3();
        let metadata = json!({"status": "success", "eval_accuracy": 2.68, "epoch_num": 1});
        for run in &mut case.runs {
            run.first("run_stop")["metadata"] = metadata.clone();
        }
        assert_eq!(case.errors(), DIFFERS);
    }

    #[test]
    fn a_key_like_the_count_of_samples_matters_where_that_is_the_point() {
        let mut case = Case::lora();
        case.set("submission_benchmark", "bert");
        case.set("global_batch_size", 448);
        case.set("train_samples", 3_000_000);
        case.options.bert_train_samples = true;
        case.options.only = vec![Check::Rcp];
        assert!(case.errors().is_empty());
        for run in &mut case.runs {
            let mut rate = run.first("train_samples").clone();
            (rate["key"], rate["value"]) = (json!("train_samples_per_second"), json!(5000));
            let stop = run.0.iter().position(|record| record["key"] == "run_stop");
            run.0.insert(stop.unwrap(), rate);
        }
        assert_eq!(case.errors(), DIFFERS);
    }

    #[test]
    fn allowing_the_code_makes_a_bypass() {
        let mut case = Case::gpt3();
        case.run(MIDDLE).first("seed")["metadata"]["lineno"] = json!([1]);
        assert_eq!(case.errors(), DIFFERS);
        case.options.policy.allow.push(OFFICIAL_DIFFERS);
        let report = case.report();
        assert!(report.passed && report.results[0].bypassed);
    }
}
