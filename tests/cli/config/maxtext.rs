//! MaxText's YAML and its command line.

use super::support::{assert_inputs, assert_tells, estimate_on, fixture, parameters};
use crate::support::{Outcome, assert_near};

fn on_tpus(files: &[(&str, &str)]) -> Outcome {
    estimate_on("tpu-v5p", files, "--count 64")
}

#[test]
fn the_batch_is_that_of_each_device_and_fsdp_takes_the_other_devices() {
    assert_inputs(
        &on_tpus(&[("job.yml", &fixture("maxtext.yml"))]),
        "framework=maxtext layers=20 head_dim=128 gated_mlp=true seq=4096 gbs=128 tp=2 fsdp=32 \
         recompute=selective precision=int8",
    );
}

#[test]
fn a_pipeline_cuts_the_batch_into_micro_batches() {
    let staged = fixture("maxtext.yml") + "ici_pipeline_parallelism: 2\n";
    assert_inputs(&on_tpus(&[("job.yml", &staged)]), "gbs=128 pp=2 mbs=4");
    let finer = staged + "num_pipeline_microbatches: 8\n";
    assert_inputs(&on_tpus(&[("job.yml", &finer)]), "gbs=128 mbs=1");
}

#[test]
fn a_command_or_a_file_overrides_the_config_that_it_names() {
    let base = fixture("maxtext.yml");
    let command = "python -m maxtext.train job.yml per_device_batch_size=4 remat_policy=full";
    let extension = "base_config: job.yml\nper_device_batch_size: 4\nremat_policy: full";
    for later in [("run.sh", command), ("larger.yml", extension)] {
        let found = on_tpus(&[("job.yml", &base), later]);
        assert_inputs(&found, "layers=20 gbs=256 tp=2 recompute=full");
    }
}

#[test]
fn a_named_model_supplies_the_sizes_that_are_left_out() {
    let text = "model_name: llama3.1-70b\nbase_num_decoder_layers: 80\nbase_emb_dim: 8192\n\
                base_num_query_heads: 64";
    assert_near(&parameters(&on_tpus(&[("job.yml", text)])), 70.6e9, 0.1e9);
}

#[test]
fn a_named_model_is_the_listed_one() {
    let command = "python -m maxtext.train configs/base.yml model_name=llama3.1-8b \
                   per_device_batch_size=1";
    let found = on_tpus(&[("run.sh", command)]);
    assert_inputs(&found, "model=llama31-8b seq=2048 gbs=64 recompute=full");
    assert_tells(&found, "value-inferred", "llama31-8b");
}

#[test]
fn a_command_inside_a_string_keeps_its_quoted_values() {
    let command = "xpk workload create --command \"python train.py base.yml \
        per_device_batch_size=1 remat_policy='minimal' mlp_activations=['silu', 'linear']\"";
    assert_inputs(
        &on_tpus(&[("run.sh", command)]),
        "recompute=selective gated_mlp=true",
    );
}
