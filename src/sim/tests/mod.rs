//! The simulator as a whole: against independent figures, physics and the published runs.

mod physics;
mod published;
mod techniques;

use std::sync::LazyLock;

use super::constants::Factor;
use super::setup::Setup;
use super::{Estimate, Simulator};
use crate::catalog::Catalog;
use crate::job::Request;
use crate::job::model::Model;

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog::load(None).unwrap());
static SIMULATOR: LazyLock<Simulator> =
    LazyLock::new(|| Simulator::load(&CATALOG, &[], None).unwrap());

/// Reads `name=value` words.
fn request(words: &str) -> Request {
    let mut request = Request::default();
    for (name, value) in words
        .split_whitespace()
        .map(|word| word.split_once('=').unwrap())
    {
        request.set(name, value).unwrap();
    }
    request
}

fn estimate(words: &str) -> Estimate {
    SIMULATOR.estimate(&request(words)).unwrap()
}

/// For the unit tests beside the models.
pub fn setup(words: &str) -> Setup {
    SIMULATOR.resolve(&request(words)).unwrap().setup.unwrap()
}

fn model(name: &str) -> Model {
    SIMULATOR.specs.models.entries[name]
        .clone()
        .complete()
        .unwrap()
}

#[test]
fn parameter_counts_are_those_of_the_released_models() {
    let released = [
        ("gpt3-175b", 174.6e9),
        ("llama2-70b", 68_976_648_192.0),
        ("llama31-8b", 8_030_261_248.0),
        ("llama31-405b", 405_853_388_800.0),
        ("qwen3-235b-a22b", 235_093_634_560.0),
        ("deepseek-v3", 671_026_419_200.0),
        ("gpt-oss-120b", 116_829_156_672.0),
    ];
    for (name, expected) in released {
        let found = model(name).parameters();
        assert!((found / expected - 1.0).abs() < 1e-3, "{name}: {found}");
    }
}

#[test]
fn arithmetic_follows_megatrons_formula() {
    // Narayanan et al. 2021 without recompute, and with the causal half of attention.
    let (layers, hidden, seq, vocab) = (96.0, 12288.0, 2048.0, 50304.0);
    let expected = 72.0
        * layers
        * hidden
        * hidden
        * (1.0 + seq / (12.0 * hidden) + vocab / (12.0 * layers * hidden));
    let model = model("gpt3-175b");
    assert!((model.flops_per_token(2048) / expected - 1.0).abs() < 1e-12);
}

#[test]
fn layers_are_spread_with_the_ends_lightest() {
    let cases: [(&str, &[u32]); 3] = [
        (
            "model=qwen3-235b-a22b count=8 pp=8",
            &[11, 12, 12, 12, 12, 12, 12, 11],
        ),
        (
            "model=llama31-405b count=4 gbs=4 pp=4 vp=32",
            &[31, 32, 32, 31],
        ),
        ("model=deepseek-v3 count=4 pp=4", &[15, 16, 15, 15]),
    ];
    for (job, expected) in cases {
        let stages = estimate(&format!("{job} accelerator=b300 seq=4096")).stages;
        let layers: Vec<u32> = stages.iter().map(|stage| stage.layers).collect();
        assert_eq!(layers, expected, "{job}");
    }
}

#[test]
fn the_bubble_of_equal_stages_is_that_of_the_1f1b_schedules() {
    // Without a vocabulary the stages are equal, and the bubble is (pp - 1) / (vp m) of the work.
    for (vp, expected) in [(1, 7.0 / 16.0), (4, 7.0 / 64.0)] {
        let parts = estimate(&format!(
            "model=gpt3-175b vocab=1 accelerator=h100-sxm count=8 seq=2048 gbs=16 pp=8 vp={vp}"
        ))
        .breakdown
        .unwrap();
        let work = parts.total() - parts.pipeline_bubble - parts.optimizer;
        assert!(
            (parts.pipeline_bubble / work / expected - 1.0).abs() < 0.01,
            "{parts:?}"
        );
    }
}

#[test]
fn chunks_do_not_shorten_the_way_of_a_lone_micro_batch() {
    let job = "model=llama31-8b accelerator=b200 count=8 seq=8192 gbs=1 pp=8";
    let [whole, chunked] = [1, 4].map(|vp| estimate(&format!("{job} vp={vp}")).step_seconds);
    // Only the transfers between the chunks are added.
    assert!((1.0..1.1).contains(&(chunked / whole)), "{whole} {chunked}");
}

#[test]
fn every_model_runs_on_every_accelerator() {
    for model in SIMULATOR.specs.models.entries.keys() {
        for (name, accelerator) in &SIMULATOR.specs.accelerators.entries {
            assert!(
                !accelerator.source.is_empty()
                    && !SIMULATOR.specs.models.entries[model].source.is_empty()
            );
            for precision in accelerator.precisions() {
                let found = estimate(&format!(
                    "model={model} accelerator={name} precision={precision} \
                     count=64 tp=2 pp=4 seq=4096 gbs=256"
                ));
                assert!(
                    (0.005..0.8).contains(&found.utilisation.unwrap()),
                    "{model} {name} {precision}: {found:?}"
                );
            }
        }
    }
}

#[test]
fn every_benchmark_with_rcps_has_a_time_to_train() {
    for round in CATALOG.rounds() {
        for name in &round.benchmarks {
            let asked = request(&format!(
                "benchmark={name} ruleset={} step_seconds=1",
                round.id
            ));
            let Some(gbs) = SIMULATOR
                .target(&asked)
                .unwrap()
                .unwrap()
                .largest_batch_size()
            else {
                continue;
            };
            let found = SIMULATOR
                .estimate(&Request {
                    gbs: Some(gbs as u32),
                    ..asked
                })
                .unwrap();
            let steps = found.run.unwrap().steps;
            assert!(
                (5.0..1e6).contains(&steps),
                "{name} in {}: {steps} steps",
                round.id
            );
        }
    }
}

#[test]
fn a_ring_of_context_that_leaves_the_server_waits_for_one_link() {
    let found = estimate(
        "benchmark=llama2_70b_lora ruleset=5.1 accelerator=h200-sxm count=512 gbs=32 cp=16",
    );
    let parts = found.breakdown.unwrap();
    // 15/16 of the keys and values, once forward and twice backward, in 80 layers at 400 Gbit/s.
    let wire = 15.0 / 16.0 * 8192.0 * 2048.0 * 2.0 * 3.0 * 80.0 / 50e9;
    assert!(
        parts.context_communication + parts.attention > wire,
        "{parts:?}"
    );
}

#[test]
fn only_the_round_that_did_so_leaves_fp4() {
    for (round, expected) in [("5.1", Some(350)), ("6.0", None)] {
        let words = format!("benchmark=llama2_70b_lora ruleset={round} gbs=8 step_seconds=1");
        let job = SIMULATOR.resolve(&request(&words)).unwrap();
        assert_eq!(job.schedule.fp4_steps, expected, "{round}");
    }
}

#[test]
fn an_accelerator_with_one_timed_set_up_has_no_factor_of_its_own() {
    for name in ["mi325x", "h200-nvl"] {
        assert_eq!(SIMULATOR.profile.factor(Factor::Speed, name), 1.0, "{name}");
    }
}

#[test]
fn a_range_widens_with_the_distance_from_the_measured_runs() {
    let jobs = [
        "accelerator=h100-sxm",
        "accelerator=h100-pcie",
        "accelerator=h100-pcie framework=ours",
        "accelerator=h100-pcie framework=ours offload_optimizer=true",
    ];
    let bases = jobs.map(|job| {
        let found = estimate(&format!("model=llama31-8b seq=8192 count=8 tp=2 {job}"));
        found.range.step_basis.unwrap()
    });
    assert!(
        bases
            .windows(2)
            .all(|pair| pair[0].percent < pair[1].percent),
        "{bases:?}"
    );
    assert_eq!(bases[0].percent, bases[0].measured_percent);
}

#[test]
fn a_capacity_inside_the_range_is_too_close_to_call() {
    let mut job = SIMULATOR
        .resolve(&request(
            "model=llama31-8b accelerator=b200 count=8 seq=8192",
        ))
        .unwrap();
    let needed_mib = Estimate::new(&job, &SIMULATOR.profile)
        .memory
        .unwrap()
        .reserved_mib;
    let cases = [
        (0.7, false, false),
        (0.98, false, true),
        (1.02, true, true),
        (1.4, true, false),
    ];
    for (share, fits, too_close) in cases {
        job.setup.as_mut().unwrap().accelerator.memory_mib = share * needed_mib;
        let memory = Estimate::new(&job, &SIMULATOR.profile).memory.unwrap();
        assert_eq!(
            (memory.fits(), memory.too_close_to_call),
            (fits, too_close),
            "{share}"
        );
    }
}

#[test]
fn a_benchmark_defaults_to_a_precision_that_the_accelerator_has() {
    let mut simulator = Simulator::load(&CATALOG, &[], None).unwrap();
    let listed = &mut simulator.specs.accelerators.entries;
    let lacks = &mut listed.get_mut("h100-sxm").unwrap().lacks;
    lacks.push("fp8".parse().unwrap());
    let job = request("benchmark=llama31_8b accelerator=h100-sxm count=8 gbs=32");
    let setup = simulator.resolve(&job).unwrap().setup.unwrap();
    assert_eq!(setup.precision.name(), "bf16");
}
