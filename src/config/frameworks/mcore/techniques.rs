//! What Megatron Core does to save time or memory: overlaps, graphs, offloading and dropout.

use super::modules;
use crate::config::key::Fact;
use crate::config::reader::Reader;
use crate::job::Input;

const GRAPH_KINDS: [&str; 4] = ["none", "local", "transformer_engine", "full_iteration"];

/// Any one of an input's names turns it on.
const SWITCHES: [(Input, &[&str]); 6] = [
    (
        Input::DpOverlap,
        &["overlap_grad_reduce", "overlap_grad_sync"],
    ),
    (
        Input::GatherOverlap,
        &["overlap_param_gather", "overlap_param_sync"],
    ),
    (Input::TpOverlap, &["tp_comm_overlap", "ub_tp_comm_overlap"]),
    (
        Input::PpOverlap,
        &["overlap_p2p_comm", "overlap_p2p_communication"],
    ),
    (
        Input::Fp8Attention,
        &["fp8_dot_product_attention", "fp8_dpa"],
    ),
    (
        Input::Graphs,
        &[
            "enable_cuda_graph",
            "external_cuda_graph",
            "layer_cuda_graph",
            "mcore_cuda_graph",
            "full_cuda_graph",
        ],
    ),
];

const ATTENTION_BACKENDS: [&str; 5] = ["auto", "flash", "fused", "unfused", "local"];

pub fn read(reader: &mut Reader<'_>) {
    for (input, names) in SWITCHES {
        reader.copy_any_switch(input, names);
    }
    reader.default(
        Fact::OverlapShowsTuning,
        true,
        "Megatron Core's overlaps are opt-in",
    );
    let graphs = ["cuda_graph_impl", "cuda_graph_implementation"];
    if let Some(kind) = reader.word(Input::Graphs, &graphs)
        && !reader.is(Input::Graphs, true)
    {
        reader.set(Input::Graphs, kind.value != "none", &kind);
        if !GRAPH_KINDS.contains(&kind.value.as_str()) {
            reader.tell_unknown_value(&kind);
        }
    }
    reader.copy_switch(Input::FusedLoss, &["cross_entropy_loss_fusion"]);
    let backend = ["attention_backend", "attention_backend._name_"];
    if let Some(backend) = reader.choice(Input::FlashAttention, &backend, &ATTENTION_BACKENDS)
        && matches!(backend.value, "unfused" | "local")
    {
        reader.set(Input::FlashAttention, false, &backend);
    }
    for name in ["hidden_dropout", "attention_dropout"] {
        if let Some(rate) = reader.decimal(Input::Dropout, &[name])
            && !reader.is(Input::Dropout, true)
        {
            reader.set(Input::Dropout, rate.value > 0.0, &rate);
        }
    }
    read_offloaded_optimizer(reader);
    read_offloaded_layers(reader);
    read_offloaded_modules(reader);
}

/// What a config does not turn on is off.
pub fn default_to_off(reader: &mut Reader<'_>) {
    for input in [
        Input::DpOverlap,
        Input::GatherOverlap,
        Input::TpOverlap,
        Input::Graphs,
    ] {
        reader.default(input, false, "off");
    }
}

fn read_offloaded_optimizer(reader: &mut Reader<'_>) {
    let input = Input::OffloadOptimizer;
    if let Some(switch) = reader.on(input, &["optimizer_cpu_offload", "cpu_optimizer"]) {
        reader.copy_share(input, "optimizer_offload_fraction", &switch);
    }
}

/// On the command line there is no switch: the number of layers turns it on.
fn read_offloaded_layers(reader: &mut Reader<'_>) {
    let switch = reader.switch(Input::OffloadActivations, &["cpu_offloading"]);
    let is_on = switch
        .as_ref()
        .map_or(reader.has_flags(), |switch| switch.value);
    let activations = reader.peek_switch(&["cpu_offloading_activations"]);
    if !is_on || activations.is_some_and(|offloads| !offloads.value) {
        return;
    }
    let name = "cpu_offloading_num_layers";
    match (reader.whole(Input::OffloadActivations, &[name]), switch) {
        (Some(layers), _) => reader.set(Fact::OffloadedLayers, layers.value, &layers),
        (None, Some(switch)) if !reader.tells(Fact::OffloadedLayers) => {
            let why = format!("{} is on, but not said for how many layers", switch.name);
            reader.unresolved(Input::OffloadActivations, Some(&switch.place), why);
        }
        (None, _) => {}
    }
}

fn read_offloaded_modules(reader: &mut Reader<'_>) {
    let input = Input::OffloadActivations;
    if reader
        .on(input, &["fine_grained_activation_offloading"])
        .is_none()
    {
        return;
    }
    if let Some(modules) = modules::read(reader, Input::OffloadModules, "offload_modules") {
        reader.set(Input::OffloadModules, modules.value, &modules);
        reader.copy_share(input, "activation_offload_fraction", &modules);
    }
}
