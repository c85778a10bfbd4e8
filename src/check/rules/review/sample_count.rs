//! Whether a run uses the whole of its data sets.

use crate::catalog::rules::Division;
use crate::check::input::LogInput;
use crate::check::kind::Check;
use crate::check::review_rules::ReviewRules;
use crate::check::rule::{Group, Judge, Rule};
use crate::finding::{Finding, codes};
use crate::log::{Run, TRAIN_SAMPLES_KEY};
use crate::text::{self, number};

codes! {
    SAMPLE_COUNT: Warning "sample-count",
        "A run logs a smaller evaluation set, or another training set, than the benchmark has.",
        "The official checker only asks that eval_samples and train_samples be logged. They are \
         held against the sizes on which published logs agree. Check that the data set is whole, \
         and that no last batch is dropped from the evaluation.",
        rule = QUALITY_MEASURE;
}

pub const GROUP: Group = Group {
    codes: CODES,
    rules: &[Rule::new(Check::Compliance, Judge::ReviewLog(sample_count))],
};

fn sample_count(input: &LogInput<'_>, rules: &ReviewRules) -> Vec<Finding> {
    let (Some(benchmark), run) = (input.benchmark, input.run) else {
        return Vec::new();
    };
    if run.division() == Division::Open
        || !rules.rounds.sample_count.contains(input.round.id.version)
    {
        return Vec::new();
    }
    let demands = rules.of(&benchmark.name);
    let mut found = Vec::new();
    let sizes = &demands.eval_samples;
    // Padding makes an evaluation set larger.
    if let Some(logged) = run.count("eval_samples")
        && !sizes.contains(&logged)
        && sizes.iter().any(|size| logged < *size)
    {
        found.push(mismatch(run, "eval_samples", logged, sizes));
    }
    if let (Some(logged), Some(size)) = (run.count(TRAIN_SAMPLES_KEY), demands.train_samples)
        && logged != size
    {
        found.push(mismatch(run, TRAIN_SAMPLES_KEY, logged, &[size]));
    }
    found
}

fn mismatch(run: &Run, key: &str, logged: u64, sizes: &[u64]) -> Finding {
    let expected = text::list(sizes.iter().map(|size| number(*size as f64)), "or");
    let mut finding = SAMPLE_COUNT
        .finding(format!(
            "{key} is {}, expected {expected}",
            number(logged as f64)
        ))
        .with_help("check that the run reads the whole data set");
    finding.line = run.settings.line(key);
    finding
}

#[cfg(test)]
mod tests {
    use crate::check::testing::Case;

    #[test]
    fn an_evaluation_set_may_be_padded_and_not_cut() {
        let mut case = Case::lora().under_review();
        case.set("eval_samples", 176);
        assert!(case.codes().is_empty());
        case.set("eval_samples", 168);
        assert_eq!(case.codes(), ["sample-count"]);
    }

    #[test]
    fn the_training_set_has_one_size() {
        let mut case = Case::lora().under_review();
        case.set("train_samples", 3902);
        let expected = "train_samples is 3,902, expected 3,901";
        assert_eq!(case.finding("sample-count").message, expected);
    }
}
