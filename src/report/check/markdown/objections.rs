//! The findings of a review as objections, each a block that can be filed as it is.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::repository_paths::{RepositoryPaths, in_repository};
use crate::check::{Report, Reported};
use crate::finding::{Finding, Place, Severity};
use crate::report::markdown::{escape, link};
use crate::text;

/// What is filed is read by all submitters, and must not lead them to a live token.
const WITHHELD_CODE: &str = "secret-in-log";

/// The findings of one code in one result, or in one file outside the results.
struct Matter<'a> {
    subject: &'a str,
    /// The round of its result.
    round: Option<String>,
    findings: Vec<&'a Finding>,
}

pub fn render(report: &Report) -> String {
    let mut objectionable = Vec::new();
    let mut others = Vec::new();
    let mut has_withheld = false;
    for reported in &report.findings {
        if reported.finding.code.name == WITHHELD_CODE {
            has_withheld = true;
        } else if is_objectionable(&reported.finding) {
            objectionable.push(reported);
        } else {
            others.push(reported);
        }
    }
    let paths = RepositoryPaths::of(report);
    let objections = matters(report, &objectionable);
    let mut out = format!("\n{}.\n", text::count(objections.len(), "objection"));
    if has_withheld {
        out += &format!("\nThe places of `{WITHHELD_CODE}` are given only in the other formats.\n");
    }
    for matter in &objections {
        out += &format!("\n---\n\n{}", objection(matter, &paths));
    }
    if !others.is_empty() {
        out += "\n---\n\n## Other findings\n\nThese cite no rule, or are only notes.\n";
    }
    for matter in &matters(report, &others) {
        out += &format!("\n{}", remark(matter, &paths));
    }
    out
}

/// An objection has to cite a rule.
fn is_objectionable(finding: &Finding) -> bool {
    finding.severity != Severity::Note && finding.rule.is_some()
}

/// Errors come first.
fn matters<'a>(report: &Report, findings: &[&'a Reported]) -> Vec<Matter<'a>> {
    let mut by_subject = BTreeMap::new();
    for reported in findings {
        let Reported { finding, index, .. } = reported;
        let subject = reported.result.as_ref().or(finding.path.as_ref());
        let subject = subject.map_or(".", String::as_str);
        let matter = by_subject
            .entry((subject, finding.code.name))
            .or_insert_with(|| Matter {
                subject,
                round: index.map(|index| report.results[index].ruleset.to_string()),
                findings: Vec::new(),
            });
        matter.findings.push(finding);
    }
    let mut matters: Vec<_> = by_subject.into_values().collect();
    matters.sort_by_key(|matter| matter.findings[0].severity);
    matters
}

fn objection(matter: &Matter<'_>, paths: &RepositoryPaths) -> String {
    let code = matter.findings[0].code;
    let mut out = format!(
        "### {}: {}\n\n",
        escape(&in_repository(matter.subject)),
        escape(code.summary.trim_end_matches('.'))
    );
    let rules = matter.findings.iter().filter_map(|finding| finding.rule);
    for rule in rules.map(link).collect::<BTreeSet<_>>() {
        out += &format!("Rule: {rule}\n\n");
    }
    out += &statements(&matter.findings, paths);
    out += &format!("\nFound by rcp-check as `{}`", code.name);
    if let Some(round) = &matter.round {
        out += &format!(", under the rules of {}", escape(round));
    }
    out + ".\n"
}

fn remark(matter: &Matter<'_>, paths: &RepositoryPaths) -> String {
    let first = matter.findings[0];
    let mut out = format!(
        "**{}** `{}` in {}",
        first.severity,
        first.code.name,
        escape(&in_repository(matter.subject))
    );
    if let Some(rule) = first.rule {
        out += &format!(" ({})", link(rule));
    }
    format!("{out}\n\n{}", statements(&matter.findings, paths))
}

/// A list of what the findings say, each with all its places.
fn statements(findings: &[&Finding], paths: &RepositoryPaths) -> String {
    let mut out = String::new();
    for same in by_statement(findings) {
        out += &format!("- {}\n", escape(&paths.rewrite(&same[0].message)));
        if let Some(note) = &same[0].note {
            out += &format!("  ({})\n", escape(&paths.rewrite(note)));
        }
        for mut place in same.iter().copied().flat_map(places) {
            place.path = in_repository(&place.path);
            out += &format!("  - {}\n", escape(&place.to_string()));
        }
    }
    out
}

/// Gathers the findings that differ only in their place.
fn by_statement<'a>(findings: &[&'a Finding]) -> Vec<Vec<&'a Finding>> {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    let mut index_of = HashMap::new();
    for finding in findings {
        let statement = (&finding.message, &finding.note);
        let index = *index_of.entry(statement).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Vec::new());
        }
        groups[index].push(finding);
    }
    groups
}

fn places(finding: &Finding) -> Vec<Place> {
    let mut places = finding.related.clone();
    if let Some(path) = finding.path.clone() {
        let line = finding.line;
        places.insert(0, Place { path, line });
    }
    places
}
