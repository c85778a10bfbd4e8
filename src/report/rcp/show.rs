//! The text and the chart of `rcp show`.

use super::viewer;
use super::words::{minimum, title};
use crate::authoring::query::{Amount, EntrySummary, Neighbour, Outlook, Overview};
use crate::authoring::{Shown, value_in_words};
use crate::catalog::Unit;
use crate::convergence::Match;
use crate::finding::Severity;
use crate::report::chart::Chart;
use crate::report::curve_plot::{self, Highlight};
use crate::report::{findings, table};
use crate::text::{self, number, printable};

pub fn chart(shown: &Shown) -> Chart {
    let heading = &shown.overview.heading;
    let title = format!("{}, {}", heading.benchmark, heading.ruleset);
    let Some(outlook) = &shown.outlook else {
        return curve_plot::chart(title, &shown.curve, heading.unit, None);
    };
    let label = format!("minimum at {}", outlook.batch_size);
    let highlight = Highlight {
        batch_size: outlook.batch_size,
        runs: &[],
        mark: outlook.limit.min_mean.map(|minimum| (&*label, minimum)),
    };
    curve_plot::chart(title, &shown.curve, heading.unit, Some(highlight))
}

/// Whether the text shows the draws behind the chance of failing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Histogram {
    Shown,
    Hidden,
}

pub fn text(shown: &Shown, histogram: Histogram) -> String {
    let findings = shown.findings.iter();
    let (refusals, doubts): (Vec<_>, Vec<_>) =
        findings.partition(|finding| finding.severity == Severity::Error);
    let overview = &shown.overview;
    let mut parts = vec![
        introduction(overview),
        entries_table(&overview.entries),
        chart(shown).terminal(),
    ];
    // What a forbidden batch size would be held to is of no use to anyone.
    if let Some(outlook) = &shown.outlook
        && (shown.passed || outlook.limit.matched == Match::None)
    {
        parts.push(standing(outlook));
        parts.extend(amounts_table(outlook, overview.heading.unit));
        parts.extend(risk(outlook, overview));
        if histogram == Histogram::Shown
            && let (Some(drawn), Some(minimum)) = (&outlook.bootstrap, outlook.limit.min_mean)
        {
            parts.push(viewer::histogram(drawn, minimum));
        }
        parts.extend(hyperparams_table(&outlook.neighbours));
    }
    parts.push(findings::render(doubts));
    format!(
        "{}{}\n",
        findings::render(refusals),
        parts.join("\n").trim_end()
    )
}

fn introduction(overview: &Overview) -> String {
    format!(
        "{}\n{}: in {}, for results of {} runs, by the {} method\n",
        title(&overview.heading),
        printable(&overview.path),
        overview.heading.unit,
        overview.runs,
        overview.method.name()
    )
}

fn entries_table(entries: &[EntrySummary]) -> String {
    let mut header = vec![
        "entry",
        ">batch",
        ">runs",
        ">mean",
        ">deviation",
        ">minimum",
    ];
    if entries.iter().any(|entry| entry.point.pruned) {
        header.push("pruned by");
    }
    let rows = entries.iter().map(entry_row);
    table::render(&header, rows.map(|row| row[..header.len()].to_vec()))
}

fn entry_row(entry: &EntrySummary) -> [String; 7] {
    [
        entry.point.name.clone(),
        entry.point.batch_size.to_string(),
        entry.values.len().to_string(),
        number(entry.point.mean),
        number(entry.point.stdev),
        minimum(entry.min_mean),
        entry.pruned_by.join(", "),
    ]
}

fn standing(outlook: &Outlook) -> String {
    let names = text::list(outlook.rests_on.iter().map(|name| printable(name)), "and");
    let standing = match outlook.limit.matched {
        Match::Exact => format!("is held to {names}"),
        Match::Interpolated => format!("is interpolated between {names}"),
        Match::Smallest => format!(
            "is below every entry in force: it passes if it meets {names}, and otherwise needs a \
             new RCP"
        ),
        Match::None => {
            "is above every entry: no result passes (missing_rcp) until an RCP is added".to_owned()
        }
    };
    format!("Batch size {} {standing}.\n", outlook.batch_size)
}

fn risk(outlook: &Outlook, overview: &Overview) -> Option<String> {
    let chance = percent(outlook.chance_of_failing?);
    let runs = overview.runs;
    let mut lines = if outlook.limit.reference_stdev == Some(0.0) {
        format!(
            "The reference has no spread, so it cannot tell how often {runs} honest runs fail.\n"
        )
    } else {
        format!("Chance that {runs} runs which converge as the reference does fail: {chance}.\n")
    };
    if outlook.other_method_min_mean.is_some() {
        lines += &format!(
            "With --method {} the minimum is {}.\n",
            overview.method.other().name(),
            minimum(outlook.other_method_min_mean)
        );
    }
    Some(lines)
}

fn percent(share: f64) -> String {
    if share < 0.0005 {
        "less than 0.1%".to_owned()
    } else {
        format!("{:.1}%", share * 100.0)
    }
}

/// A column for each unit that the amounts convert to.
fn amounts_table(outlook: &Outlook, unit: Unit) -> Option<String> {
    let mut header = vec![""];
    let columns = in_each_unit(outlook.mean.as_ref()?, unit);
    header.extend(columns.into_iter().map(|(heading, _)| heading));
    let amounts = [
        ("reference mean", &outlook.mean),
        ("minimum", &outlook.minimum),
        (
            "first passing evaluation",
            &outlook.first_passing_evaluation,
        ),
    ];
    let mut rows = Vec::new();
    for (name, amount) in amounts {
        let Some(amount) = amount else { continue };
        let mut row = vec![name.to_owned()];
        for (_, figure) in in_each_unit(amount, unit) {
            row.push(number((figure * 1000.0).round() / 1000.0));
        }
        rows.push(row);
    }
    Some(table::render(&header, rows))
}

/// Each figure with its column's heading.
fn in_each_unit(amount: &Amount, unit: Unit) -> Vec<(&'static str, f64)> {
    let epochs = match unit {
        Unit::Epochs => Some(amount.value),
        _ => None,
    };
    let columns = [
        (">epochs", epochs),
        (">samples", amount.samples),
        (">tokens", amount.tokens),
        (">steps", amount.steps),
        (">evaluations", amount.evaluations),
    ];
    columns
        .into_iter()
        .filter_map(|(heading, figure)| Some((heading, figure?)))
        .collect()
}

fn hyperparams_table(neighbours: &[Neighbour]) -> Option<String> {
    let mut header = vec!["hyperparameter".to_owned()];
    let mut names = Vec::new();
    for entry in neighbours {
        let remark = if entry.pruned { " (pruned)" } else { "" };
        header.push(format!(">at {}{remark}", entry.batch_size));
        for name in entry.hyperparams.keys() {
            if !names.contains(&name) {
                names.push(name);
            }
        }
    }
    if names.is_empty() {
        return None;
    }
    let header: Vec<&str> = header.iter().map(String::as_str).collect();
    let rows = names.iter().map(|name| hyperparam_row(name, neighbours));
    Some(table::render(&header, rows))
}

fn hyperparam_row(name: &str, neighbours: &[Neighbour]) -> Vec<String> {
    let mut row = vec![name.to_owned()];
    for entry in neighbours {
        let value = entry.hyperparams.get(name);
        row.push(value.map(value_in_words).unwrap_or_default());
    }
    row
}
