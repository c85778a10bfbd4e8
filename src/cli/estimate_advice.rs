//! The errors of `estimate`, `plan` and `calibrate`, with the flags that would mend them.

use anyhow::anyhow;

use super::estimate_inputs::flag;
use crate::forecast::{Error, OpenInput};
use crate::job::{Input, specs};
use crate::sim::{self, plan};
use crate::text;

/// Words an error with the flags that would mend it.
pub fn advise(error: Error) -> anyhow::Error {
    match error {
        Error::Simulator(cause) => advise_on_simulator(cause),
        Error::Plan(cause) => advise_on_plan(cause),
        Error::Configured {
            paths,
            source,
            warnings,
        } => {
            let cause = advise_on_simulator(*source);
            let mut message = format!("with {}: {cause:#}", text::list(&paths, "and"));
            for warning in warnings {
                let place = warning.location().unwrap_or_default();
                message += &format!("; {place}: {}", warning.message);
            }
            anyhow!(message)
        }
        Error::MeasuredRun { path, source } => {
            advise_on_simulator(*source).context(format!("the run in {path}"))
        }
        Error::Open(inputs) => anyhow!(
            "the config does not resolve every value; give {}",
            OpenInput::explain(&inputs, flag)
        ),
        Error::NoStepTime { .. } => anyhow!("{error}; `rcp-check inspect` tells why"),
        Error::UnsizedRun { input, .. } => anyhow!("{error}; give --measured-with {input}=N"),
        other => other.into(),
    }
}

fn advise_on_plan(error: plan::Error) -> anyhow::Error {
    let advice = match error {
        plan::Error::Simulator(cause) => return advise_on_simulator(cause),
        plan::Error::MeasuredTime => "pass the run to `calibrate`, and plan with --profile",
        plan::Error::StrayPrice { .. } => "correct --price",
        plan::Error::NoMachine => "give --count, or --target-minutes",
        plan::Error::NoLength => "give --benchmark or --tokens with --target-minutes",
        plan::Error::NoBatchSize => "give --gbs",
        _ => return error.into(),
    };
    anyhow!("{error}; {advice}")
}

/// Adds to an error of the simulator, however it is wrapped, the flags that would mend it.
pub fn advise_on_simulator(error: impl Into<anyhow::Error>) -> anyhow::Error {
    let error = error.into();
    let cause = error
        .chain()
        .find_map(|cause| cause.downcast_ref::<sim::Error>());
    match cause.and_then(advice) {
        Some(advice) => anyhow!("{error:#}; {advice}"),
        None => error,
    }
}

/// What to type so that the simulator can answer.
fn advice(error: &sim::Error) -> Option<String> {
    let advice = match error {
        sim::Error::MissingInput(Input::Accelerator) => {
            "give --accelerator (`estimate --list` shows them)"
        }
        sim::Error::MissingInput(Input::Gbs) => {
            "give --gbs, the global batch size; `rcp-check plan` searches for a benchmark's best"
        }
        sim::Error::MissingInput(Input::Count) => "give --count, the number of accelerators",
        sim::Error::MissingInput(Input::Seq) => "give --seq, the sequence length",
        sim::Error::MissingInput(input) => return Some(format!("give {}", flag(*input))),
        sim::Error::At { cause, .. } => return advice(cause),
        sim::Error::NoModel => {
            "give --benchmark, --model, or a shape with --layers, --hidden, --ffn, --heads and \
             --vocab"
        }
        sim::Error::NotModelled(_) => "give a measured --step-seconds",
        sim::Error::NoLength => "give --benchmark or --tokens with --step-seconds",
        sim::Error::NoEpoch(_) => "give --epoch-samples",
        sim::Error::UnstatedLayout(_) | sim::Error::NoLayout { .. } => {
            "state the layout that the run had, with --tp, --pp, --cp, --fsdp and --mbs"
        }
        sim::Error::Data(cause) if cause.is::<specs::UnknownName>() => {
            "`estimate --list` shows them, and --specs adds others"
        }
        _ => return None,
    };
    Some(advice.to_owned())
}
