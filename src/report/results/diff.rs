//! The changes between two packages or two logs, for a terminal.

use serde_json::Value;

use super::cells;
use crate::report::table;
use crate::results::diff::{DiffEntry, Difference, Gap};
use crate::text;

/// Longer values would push the last column off the screen.
const MAX_VALUE_CHARACTERS: usize = 60;

pub fn text(difference: &Difference) -> String {
    let mut out = format!(
        "old: {}\nnew: {}\n\n",
        text::printable(&difference.old),
        text::printable(&difference.new)
    );
    match difference.unchanged {
        Some(unchanged) => out += &of_packages(&difference.changes, unchanged),
        None => out += &of_logs(difference),
    }
    out
}

fn of_packages(changes: &[DiffEntry], unchanged: usize) -> String {
    let mut out = String::new();
    let mut changed = 0;
    for of_result in changes.chunk_by(|a, b| a.path == b.path) {
        let path = text::printable(&of_result[0].path);
        out += &format!("{path}\n{}\n", changes_table(of_result));
        changed += 1;
    }
    let changed = text::count(changed, "result");
    out + &format!("{changed} changed, added or removed; {unchanged} unchanged.\n")
}

fn of_logs(difference: &Difference) -> String {
    if difference.changes.is_empty() {
        return "The runs do not differ.\n".to_owned();
    }
    let causes = match &difference.gap_seconds {
        Some(gap) => causes(gap),
        None => "The time is split only for two runs of one benchmark that converged.\n".to_owned(),
    };
    format!("{}\n{causes}", changes_table(&difference.changes))
}

fn changes_table(changes: &[DiffEntry]) -> String {
    let rows = changes.iter().map(|change| {
        let [old, new] = shown_apart(&change.old, &change.new);
        vec![change.what.clone(), old, new, remark(change)]
    });
    table::render(&["what", "old", "new", ">change"], rows)
}

/// Both values, in full where they would look alike otherwise.
fn shown_apart(old: &Value, new: &Value) -> [String; 2] {
    let short = [old, new].map(shown);
    if short[0] == short[1] && !old.is_object() {
        [old.to_string(), new.to_string()]
    } else {
        short
    }
}

fn shortened(value: &str) -> String {
    match value.char_indices().nth(MAX_VALUE_CHARACTERS) {
        Some((end, _)) => format!("{}...", &value[..end]),
        None => value.to_owned(),
    }
}

fn shown(value: &Value) -> String {
    match value {
        Value::Null => cells::name(None),
        Value::String(text) if text.trim().is_empty() => value.to_string(),
        Value::String(text) => shortened(text),
        Value::Number(number) => cells::number(number.as_f64()),
        Value::Object(members) => {
            let known = members.iter().filter(|(_, member)| !member.is_null());
            let parts = known.map(|(name, member)| format!("{name} {}", shown(member)));
            Vec::from_iter(parts).join(", ")
        }
        Value::Bool(_) | Value::Array(_) => shortened(&value.to_string()),
    }
}

fn remark(change: &DiffEntry) -> String {
    // Only a log can change and keep all the figures that are shown of it.
    if change.old == change.new {
        return "other records".to_owned();
    }
    match (change.old.as_f64(), change.new.as_f64()) {
        (Some(old), Some(new)) if old > 0.0 => cells::percent(Some(new / old - 1.0)),
        _ => String::new(),
    }
}

fn causes(gap: &Gap) -> String {
    let parts = [
        ("step time", gap.step_time),
        ("evaluation", gap.evaluation),
        ("convergence", gap.convergence),
        ("warm-up, checkpoints and other", gap.other),
        ("in all", gap.total),
    ];
    let rows = parts.map(|(cause, seconds)| vec![cause.to_owned(), format!("{seconds:+.1}")]);
    table::render(&["the new run takes longer by", ">seconds"], rows)
}
