//! What logs state about their system.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::fields::STATUSES;
use crate::assemble::error::{Error, Result, Unusable};
use crate::assemble::sort::logs_in;
use crate::log::{DIVISION_KEY, Log, Progress, Scope};

/// Each field with the key that logs it.
const KEYS: [(&str, &str); 6] = [
    ("submitter", "submission_org"),
    ("division", DIVISION_KEY),
    ("status", "submission_status"),
    ("system_name", "submission_platform"),
    ("number_of_nodes", "number_of_nodes"),
    ("accelerators_per_node", "accelerators_per_node"),
];

/// Every value that the logs under `paths` give for a field.
pub fn stated_in(paths: &[PathBuf]) -> Result<BTreeMap<&'static str, BTreeSet<String>>> {
    let mut stated: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    for path in logs_in(paths)? {
        let log = Log::read(&path, &|_| false, Scope::Records, &Progress::default());
        if let Some(cause) = log.read_error {
            let cause = Unusable::Unreadable(cause);
            return Err(Error::UnusableLog { path, cause });
        }
        for (field, key) in KEYS {
            if let Some(logged) = log.text_of(key)
                && !is_placeholder(&logged)
            {
                let value = spelling(field, logged);
                stated.entry(field).or_default().insert(value);
            }
        }
    }
    Ok(stated)
}

/// Reference code logs names such as `SUBMISSION_ORG_PLACEHOLDER`.
fn is_placeholder(logged: &str) -> bool {
    logged.trim().is_empty() || logged == "null" || logged.to_uppercase().contains("PLACEHOLDER")
}

fn spelling(field: &str, logged: String) -> String {
    match STATUSES.iter().find(|(short, _)| *short == logged) {
        Some((_, spelt)) if field == "status" => (*spelt).to_owned(),
        _ => logged,
    }
}
