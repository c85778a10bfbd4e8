//! What runs must share to make one result.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use logging_parsers::Value;

use crate::catalog::BATCH_SIZE_KEY;
use crate::log::{self, BENCHMARK_KEY, DIVISION_KEY, PARALLELISM_KEYS, PRECISION_KEYS, Run};
use crate::text;

const PLATFORM_KEY: &str = "submission_platform";
/// Stands for the `SYSTEM` of a log that lies in `results/SYSTEM/BENCHMARK/`.
const FOLDER_KEY: &str = "system folder";
const MACHINE_KEYS: [&str; 3] = [PLATFORM_KEY, "number_of_nodes", "accelerators_per_node"];
const SETTING_KEYS: [&str; 4] = [
    BENCHMARK_KEY,
    DIVISION_KEY,
    "local_batch_size",
    "d_batch_size",
];

/// Logged values by key, in a form that can be compared.
pub type LoggedValues = BTreeMap<String, String>;

#[derive(Clone, Debug, Default)]
pub struct RunSetup {
    /// What was trained, and how.
    pub settings: LoggedValues,
    /// What the log says of where it ran.
    pub machine: LoggedValues,
}

impl RunSetup {
    pub fn of(run: &Run) -> Self {
        let mut setup = Self::default();
        for (key, value) in run.settings.iter() {
            let values = if MACHINE_KEYS.contains(&key) {
                &mut setup.machine
            } else if is_setting(key) {
                &mut setup.settings
            } else {
                continue;
            };
            values.insert(key.to_owned(), comparable(&value.parse()));
        }
        if let Some(size) = run.batch_size {
            let key = BATCH_SIZE_KEY.to_owned();
            setup.settings.insert(key, size.to_string());
        }
        if let Some(system) = system_folder(run) {
            setup.machine.insert(FOLDER_KEY.to_owned(), system);
        }
        setup
    }

    pub fn platform(&self) -> Option<&String> {
        self.machine.get(PLATFORM_KEY)
    }
}

/// A key that only one side has is no difference: a run may die before it logs all.
pub fn agree(one: &LoggedValues, other: &LoggedValues) -> bool {
    one.iter()
        .all(|(key, value)| other.get(key).is_none_or(|other| other == value))
}

/// The keys that have more than one value among `all`.
pub fn differing_keys<'a>(all: impl IntoIterator<Item = &'a LoggedValues>) -> BTreeSet<&'a str> {
    let mut first = BTreeMap::new();
    let mut differing = BTreeSet::new();
    for (key, value) in all.into_iter().flatten() {
        if *first.entry(key).or_insert(value) != value {
            differing.insert(key.as_str());
        }
    }
    differing
}

fn is_setting(key: &str) -> bool {
    log::is_hyperparameter(key)
        || SETTING_KEYS.contains(&key)
        || PRECISION_KEYS.contains(&key)
        || PARALLELISM_KEYS.contains(&key)
}

/// Fractions count to six digits, since frameworks log them in single or double precision.
fn comparable(value: &Value) -> String {
    match value.to_number() {
        Some(number) if number.fract() == 0.0 => text::exact(number),
        Some(number) => text::exact(format!("{number:.5e}").parse().unwrap_or(number)),
        None => match value.as_text() {
            Some(written) => written.to_owned(),
            None => value.to_string(),
        },
    }
}

fn system_folder(run: &Run) -> Option<String> {
    let mut folders = run.path.ancestors().skip(1).filter_map(Path::file_name);
    let (benchmark, system, results) = (folders.next()?, folders.next()?, folders.next()?);
    if results == "results" && benchmark == run.benchmark.as_deref()? {
        Some(system.to_string_lossy().into_owned())
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_the_same_however_it_is_logged() {
        let single = Value::Float(f64::from(0.0004_f32));
        for same in [Value::Float(0.0004), Value::Text("4e-4".to_owned())] {
            assert_eq!(comparable(&single), comparable(&same));
        }
        assert_ne!(comparable(&single), comparable(&Value::Float(0.00041)));
        let steps = [1_200_000, 1_200_001].map(|steps| comparable(&Value::Int(steps)));
        assert_ne!(steps[0], steps[1]);
    }
}
