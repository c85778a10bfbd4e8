//! `scaling.json`: the factor by which a score is published.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::score::Score;
use super::{Check, Report, Reported};
use crate::catalog::rcp_file::Malformed;
use crate::files;
use crate::finding::{Finding, codes};

codes! {
    INVALID: Error "scaling-invalid", "A scaling.json cannot be used.",
        "The file must be a JSON object whose `scaling_factor` is a positive number. Mend it, or write it anew with --write-scaling --force.";
    DIFFERS: Warning "scaling-differs", "A scaling.json has another factor than the RCP test gives.",
        "The score uses the file, since the review committee may set it; but it may also be left from other runs or RCPs. The official checker deletes or rewrites the file whenever it runs, so keep a copy. --write-scaling --force replaces it.";
    KEPT: Error "scaling-kept", "--write-scaling did not replace a scaling.json that differs.",
        "The review committee may have set that factor, so it is only replaced on request. Add --force to replace it.";
    WRITTEN: Note "scaling-written", "--write-scaling wrote a scaling.json.",
        "The file is written for each passing result whose runs converge faster than the reference's mean, in the rounds that normalise scores. Submit it with the result.";
}

pub const FILE_NAME: &str = "scaling.json";

#[derive(Serialize, Deserialize)]
struct Scaling {
    scaling_factor: f64,
}

/// The folder's factor, if it has the file.
pub(super) fn read(folder: &Path) -> Result<Option<f64>, Box<Finding>> {
    let path = folder.join(FILE_NAME);
    if !path.exists() {
        return Ok(None);
    }
    let invalid = |cause: String| {
        INVALID.finding(cause).at(&path).with_help(r#"write {"scaling_factor": 1.02}, or use --write-scaling --force"#)
    };
    let source = files::read_text(&path).map_err(|error| super::gate::unreadable(&path, error.root_cause()))?;
    let scaling: Scaling = serde_json::from_str(&source)
        .map_err(|error| Malformed::syntax(&source, &error))
        .map_err(|bad| invalid(bad.cause).on_line(bad.line))?;
    match scaling.scaling_factor {
        factor if factor > 0.0 && factor < 1e6 => Ok(Some(factor)),
        factor => Err(invalid(format!("scaling_factor is {factor}, expected a positive number near 1")).into()),
    }
}

/// Factors are published to fewer digits than this.
fn same(left: f64, right: f64) -> bool {
    (left - right).abs() < 1e-6
}

/// `norm_factor` is the RCP test's, whatever its verdict and the round.
pub(super) fn compare(score: &Score, norm_factor: Option<f64>, folder: &Path) -> Option<Finding> {
    let (supplied, computed) = (score.supplied_factor?, norm_factor.unwrap_or(1.0));
    (!same(supplied, computed)).then(|| {
        DIFFERS
            .finding(format!(
                "the score uses this file's factor of {supplied:.5}, but the RCP test gives {computed:.5}"
            ))
            .at(folder.join(FILE_NAME))
            .with_note("the official checker would delete or rewrite this file")
            .with_help("keep it if the review committee set it; otherwise replace it with --write-scaling --force")
    })
}

/// Writes the computed factors, and returns for each result what happened to its file.
pub fn write(report: &Report, force: bool) -> Result<Vec<(usize, Finding)>> {
    let mut events = Vec::new();
    for (index, result) in report.results.iter().enumerate().filter(|(_, result)| !result.provisional) {
        let Some(factor) = result.score.computed_factor else { continue };
        let path = result.folder.join(FILE_NAME);
        let exists = path.exists();
        if result.score.supplied_factor.or((!exists).then_some(1.0)).is_some_and(|current| same(current, factor)) {
            continue;
        }
        let event = if exists && !force {
            KEPT.finding(format!("the file was not replaced by the factor {factor:.5}"))
                .with_help("add --force to replace it")
        } else {
            files::write_atomically(&path, serde_json::to_string(&Scaling { scaling_factor: factor })?.as_bytes())?;
            WRITTEN.finding(format!("wrote the factor {factor:.5}"))
        };
        events.push((index, event.at(&path)));
    }
    Ok(events)
}

impl Report {
    /// Adds what [`write`] returned.
    pub fn add_scaling_events(&mut self, events: Vec<(usize, Finding)>) {
        for (index, finding) in events {
            let result = self.results.get(index).map(|result| result.path.clone());
            self.findings.push(Reported {
                finding,
                check: Check::Rcp,
                index: result.is_some().then_some(index),
                result,
            });
        }
        self.settle();
    }
}
