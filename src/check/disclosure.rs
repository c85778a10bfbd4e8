//! What a result discloses of how it was run.

use std::collections::BTreeMap;
use std::fmt;

use logging_parsers::{RawValue, Value};
use serde::Serialize;

use crate::log::{PARALLELISM_KEYS, PRECISION_KEYS, Run, is_hyperparameter};
use crate::stats::most_common;

/// The lowest precision in each part of the model, as logs give it from round 6.0.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Precision {
    pub linear: Option<String>,
    pub attention: Option<String>,
    pub communication: Option<String>,
}

/// How the model is spread over the accelerators, as logs give it from round 6.0.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Parallelism {
    pub tensor: Option<u64>,
    pub pipeline: Option<u64>,
    pub context: Option<u64>,
    pub expert: Option<u64>,
    pub micro_batch_size: Option<u64>,
}

impl Precision {
    /// `None` if the run logs none of it.
    pub fn of(run: &Run) -> Option<Self> {
        let [linear, attention, communication] = PRECISION_KEYS.map(|key| run.text(key));
        let logged = Self {
            linear,
            attention,
            communication,
        };
        if logged == Self::default() {
            None
        } else {
            Some(logged)
        }
    }
}

impl Parallelism {
    /// `None` if the run logs none of it.
    pub fn of(run: &Run) -> Option<Self> {
        let [tensor, pipeline, context, expert, micro_batch_size] =
            PARALLELISM_KEYS.map(|key| run.count(key));
        let logged = Self {
            tensor,
            pipeline,
            context,
            expert,
            micro_batch_size,
        };
        if logged == Self::default() {
            None
        } else {
            Some(logged)
        }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&labelled(&[
            ("linear", &self.linear),
            ("attention", &self.attention),
            ("communication", &self.communication),
        ]))
    }
}

impl fmt::Display for Parallelism {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&labelled(&[
            ("TP", &self.tensor),
            ("PP", &self.pipeline),
            ("CP", &self.context),
            ("EP", &self.expert),
            ("micro-batch", &self.micro_batch_size),
        ]))
    }
}

fn labelled<T: fmt::Display>(parts: &[(&str, &Option<T>)]) -> String {
    let mut shown = Vec::new();
    for (label, value) in parts {
        if let Some(value) = value {
            shown.push(format!("{label} {value}"));
        }
    }
    shown.join(", ")
}

/// Those that most runs have in common, all from one run so that they belong together.
pub fn hyperparameters(runs: &[&Run]) -> BTreeMap<String, serde_json::Value> {
    let mut logged: Vec<_> = runs.iter().map(|run| hyperparameters_of(run)).collect();
    // In the usual case, one run's values stand for all.
    if logged.iter().all(|set| *set == logged[0]) {
        logged.truncate(1);
    }
    let sets: Vec<_> = logged.into_iter().map(parsed).collect();
    let mut distinct = Vec::new();
    let mut places = Vec::new();
    for set in &sets {
        let known = distinct.iter().position(|other| *other == set);
        places.push(known.unwrap_or(distinct.len()));
        if known.is_none() {
            distinct.push(set);
        }
    }
    let Some(place) = most_common(places.into_iter()) else {
        return BTreeMap::new();
    };
    distinct[place]
        .iter()
        .map(|(key, value)| ((*key).to_owned(), to_json(value)))
        .collect()
}

fn hyperparameters_of(run: &Run) -> Vec<(&str, RawValue<'_>)> {
    let settings = run.settings.iter();
    settings.filter(|(key, _)| is_hyperparameter(key)).collect()
}

fn parsed<'a>(set: Vec<(&'a str, RawValue<'_>)>) -> Vec<(&'a str, Value)> {
    let set = set.into_iter();
    set.map(|(key, value)| (key, value.parse())).collect()
}

/// What JSON cannot hold, such as NaN, becomes text.
fn to_json(value: &Value) -> serde_json::Value {
    let written = value.to_string();
    match value {
        Value::Text(text) => text.as_str().into(),
        _ => serde_json::from_str(&written).unwrap_or(serde_json::Value::String(written)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::check::testing::Case;

    #[test]
    fn a_result_names_its_submitter_and_hardware() {
        let result = &Case::lora().report().results[0];
        assert_eq!(result.submitter.as_deref(), Some("ExampleOrg"));
        assert_eq!(result.accelerator.as_deref(), Some("h100-sxm"));
        assert_eq!(result.accelerator_count, Some(8));
        assert!(result.precision.is_none() && result.parallelism.is_none());
    }

    #[test]
    fn the_settings_are_those_of_most_runs() {
        let mut case = Case::lora();
        case.set("tensor_parallelism", 4);
        case.set("lowest_numerical_precision_in_linear", "fp8");
        case.run(0).set("tensor_parallelism", 2);
        case.run(0).set("opt_base_learning_rate", 0.1);
        let result = &case.report().results[0];
        assert_eq!(
            result.hyperparameters["opt_base_learning_rate"],
            json!(0.0004)
        );
        assert!(!result.hyperparameters.contains_key("seed"));
        assert_eq!(result.parallelism.as_ref().unwrap().to_string(), "TP 4");
        assert_eq!(result.precision.as_ref().unwrap().to_string(), "linear fp8");
    }
}
