//! `scaling.json`: the factor by which a score is published.

use std::path::PathBuf;

use crate::check::incomplete::unreadable;
use crate::check::input::Submission;
use crate::check::kind::Check;
use crate::check::outcome::Report;
use crate::check::rule::{Group, Judge, Rule};
use crate::finding::{Finding, Severity, codes};
pub use crate::package::scaling::FILE_NAME;
use crate::package::scaling::ScalingFile;
use crate::text;

codes! {
    INVALID: Error "scaling-invalid",
        "A scaling.json cannot be used.",
        "The file must be a JSON object whose `scaling_factor` is a number of at least 1: \
         scaling never shortens a score. Mend it, or write it anew with --write-scaling --force.",
        rule = CONVERGENCE_POINTS;
    DIFFERS: Warning "scaling-differs",
        "A scaling.json has another factor than the RCP test gives.",
        "The score uses the file, since the review committee may set it. A factor more than 0.1% \
         below the one that a passing RCP test gives is an error: the official checker would \
         rewrite the file, and the published score would be longer than the one shown. That \
         checker deletes or rewrites the file whenever it runs, so keep a copy. --write-scaling \
         --force replaces it.",
        rule = CONVERGENCE_POINTS;
    KEPT: Error "scaling-kept",
        "--write-scaling did not replace a scaling.json that differs.",
        "The review committee may have set that factor, so it is only replaced on request. Add \
         --force to replace it.";
    WRITTEN: Note "scaling-written",
        "--write-scaling wrote a scaling.json.",
        "The file is written for each passing result whose runs converge faster than the \
         reference's mean, in the rounds that normalise scores. Submit it with the result.";
}

/// A whole command, since the API's functions write no files.
const REWRITE: &str = "`rcp-check --write-scaling --force`";

pub const GROUP: Group = Group {
    codes: CODES,
    rules: &[
        Rule::new(Check::Rcp, Judge::Folder(unusable_file)).always(),
        Rule::new(Check::Rcp, Judge::Folder(other_factor)).always(),
    ],
};

/// A factor that was rounded by hand may lie this far below the computed one.
const MAX_SHORTFALL: f64 = 0.001;

fn unusable_file(submission: &Submission<'_>) -> Vec<Finding> {
    let file = &submission.files.scaling;
    if submission.is_weak() || file.usable_factor().is_some() {
        return Vec::new();
    }
    let path = submission.folder.path.join(FILE_NAME);
    let invalid = match file {
        ScalingFile::Absent => return Vec::new(),
        ScalingFile::Unreadable(cause) => return vec![unreadable(&path, cause)],
        ScalingFile::Malformed(bad) => INVALID.finding(&bad.cause).on_line(bad.line),
        ScalingFile::Factor(factor) => {
            let bound = if *factor < 1.0 {
                "at least 1"
            } else {
                "under a million"
            };
            let factor = text::exact(*factor);
            INVALID.finding(format!("scaling_factor is {factor}, expected {bound}"))
        }
    };
    let help = format!(r#"write {{"scaling_factor": 1.02}}, or run {REWRITE}"#);
    vec![invalid.at(path).with_help(help)]
}

fn other_factor(submission: &Submission<'_>) -> Vec<Finding> {
    let Some(supplied) = submission.score.supplied_factor else {
        return Vec::new();
    };
    let computed = submission.rcp.norm_factor.unwrap_or(1.0);
    if same(supplied, computed) {
        return Vec::new();
    }
    let finding = DIFFERS
        .finding(format!(
            "the score uses this file's factor of {supplied:.5}, but the RCP test gives \
             {computed:.5}"
        ))
        .at(submission.folder.path.join(FILE_NAME));
    let due = submission.score.computed_factor.unwrap_or(1.0);
    let finding = if supplied < due * (1.0 - MAX_SHORTFALL) {
        finding
            .with_severity(Severity::Error)
            .with_note("the official checker would rewrite the file, and so lengthen the score")
            .with_help(format!("replace it with {REWRITE}"))
    } else {
        finding.with_help(format!(
            "keep it, with a copy, if the review committee set it; otherwise replace it with \
             {REWRITE}"
        ))
    };
    vec![finding]
}

/// Factors are published to fewer digits than this.
fn same(left: f64, right: f64) -> bool {
    (left - right).abs() < 1e-6
}

/// A `scaling.json` that is missing or differs from what a passing result's RCP test gives.
pub struct Outdated {
    /// The result's place in the report.
    pub index: usize,
    pub path: PathBuf,
    pub factor: f64,
}

pub fn outdated(report: &Report) -> Vec<Outdated> {
    (0..report.results.len())
        .filter_map(|index| outdated_file(report, index))
        .collect()
}

fn outdated_file(report: &Report, index: usize) -> Option<Outdated> {
    let result = &report.results[index];
    let factor = result.score.computed_factor?;
    let path = result.folder.join(FILE_NAME);
    // What is wrong with the file itself does not count, or it could never be replaced.
    let own_path = Some(text::path(&path));
    let fails_otherwise = report
        .findings_of(Some(index))
        .iter()
        .any(|reported| report.fails(&reported.finding) && reported.finding.path != own_path);
    let is_current = match result.score.supplied_factor {
        Some(supplied) => same(supplied, factor),
        None => !result.has_scaling_file && same(1.0, factor),
    };
    if result.provisional || fails_otherwise || is_current {
        return None;
    }
    Some(Outdated {
        index,
        path,
        factor,
    })
}

#[cfg(test)]
mod tests {
    use crate::check::testing::Case;

    fn with_factor(factor: f64) -> Case {
        let case = Case::lora();
        let json = crate::package::scaling::json(factor);
        case.write(case.result().join("scaling.json"), &json);
        case
    }

    #[test]
    fn a_factor_below_one_is_invalid() {
        assert_eq!(with_factor(0.9).codes(), ["scaling-invalid"]);
    }

    #[test]
    fn a_larger_factor_sets_the_score() {
        let case = with_factor(1.5);
        assert_eq!(case.report().results[0].score.scaling_factor, Some(1.5));
        assert!(case.finding("scaling-differs").message.contains("1.50000"));
    }

    #[test]
    fn a_factor_below_the_computed_one_fails_unless_it_is_rounded() {
        let computed = Case::lora().report().results[0]
            .score
            .computed_factor
            .unwrap();
        assert!(with_factor(computed * 0.9995).report().passed);
        let stale = with_factor(computed * 0.998);
        assert_eq!(stale.codes(), ["scaling-differs"]);
        assert!(!stale.report().passed);
    }
}
