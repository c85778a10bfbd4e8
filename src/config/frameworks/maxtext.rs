//! MaxText's settings: in YAML, on its command line, or as it prints them when it starts.

use logging_parsers::console::Framework;

use super::command::{self, Convention};
use super::format::{Content, Format, Search, Source};
use super::mcore;
use crate::config::key::Fact;
use crate::config::ledger::Notation;
use crate::config::reader::Reader;
use crate::job::terms::{Precision, Recompute, Routing};
use crate::job::{Input, Share};

pub const FORMAT: Format = Format {
    name: "maxtext",
    title: "MaxText's YAML",
    printed_by: Some(Framework::MaxText),
    lists: &["maxtext"],
    find,
    read,
};

const COMMAND: Convention<'_> = Convention {
    title: "MaxText",
    telling: &[
        "base_emb_dim",
        "base_num_decoder_layers",
        "per_device_batch_size",
        "max_target_length",
        "remat_policy",
        "ici_fsdp_parallelism",
        "ici_tensor_parallelism",
    ],
    parse: command::assignments,
    notation: Notation::Keys,
};

/// Each with its value in `base.yml`. A job prints the scaled size beside the base.
const SIZES: [(Input, &[&str], u64); 7] = [
    (
        Input::Layers,
        &["num_decoder_layers", "base_num_decoder_layers"],
        16,
    ),
    (Input::Hidden, &["emb_dim", "base_emb_dim"], 2048),
    (Input::Ffn, &["mlp_dim", "base_mlp_dim"], 7168),
    (
        Input::Heads,
        &["num_query_heads", "base_num_query_heads"],
        16,
    ),
    (Input::KvHeads, &["num_kv_heads", "base_num_kv_heads"], 16),
    (Input::HeadDim, &["head_dim"], 128),
    (Input::Vocab, &["vocab_size"], 32_000),
];
const LATENT_SIZES: [(Input, &str, u64); 5] = [
    (Input::QLoraRank, "q_lora_rank", 0),
    (Input::KvLoraRank, "kv_lora_rank", 512),
    (Input::QkNopeDim, "qk_nope_head_dim", 128),
    (Input::QkRopeDim, "qk_rope_head_dim", 64),
    (Input::VHeadDim, "v_head_dim", 128),
];
const AXES: [(Input, &[&str]); 4] = [
    (Input::Tp, &["tensor", "tensor_sequence"]),
    (Input::Pp, &["pipeline"]),
    (Input::Cp, &["context", "sequence"]),
    (Input::Ep, &["expert"]),
];
/// The blocks in which a sliding window leaves out every so many layers.
const FULL_ATTENTION_EVERY: [(&str, u64); 5] = [
    ("gpt_oss", 2),
    ("gemma2", 2),
    ("olmo3", 4),
    ("gemma3", 6),
    ("gemma4", 6),
];
/// All but the first two are estimated as selective recompute.
const REMAT_POLICIES: [&str; 15] = [
    "none",
    "full",
    "custom",
    "minimal",
    "minimal_flash",
    "minimal_offloaded",
    "minimal_with_context",
    "minimal_with_quantization",
    "minimal_with_context_and_quantization",
    "qkv_proj_offloaded",
    "save_dot_except_mlp",
    "save_dot_except_mlpwi",
    "save_dot_with_context_except_mlp",
    "save_out_proj",
    "save_qkv_proj",
];
const BASE: &str = "base.yml";

fn find(source: &Source<'_>) -> Search {
    if let Content::Document(document) = source.content
        && let Some(base) = document.get("base_config")
    {
        return if base.text().is_some_and(|name| name.ends_with(BASE)) {
            source.resolved(document)
        } else if document.has_any(COMMAND.telling) || document.has("model_name") {
            source.extension(document, &base.place, &COMMAND)
        } else {
            Ok(None)
        };
    }
    source.document_or_command(&COMMAND)
}

pub fn read(reader: &mut Reader<'_>, source: &Source<'_>) {
    reader.default_framework("maxtext");
    if let Some(name) = reader.word(Fact::ModelName, &["model_name"])
        && name.value != "default"
    {
        source.name_model(reader, &name);
    }
    read_shape(reader);
    read_experts(reader);
    read_attention(reader);
    read_batch(reader);
    read_mesh(reader);
    read_techniques(reader);
    read_precision(reader);
}

fn read_shape(reader: &mut Reader<'_>) {
    for (input, names, _) in SIZES {
        reader.copy_size(input, names);
    }
    // A printed size has been scaled already.
    if reader.has("emb_dim") {
        reader.pass_over("global_parameter_scale");
    }
    reader.copy_size(Input::MtpLayers, &["mtp_num_layers"]);
    reader.copy_switch(Input::TiedEmbeddings, &["logits_via_embedding"]);
    reader.copy_switch(Input::Biases, &["mlp_bias"]);
    if let Some(activations) = reader.items(Input::GatedMlp, "mlp_activations") {
        reader.set(Input::GatedMlp, activations.value.len() > 1, &activations);
    }
    // A named model's own file supplies what this one leaves out.
    if !reader.tells(Fact::ModelName) {
        for (input, _, size) in SIZES {
            reader.default(input, size, BASE);
        }
        reader.default(Input::GatedMlp, true, BASE);
    }
}

fn read_experts(reader: &mut Reader<'_>) {
    let experts = reader.size(Input::Experts, &["num_experts"]);
    if let Some(experts) = experts.filter(|experts| experts.value > 1) {
        reader.set(Input::Experts, experts.value, &experts);
        reader.copy_size(Input::TopK, &["num_experts_per_tok"]);
        reader.default(Input::TopK, 1, BASE);
        reader.copy_size_unless_automatic(Input::ExpertFfn, "base_moe_mlp_dim");
        reader.copy_size_unless_automatic(Input::ExpertFfn, "moe_mlp_dim");
        reader.copy_size(Input::SharedExperts, &["shared_experts"]);
        reader.copy_size(Input::DenseLayers, &["first_num_dense_layers"]);
        read_interleaved_dense_layers(reader);
    } else if mcore::shape::is_described(reader) {
        return;
    }
    // With sparse matmuls no token is dropped, whatever the capacity.
    let sparse = reader.copy_switch(Input::GroupedMatmul, &["sparse_matmul"]);
    if let Some(factor) = reader.decimal(Input::CapacityFactor, &["capacity_factor"])
        && factor.value > 0.0
        && sparse == Some(false)
    {
        reader.set(Input::CapacityFactor, factor.value, &factor);
    }
    if let Some(random) = reader.on(Input::Routing, &["use_random_routing"]) {
        reader.set(Input::Routing, Routing::Balanced, &random);
    }
}

fn read_interleaved_dense_layers(reader: &mut Reader<'_>) {
    if let Some(step) = reader.size(Input::DenseLayers, &["interleave_moe_layer_step"])
        && let Some(layers) = reader.known(Input::Layers)
        && step.value > 1
    {
        reader.set(Input::DenseLayers, layers - layers / step.value, &step);
    }
}

fn read_attention(reader: &mut Reader<'_>) {
    let kind = reader.word(Input::KvLoraRank, &["attention_type"]);
    if kind.is_some_and(|kind| kind.value.ends_with("mla")) {
        for (input, name, size) in LATENT_SIZES {
            reader.copy_size(input, &[name]);
            reader.default(input, size, BASE);
        }
    }
    if let Some(window) = reader.size(Input::SlidingWindow, &["sliding_window_size"])
        && let Some(layers) = reader.known(Input::Layers)
    {
        let block = reader
            .peek_word(&["decoder_block"])
            .map(|block| block.value);
        let block = block.unwrap_or_default();
        let every = FULL_ATTENTION_EVERY
            .iter()
            .find(|(name, _)| block.ends_with(name));
        let full = every.map_or(0, |(_, every)| layers / every);
        reader.set(Input::SlidingWindow, window.value, &window);
        reader.set(Input::SlidingWindowLayers, layers - full, &window);
    }
    if let Some(kernel) = reader.word(Input::FlashAttention, &["attention"]) {
        if kernel.value == "dot_product" {
            reader.set(Input::FlashAttention, false, &kernel);
        } else if kernel.value != "autoselected" && !kernel.value.contains("flash") {
            reader.tell_unknown_value(&kernel);
        }
    }
}

fn read_batch(reader: &mut Reader<'_>) {
    reader.copy_size(Input::Seq, &["max_target_length"]);
    reader.default(Input::Seq, 2048, BASE);
    reader.copy_size_unless_automatic(Fact::TrainSteps, "steps");
    reader.copy_size(Input::Count, &["num_devices"]);
    if let Some(each) = reader.decimal(Input::Gbs, &["per_device_batch_size"]) {
        reader.set(Fact::DeviceBatch, each.value, &each);
    } else if !reader.tells(Input::Gbs) {
        reader.default(Fact::DeviceBatch, 12.0, "per_device_batch_size in base.yml");
    }
    reader.copy_size(Fact::MicroBatches, &["gradient_accumulation_steps"]);
    reader.default(Fact::MicroBatches, 1, BASE);
}

/// An axis of -1 takes the devices that the others leave. By default that is `fsdp` within a
/// slice, and `data` between slices.
fn read_mesh(reader: &mut Reader<'_>) {
    for (input, axes) in AXES {
        read_axes(reader, input, axes);
        reader.default(input, 1, "not split");
    }
    let takes_rest =
        !reader.has("ici_fsdp_parallelism") || reader.is_automatic("ici_fsdp_parallelism");
    if takes_rest {
        match reader.peek_word(&["ici_fsdp_parallelism"]) {
            Some(axis) => reader.set(Fact::ShardsWeights, true, &axis),
            None => reader.default(Fact::ShardsWeights, true, "ici_fsdp_parallelism = -1"),
        }
        read_weight_copies(reader);
    } else {
        // The weights are sharded over the context and expert axes too.
        read_axes(
            reader,
            Input::Fsdp,
            &["fsdp", "fsdp_transpose", "context", "sequence", "expert"],
        );
    }
    for axis in ["data", "fsdp", "fsdp_transpose"] {
        reader.pass_over(&format!("ici_{axis}_parallelism"));
        reader.pass_over(&format!("dcn_{axis}_parallelism"));
    }
    reader.copy_switch_or_off(Input::DistributedOptimizer, &["shard_optimizer_over_data"]);
    if let Some(stages @ 2..) = reader.known(Input::Pp) {
        reader.copy_size_unless_automatic(Fact::PipelineParts, "num_pipeline_microbatches");
        reader.default(Fact::PipelineParts, stages, "one for each stage");
        reader.copy_size_unless_automatic(Input::Vp, "num_pipeline_repeats");
    }
}

/// Sets `input` to the product of the axes, within and between slices.
fn read_axes(reader: &mut Reader<'_>, input: Input, axes: &[&str]) {
    let mut sizes = Vec::new();
    for axis in axes {
        for network in ["ici", "dcn"] {
            let name = format!("{network}_{axis}_parallelism");
            if !(input == Input::Fsdp && reader.is_automatic(&name)) {
                sizes.extend(reader.size(input, &[&name]));
            }
        }
    }
    let product = sizes
        .iter()
        .map(|size| size.value)
        .fold(1, u64::saturating_mul);
    if let Some(source) = sizes.iter().find(|size| size.value > 1).or(sizes.first()) {
        reader.set(input, product, source);
    }
}

fn read_weight_copies(reader: &mut Reader<'_>) {
    let within = reader.peek_size(&["ici_data_parallelism"]);
    let mut between = reader.peek_size(&["dcn_data_parallelism"]);
    let shards_over_slices = reader
        .peek_size(&["dcn_fsdp_parallelism"])
        .is_some_and(|size| size.value > 1);
    if between.is_none() && !shards_over_slices {
        between = reader.peek_size(&["num_slices"]);
    }
    let sizes: Vec<_> = within.into_iter().chain(between).collect();
    if let Some(source) = sizes.first() {
        let copies = sizes
            .iter()
            .map(|size| size.value)
            .fold(1, u64::saturating_mul);
        reader.set(Fact::WeightCopies, copies, source);
    }
}

fn read_techniques(reader: &mut Reader<'_>) {
    reader.default(
        Input::Recompute,
        Recompute::Full,
        "remat_policy in base.yml",
    );
    if let Some(policy) = reader.choice(Input::Recompute, &["remat_policy"], &REMAT_POLICIES) {
        let recompute = policy.value.parse().unwrap_or(Recompute::Selective);
        reader.set(Input::Recompute, recompute, &policy);
        if policy.value.ends_with("offloaded") {
            reader.set(Input::OffloadActivations, Share(1.0), &policy);
        }
    }
    if let Some(offload) = reader.on(Input::OffloadOptimizer, &["optimizer_memory_host_offload"]) {
        reader.set(Input::OffloadOptimizer, Share(1.0), &offload);
    }
    let is_off = reader
        .peek_switch(&["enable_dropout"])
        .is_some_and(|enabled| !enabled.value);
    if let Some(rate) = reader.decimal(Input::Dropout, &["dropout_rate"]) {
        reader.set(Input::Dropout, rate.value > 0.0 && !is_off, &rate);
    }
}

fn read_precision(reader: &mut Reader<'_>) {
    reader.default(Input::Precision, Precision::Bf16, "no quantization");
    // A job prints the name of an enum's member, such as `QuantizationType.NONE`.
    if let Some(format) = reader.word(Input::Precision, &["quantization"])
        && !format.value.ends_with("none")
    {
        mcore::precision::set_named(reader, &format);
    }
    mcore::precision::read_gradient_type(reader, &["grad_dtype"]);
}
