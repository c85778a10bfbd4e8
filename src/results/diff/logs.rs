//! What differs between two runs.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::change::{DiffEntries, Difference};
use super::gap::{Gap, Spending};
use crate::catalog::{BATCH_SIZE_KEY, Catalog, Unit};
use crate::files;
use crate::inspect::{Inspection, State};
use crate::results::conventions::Conventions;
use crate::results::figures;

pub fn of_logs(
    old: &Inspection,
    new: &Inspection,
    catalog: &Catalog,
) -> Result<Difference, files::Error> {
    let conventions = Conventions::load(catalog)?;
    let mut changes = DiffEntries::at(&new.path);
    changes.compare("benchmark", &old.benchmark, &new.benchmark);
    changes.compare("division", &old.division, &new.division);
    changes.compare("framework", old.framework, new.framework);
    changes.compare("state", old.state, new.state);
    changes.compare("accelerators", old.accelerators, new.accelerators);
    changes.compare("minutes", minutes(old), minutes(new));
    changes.compare("converged_at", old.converged_at, new.converged_at);
    changes.compare("step_seconds", old.step_seconds, new.step_seconds);
    changes.compare("epoch_seconds", old.epoch_seconds, new.epoch_seconds);
    changes.compare("eval_seconds", old.eval_seconds, new.eval_seconds);
    changes.compare("evaluations", evaluation_count(old), evaluation_count(new));
    changes.compare_all("", &settings(old), &settings(new));
    let is_comparable = benchmark(old, &conventions) == benchmark(new, &conventions);
    Ok(Difference {
        old: old.path.clone(),
        new: new.path.clone(),
        changes: changes.found,
        unchanged: None,
        gap_seconds: if is_comparable { gap(old, new) } else { None },
    })
}

fn benchmark<'a>(run: &'a Inspection, conventions: &'a Conventions) -> Option<&'a str> {
    let name = run.benchmark.as_deref()?;
    let round = run.ruleset.as_ref().and_then(|round| round.parse().ok());
    Some(round.map_or(name, |round| conventions.latest_name(name, round)))
}

fn minutes(run: &Inspection) -> Option<f64> {
    Some(run.seconds_spent.as_ref()?.total / 60.0)
}

/// An evaluation may log several metrics.
fn evaluation_count(run: &Inspection) -> usize {
    let positions = run.evaluations.iter().map(|point| point.at.to_bits());
    BTreeSet::from_iter(positions).len()
}

/// A number is compared as one, so that `1e-4` equals `0.0001`.
fn settings(run: &Inspection) -> BTreeMap<String, Value> {
    let mut settings = BTreeMap::new();
    for setting in &run.hyperparameters {
        let value = match setting.value.parse() {
            // A seed is a name, and has no size to compare.
            Ok(number) if setting.name != "seed" => Value::Number(number),
            _ => json!(setting.value),
        };
        settings.insert(setting.name.clone(), value);
    }
    settings.insert(BATCH_SIZE_KEY.to_owned(), json!(run.batch_size));
    settings
}

fn gap(old: &Inspection, new: &Inspection) -> Option<Gap> {
    let (old, old_unit) = spending(old)?;
    let (new, new_unit) = spending(new)?;
    if old_unit != new_unit {
        return None;
    }
    Some(Gap::between(old, new))
}

fn spending(run: &Inspection) -> Option<(Spending, Unit)> {
    if run.state != State::Converged {
        return None;
    }
    let (work, unit) = figures::work(run.converged_at, run.unit, run.batch_size)?;
    let spent = run.seconds_spent.as_ref()?;
    let spending = Spending {
        work,
        total: spent.total,
        training: spent.training,
        evaluation: spent.evaluation,
    };
    Some((spending, unit))
}
