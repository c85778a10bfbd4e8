//! The inputs that the caller still has to give. All are found at once.

use super::error::OpenInput;
use super::purpose::FileFilter;
use crate::config::Merged;
use crate::job::{Group, Input, Request};

/// What a measured step time still needs, when no accelerator is named.
const OF_THE_RUN_ALONE: [Input; 4] = [Input::Benchmark, Input::Gbs, Input::Seq, Input::Tokens];
const REQUIRED_SIZES: [Input; 4] = [Input::Layers, Input::Hidden, Input::Heads, Input::Vocab];

/// Whether the step is measured and the machine unknown, so that nothing is simulated.
pub fn needs_no_setup(request: &Request) -> bool {
    request.step_seconds.is_some() && request.accelerator.is_none()
}

/// The inputs that a config sets in a way that reading cannot resolve, and `request` lacks.
pub fn unresolved(merged: &Merged, filter: FileFilter<'_>, request: &Request) -> Vec<OpenInput> {
    let has_model = request.benchmark.is_some() || request.model.is_some();
    let mut open = Vec::new();
    for &input in Input::ALL {
        let is_needless = (input.group() == Group::Shape && has_model)
            || (needs_no_setup(request) && !OF_THE_RUN_ALONE.contains(&input));
        if let Some(given) = merged.given(input)
            && given.is_unresolved()
            && filter.takes_from_files(input)
            && request.get(input).is_none()
            && !is_needless
        {
            open.push(OpenInput {
                input,
                reason: format!("{}: {}", given.place(), given.reason),
            });
        }
    }
    open
}

/// Adds the inputs that an estimate needs and that no config mentions.
pub fn add_missing(open: &mut Vec<OpenInput>, request: &Request) {
    if request.step_seconds.is_some() {
        return;
    }
    let mut needed = vec![
        (Input::Accelerator, "which accelerator it runs on"),
        (Input::Count, "how many accelerators there are"),
    ];
    let has_shape = request.layers.is_some() || request.hidden.is_some();
    if request.benchmark.is_some() {
        needed.push((Input::Gbs, "the global batch size"));
    } else {
        needed.push((Input::Seq, "the sequence length"));
        if request.model.is_none() && has_shape {
            needed.extend(REQUIRED_SIZES.map(|size| (size, "this size of the model")));
        } else if !open.iter().any(|open| open.input.group() == Group::Shape) {
            needed.push((Input::Model, "which model or benchmark is trained"));
        }
    }
    // A batch size is often given for each replica, and follows once the count is known.
    if request.count.is_none() && !open.iter().any(|open| open.input == Input::Gbs) {
        needed.retain(|(input, _)| *input != Input::Gbs);
    }
    let is_model_open = open.iter().any(|open| open.input == Input::Model);
    for (input, what) in needed {
        let is_asked = open.iter().any(|open| open.input == input)
            || (is_model_open && input.group() == Group::Shape);
        if request.get(input).is_none() && !is_asked {
            open.push(OpenInput {
                input,
                reason: format!("the config does not say {what}"),
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn missing(request: &Request) -> Vec<Input> {
        let mut open = Vec::new();
        add_missing(&mut open, request);
        open.iter().map(|open| open.input).collect()
    }

    #[test]
    fn a_partial_shape_is_asked_for_its_other_sizes_and_no_shape_for_a_model() {
        use Input::{Accelerator, Count, Heads, Model, Seq, Vocab};
        assert_eq!(
            missing(&Request::default()),
            [Accelerator, Count, Seq, Model]
        );
        let partial = Request {
            layers: Some(2),
            hidden: Some(64),
            ..Request::default()
        };
        assert_eq!(missing(&partial), [Accelerator, Count, Seq, Heads, Vocab]);
    }
}
