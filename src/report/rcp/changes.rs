//! What changes between two sets of entries, for `rcp add` and `rcp diff`.

use super::words::minimum;
use crate::authoring::changes::{Change, EntryChange, FieldChange, Move, RcpChanges};
use crate::authoring::value_in_words;
use crate::report::markdown::{self, escape};
use crate::report::table;
use crate::text::{self, printable};

/// Ends in an empty line.
pub fn text(changes: &RcpChanges) -> String {
    let mut out = String::new();
    for entry in &changes.entries {
        out += &format!("  {}\n", printable(&sentence(entry)));
        for field in &entry.fields {
            out += &format!("    {}\n", printable(&field_sentence(field)));
        }
    }
    if changes.limits.is_empty() {
        return out + "  No limit moves.\n\n";
    }
    if !out.is_empty() {
        out.push('\n');
    }
    let header = limits_header(changes);
    let header = header.each_ref().map(String::as_str);
    out + &table::render(&header, changes.limits.iter().map(limit_row)) + "\n"
}

/// Ends in an empty line.
pub fn markdown(changes: &RcpChanges) -> String {
    let mut out = String::new();
    for entry in &changes.entries {
        out += &format!("- {}\n", escape(&sentence(entry)));
        for field in &entry.fields {
            out += &format!("  - {}\n", escape(&field_sentence(field)));
        }
    }
    if !out.is_empty() {
        out.push('\n');
    }
    if changes.limits.is_empty() {
        return out + "No limit moves.\n\n";
    }
    let header = limits_header(changes);
    let header = header.each_ref().map(String::as_str);
    out + &markdown::grid(&header, changes.limits.iter().map(limit_row)) + "\n"
}

fn field_sentence(change: &FieldChange) -> String {
    let field = &change.field;
    let old = change.old.as_ref().map(value_in_words);
    let new = change.new.as_ref().map(value_in_words);
    match (old, new) {
        (Some(old), Some(new)) => format!("{field} changes from {old} to {new}"),
        (Some(old), None) => format!("{field} is gone, and was {old}"),
        (None, new) => format!("{field} is added, as {}", new.unwrap_or_default()),
    }
}

fn limits_header(changes: &RcpChanges) -> [String; 5] {
    [
        "batch sizes".to_owned(),
        ">at".to_owned(),
        format!(">old minimum ({})", changes.old_unit),
        format!(">new minimum ({})", changes.new_unit),
        ">change".to_owned(),
    ]
}

fn limit_row(moved: &Move) -> Vec<String> {
    let sizes = if moved.from == moved.to {
        moved.from.to_string()
    } else {
        format!("{} to {}", moved.from, moved.to)
    };
    let change = match moved.min_mean_change {
        Some(change) => format!("{:+.2}%", change * 100.0),
        None => String::new(),
    };
    vec![
        sizes,
        moved.batch_size.to_string(),
        minimum(moved.old.min_mean),
        minimum(moved.new.min_mean),
        change,
    ]
}

fn sentence(entry: &EntryChange) -> String {
    let mut clauses = Vec::new();
    match entry.change {
        Change::Added => clauses.push("is new".to_owned()),
        Change::Removed => clauses.push("is removed".to_owned()),
        Change::Values => clauses.push("has other values".to_owned()),
        Change::Details if entry.fields.is_empty() => {
            clauses.push("lists the same runs in another order".to_owned());
        }
        Change::Details => clauses.push("has other details but the same runs".to_owned()),
        Change::Pruning => {}
    }
    match (entry.was_pruned, entry.is_pruned) {
        (Some(false) | None, Some(true)) => {
            let others = text::list(&entry.pruned_by, "and");
            clauses.push(format!("is now pruned by {others}"));
        }
        (Some(true), Some(false)) => clauses.push("is no longer pruned".to_owned()),
        _ => {}
    }
    format!("{} {}", entry.name, text::list(clauses, "and"))
}
