//! The flags of the precision, and of what saves time or memory.

use super::limits;
use crate::job::terms::{Dispatcher, Module, Precision, Recompute, Routing, Stack};
use crate::sim::plan::launch::arguments::Arguments;
use crate::sim::plan::launch::order::DROPOUT_RATE;
use crate::sim::setup::Setup;

pub fn add(setup: &Setup, flags: &mut Arguments) {
    add_precision(setup, flags);
    add_optimizer_state(setup, flags);
    add_overlaps(setup, flags);
    add_recompute(setup, flags);
    add_offloading(setup, flags);
    if setup.model.experts > 0 {
        add_dispatch(setup, flags);
    }
    if setup.uses_graphs() {
        add_graphs(setup, flags);
    }
    flags.switch("cross-entropy-loss-fusion", setup.fused_loss);
    if !setup.flash_attention {
        flags.value("attention-backend", "unfused");
    }
    let rate = if setup.techniques.dropout {
        DROPOUT_RATE
    } else {
        0.0
    };
    flags.value("hidden-dropout", rate);
    flags.value("attention-dropout", rate);
}

fn add_precision(setup: &Setup, flags: &mut Arguments) {
    let has_narrow_gradients = setup.gradient_bytes <= 2.0;
    if setup.precision == Precision::Fp16 {
        flags.on("fp16");
        flags.switch("accumulate-allreduce-grads-in-fp32", !has_narrow_gradients);
    } else {
        flags.on("bf16");
        flags.switch("grad-reduce-in-bf16", has_narrow_gradients);
    }
    let gathers_narrow = setup.stack != Stack::Stock
        && (setup.distributed_optimizer || limits::uses_fsdp(setup))
        && setup.techniques.offload_optimizer == 0.0;
    match setup.precision {
        Precision::Fp16 | Precision::Bf16 | Precision::Int8 => {}
        Precision::Fp8 => {
            flags.value("fp8-format", "hybrid");
            // The default, delayed scaling, excludes most kinds of recompute.
            flags.value("fp8-recipe", "tensorwise");
            flags.switch("fp8-param-gather", gathers_narrow);
        }
        Precision::Mxfp8 => {
            flags.value("fp8-format", "e4m3");
            flags.value("fp8-recipe", "mxfp8");
            flags.switch("fp8-param-gather", gathers_narrow);
        }
        Precision::Fp4 => {
            flags.value("fp4-format", "e2m1");
            flags.switch("fp4-param-gather", gathers_narrow);
        }
    }
}

fn add_optimizer_state(setup: &Setup, flags: &mut Arguments) {
    if limits::needs_precision_aware_optimizer(setup)
        && let Some([weights, moments]) = limits::state_types(setup)
    {
        flags.on("use-precision-aware-optimizer");
        flags.value("main-params-dtype", weights);
        flags.value("exp-avg-dtype", moments);
        flags.value("exp-avg-sq-dtype", moments);
    }
    let offloaded = setup.techniques.offload_optimizer;
    if offloaded > 0.0 {
        flags.on("optimizer-cpu-offload");
        flags.value("optimizer-offload-fraction", offloaded);
    }
}

fn add_overlaps(setup: &Setup, flags: &mut Arguments) {
    let (layout, techniques) = (setup.layout, &setup.techniques);
    flags.switch("tp-comm-overlap", techniques.tp_overlap && layout.tp > 1);
    flags.switch("overlap-grad-reduce", techniques.dp_overlap);
    flags.switch("overlap-param-gather", techniques.gather_overlap);
    if layout.vp > 1 && !techniques.pp_overlap {
        flags.on("no-overlap-p2p-communication");
    }
}

fn add_recompute(setup: &Setup, flags: &mut Arguments) {
    let layout = setup.layout;
    if layout.recompute != Recompute::None {
        flags.value("recompute-granularity", layout.recompute);
    }
    match (layout.recompute, layout.recompute_layers) {
        (Recompute::None, _) => {}
        (Recompute::Selective, _) => {
            let modules = limits::recomputed_modules(setup).iter();
            let names: Vec<&str> = modules.map(Module::name).collect();
            flags.value("recompute-modules", names.join(" "));
        }
        (Recompute::Full, None) => {
            flags.value("recompute-method", "uniform");
            flags.value("recompute-num-layers", 1);
        }
        (Recompute::Full, Some(layers)) => {
            flags.value("recompute-method", "block");
            // Megatron counts the layers of each chunk.
            flags.value("recompute-num-layers", layers / layout.vp);
        }
    }
}

fn add_offloading(setup: &Setup, flags: &mut Arguments) {
    let layers = limits::offloaded_layers(setup);
    flags.size("cpu-offloading-num-layers", layers, 0);
    if let Some(modules) = limits::offloaded_modules(setup) {
        let names: Vec<&str> = modules.iter().map(offloaded_name).collect();
        flags.on("fine-grained-activation-offloading");
        flags.value("offload-modules", names.join(" "));
        let share = setup.techniques.offload_activations;
        flags.value("activation-offload-fraction", share);
    }
}

fn offloaded_name(module: Module) -> &'static str {
    match module {
        Module::Norms => "attn_norm mlp_norm",
        Module::QkvProjection => "qkv_linear",
        other => other.name(),
    }
}

fn add_dispatch(setup: &Setup, flags: &mut Arguments) {
    let techniques = &setup.techniques;
    match dispatcher(setup) {
        plain @ (Dispatcher::AllToAll | Dispatcher::AllGather) => {
            flags.value("moe-token-dispatcher-type", plain);
        }
        flexible @ (Dispatcher::DeepEp | Dispatcher::HybridEp) => {
            flags.value("moe-token-dispatcher-type", "flex");
            flags.value("moe-flex-dispatcher-backend", flexible);
        }
    }
    flags.switch("moe-grouped-gemm", techniques.grouped_matmul);
    flags.switch("no-moe-grouped-gemm", !techniques.grouped_matmul);
    flags.switch("moe-permute-fusion", setup.stack != Stack::Stock);
    let overlaps = limits::overlaps_dispatch(setup);
    flags.switch("overlap-moe-expert-parallel-comm", overlaps);
    let is_forced = techniques.routing == Routing::Balanced;
    flags.switch("moe-router-force-load-balancing", is_forced);
    if let Some(factor) = techniques.capacity_factor {
        flags.value("moe-expert-capacity-factor", factor);
        flags.on("moe-pad-expert-input-to-capacity");
    }
}

/// The flexible dispatchers need a group of several ranks.
fn dispatcher(setup: &Setup) -> Dispatcher {
    if setup.layout.ep > 1 {
        setup.techniques.dispatcher
    } else {
        Dispatcher::AllToAll
    }
}

fn add_graphs(setup: &Setup, flags: &mut Arguments) {
    if setup.model.experts == 0 {
        flags.value("cuda-graph-impl", "full_iteration");
        // The check reads the loss on the host, which a graph cannot do.
        flags.on("no-check-for-nan-in-loss-and-grad");
        return;
    }
    // The experts' shapes change with every batch, so only what comes before them is captured.
    flags.value("cuda-graph-impl", "transformer_engine");
    if setup.recomputed_modules().contains(Module::Experts) {
        flags.value("cuda-graph-modules", "attn");
    } else if dispatcher(setup) == Dispatcher::AllGather {
        flags.value("cuda-graph-modules", "attn moe_router");
    } else {
        flags.value("cuda-graph-modules", "attn moe_router moe_preprocess");
    }
}
