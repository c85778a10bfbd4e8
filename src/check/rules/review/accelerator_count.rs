//! Whether a run uses as many accelerators as its system has.

use super::runs::setting_of;
use crate::catalog::BATCH_SIZE_KEY;
use crate::check::input::Submission;
use crate::check::kind::Check;
use crate::check::review_rules::ReviewRules;
use crate::check::rule::{Group, Judge, Rule};
use crate::finding::{Finding, codes};
use crate::log::{ACCUMULATION_KEY, Run};
use crate::text::exact;

codes! {
    COUNT: Warning "accelerator-count",
        "A run's batch sizes imply another number of accelerators than its system has.",
        "Where a log gives the batch size of one accelerator, the global one is that times the \
         accelerators times the accumulation steps. If it is not, the logs may be of another \
         system, or the description's counts are wrong. Correct whichever it is.",
        rule = SYSTEM_METADATA;
}

pub const GROUP: Group = Group {
    codes: CODES,
    rules: &[Rule::new(Check::System, Judge::ReviewRuns(count))],
};

const LOCAL_BATCH_KEYS: [&str; 2] = ["local_batch_size", "d_batch_size"];

fn count(submission: &Submission<'_>, rules: &ReviewRules) -> Vec<Finding> {
    let (Some(benchmark), Some(accelerators)) =
        (submission.benchmark(), submission.accelerator_count())
    else {
        return Vec::new();
    };
    let version = submission.round.id.version;
    if submission.is_weak() || !rules.rounds.accelerator_count.contains(version) {
        return Vec::new();
    }
    let packs_sequences = rules.of(&benchmark.name).packs_sequences;
    submission
        .runs()
        .filter_map(|run| mismatch(run, accelerators, packs_sequences))
        .map(|finding| finding.with_related(submission.system_field("number_of_nodes")))
        .collect()
}

fn mismatch(run: &Run, accelerators: u64, packs_sequences: bool) -> Option<Finding> {
    let key = LOCAL_BATCH_KEYS
        .into_iter()
        .find(|key| run.settings.line(key).is_some())?;
    let (local, batch_size) = (run.number(key)?, run.batch_size? as f64);
    let steps = run.number(ACCUMULATION_KEY).unwrap_or(1.0);
    let mut factors = vec![steps];
    if packs_sequences {
        // Such logs count a pack as two sequences, and some a local batch over all its steps.
        factors.extend([2.0 * steps, 1.0, 2.0]);
    }
    let in_one_step = local * accelerators as f64;
    if factors
        .iter()
        .any(|factor| factor * in_one_step == batch_size)
    {
        return None;
    }
    let keys = [BATCH_SIZE_KEY, key, ACCUMULATION_KEY];
    let finding = COUNT
        .finding(format!(
            "{BATCH_SIZE_KEY} is {batch_size}, expected {} on the system's {accelerators} \
             accelerators",
            exact(steps * in_one_step)
        ))
        .at_all(keys.into_iter().filter_map(|key| setting_of(run, key)))
        .with_note(format!(
            "{key} is {} and {ACCUMULATION_KEY} is {}",
            exact(local),
            exact(steps)
        ))
        .with_help("check that the logs are of this system, and its counts");
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::check::testing::Case;

    #[test]
    fn the_local_batches_must_add_up() {
        let mut case = Case::gpt3().under_review();
        case.set("local_batch_size", 1);
        assert!(case.codes().is_empty());
        case.system["number_of_nodes"] = "768".into();
        assert_eq!(case.codes(), ["accelerator-count"]);
    }
}
