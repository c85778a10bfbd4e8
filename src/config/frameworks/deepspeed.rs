//! DeepSpeed's `ds_config.json`, and the same settings as its engine prints them.

use logging_parsers::console::Framework;

use super::format::{Format, Source};
use super::mcore;
use crate::config::advice::{BATCH_IDENTITY, NO_EFFECT, WILL_NOT_START};
use crate::config::key::Fact;
use crate::config::reader::{Found, Reader};
use crate::config::value::Value;
use crate::job::{Input, Share};
use crate::text;

pub const FORMAT: Format = Format {
    name: "deepspeed",
    title: "DeepSpeed's ds_config.json",
    printed_by: Some(Framework::DeepSpeed),
    lists: &["deepspeed"],
    find: |source| source.document_if(|document| document.has_any(&TELLING)),
    read,
};

const GLOBAL_BATCH: &str = "train_batch_size";
const MICRO_BATCH: &str = "train_micro_batch_size_per_gpu";
const ACCUMULATION: &str = "gradient_accumulation_steps";
const TELLING: [&str; 8] = [
    GLOBAL_BATCH,
    MICRO_BATCH,
    ACCUMULATION,
    "zero_optimization",
    "steps_per_print",
    "timers.throughput",
    "bf16.enabled",
    "fp16.enabled",
];
const TIMER_KEYS: [&str; 2] = ["enabled", "synchronized"];

fn read(reader: &mut Reader<'_>, _: &Source<'_>) {
    reader.default_framework("deepspeed");
    read_batch(reader);
    // What the engine prints under this name is the data-parallel size.
    reader.copy_size(Fact::Dp, &["world_size"]);
    mcore::precision::read_half(
        reader,
        &["bf16.enabled", "bfloat16.enabled", "bfloat16_enabled"],
        &["fp16.enabled", "fp16_enabled"],
    );
    // DeepSpeed's default of 0 turns tensor parallelism off.
    if let Some(tp) = reader.whole(Input::Tp, &["tensor_parallel.autotp_size"])
        && tp.value > 0
    {
        reader.set(Input::Tp, tp.value, &tp);
    }
    reader.copy_size(Input::Cp, &["sequence_parallel_size"]);
    read_zero(reader);
    read_offloading(reader);
    reader.copy_switch(Input::DpOverlap, &["zero_optimization.overlap_comm"]);
    mcore::precision::read_gradient_type(
        reader,
        &["data_types.grad_accum_dtype", "grad_accum_dtype"],
    );
    read_timer(reader);
    check_timer_keys(reader);
}

fn read_batch(reader: &mut Reader<'_>) {
    reader.copy_size(Input::Gbs, &[GLOBAL_BATCH]);
    reader.copy_size(Input::Mbs, &[MICRO_BATCH]);
    reader.copy_size(Fact::MicroBatches, &[ACCUMULATION]);
    if reader.has_any(&[GLOBAL_BATCH, MICRO_BATCH, ACCUMULATION]) {
        reader.default(Fact::BatchIdentity, true, "DeepSpeed's rule");
    }
    let has_global = reader.tells(Input::Gbs);
    if has_global != reader.tells(Input::Mbs) {
        reader.default(Fact::MicroBatches, 1, "only one batch size is given");
    } else if !has_global && let Some(alone) = reader.peek_size(&[ACCUMULATION]) {
        let message =
            format!("{ACCUMULATION} alone fixes no batch size, so DeepSpeed refuses to start");
        let help = format!("add {GLOBAL_BATCH} or {MICRO_BATCH}");
        reader.advise(alone.finding(BATCH_IDENTITY, message), help);
    }
}

fn read_zero(reader: &mut Reader<'_>) {
    let stages = ["zero_optimization.stage", "zero_optimization_stage"];
    match reader.whole(Input::DistributedOptimizer, &stages) {
        Some(stage) => apply_zero_stage(reader, &stage),
        None => reader.default(Input::DistributedOptimizer, false, "ZeRO stage 0"),
    }
    if reader.tells(Fact::ShardsWeights)
        && let Some(group) = reader.size(Input::Fsdp, &["zero_optimization.mics_shard_size"])
    {
        // MiCS keeps all state within the group.
        reader.set(Input::Fsdp, group.value, &group);
        reader.set(Input::DistributedOptimizer, false, &group);
        reader.forget(Input::Zero);
    }
}

pub fn apply_zero_stage(reader: &mut Reader<'_>, stage: &Found<u64>) {
    reader.set(Input::DistributedOptimizer, stage.value > 0, stage);
    if stage.value >= 2 {
        reader.set(Input::Zero, stage.value, stage);
    }
    if stage.value >= 3 {
        reader.set(Fact::ShardsWeights, true, stage);
    }
}

fn read_offloading(reader: &mut Reader<'_>) {
    let input = Input::OffloadOptimizer;
    if let Some(switch) = reader.on(input, &["zero_optimization.cpu_offload"]) {
        reader.set(input, Share(1.0), &switch);
    }
    let device = reader.word(input, &["zero_optimization.offload_optimizer.device"]);
    let Some(device) = device.filter(|device| device.value != "none") else {
        return;
    };
    reader.copy_share(input, "zero_optimization.offload_optimizer.ratio", &device);
    if device.value != "cpu" {
        reader.tell_unknown_value(&device);
    }
}

/// Both switches are on unless they say false; "auto" gives the default too.
fn read_timer(reader: &mut Reader<'_>) {
    let switches = [
        (Fact::TimerEnabled, "timers.throughput.enabled"),
        (Fact::TimerSynchronized, "timers.throughput.synchronized"),
    ];
    for (fact, name) in switches {
        match reader.peek_switch(&[name]) {
            Some(switch) => reader.set(fact, switch.value, &switch),
            None => reader.default(fact, true, "on"),
        }
    }
    match reader.peek_word(&["steps_per_print"]) {
        Some(steps) if steps.value.starts_with("inf") => {
            reader.set(Fact::StepsPerPrint, Value::Never, &steps);
        }
        _ => {
            reader.copy_size(Fact::StepsPerPrint, &["steps_per_print"]);
        }
    }
}

fn check_timer_keys(reader: &mut Reader<'_>) {
    for section in ["timers", "throughput"] {
        for key in TIMER_KEYS {
            if let Some(stray) = reader.peek_switch(&[&format!("{section}.{key}")]) {
                let message = format!("DeepSpeed does not read {}", stray.name);
                reader.advise(
                    stray.finding(NO_EFFECT, message),
                    "put it in timers.throughput",
                );
            }
        }
    }
    for (key, setting) in reader.settings.below("timers.throughput") {
        if !TIMER_KEYS.contains(&key) {
            let hint = text::did_you_mean(key, TIMER_KEYS);
            let message = format!(
                "timers.throughput has no key `{}`{hint}",
                text::clipped(key)
            );
            let finding = setting.place.locate(WILL_NOT_START.finding(message));
            reader.advise(finding, "it takes enabled and synchronized");
        }
    }
}
