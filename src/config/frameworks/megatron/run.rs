//! The accelerators, the batch and the length of a Megatron-LM job.

use crate::config::advice::{NOT_MODELLED, WILL_NOT_START};
use crate::config::frameworks::format::Source;
use crate::config::key::Fact;
use crate::config::ledger::Notation;
use crate::config::reader::Reader;
use crate::job::Input;

pub fn read(reader: &mut Reader<'_>, source: &Source<'_>) {
    read_count(reader, source);
    read_batch(reader);
    read_length(reader);
}

/// The count is no argument of Megatron's: it comes from the launcher, or from Slurm.
fn read_count(reader: &mut Reader<'_>, source: &Source<'_>) {
    if reader.copy_size(Input::Count, &["world_size"]).is_some() {
        return;
    }
    let names = [
        "nproc_per_node",
        "num_gpus",
        "gpus_per_node",
        "ntasks_per_node",
    ];
    let mut each = reader.size(Input::Count, &names);
    let mut nodes = reader.size(Input::Count, &["nnodes", "num_nodes", "nodes", "N"]);
    if let Some(script) = source.script() {
        let mut job = Reader::new(&script.variables, reader.file, Notation::Keys);
        each = each.or(job.peek_size(&["SLURM_GPUS_ON_NODE", "SLURM_NTASKS_PER_NODE"]));
        nodes = nodes.or(job.peek_size(&["SLURM_NNODES"]));
    }
    match (nodes, each) {
        (Some(nodes), Some(each)) => reader.count(&nodes, &each),
        // Only torchrun is known to default to one node.
        (None, Some(each)) if reader.has("nproc_per_node") => {
            reader.set(Input::Count, each.value, &each);
        }
        _ => {}
    }
}

fn read_batch(reader: &mut Reader<'_>) {
    reader.copy_size(Input::Seq, &["seq_length", "encoder_seq_length"]);
    reader.copy_size(Input::Mbs, &["micro_batch_size"]);
    reader.copy_size(Input::Gbs, &["global_batch_size"]);
    if let Some(schedule) = reader.word(Input::Gbs, &["step_batch_size_schedule"]) {
        if let Some(last) = last_batch_size(&schedule.value) {
            reader.set(Input::Gbs, last, &schedule);
        }
        let message = format!(
            "{} changes the batch size as the run goes on",
            schedule.name
        );
        let help = "the estimate is for its last size; give another with --gbs";
        reader.advise(schedule.finding(NOT_MODELLED, message), help);
    }
    if !reader.tells(Input::Gbs) && reader.notation == Notation::Flags {
        reader.default(Fact::MicroBatches, 1, "no --global-batch-size");
    }
    if let Some(longest) = reader.peek_size(&["max_position_embeddings"])
        && let Some(seq) = reader.known(Input::Seq)
        && seq > longest.value
    {
        let message = format!(
            "{} ({}) is below the sequence length ({seq})",
            longest.name, longest.value
        );
        reader.advise(
            longest.finding(WILL_NOT_START, message),
            format!("raise it to {seq}"),
        );
    }
}

/// The last size of a schedule such as `0:256 10B:512`.
fn last_batch_size(schedule: &str) -> Option<u64> {
    let (_, last) = schedule.rsplit_once(':')?;
    last.split_whitespace().next()?.parse().ok()
}

fn read_length(reader: &mut Reader<'_>) {
    reader.copy_size(Fact::TrainSteps, &["train_iters"]);
    reader.copy_size(Fact::TrainSamples, &["train_samples"]);
    reader.copy_size(Input::Tokens, &["train_tokens"]);
    reader.copy_size(Fact::EvalInterval, &["eval_interval"]);
    if let Some(batches) = reader.whole(Fact::EvalBatches, &["eval_iters"]) {
        reader.set(Fact::EvalBatches, batches.value, &batches);
    }
    reader.default(Fact::EvalBatches, 100, "--eval-iters");
}
