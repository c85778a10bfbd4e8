//! Megatron-LM's arguments: on a command line, in a launch script, listed in YAML, or as a job
//! prints them.

mod deepspeed_fork;
mod model;
mod precision;
mod run;

use logging_parsers::console::Framework;

use super::command::{self, Convention, flag_name};
use super::format::{Content, Format, Search, Selection, Source};
use super::mcore::{self, recompute};
use crate::config::advice::WILL_NOT_START;
use crate::config::ledger::Notation;
use crate::config::reader::Reader;
use crate::config::syntax::{Setting, Settings};
use crate::job::Input;
use crate::job::terms::Recompute;
use crate::text;

pub const ARGUMENTS: Format = Format {
    name: "megatron-lm",
    title: "Megatron-LM's arguments",
    printed_by: None,
    lists: &["megatron-lm", "megatron-core"],
    find: find_arguments,
    read,
};

pub const DUMP: Format = Format {
    title: "Megatron-LM's arguments as keys",
    printed_by: Some(Framework::MegatronLm),
    find: |source| source.document_if(|document| document.has_any(COMMAND.telling)),
    ..ARGUMENTS
};

const COMMAND: Convention<'_> = Convention {
    title: "Megatron-LM",
    telling: &[
        "num_layers",
        "hidden_size",
        "micro_batch_size",
        "global_batch_size",
        "tensor_model_parallel_size",
        "pipeline_model_parallel_size",
        "seq_length",
    ],
    parse: command::flags,
    notation: Notation::Flags,
};

/// Flags that Megatron refuses without another.
const NEEDS: [(&str, &str); 2] = [
    ("tp_comm_overlap", "sequence_parallel"),
    ("overlap_param_gather", "overlap_grad_reduce"),
];

fn find_arguments(source: &Source<'_>) -> Search {
    Ok(match source.content {
        Content::Document(document) => listed_flags(document),
        Content::Script(_) => source.launch(&COMMAND),
        Content::Log => None,
    })
}

/// Flags that are the keys of a YAML map, at any depth.
fn listed_flags(document: &Settings) -> Option<Selection> {
    let mut flags = Settings::default();
    for (name, setting) in document.iter() {
        let key = name.rsplit('.').next().unwrap_or(name);
        if !key.starts_with("--") {
            continue;
        }
        let value = match &setting.value {
            Ok(text) if text.contains('$') => Err(format!(
                "`{}` comes from the environment",
                text::clipped(text)
            )),
            value => value.clone(),
        };
        flags.insert(
            flag_name(key),
            Setting {
                value,
                place: setting.place.clone(),
            },
        );
    }
    if !flags.has_any(COMMAND.telling) {
        return None;
    }
    // Megatron-LM's test cases say beside their flags whether they train.
    if let Some(mode) = document.get("MODE") {
        flags.insert("mode", mode.clone());
    }
    Some(Selection::new(flags, Notation::Flags))
}

pub fn read(reader: &mut Reader<'_>, source: &Source<'_>) {
    let is_fork = deepspeed_fork::is_used(reader);
    if is_fork {
        deepspeed_fork::apply_defaults(reader);
    }
    reader.default_framework("megatron-lm");
    mcore::shape::read(reader);
    mcore::layout::read(reader);
    model::read(reader, source);
    run::read(reader, source);
    read_recompute(reader);
    precision::read(reader);
    reader.copy_switch_or_off(Input::DistributedOptimizer, &["use_distributed_optimizer"]);
    mcore::layout::read_fsdp(reader);
    mcore::optimizer::read(reader);
    read_techniques(reader);
    if is_fork {
        deepspeed_fork::read(reader);
    }
    // A dump may be cut short, so that its silence means nothing.
    if reader.has_flags() {
        check_needs(reader);
    }
}

fn read_techniques(reader: &mut Reader<'_>) {
    mcore::techniques::read(reader);
    mcore::techniques::default_to_off(reader);
    reader.default(Input::FusedLoss, false, "off");
    if let Some(off) = reader.on(Input::PpOverlap, &["no_overlap_p2p_communication"]) {
        reader.set(Input::PpOverlap, false, &off);
    }
    if reader.known(Input::Pp) > Some(1) {
        let is_interleaved = reader.known(Input::Vp) > Some(1);
        reader.default(
            Input::PpOverlap,
            is_interleaved,
            "on in an interleaved pipeline",
        );
    }
    // Each of the two rates is 0.1 unless it is given.
    let gives_both = reader.has("hidden_dropout") && reader.has("attention_dropout");
    if reader.has_flags()
        && !gives_both
        && !reader.is_open(Input::Dropout)
        && !reader.is(Input::Dropout, true)
    {
        reader.forget(Input::Dropout);
        reader.default(Input::Dropout, true, "a rate that is not given is 0.1");
    }
}

fn check_needs(reader: &mut Reader<'_>) {
    for (name, needed) in NEEDS {
        if let Some(found) = reader.peek_on(&[name])
            && !reader.has(needed)
        {
            let needed = reader.notation.shown(needed);
            let finding = found.finding(WILL_NOT_START, format!("{} needs {needed}", found.name));
            reader.advise(finding, format!("add {needed}"));
        }
    }
}

fn read_recompute(reader: &mut Reader<'_>) {
    recompute::read(reader, &recompute::CORE);
    let shorthands = [
        ("recompute_activations", Recompute::Selective),
        ("checkpoint_activations", Recompute::Full),
    ];
    for (name, recompute) in shorthands {
        if let Some(found) = reader.on(Input::Recompute, &[name]) {
            reader.set(Input::Recompute, recompute, &found);
        }
    }
    recompute::read_modules(reader);
    recompute::read_moe_switch(reader);
}
