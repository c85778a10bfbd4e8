//! MaxText's settings, by the names in its `base.yml`.

use super::arguments::Arguments;
use super::order::{DROPOUT_RATE, Launch, LaunchOrder, Refusal, first_refusal};
use crate::job::Request;
use crate::job::model::Model;
use crate::job::terms::{Module, Precision, Recompute, Routing};
use crate::sim::plan::recipe::RecipeValue;
use crate::sim::setup::Setup;

/// The sizes of parts that a model has only if its name or a setting asks for them.
const OPTIONAL_SIZES: [&str; 4] = [
    "mtp_num_layers",
    "sliding_window_size",
    "shared_experts",
    "first_num_dense_layers",
];
const HYPERPARAMETERS: [(RecipeValue, &str); 7] = [
    (RecipeValue::LearningRate, "learning_rate"),
    (RecipeValue::Beta1, "adam_b1"),
    (RecipeValue::Beta2, "adam_b2"),
    (RecipeValue::Epsilon, "adam_eps"),
    (RecipeValue::WeightDecay, "adam_weight_decay"),
    (RecipeValue::ClipNorm, "gradient_clipping_threshold"),
    (RecipeValue::BalanceLoss, "load_balance_loss_weight"),
];
/// The tensors that a custom policy can keep, each with the modules whose recompute rebuilds it.
const TENSORS: [(&str, &[Module]); 8] = [
    ("query_proj", &[Module::QkvProjection]),
    ("key_proj", &[Module::QkvProjection]),
    ("value_proj", &[Module::QkvProjection]),
    ("context", &[Module::CoreAttention]),
    ("out_proj", &[Module::OutputProjection]),
    ("mlpwi", &[Module::Mlp]),
    ("mlpwi_0", &[Module::Mlp]),
    ("mlpwi_1", &[Module::Mlp, Module::MlpUp]),
];
const EXPERT_TENSORS: [(&str, &[Module]); 2] = [
    ("moe_mlpwi_0", &[Module::Experts, Module::ExpertInput]),
    ("moe_mlpwi_1", &[Module::Experts, Module::ExpertInput]),
];

/// The axes that the batch alone is spread over, within a slice and between slices.
#[derive(Debug, PartialEq, Eq)]
struct Mesh {
    ici_data: u32,
    ici_fsdp: u32,
    dcn_data: u32,
    dcn_fsdp: u32,
}

impl Mesh {
    /// With as few slices as hold the machine, and as little sharding between them as can be.
    fn new(data: u32, fsdp: u32, least_slices: u32) -> Option<Self> {
        let groups = data * fsdp;
        let slices = (least_slices..=groups).find(|&slices| groups.is_multiple_of(slices))?;
        let dcn_data =
            (1..=slices).rfind(|&part| slices.is_multiple_of(part) && data.is_multiple_of(part))?;
        let dcn_fsdp = slices / dcn_data;
        Some(Self {
            ici_data: data / dcn_data,
            ici_fsdp: fsdp / dcn_fsdp,
            dcn_data,
            dcn_fsdp,
        })
    }

    /// MaxText shards the weights over the context and expert axes too.
    fn of(setup: &Setup) -> Option<Self> {
        let layout = setup.layout;
        let other_shards = layout.cp * layout.ep;
        if !layout.fsdp.is_multiple_of(other_shards) {
            return None;
        }
        Self::new(
            setup.replicas() / layout.fsdp,
            layout.fsdp / other_shards,
            setup.count.div_ceil(setup.accelerator.scale_up_domain),
        )
    }
}

/// The optimizer's state is sharded as the weights are, and no further.
pub fn adapt(setup: &mut Setup, request: &Request) {
    if request.distributed_optimizer.is_none() && request.zero.is_none() {
        setup.distributed_optimizer = false;
    }
}

pub fn refusal(setup: &Setup) -> Option<Refusal> {
    let layout = setup.layout;
    first_refusal([
        (
            Mesh::of(setup).is_none(),
            "MaxText needs cp x ep to divide fsdp, and tp x pp x cp x ep to fit in a slice",
        ),
        (
            setup.model.experts > 0 && layout.etp != layout.tp,
            "MaxText splits experts by tp, so etp must be the same",
        ),
        (
            !layout.mbs.is_multiple_of(devices_each(setup)),
            "MaxText needs whole sequences for each device of a chip, so these must divide mbs",
        ),
        (
            layout.recompute_layers.is_some(),
            "MaxText recomputes all layers alike",
        ),
    ])
}

fn devices_each(setup: &Setup) -> u32 {
    let devices = setup.accelerator.devices;
    devices.map_or(1, |devices| devices.get().into())
}

/// Nothing for a pipeline, whose settings are not covered.
pub fn launch(order: &LaunchOrder) -> Launch {
    let setup = order.setup;
    let (Some(mesh), 1) = (Mesh::of(setup), setup.layout.pp) else {
        return Launch::default();
    };
    let mut settings = Arguments::default();
    add_model(order, &mut settings);
    add_layout(setup, &mesh, &mut settings);
    add_recompute(setup, &mut settings);
    add_techniques(setup, &mut settings);
    add_training(order, &mut settings);
    Launch {
        maxtext_settings: settings.into_assignments(),
        left_to_add: left_to_add(order),
        ..Launch::default()
    }
}

/// A model that MaxText knows by name needs only the sizes in which it departs.
fn add_model(order: &LaunchOrder, settings: &mut Arguments) {
    let name = order.architecture.and_then(|known| known.maxtext.as_ref());
    let mut implied = Arguments::default();
    for size in OPTIONAL_SIZES {
        implied.value(size, 0);
    }
    if let (Some(name), Some(listed)) = (name, order.listed_model) {
        settings.value("model_name", name);
        settings.on("override_model_config");
        add_shape(listed, &mut implied);
    }
    add_shape(&order.setup.model, settings);
    settings.remove_all(&implied);
}

fn add_shape(model: &Model, settings: &mut Arguments) {
    settings.value("base_num_decoder_layers", model.layers);
    settings.value("mtp_num_layers", model.mtp_layers);
    settings.value("base_emb_dim", model.hidden);
    settings.size("base_mlp_dim", model.ffn, 0);
    settings.value("base_num_query_heads", model.heads);
    settings.value("base_num_kv_heads", model.kv_heads);
    settings.size("head_dim", model.head_dim, 0);
    settings.value("vocab_size", model.vocab);
    settings.value("logits_via_embedding", model.tied_embeddings);
    if !model.gated_mlp {
        settings.value("mlp_activations", "'[\"gelu\"]'");
    }
    if model.kv_lora_rank > 0 {
        settings.value("attention_type", "mla");
        settings.value("q_lora_rank", model.q_lora_rank);
        settings.value("kv_lora_rank", model.kv_lora_rank);
        settings.value("qk_nope_head_dim", model.qk_nope_dim);
        settings.value("qk_rope_head_dim", model.qk_rope_dim);
        settings.value("v_head_dim", model.v_head_dim);
    }
    settings.value("sliding_window_size", model.sliding_window);
    if model.experts == 0 {
        return;
    }
    settings.value("num_experts", model.experts);
    settings.value("num_experts_per_tok", model.top_k);
    settings.value("base_moe_mlp_dim", model.expert_ffn);
    settings.value("shared_experts", model.shared_experts);
    settings.value("first_num_dense_layers", model.dense_layers);
    if model.dense_layers == 0 {
        settings.value("base_mlp_dim", model.expert_ffn);
    }
}

fn add_layout(setup: &Setup, mesh: &Mesh, settings: &mut Arguments) {
    let (layout, devices) = (setup.layout, devices_each(setup));
    let device_batch = f64::from(layout.mbs) / f64::from(layout.tp * layout.cp * devices);
    settings.value("max_target_length", setup.seq);
    settings.value("per_device_batch_size", device_batch);
    settings.value("gradient_accumulation_steps", setup.micro_batches());
    settings.value("ici_data_parallelism", mesh.ici_data);
    settings.value("ici_fsdp_parallelism", mesh.ici_fsdp * devices);
    settings.size("ici_tensor_parallelism", layout.tp, 1);
    settings.size("ici_context_parallelism", layout.cp, 1);
    settings.size("ici_expert_parallelism", layout.ep, 1);
    settings.value("dcn_data_parallelism", mesh.dcn_data);
    settings.value("dcn_fsdp_parallelism", mesh.dcn_fsdp);
    settings.switch("shard_optimizer_over_data", setup.distributed_optimizer);
}

fn add_recompute(setup: &Setup, settings: &mut Arguments) {
    let is_offloaded = setup.techniques.offload_activations == 1.0;
    if setup.layout.recompute != Recompute::Selective && !is_offloaded {
        settings.value("remat_policy", setup.layout.recompute);
        return;
    }
    let place = if is_offloaded { "offload" } else { "device" };
    settings.value("remat_policy", "custom");
    settings.value("decoder_layer_input", place);
    if setup.layout.recompute == Recompute::Full {
        return;
    }
    let mut tensors = TENSORS.to_vec();
    if setup.model.experts > 0 {
        tensors.extend(EXPERT_TENSORS);
    }
    let recomputed = setup.recomputed_modules();
    for (tensor, modules) in tensors {
        if !modules.iter().any(|&module| recomputed.contains(module)) {
            settings.value(tensor, place);
        }
    }
}

fn add_techniques(setup: &Setup, settings: &mut Arguments) {
    let techniques = &setup.techniques;
    if setup.precision == Precision::Int8 {
        settings.value("quantization", "int8");
    } else if setup.precision.is_quantised() {
        settings.value("quantization", "fp8_full");
    }
    settings.switch("use_qwix_quantization", setup.precision.is_quantised());
    if setup.gradient_bytes <= 2.0 {
        settings.value("grad_dtype", "bfloat16");
    }
    if !setup.flash_attention {
        settings.value("attention", "dot_product");
    }
    let is_offloaded = techniques.offload_optimizer == 1.0;
    settings.switch("optimizer_memory_host_offload", is_offloaded);
    settings.value("enable_dropout", techniques.dropout);
    if techniques.dropout {
        settings.value("dropout_rate", DROPOUT_RATE);
    }
    if setup.model.experts == 0 {
        return;
    }
    let is_sparse = techniques.grouped_matmul && techniques.capacity_factor.is_none();
    settings.value("sparse_matmul", is_sparse);
    if let Some(factor) = techniques.capacity_factor {
        settings.value("capacity_factor", factor);
    }
    settings.switch(
        "use_random_routing",
        techniques.routing == Routing::Balanced,
    );
}

fn add_training(order: &LaunchOrder, settings: &mut Arguments) {
    let recipe = order.recipe;
    settings.value("steps", recipe.steps);
    if let Some(evaluations) = order.evaluations() {
        let batches = evaluations.samples.div_ceil(order.setup.layout.gbs);
        settings.value("eval_interval", evaluations.interval);
        settings.value("eval_steps", batches);
    }
    for (quantity, name) in HYPERPARAMETERS {
        if let Some(value) = recipe.get(quantity) {
            settings.value(name, value);
        }
    }
    let steps = recipe.schedule_steps();
    let warmup = recipe.get(RecipeValue::WarmupSteps).unwrap_or(0.0);
    settings.value("learning_rate_schedule_steps", steps);
    settings.value("warmup_steps_fraction", fraction_reaching(warmup, steps));
    if let Some(rate) = recipe.get(RecipeValue::LearningRate) {
        let end = recipe.get(RecipeValue::EndLearningRate).unwrap_or(0.0);
        settings.value("learning_rate_final_fraction", end / rate);
    }
}

/// MaxText multiplies the fraction out and rounds down, which must not lose a step.
fn fraction_reaching(part: f64, whole: f64) -> f64 {
    let fraction = part / whole;
    if fraction * whole < part {
        fraction.next_up()
    } else {
        fraction
    }
}

fn left_to_add(order: &LaunchOrder) -> Vec<String> {
    let techniques = &order.setup.techniques;
    let mut items = order.left_to_add();
    let shares = [techniques.offload_activations, techniques.offload_optimizer];
    if shares.iter().any(|share| share.fract() > 0.0) {
        items.push("the offloading of a share, which MaxText does for all or nothing".to_owned());
    }
    if let Some(modules) = techniques.offload_modules
        && techniques.offload_activations == 1.0
    {
        items.push(format!(
            "the offloading of {modules} alone; as printed, every saved tensor is offloaded"
        ));
    }
    if let Some(evaluations) = order.evaluations()
        && evaluations.first_step > evaluations.interval
    {
        let step = evaluations.first_step;
        items.push(format!("the skipping of evaluations before step {step}"));
    }
    items.push("the compiler flags of a tuned recipe, in LIBTPU_INIT_ARGS".to_owned());
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    fn axes(data: u32, fsdp: u32, least_slices: u32) -> Option<[u32; 4]> {
        let mesh = Mesh::new(data, fsdp, least_slices)?;
        Some([mesh.ici_data, mesh.ici_fsdp, mesh.dcn_data, mesh.dcn_fsdp])
    }

    #[test]
    fn slices_hold_copies_before_they_hold_shards() {
        assert_eq!(axes(4, 256, 1), Some([4, 256, 1, 1]));
        assert_eq!(axes(4, 256, 4), Some([1, 256, 4, 1]));
        assert_eq!(axes(2, 512, 3), Some([1, 256, 2, 2]));
        assert_eq!(axes(1, 2, 4), None);
    }

    #[test]
    fn the_warm_up_keeps_every_step() {
        for steps in 1..1000 {
            let warmup = f64::from(steps);
            assert_eq!((fraction_reaching(warmup, 1.2e6) * 1.2e6).floor(), warmup);
        }
    }
}
