//! What was found and could not be checked, or not in full.

use crate::check::incomplete::{NOTHING_CHECKED, unreadable};
use crate::check::input::{Attributed, Batch, LogInput, Package, Submission};
use crate::check::kind::Check;
use crate::check::rule::{Fails, Group, Judge, Rule};
use crate::finding::{Finding, Severity, codes};

codes! {
    LOGS_IGNORED: Note "logs-ignored",
        "A folder of logs is not checked, because it is no result.",
        "It lies inside a result's folder, as raw_logs/ or pruned_results/ do, or outside the \
         package's results/. The official checker passes over it too. Name it as an argument to \
         check it by itself.";
    ARCHIVE_IGNORED: Warning "archive-ignored",
        "An archive lies where a package would, and is not checked.",
        "Only an archive that is named as an argument is unpacked. This one lies beside the \
         packages of a checked folder, or in a folder beside them, so the verdict says nothing \
         of it. If it holds a package, name it as an argument too.";
    SINGLE_LOG: Note "single-log",
        "A log that is named by itself is only checked for compliance and its seed.",
        "The RCP test and the score need all runs of a result, and no allowance for failed runs \
         applies to one log. Give the folder to check the result.";
}

pub const GROUP: Group = Group {
    codes: CODES,
    rules: &[
        Rule::new(Check::Compliance, Judge::LogFile(unreadable_log))
            .always()
            .failing(Fails::Both),
        Rule::new(Check::Compliance, Judge::Runs(single_log)),
        Rule::new(Check::Layout, Judge::Package(empty_package)),
        Rule::new(Check::Layout, Judge::Batch(folders_passed_over)).always(),
        Rule::new(Check::Layout, Judge::Batch(no_check_applies)).always(),
    ],
};

fn unreadable_log(input: &LogInput<'_>) -> Vec<Finding> {
    match &input.log.read_error {
        Some(error) => vec![unreadable(&input.log.path, error)],
        None => Vec::new(),
    }
}

fn single_log(submission: &Submission<'_>) -> Vec<Finding> {
    if !submission.folder.is_single_log {
        return Vec::new();
    }
    let finding = SINGLE_LOG
        .finding("only compliance and the seed are checked for a single log")
        .with_help("give its folder for the RCP test and the other checks");
    vec![finding]
}

fn empty_package(package: &Package<'_>) -> Vec<Finding> {
    if !package.results.is_empty() {
        return Vec::new();
    }
    vec![
        NOTHING_CHECKED
            .finding("the package has no result_*.txt")
            .with_help("add its runs"),
    ]
}

fn folders_passed_over(batch: &Batch<'_>) -> Vec<Attributed> {
    let mut found = Vec::new();
    for (path, cause) in &batch.found.unreadable {
        found.push(unreadable(path, cause));
    }
    for path in &batch.found.ignored {
        found.push(
            LOGS_IGNORED
                .finding("these logs are no result, and are not checked")
                .at(path),
        );
    }
    for path in &batch.found.archives {
        found.push(
            ARCHIVE_IGNORED
                .finding("this archive is not checked")
                .at(path)
                .with_help("if it holds a package, name it as an argument too"),
        );
    }
    found.into_iter().map(Attributed::to_no_result).collect()
}

fn no_check_applies(batch: &Batch<'_>) -> Vec<Attributed> {
    let has_system = batch.systems.iter().any(|system| system.is_asked_for);
    if has_system || batch.results.iter().any(|result| result.was_checked) {
        return Vec::new();
    }
    let finding = NOTHING_CHECKED
        .finding("none of the checks that were asked for applies to any result")
        .with_severity(Severity::Error)
        .with_help("ask for other checks");
    vec![Attributed::to_no_result(finding)]
}

#[cfg(test)]
mod tests {
    use crate::check::kind::Check;
    use crate::check::testing::Case;

    #[test]
    fn logs_in_a_side_folder_are_named() {
        let case = Case::gpt3();
        case.write(case.result().join("raw/result_0.txt"), "");
        assert_eq!(case.codes(), ["logs-ignored"]);
    }

    #[test]
    fn a_check_that_applies_to_nothing_says_so() {
        let mut case = Case::gpt3();
        case.options.only = vec![Check::Power];
        assert_eq!(case.codes(), ["nothing-checked"]);
        assert!(!case.report().complete);
    }
}
