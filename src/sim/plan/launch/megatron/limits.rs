//! What Megatron does not combine, beyond the rules of a layout.

use crate::job::terms::{Dispatcher, Module, Precision, Recompute};
use crate::job::{Modules, Request};
use crate::sim::plan::launch::order::{Refusal, first_refusal};
use crate::sim::setup::Setup;

const RECOMPUTABLE: Modules = Modules::NONE
    .with(Module::CoreAttention)
    .with(Module::Norms)
    .with(Module::LatentProjection)
    .with(Module::Mlp)
    .with(Module::Experts)
    .with(Module::ExpertActivation)
    .with(Module::SharedExperts);
const OFFLOADABLE: Modules = Modules::NONE
    .with(Module::CoreAttention)
    .with(Module::Norms)
    .with(Module::QkvProjection)
    .with(Module::OutputProjection)
    .with(Module::ExpertInput)
    .with(Module::ExpertActivation);
const INSIDE_EXPERTS: Modules = Modules::NONE
    .with(Module::ExpertInput)
    .with(Module::ExpertActivation);

/// The bytes of Adam's state, with the types of its copy of the weights and of its moments.
const STATE_TYPES: [(f64, [&str; 2]); 4] = [
    (12.0, ["fp32", "fp32"]),
    (8.0, ["fp32", "bf16"]),
    (6.0, ["fp16", "bf16"]),
    (4.0, ["fp16", "fp8"]),
];

pub fn adapt(setup: &mut Setup, request: &Request) {
    let techniques = &mut setup.techniques;
    if request.tp_overlap.is_none() && !setup.sequence_parallel {
        techniques.tp_overlap = false;
    }
    if request.gather_overlap.is_none() && !(setup.distributed_optimizer && techniques.dp_overlap) {
        techniques.gather_overlap = false;
    }
    if request.dispatcher.is_none() && techniques.capacity_factor.is_some() {
        techniques.dispatcher = Dispatcher::AllToAll;
    }
    if request.ep_overlap.is_none() && techniques.dispatcher == Dispatcher::AllGather {
        techniques.ep_overlap = Some(false);
    }
    if request.graphs.is_none() && (techniques.dropout || techniques.offload_activations > 0.0) {
        techniques.graphs = false;
    }
}

pub fn uses_fsdp(setup: &Setup) -> bool {
    setup.gradient_shards().shared > 1
}

/// The groups of ranks that each hold all the weights between them.
pub fn fsdp_groups(setup: &Setup) -> u32 {
    setup.replicas() / setup.gradient_shards().shared
}

pub fn overlaps_dispatch(setup: &Setup) -> bool {
    setup.layout.ep > 1 && setup.overlaps_dispatch()
}

/// The recomputed modules that the model has. Megatron refuses the names of the others.
pub fn recomputed_modules(setup: &Setup) -> Modules {
    let modules = setup.recomputed_modules().iter();
    modules.filter(|&module| setup.model.has(module)).collect()
}

/// `None` if whole layers are offloaded, or nothing is.
pub fn offloaded_modules(setup: &Setup) -> Option<Modules> {
    let modules = setup.techniques.offload_modules?;
    if modules.is_empty() || setup.techniques.offload_activations == 0.0 {
        return None;
    }
    Some(modules)
}

pub fn offloaded_layers(setup: &Setup) -> u32 {
    if setup.techniques.offload_modules.is_some() {
        return 0;
    }
    (setup.techniques.offload_activations * f64::from(setup.model.layers)).ceil() as u32
}

/// The types of the optimizer's copy of the weights, and of its moments.
pub fn state_types(setup: &Setup) -> Option<[&'static str; 2]> {
    let mut known = STATE_TYPES.into_iter();
    let found = known.find(|(bytes, _)| *bytes == setup.optimizer_bytes);
    found.map(|(_, types)| types)
}

pub fn needs_precision_aware_optimizer(setup: &Setup) -> bool {
    setup.optimizer_bytes < STATE_TYPES[0].0 || setup.techniques.offload_optimizer > 0.0
}

pub fn refusal(setup: &Setup) -> Option<Refusal> {
    of_splitting(setup)
        .or_else(|| of_optimizer(setup))
        .or_else(|| of_experts(setup))
        .or_else(|| of_recompute(setup))
        .or_else(|| of_offloading(setup))
}

fn of_splitting(setup: &Setup) -> Option<Refusal> {
    let (model, layout, techniques) = (&setup.model, setup.layout, &setup.techniques);
    let (tp, cp) = (layout.tp, layout.cp);
    first_refusal([
        (
            setup.precision == Precision::Int8,
            "Megatron does not train in int8",
        ),
        (
            !model.ffn.is_multiple_of(tp) || !model.shared_width().is_multiple_of(tp),
            "Megatron needs tp to divide the MLP's width",
        ),
        (
            setup.sequence_parallel && !setup.seq.is_multiple_of(tp * cp),
            "Megatron's sequence parallelism needs tp x cp to divide the sequence length",
        ),
        (
            tp > 1 && techniques.tp_overlap && !setup.sequence_parallel,
            "Megatron overlaps tensor-parallel traffic only with sequence parallelism",
        ),
        (
            cp > 1 && model.sliding_window > 0 && !model.kv_heads.is_multiple_of(tp * cp),
            "with a sliding window, Megatron needs tp x cp to divide the key-value heads",
        ),
        (
            cp > 1 && !setup.flash_attention,
            "Megatron's context parallelism needs fused attention",
        ),
        (
            layout.pp == 2 && layout.vp > 1 && !techniques.pp_overlap,
            "Megatron interleaves two stages only if their transfers overlap",
        ),
    ])
}

fn of_optimizer(setup: &Setup) -> Option<Refusal> {
    let techniques = &setup.techniques;
    let is_distributed = setup.distributed_optimizer || uses_fsdp(setup);
    let expert_replicas = setup.replica_groups().experts;
    first_refusal([
        (
            techniques.gather_overlap && !(is_distributed && techniques.dp_overlap),
            "Megatron overlaps gathers only with a distributed optimizer and overlapped gradients",
        ),
        (
            state_types(setup).is_none(),
            "Megatron's optimizer keeps 4, 6, 8 or 12 bytes for each parameter",
        ),
        (
            needs_precision_aware_optimizer(setup) && !is_distributed,
            "Megatron narrows or offloads only a distributed optimizer",
        ),
        (
            uses_fsdp(setup) && !expert_replicas.is_multiple_of(fsdp_groups(setup)),
            "Megatron needs every group of FSDP shards to hold all experts",
        ),
    ])
}

fn of_experts(setup: &Setup) -> Option<Refusal> {
    let (layout, techniques) = (setup.layout, &setup.techniques);
    let overlaps = overlaps_dispatch(setup);
    let is_padded = layout.ep > 1 && techniques.capacity_factor.is_some();
    first_refusal([
        (
            layout.etp > 1 && setup.model.biases,
            "Megatron does not split experts that have biases",
        ),
        (
            is_padded && techniques.dispatcher == Dispatcher::DeepEp,
            "DeepEP does not pad experts to a capacity",
        ),
        (
            overlaps && layout.pp > 1 && layout.vp == 1,
            "Megatron overlaps the dispatch in a pipeline only if it is interleaved",
        ),
        (
            overlaps && techniques.dispatcher == Dispatcher::AllGather,
            "Megatron does not overlap the allgather dispatcher",
        ),
        (
            overlaps && setup.recomputed_modules().contains(Module::Experts),
            "Megatron does not overlap the dispatch of experts that it recomputes",
        ),
        (
            overlaps && layout.recompute == Recompute::Full && techniques.dropout,
            "Megatron does not overlap the dispatch under full recompute with dropout",
        ),
    ])
}

fn of_recompute(setup: &Setup) -> Option<Refusal> {
    let (layout, techniques) = (setup.layout, &setup.techniques);
    if layout.recompute == Recompute::None {
        return None;
    }
    let modules = recomputed_modules(setup);
    let is_selective = layout.recompute == Recompute::Selective;
    first_refusal([
        (
            is_selective && modules.is_empty(),
            "the model has none of the modules that are to be recomputed",
        ),
        (
            !is_within(modules, RECOMPUTABLE),
            "Megatron recomputes only core_attn, layernorm, mla_up_proj, mlp, moe, moe_act and \
             shared_experts",
        ),
        (
            modules.contains(Module::ExpertActivation) && !techniques.grouped_matmul,
            "Megatron recomputes moe_act only with grouped matmuls",
        ),
        (
            is_selective && techniques.dropout && setup.uses_graphs(),
            "Megatron does not capture recomputed dropout in a graph",
        ),
        (
            !layout
                .recompute_layers
                .unwrap_or(0)
                .is_multiple_of(layout.vp),
            "Megatron recomputes the same number of layers in every chunk",
        ),
    ])
}

fn of_offloading(setup: &Setup) -> Option<Refusal> {
    if setup.techniques.offload_activations == 0.0 {
        return None;
    }
    let modules = offloaded_modules(setup).unwrap_or_default();
    let (layers, layout) = (offloaded_layers(setup), setup.layout);
    let repeats_experts = setup.recomputed_modules().contains(Module::Experts);
    first_refusal([
        (
            setup.uses_graphs(),
            "Megatron's graphs need further settings to offload activations",
        ),
        (
            layers > 0 && (layout.pp > 1 || layout.recompute != Recompute::None),
            "Megatron offloads whole layers only without a pipeline and without recompute",
        ),
        (
            layers >= setup.model.layers,
            "Megatron cannot offload the activations of every layer",
        ),
        (
            !is_within(modules, OFFLOADABLE),
            "Megatron offloads only core_attn, layernorm, qkv_proj, attn_proj, expert_fc1 and \
             moe_act",
        ),
        (
            modules.contains(Module::OutputProjection) && !modules.contains(Module::CoreAttention),
            "Megatron offloads attn_proj only together with core_attn",
        ),
        (
            repeats_experts && modules.overlaps(INSIDE_EXPERTS),
            "Megatron does not offload from experts that it recomputes",
        ),
    ])
}

fn is_within(modules: Modules, allowed: Modules) -> bool {
    modules.iter().all(|module| allowed.contains(module))
}
