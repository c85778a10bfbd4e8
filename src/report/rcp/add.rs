//! The output of `rcp add`.

use serde_json::Value;

use super::changes;
use super::words::title;
use crate::authoring::add::Addition;
use crate::authoring::{canonical, value_in_words};
use crate::catalog::Entry;
use crate::finding::Severity;
use crate::report::findings;
use crate::report::markdown::{self, escape};
use crate::text::{self, printable};

pub fn text(addition: &Addition) -> String {
    let mut out = format!("{}\n\n", title(&addition.heading));
    if let Some(effect) = &addition.effect {
        for entry in &addition.entries {
            for line in format!("  {}", canonical::member(entry)).lines() {
                out += &format!("{}\n", printable(line));
            }
            out.push('\n');
        }
        if effect.is_empty() {
            out += "Nothing changes.\n\n";
        } else {
            out += &changes::text(effect);
        }
    }
    out += &findings::render(&addition.findings);
    format!("{out}{}\n", printable(&outcome(addition)))
}

/// The text of the pull request that proposes the entries.
pub fn markdown(addition: &Addition) -> String {
    let heading = &addition.heading;
    let verb = if addition.replaced.is_empty() {
        "Add"
    } else {
        "Update"
    };
    let sizes = addition.entries.iter().map(|entry| entry.batch_size);
    let title = format!(
        "{verb} the {} RCP at batch size {} for {}",
        heading.benchmark,
        text::list(sizes, "and"),
        heading.ruleset
    );
    let mut out = String::new();
    match &addition.effect {
        Some(effect) => {
            out += &format!("## {}\n\n", escape(&title));
            for entry in &addition.entries {
                out += &format!("### {}\n\n", escape(&entry.name));
                out += &markdown::grid(&["field", "value"], field_rows(entry));
                out.push('\n');
            }
            out += &format!("### Effect\n\n{}", changes::markdown(effect));
        }
        None => out += &format!("**{}**\n\n", escape(&outcome(addition))),
    }
    if !addition.findings.is_empty() {
        out += "### Findings\n\n";
    }
    for group in findings::grouped(&addition.findings) {
        out += &markdown::item(&group);
    }
    format!("{}\n", out.trim_end())
}

/// A row for each field, and for each hyperparameter.
fn field_rows(entry: &Entry) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for (field, value) in canonical::ordered_fields(entry) {
        match value {
            Value::Object(members) => {
                let members = members.iter();
                rows.extend(members.map(|(name, value)| vec![name.clone(), cell(value)]));
            }
            other => rows.push(vec![field.clone(), cell(other)]),
        }
    }
    rows
}

fn cell(value: &Value) -> String {
    match value {
        Value::String(words) => words.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(cell)).join(", "),
        other => value_in_words(other),
    }
}

fn outcome(addition: &Addition) -> String {
    let path = &addition.path;
    if !addition.passed {
        let findings = addition.findings.iter();
        let errors = findings.filter(|finding| finding.severity == Severity::Error);
        let errors = text::count(errors.count(), "error");
        return format!("Refused for {errors}; {path} is unchanged.");
    }
    let verb = if addition.written {
        "Added"
    } else {
        "Would add"
    };
    let place = if !addition.replaced.is_empty() {
        let replaced = text::list(&addition.replaced, "and");
        format!(" in place of the old {replaced}")
    } else if addition.created {
        let round = addition.heading.ruleset;
        format!(", a new file that starts from the entries of {round}")
    } else {
        String::new()
    };
    format!("{verb} {} to {path}{place}.", names(addition))
}

fn names(addition: &Addition) -> String {
    text::list(addition.entries.iter().map(|entry| &entry.name), "and")
}
