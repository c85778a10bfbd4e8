//! torchtitan's job config: as TOML, as flags, or as a job prints it.

use logging_parsers::console::Framework;

use super::command::{self, Convention};
use super::format::{Format, Search, Source};
use super::mcore;
use crate::config::key::Fact;
use crate::config::ledger::Notation;
use crate::config::reader::Reader;
use crate::config::syntax::whole_number;
use crate::config::value::Value;
use crate::job::Input;
use crate::job::terms::{Dispatcher, Precision, Recompute, Routing};

pub const FORMAT: Format = Format {
    name: "torchtitan",
    title: "torchtitan's TOML",
    printed_by: Some(Framework::Torchtitan),
    lists: &["torchtitan"],
    find,
    read,
};

const COMMAND: Convention<'_> = Convention {
    title: "torchtitan",
    telling: &[
        "model.flavor",
        "training.seq_len",
        "training.local_batch_size",
        "training.max_context_length",
        "parallelism",
    ],
    parse: command::flags,
    notation: Notation::Flags,
};

/// Releases before 0.1 kept the degrees under `training` and `experimental`.
const SECTIONS: [&str; 3] = ["parallelism.", "training.", "experimental."];
const DEGREES: [(Input, &str); 3] = [
    (Input::Tp, "tensor_parallel_degree"),
    (Input::Pp, "pipeline_parallel_degree"),
    (Input::Cp, "context_parallel_degree"),
];
const CHECKPOINT_MODES: [&str; 4] = ["none", "selective", "memory_budget", "full"];
const TYPES: [&str; 2] = ["bfloat16", "float32"];
const DEFAULT_SEQUENCE: u64 = 2048;
const DEFAULT_LOCAL_BATCH: u64 = 8;
const DEFAULT_RECOMPUTE_INTERVAL: u64 = 2;

fn find(source: &Source<'_>) -> Search {
    source.document_or_command(&COMMAND)
}

pub fn read(reader: &mut Reader<'_>, source: &Source<'_>) {
    reader.sections = &SECTIONS;
    reader.default_framework("torchtitan");
    let name = reader.word(Fact::ModelName, &["/model.name"]);
    if let Some(flavor) = reader.word(Fact::ModelName, &["/model.flavor"]) {
        let name = name.map_or("llama3".to_owned(), |name| name.value);
        source.name_model(reader, &flavor.meaning(format!("{name} {}", flavor.value)));
    }
    for (input, name) in DEGREES {
        reader.copy_size(input, &[name]);
        reader.default(input, 1, "not split");
    }
    read_count(reader);
    read_sharding(reader);
    read_batch(reader);
    read_schedule(reader);
    read_experts(reader);
    read_recompute(reader);
    read_precision(reader);
    reader.copy_switch(Input::SequenceParallel, &["enable_sequence_parallel"]);
    reader.copy_switch_or_off(Input::TpOverlap, &["enable_async_tensor_parallel"]);
}

fn read_count(reader: &mut Reader<'_>) {
    if let Some(each) = reader.size(Input::Count, &["/nproc_per_node"]) {
        match reader.size(Input::Count, &["/nnodes"]) {
            Some(nodes) => reader.count(&nodes, &each),
            None => reader.set(Input::Count, each.value, &each),
        }
    }
}

/// A shard degree of -1 takes the accelerators that the other degrees leave.
fn read_sharding(reader: &mut Reader<'_>) {
    let copies = reader.copy_size(Fact::WeightCopies, &["data_parallel_replicate_degree"]);
    let Some(shards) = reader.word(Input::Fsdp, &["data_parallel_shard_degree"]) else {
        reader.default(Fact::ShardsWeights, true, "data_parallel_shard_degree = -1");
        reader.default(
            Input::DistributedOptimizer,
            false,
            "the state is sharded with the weights",
        );
        return;
    };
    reader.set(Fact::ShardsWeights, true, &shards);
    reader.set(Input::DistributedOptimizer, false, &shards);
    if shards.value != "-1"
        && let Some(degree) = reader.size(Input::Fsdp, &["data_parallel_shard_degree"])
    {
        reader.set(
            Fact::Dp,
            degree.value.saturating_mul(copies.unwrap_or(1)),
            &degree,
        );
    }
}

fn read_batch(reader: &mut Reader<'_>) {
    let seq = reader.copy_size(Input::Seq, &["seq_len", "max_context_length"]);
    reader.default(Input::Seq, DEFAULT_SEQUENCE, "training.seq_len");
    reader.copy_size(Fact::TrainSteps, &["steps"]);
    reader.copy_size_unless_automatic(Input::Gbs, "global_batch_size");
    if reader.has("num_tokens_per_microbatch_per_dp_rank") {
        read_batch_in_tokens(reader, seq.unwrap_or(DEFAULT_SEQUENCE));
        return;
    }
    let local = ["local_batch_size", "batch_size"];
    reader.copy_size(Fact::ReplicaBatch, &local);
    reader.default(
        Fact::ReplicaBatch,
        DEFAULT_LOCAL_BATCH,
        "training.local_batch_size",
    );
    // The local batch makes the global one only where that is left to torchtitan.
    if reader.is_open(Input::Gbs) {
        reader.forget(Fact::ReplicaBatch);
    }
    if reader.known(Input::Pp) == Some(1) {
        reader.copy_size(Input::Mbs, &local);
        reader.default(Input::Mbs, DEFAULT_LOCAL_BATCH, "training.local_batch_size");
    } else {
        reader.copy_size(Input::Mbs, &["pipeline_parallel_microbatch_size"]);
        reader.default(Input::Mbs, 1, "pipeline_parallel_microbatch_size");
    }
}

/// Release 0.4 counts its batches in tokens.
fn read_batch_in_tokens(reader: &mut Reader<'_>, seq: u64) {
    let sizes = [
        (Input::Mbs, "num_tokens_per_microbatch_per_dp_rank"),
        (Input::Gbs, "num_tokens_per_train_step"),
    ];
    for (input, name) in sizes {
        if !reader.is_automatic(name)
            && let Some(tokens) = reader.size(input, &[name])
        {
            let how = format!("{}: {} / {seq}", tokens.name, tokens.value);
            reader.derive(input, tokens.value.div_ceil(seq), &tokens.place, how);
        }
    }
    if !reader.tells(Input::Gbs) {
        reader.copy_size(Fact::MicroBatches, &["num_pp_microbatches"]);
        reader.default(Fact::MicroBatches, 1, "num_pp_microbatches");
    }
}

/// An interleaved schedule has two stages on each rank.
fn read_schedule(reader: &mut Reader<'_>) {
    let name = "parallelism.pipeline_parallel_schedule";
    let is_interleaved = reader
        .settings
        .text(name)
        .is_some_and(|schedule| schedule.eq_ignore_ascii_case("Interleaved1F1B"));
    if is_interleaved && let Some(schedule) = reader.peek_word(&["pipeline_parallel_schedule"]) {
        reader.set(Input::Vp, 2, &schedule);
    }
}

fn read_experts(reader: &mut Reader<'_>) {
    let Some(ep) = reader.size(Input::Ep, &["expert_parallel_degree"]) else {
        return;
    };
    reader.set(Input::Ep, ep.value, &ep);
    if ep.value == 1 {
        return;
    }
    reader.copy_size(Input::Etp, &["expert_tensor_parallel_degree"]);
    if let Some(backend) = reader.word(Input::Dispatcher, &["expert_parallel_comm_backend"]) {
        match backend.value.parse::<Dispatcher>() {
            Ok(dispatcher) => reader.set(Input::Dispatcher, dispatcher, &backend),
            Err(_) if backend.value == "standard" => {
                reader.set(Input::Dispatcher, Dispatcher::AllToAll, &backend);
            }
            Err(_) => reader.tell_unknown_value(&backend),
        }
    }
    if let Some(forced) = reader.on(Input::Routing, &["/debug.moe_force_load_balance"]) {
        reader.set(Input::Routing, Routing::Balanced, &forced);
    }
}

/// Selective checkpointing is by operator, or recomputes every so many layers whole.
fn read_recompute(reader: &mut Reader<'_>) {
    let names = ["/activation_checkpoint.mode"];
    match reader.choice(Input::Recompute, &names, &CHECKPOINT_MODES) {
        Some(mode) if mode.value != "selective" => {
            let recompute = mode.value.parse().unwrap_or(Recompute::Selective);
            reader.set(Input::Recompute, recompute, &mode);
        }
        _ => read_selective_option(reader),
    }
}

fn read_selective_option(reader: &mut Reader<'_>) {
    let name = "/activation_checkpoint.selective_ac_option";
    let Some(option) = reader.word(Input::Recompute, &[name]) else {
        let why = "selective checkpointing of every second layer";
        reader.default(Input::Recompute, Recompute::Full, why);
        reader.default(Fact::RecomputeInterval, DEFAULT_RECOMPUTE_INTERVAL, why);
        return;
    };
    match whole_number(&option.value) {
        Some(interval) => {
            reader.set(Input::Recompute, Recompute::Full, &option);
            reader.set(Fact::RecomputeInterval, interval, &option);
        }
        None => {
            if option.value != "op" {
                reader.tell_unknown_value(&option);
            }
            reader.set(Input::Recompute, Recompute::Selective, &option);
        }
    }
}

fn read_precision(reader: &mut Reader<'_>) {
    reader.default(
        Input::Precision,
        Precision::Bf16,
        "training.mixed_precision_param",
    );
    if let Some(dtype) = reader.choice(Input::Precision, &["mixed_precision_param"], &TYPES) {
        let precision = if dtype.value == "float32" {
            Value::Fp32
        } else {
            Precision::Bf16.into()
        };
        reader.set(Input::Precision, precision, &dtype);
    }
    if let Some(converters) = reader.items(Input::Precision, "/model.converters") {
        for converter in &converters.value {
            if converter.ends_with("float8") {
                reader.set(Input::Precision, Precision::Fp8, &converters);
            } else if converter.ends_with("mx") {
                reader.set(Input::Precision, Precision::Mxfp8, &converters);
            } else {
                reader.tell_unknown_value(&converters.meaning(converter.clone()));
            }
        }
    }
    reader.default(Input::GradientBytes, 4, "training.mixed_precision_reduce");
    mcore::precision::read_gradient_type(reader, &["mixed_precision_reduce"]);
}
