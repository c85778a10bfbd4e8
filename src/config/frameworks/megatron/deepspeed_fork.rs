//! Where Megatron-DeepSpeed's arguments differ from those of Megatron-LM.

use crate::config::frameworks::deepspeed;
use crate::config::reader::Reader;
use crate::job::Input;
use crate::job::terms::{Dispatcher, Routing};

/// Only that fork has these.
const OWN_ARGUMENTS: [&str; 7] = [
    "deepspeed",
    "deepspeed_config",
    "zero_stage",
    "no_pipeline_parallel",
    "expert_interval",
    "moe_expert_parallel_size",
    "ds_sequence_parallel_size",
];
const FLASH_SWITCHES: [&str; 6] = [
    "use_flash_attn",
    "use_flash_attn_v1",
    "use_flash_attn_v2",
    "use_flash_attn_v3",
    "use_flash_attn_triton",
    "use_flash_attn_builder",
];
const DEFAULT_EXPERT_INTERVAL: u64 = 2;

pub fn is_used(reader: &Reader<'_>) -> bool {
    reader.has_any(&OWN_ARGUMENTS)
}

/// Sets the fork's defaults, so that those of Megatron-LM do not apply.
pub fn apply_defaults(reader: &mut Reader<'_>) {
    reader.default(
        Input::Framework,
        "megatron-deepspeed".to_owned(),
        "its arguments",
    );
    let experts = reader.items(Input::Experts, "num_experts");
    if experts.is_none_or(|experts| experts.value.iter().all(|number| number == "1")) {
        return;
    }
    let why = "Megatron-DeepSpeed's";
    reader.default(Input::TopK, 1, why);
    reader.default(Input::Dispatcher, Dispatcher::AllToAll, why);
    reader.default(Input::GroupedMatmul, false, why);
    reader.default(Input::Routing, Routing::Learned, why);
    if reader
        .on(Input::Etp, &["enable_expert_tensor_parallelism"])
        .is_none()
    {
        reader.default(Input::Etp, 1, "no --enable-expert-tensor-parallelism");
    }
}

/// Reads the fork's own arguments, once the others have been read.
pub fn read(reader: &mut Reader<'_>) {
    reader.copy_size(Input::Cp, &["ds_sequence_parallel_size"]);
    if let Some(plain) = reader.on(Input::Pp, &["no_pipeline_parallel"])
        && reader.known(Input::Pp) != Some(1)
    {
        reader.set(Input::Pp, 1, &plain);
    }
    reader.copy_any_switch(Input::FlashAttention, &FLASH_SWITCHES);
    reader.default(Input::FlashAttention, false, "no --use-flash-attn");
    // A dump has a stage even where DeepSpeed is off.
    let has_deepspeed = reader.has_flags() || reader.peek_on(&["deepspeed"]).is_some();
    if let Some(stage) = reader.size(Input::Zero, &["zero_stage"])
        && has_deepspeed
    {
        deepspeed::apply_zero_stage(reader, &stage);
    }
    if reader.known(Input::Experts).is_some() {
        read_expert_layers(reader);
        read_capacity(reader);
    }
}

fn read_expert_layers(reader: &mut Reader<'_>) {
    let Some(layers) = reader.known(Input::Layers) else {
        return;
    };
    if let Some(interval) = reader.size(Input::DenseLayers, &["expert_interval"]) {
        reader.set(
            Input::DenseLayers,
            layers - layers / interval.value,
            &interval,
        );
    } else if !reader.is_open(Input::DenseLayers) {
        reader.forget(Input::DenseLayers);
        let dense = layers - layers / DEFAULT_EXPERT_INTERVAL;
        reader.default(Input::DenseLayers, dense, "every second layer has experts");
    }
}

/// DeepSpeed pads every expert to its capacity, unless it is told to drop no tokens.
fn read_capacity(reader: &mut Reader<'_>) {
    let input = Input::CapacityFactor;
    let keeps_all = reader.on(input, &["disable_moe_token_dropping"]).is_some();
    let drops = reader.switch(input, &["moe_token_dropping"]);
    if keeps_all || drops.is_some_and(|drops| !drops.value) {
        return;
    }
    match reader.decimal(input, &["moe_train_capacity_factor"]) {
        Some(factor) => reader.set(input, factor.value, &factor),
        None => reader.default(input, 1.0, "--moe-train-capacity-factor"),
    }
}
