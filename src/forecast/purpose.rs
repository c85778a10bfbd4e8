//! Which inputs a question takes from configs and logs.

use crate::job::{Group, Input, Request};

/// What a plan searches, and so takes only from the caller, as it does all techniques.
const SEARCHED: [Input; 12] = [
    Input::Mbs,
    Input::Tp,
    Input::Pp,
    Input::Vp,
    Input::Cp,
    Input::Ep,
    Input::Etp,
    Input::Fsdp,
    Input::Recompute,
    Input::RecomputeLayers,
    Input::LayersPerStage,
    Input::SequenceParallel,
];

/// What the inputs are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The job as it is described.
    Estimate,
    /// The files give the model and the machine. The layout, and a benchmark's batch size, are
    /// left to the search.
    Plan,
    /// As a plan, over counts that the caller chooses.
    Scaling,
}

/// What decides whether a file's value of an input is taken.
#[derive(Clone, Copy)]
pub struct FileFilter<'a> {
    pub purpose: Purpose,
    /// The caller's own inputs.
    pub inputs: &'a Request,
    pub has_benchmark: bool,
}

impl FileFilter<'_> {
    pub fn takes_from_files(&self, input: Input) -> bool {
        let searches = self.purpose != Purpose::Estimate;
        match input {
            Input::Tokens => !self.has_benchmark,
            Input::Count => self.purpose != Purpose::Scaling,
            Input::Gbs => !(searches && self.has_benchmark),
            // Adapters say how a model is trained, whichever model it is.
            Input::LoraRank => true,
            _ if SEARCHED.contains(&input) || input.group() == Group::Techniques => !searches,
            _ if input.group() == Group::Shape => self.inputs.model.is_none(),
            _ => true,
        }
    }
}

/// `inputs`, and where they are silent those of a `measured` run.
pub fn like_measured(inputs: &Request, measured: &Request, purpose: Purpose) -> Request {
    let has_benchmark = inputs.benchmark.is_some() || measured.benchmark.is_some();
    let filter = FileFilter {
        purpose,
        inputs,
        has_benchmark,
    };
    let is_other_model = match (&inputs.benchmark, &measured.benchmark) {
        (Some(asked), Some(measured)) => asked != measured,
        _ => false,
    };
    let mut inherited = measured.clone();
    for &input in Input::ALL {
        let belongs_to_model = input.group() == Group::Shape || input == Input::Seq;
        if !filter.takes_from_files(input) || (is_other_model && belongs_to_model) {
            inherited.clear(input);
        }
    }
    if inputs.pp.is_some() || inputs.vp.is_some() {
        inherited.layers_per_stage = None;
    }
    inputs.clone().over(inherited)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_inherits_the_machine_of_a_measured_run_but_not_its_layout() {
        let measured = Request {
            count: Some(16),
            tp: Some(2),
            ..Request::default()
        };
        let planned = like_measured(&Request::default(), &measured, Purpose::Plan);
        assert_eq!((planned.count, planned.tp), (Some(16), None));
        assert_eq!(
            like_measured(&Request::default(), &measured, Purpose::Estimate),
            measured
        );
    }
}
