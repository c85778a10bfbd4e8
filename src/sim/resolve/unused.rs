//! Finds the inputs that the caller states and that the job has no use for.

use super::shape;
use crate::finding::Finding;
use crate::job::model::Model;
use crate::job::terms::{Module, Recompute};
use crate::job::{self, Input, Request, Value};
use crate::sim::caveats::INPUT_UNUSED;
use crate::sim::error::Error;
use crate::sim::simulator::Simulator;
use crate::text;

const OF_EXPERTS: &[Input] = &[
    Input::TopK,
    Input::ExpertFfn,
    Input::SharedExperts,
    Input::SharedExpertFfn,
    Input::DenseLayers,
    Input::Dispatcher,
    Input::GroupedMatmul,
    Input::CapacityFactor,
    Input::Routing,
    Input::EpOverlap,
];
const OF_LATENT_ATTENTION: &[Input] = &[
    Input::QLoraRank,
    Input::QkNopeDim,
    Input::QkRopeDim,
    Input::VHeadDim,
];
const OF_PLAIN_ATTENTION: &[Input] = &[Input::KvHeads, Input::HeadDim];
const OF_BENCHMARKS: &[Input] = &[Input::Ruleset, Input::EvalSeconds, Input::EpochSamples];

/// Inputs without effect, and the reason.
type Idle = (&'static [Input], &'static str);

impl Simulator<'_> {
    /// Holds what the caller `stated` against the whole `request`. What a config states is exempt:
    /// configs are full of defaults, and the caller may have cut their model down.
    pub fn unused_inputs(
        &self,
        stated: &Request,
        request: &Request,
    ) -> Result<Vec<Finding>, Error> {
        let target = self.target(request)?;
        let workload = target.as_ref().map(|target| &target.workload);
        let mut idle = idle_in_request(request);
        let mut findings = Vec::new();
        // A request without a model may be sound, and if it is not, resolving it says why.
        if let Ok((_, model)) = shape::model(&self.specs, request, workload) {
            refuse_surplus_layers(stated, &model)?;
            idle.extend(idle_in_model(&model));
            findings.extend(absent_modules(stated, &model));
        }
        for (inputs, reason) in idle {
            let mut unused = inputs.to_vec();
            unused.retain(|&input| is_on(stated, input));
            if !unused.is_empty() {
                let unused = text::list(unused, "and");
                let message = format!("the estimate ignores {unused}, because {reason}");
                findings.push(INPUT_UNUSED.finding(message));
            }
        }
        Ok(findings)
    }
}

/// A size of 0 or a switch that is off asks for nothing.
fn is_on(stated: &Request, input: Input) -> bool {
    !matches!(
        stated.get(input),
        None | Some(Value::Size(0) | Value::Switch(false))
    )
}

fn idle_in_request(request: &Request) -> Vec<Idle> {
    let mut idle: Vec<Idle> = Vec::new();
    if request.benchmark.is_none() {
        idle.push((OF_BENCHMARKS, "no benchmark is named"));
    }
    let names_modules = request.recompute_modules.is_some_and(|set| !set.is_empty());
    if names_modules && matches!(request.recompute, Some(Recompute::None | Recompute::Full)) {
        idle.push((&[Input::RecomputeModules], "recompute is not selective"));
    }
    let shards_weights = request.fsdp.is_some_and(|ranks| ranks > 1);
    if shards_weights && request.zero.is_some_and(|stage| stage < 3) {
        idle.push((&[Input::Zero], "fsdp shards the weights, as stage 3 does"));
    }
    idle
}

fn idle_in_model(model: &Model) -> Vec<Idle> {
    let mut idle: Vec<Idle> = Vec::new();
    if model.experts == 0 {
        idle.push((OF_EXPERTS, "the model has no experts"));
    }
    if model.kv_lora_rank == 0 {
        idle.push((OF_LATENT_ATTENTION, "the model has no latent attention"));
    } else {
        idle.push((OF_PLAIN_ATTENTION, "the model has latent attention"));
    }
    if model.sliding_window == 0 {
        idle.push((&[Input::SlidingWindowLayers], "the model has no window"));
    }
    idle
}

fn refuse_surplus_layers(stated: &Request, model: &Model) -> Result<(), job::Error> {
    let counts = [
        (Input::DenseLayers, stated.dense_layers),
        (Input::SlidingWindowLayers, stated.sliding_window_layers),
        (Input::RecomputeLayers, stated.recompute_layers),
    ];
    let all = model.layers + model.mtp_layers;
    for (input, count) in counts {
        if let Some(count) = count
            && count > all
        {
            return Err(job::Error::BadValue {
                input,
                text: count.to_string(),
                expected: format!("expected at most the model's {all} layers"),
            });
        }
    }
    Ok(())
}

fn absent_modules(stated: &Request, model: &Model) -> Vec<Finding> {
    let sets = [
        (Input::RecomputeModules, stated.recompute_modules),
        (Input::OffloadModules, stated.offload_modules),
    ];
    let mut findings = Vec::new();
    for (input, set) in sets {
        let named = set.unwrap_or_default().iter();
        let absent: Vec<Module> = named.filter(|&module| !model.has(module)).collect();
        if !absent.is_empty() {
            let absent = text::list(absent.into_iter().map(Module::name), "and");
            let message = format!("{input} names {absent}, which the model does not have");
            findings.push(INPUT_UNUSED.finding(message));
        }
    }
    findings
}
