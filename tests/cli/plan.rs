use serde_json::Value;

use crate::estimate::{json, number};
use crate::support::{assert_near, run, write};

const LLAMA: &str = "--benchmark llama31_405b --ruleset 5.1 --accelerator gb200";
const SMALL: &str = "--benchmark llama31_8b --ruleset 5.1 --accelerator b200";

fn plans(arguments: &str) -> Vec<Value> {
    json(&format!("plan {arguments}"))["plans"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn plans_are_sorted_and_each_is_what_estimate_gives() {
    let plans = plans(&format!("{LLAMA} --count 512"));
    assert_eq!(plans.len(), 5);
    assert!(plans.is_sorted_by_key(|plan| number(&plan["time_to_train_minutes"])));
    for plan in &plans {
        let sizes = [
            "gbs",
            "mbs",
            "tp",
            "pp",
            "vp",
            "cp",
            "ep",
            "fsdp",
            "recompute",
            "recompute_layers",
        ];
        let flags = sizes
            .iter()
            .filter(|name| !plan[name].is_null())
            .map(|name| format!(" --{} {}", name.replace('_', "-"), plan[name]))
            .chain([format!(" --precision {}", plan["setup"]["precision"])]);
        let alone = json(&format!(
            "estimate {LLAMA} --count 512{}",
            flags.collect::<String>().replace('"', "")
        ));
        assert_eq!(
            (&alone["time_to_train_minutes"], &alone["fits"]),
            (&plan["time_to_train_minutes"], &Value::Bool(true))
        );
        assert_ne!(plan["rcp"]["match"], "none");
    }
}

#[test]
fn no_layout_that_fits_beats_the_best_plan() {
    let mut rows = "gbs,mbs,tp,pp,cp,recompute\n".to_owned();
    for gbs in [8, 16, 32, 64] {
        for sizes in 0..81 {
            let [mbs, tp, pp, cp] = [1, 3, 9, 27].map(|place| 1 << (sizes / place % 3));
            rows.extend(
                ["none", "selective", "full"]
                    .map(|mode| format!("{gbs},{mbs},{tp},{pp},{cp},{mode}\n")),
            );
        }
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, rows).unwrap();
    let machine = "--benchmark llama2_70b_lora --accelerator h100-sxm --count 8";
    let all = run(&format!(
        "estimate {machine} --batch {} --format json",
        file.path().display()
    ))
    .json();
    let fitting = all["rows"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["fits"] == true);
    let fastest = fitting
        .map(|row| number(&row["time_to_train_minutes"]))
        .reduce(f64::min)
        .unwrap();
    assert!(number(&plans(machine)[0]["time_to_train_minutes"]) <= fastest);
}

/// The value that the rules demand for the hyperparameter `key`.
fn demanded<'a>(plan: &'a Value, key: &str) -> &'a Value {
    let mut all = plan["hyperparameters"].as_array().unwrap().iter();
    &all.find(|found| found["key"] == key).unwrap()["value"]
}

#[test]
fn flags_are_held_and_the_rules_give_the_hyperparameters() {
    let fixed = format!("{LLAMA} --count 512 --gbs 2304 --tp 4 --pp 8 --vp 8 --precision fp8");
    for plan in plans(&fixed) {
        assert_eq!(
            [&plan["gbs"], &plan["tp"], &plan["pp"], &plan["vp"]],
            [2304, 4, 8, 8]
        );
        assert_near(demanded(&plan, "opt_base_learning_rate"), 16e-5, 1e-15);
        assert_eq!(*demanded(&plan, "opt_learning_rate_decay_steps"), 596_000.0);
        // 1 + 62 x 2 + 1 layers.
        assert!(
            plan["megatron_flags"]
                .as_array()
                .unwrap()
                .contains(&"--pipeline-model-parallel-layout 'Et*1|(t*2|)*62t*1L'".into())
        );
    }
    // The figures before the table move with every refit.
    let text = run(&format!("plan {fixed} --cp 2 --mbs 1 --recompute none")).stdout;
    let (_, launch) = text.split_once("closed division").unwrap();
    let (launch, _) = launch.split_once("# Yours to add").unwrap();
    insta::assert_snapshot!(launch);
}

#[test]
fn the_rules_and_the_rcps_bound_the_batch_size() {
    let deepseek = "--benchmark deepseekv3_671b --accelerator gb300 --count 256 --tp 1 --cp 1";
    assert!(
        plans(deepseek)
            .iter()
            .all(|plan| (15_360.0..=18_432.0).contains(&number(&plan["gbs"])))
    );
    assert!(
        run(&format!("plan {deepseek} --gbs 4096"))
            .stderr
            .contains("do not allow batch size 4096: it must be at least 15360")
    );
    assert!(
        run(&format!("plan {SMALL} --count 8 --gbs 256"))
            .stderr
            .contains("no RCP covers batch size 256; the largest is 128")
    );
}

#[test]
fn several_counts_give_a_curve_and_a_target_the_smallest_that_meets_it() {
    let curve = json(&format!("plan {SMALL} --count 64,8,16"));
    let minutes =
        [0, 1, 2].map(|index| number(&curve["scaling"][index]["best"]["time_to_train_minutes"]));
    assert_eq!([&curve["scaling"][0]["count"], &curve["count"]], [8, 64]);
    assert_near(
        &curve["scaling"][2]["efficiency"],
        minutes[0] / minutes[2] / 8.0,
        1e-9,
    );
    let target = minutes[1] * 1.001;
    for counts in ["--count 8,16,64", ""] {
        let found = json(&format!("plan {SMALL} {counts} --target-minutes {target}"));
        assert_eq!(
            [
                &found["target"]["count"],
                &found["plans"][0]["setup"]["count"]
            ],
            [16, 16]
        );
    }
    let missed = run(&format!(
        "plan {SMALL} --count 8,16 --target-minutes 1 --format json"
    ));
    assert_eq!(
        (missed.status, missed.codes("error")),
        (1, vec!["plan-target-missed".to_owned()])
    );
}

#[test]
fn a_machine_that_is_too_small_says_by_how_much() {
    let outcome = run(&format!("plan {LLAMA} --count 8 --gbs 1152 --format json"));
    assert_eq!(outcome.status, 1);
    assert!(
        outcome.finding("plan-no-layout")["message"]
            .as_str()
            .unwrap()
            .starts_with("nothing fits on 8 x gb200: the leanest layout needs")
    );
}

#[test]
fn any_model_is_planned_at_a_given_batch_size() {
    let model = "--model llama31-70b --seq 8192 --accelerator h100-sxm --count 64";
    assert!(run(&format!("plan {model}")).stderr.contains("give --gbs"));
    assert!(
        plans(&format!("{model} --gbs 256")).is_sorted_by_key(|plan| number(&plan["step_seconds"]))
    );
}

#[test]
fn a_stated_size_that_breaks_a_rule_is_named() {
    let outcome =
        run("plan --benchmark gpt3 --ruleset 4.1 --accelerator h100-sxm --count 512 --tp 5");
    assert!(
        outcome
            .stdout
            .contains("tp (5) must divide the attention heads (96). Nearest valid: tp 4"),
        "{outcome:?}"
    );
}

/// The values are those of the RCP entries and of published logs at these batch sizes.
#[test]
fn the_flags_have_the_window_and_the_whole_schedule() {
    let cases: [(&str, &[&str]); 3] = [
        (
            "gpt_oss_20b --ruleset 6.0 --count 8 --gbs 16",
            &[
                "--window-size 127,0",
                "--lr 0.0004",
                "--lr-warmup-iters 128",
            ],
        ),
        (
            "gpt3 --ruleset 4.1 --count 512 --gbs 4096 --tp 4 --pp 8",
            &["--lr 0.00003", "--lr-decay-style cosine"],
        ),
        (
            "llama31_405b --ruleset 5.0 --count 512 --gbs 1152 --tp 4 --pp 8",
            &["--lr-warmup-iters 8000", "--lr-decay-iters 1200000"],
        ),
    ];
    for (arguments, expected) in cases {
        let flags =
            plans(&format!("--accelerator gb300 --benchmark {arguments}"))[0]["megatron_flags"]
                .clone();
        assert!(
            expected
                .iter()
                .all(|flag| flags.as_array().unwrap().contains(&(*flag).into())),
            "{flags}"
        );
    }
}

#[test]
fn the_printed_learning_rate_passes_the_official_exact_comparison() {
    for gbs in [1280, 1600, 2560] {
        let text = run(&format!(
            "plan {LLAMA} --count 512 --gbs {gbs} --tp 4 --pp 8 --cp 2 --mbs 1"
        ))
        .stdout;
        let line = text
            .lines()
            .find(|line| line.starts_with("opt_base_learning_rate"))
            .unwrap();
        let rate: f64 = line.split_whitespace().nth(1).unwrap().parse().unwrap();
        assert_eq!(rate * 1152.0, f64::from(gbs) * 8e-5, "{line}");
    }
    // In Python, 8e-5 * 1984 / 1152 * 1152 != 1984 * 8e-5, and likewise for the nearest floats.
    let refused = run(&format!(
        "plan {LLAMA} --count 512 --gbs 1984 --tp 4 --pp 8 --format json"
    ));
    assert_eq!(refused.codes("warning"), ["plan-official-refuses"]);
    // The RCPs leave these replicas one batch size each, and 3,968 is refused too.
    for (replicas, status) in [(3904, 0), (3968, 1)] {
        let count = 32 * replicas;
        let outcome = run(&format!(
            "plan {LLAMA} --count {count} --tp 4 --pp 8 --cp 1"
        ));
        assert_eq!(outcome.status, status, "{replicas}");
    }
}

fn words(list: &Value) -> Vec<&str> {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item.as_str().unwrap()).collect()
}

#[track_caller]
fn assert_has(list: &Value, expected: &[&str]) {
    for word in expected {
        assert!(words(list).contains(word), "no {word} in {list}");
    }
}

#[test]
fn the_pruned_search_finds_what_the_exhaustive_one_does() {
    for question in [
        "--benchmark llama31_8b --accelerator b200 --target-minutes 60",
        "--benchmark llama2_70b_lora --accelerator h100-sxm --count 8,32",
        "--benchmark gpt_oss_20b --accelerator gb200 --count 16 --precision fp8",
        "--benchmark deepseekv3_671b --accelerator gb200 --count 512 --precision fp8 --cp 1",
        "--model llama31-70b --seq 8192 --gbs 256 --accelerator tpu-v6e --count 256",
        "--model qwen3-30b-a3b --seq 4096 --gbs 64 --accelerator mi300x --count 16 --zero 3",
    ] {
        let pruned = json(&format!("plan {question}"));
        let exhaustive = json(&format!("plan {question} --exhaustive"));
        for field in ["count", "plans", "precisions", "scaling"] {
            assert!(pruned[field] == exhaustive[field], "{field} of {question}");
        }
        assert!(number(&pruned["layouts_tried"]) < number(&exhaustive["layouts_tried"]));
    }
}

#[test]
fn the_precision_is_weighed_among_those_of_the_round_and_the_hardware() {
    for (question, expected) in [
        (
            "5.1 --accelerator b200",
            &["bf16", "fp4", "fp8", "mxfp8"][..],
        ),
        ("5.0 --accelerator b200", &["bf16", "fp8"]),
        ("5.1 --accelerator h200-sxm", &["bf16", "fp8"]),
    ] {
        let found = json(&format!(
            "plan --benchmark llama2_70b_lora --count 8 --top 1 --ruleset {question}"
        ));
        let times = found["precisions"].as_array().unwrap().iter();
        let mut weighed: Vec<_> = times
            .map(|time| time["precision"].as_str().unwrap())
            .collect();
        let chosen = weighed[0];
        assert_eq!(found["plans"][0]["setup"]["precision"], chosen);
        let note = found["findings"][0]["message"].as_str().unwrap();
        assert!(note.starts_with(&format!("{chosen} is fastest")), "{note}");
        weighed.sort_unstable();
        assert_eq!(weighed, expected);
    }
}

#[test]
fn several_benchmarks_and_accelerators_give_one_table_with_costs() {
    let question = "plan --benchmark llama31_8b,flux1 --accelerator b200,gb300 --count 64 \
                    --price 4,GB300=10";
    let table = json(question);
    let rows = table["rows"].as_array().unwrap();
    assert_eq!(rows.len(), 4);
    for (row, price) in rows.iter().zip([4.0, 10.0, 4.0, 10.0]) {
        let hours = number(&row["best"]["time_to_train_minutes"]) / 60.0 * 64.0;
        assert_near(&row["best"]["accelerator_hours"], hours, 1e-9);
        assert_near(&row["best"]["cost"], hours * price, 1e-9);
    }
    let text = run(question).stdout;
    let header = text.lines().next().unwrap();
    assert!(header.contains("accelerator-hours") && header.ends_with("cost"));
    let slip = run(&format!("plan {SMALL} --count 8 --price b2000=4"));
    assert!(slip.status == 2 && slip.stderr.contains("did you mean `b200`?"));
}

#[test]
fn a_benchmark_that_is_no_decoder_gets_its_best_batch_size() {
    let machine = "--benchmark flux1 --ruleset 5.1 --accelerator b200 --count 64";
    let best = &plans(machine)[0];
    let same = json(&format!("estimate {machine} --gbs {}", best["gbs"]));
    assert_eq!(same["time_to_train_minutes"], best["time_to_train_minutes"]);
    for gbs in [512, 1024, 2048] {
        let other = json(&format!("estimate {machine} --gbs {gbs}"));
        assert!(number(&other["time_to_train_minutes"]) >= number(&best["time_to_train_minutes"]));
    }
    assert_eq!(number(&best["mbs"]) * 64.0, number(&best["gbs"]));
    assert!(words(&best["megatron_flags"]).is_empty());
}

/// The values are those of the hyperparameter tables in the training rules.
#[test]
fn the_flags_have_what_only_the_rules_tables_fix() {
    let lora = &plans("--benchmark llama2_70b_lora --accelerator b200 --count 8 --top 1")[0];
    let expected = [
        "--hidden-dropout 0",
        "--attention-dropout 0",
        "--weight-decay 0.0001",
        "--clip-grad 0.3",
        "--train-iters 1024",
    ];
    assert_has(&lora["megatron_flags"], &expected);
    assert!(
        lora["left_to_add"]
            .to_string()
            .contains("adapters of rank 16")
    );
    let small = &plans(&format!("{SMALL} --count 8 --gbs 32 --top 1"))[0];
    let expected = ["--lr 0.0008", "--min-lr 0.00008", "--train-iters 1200000"];
    assert_has(&small["megatron_flags"], &expected);
    let changed = run(&format!(
        "plan {SMALL} --count 8 --dropout true --format json"
    ));
    assert_eq!(
        changed.finding("plan-changes-training")["severity"],
        "warning"
    );
}

#[test]
fn the_environment_suits_the_layout() {
    let job = "--model llama31-8b --seq 8192 --gbs 64 --accelerator h100-sxm --count 16 --pp 1";
    for (layout, queues) in [("--tp 2 --fsdp 1", "1"), ("--tp 1 --fsdp 16", "32")] {
        let plan = &plans(&format!("{job} {layout}"))[0];
        assert_eq!(plan["environment"]["CUDA_DEVICE_MAX_CONNECTIONS"], queues);
    }
}

#[test]
fn a_plan_that_megatron_would_refuse_is_not_offered() {
    let job = "plan --model llama31-8b --seq 8192 --gbs 64 --accelerator h100-sxm --count 16 \
               --pp 2 --vp 2 --pp-overlap false --format json";
    let refused = run(job);
    let message = refused.finding("plan-no-layout")["message"].to_string();
    assert!(refused.status == 1 && message.contains("interleaves two stages only if"));
    let elsewhere = run(&format!("{job} --framework torchtitan")).json();
    assert!(words(&elsewhere["plans"][0]["megatron_flags"]).is_empty());
}

#[test]
fn a_tpu_plan_is_read_back_from_its_maxtext_settings() {
    for machine in ["tpu-v6e --count 512", "tpu-v5p --count 64"] {
        let job = "--model llama31-70b --seq 8192 --gbs 1024";
        for plan in plans(&format!("{job} --accelerator {machine} --top 3")) {
            assert!(words(&plan["megatron_flags"]).is_empty());
            let settings = words(&plan["maxtext_settings"]).join(" ");
            let folder = tempfile::tempdir().unwrap();
            let script = folder.path().join("launch.sh");
            write(
                &script,
                format!("python3 -m MaxText.train base.yml {settings}\n"),
            );
            let config = script.display();
            let read = json(&format!(
                "estimate --config {config} --accelerator {machine}"
            ));
            for name in [
                "gbs",
                "mbs",
                "tp",
                "cp",
                "fsdp",
                "recompute",
                "precision",
                "parameters",
            ] {
                assert_eq!(
                    read["setup"][name], plan["setup"][name],
                    "{name}: {settings}"
                );
            }
        }
    }
}

/// Megatron's `is_layer_window_attention` leaves the window off each layer that a period divides.
#[test]
fn megatron_is_told_how_many_layers_have_a_window() {
    let job = "--model llama31-8b --seq 4096 --gbs 64 --accelerator b200 --count 8 --top 1 \
               --precision bf16 --pp 1 --sliding-window 1024";
    for (layers, expected) in [(24, "4"), (8, "'([1]*8+[0]*24)'")] {
        let plan = &plans(&format!("{job} --sliding-window-layers {layers}"))[0];
        let flag = format!("--window-attn-skip-freq {expected}");
        assert_has(&plan["megatron_flags"], &[&flag]);
    }
}

#[test]
fn maxtext_is_told_of_the_parts_that_a_named_model_goes_without() {
    let job = "--model deepseek-v3 --layers 4 --seq 4096 --gbs 64 --accelerator tpu-v5p \
               --count 64 --precision bf16 --top 1";
    let plan = &plans(&format!("{job} --dense-layers 0 --shared-experts 0"))[0];
    let expected = ["shared_experts=0", "first_num_dense_layers=0"];
    assert_has(&plan["maxtext_settings"], &expected);
    let usual = plans(job)[0]["maxtext_settings"].to_string();
    assert!(!usual.contains("shared_experts") && !usual.contains("sliding_window_size"));
}

#[test]
fn a_plan_says_that_maxtexts_settings_offload_more_than_the_named_modules() {
    let job = "--model llama31-8b --seq 4096 --gbs 64 --accelerator tpu-v5p --count 64 --top 1";
    let plan = &plans(&format!("{job} --offload-modules layernorm"))[0];
    assert!(
        plan["left_to_add"]
            .to_string()
            .contains("of layernorm alone")
    );
}

#[test]
fn a_batch_size_of_zero_is_refused_for_any_kind_of_benchmark() {
    for benchmark in ["flux1", "llama31_8b"] {
        let outcome = run(&format!(
            "plan --benchmark {benchmark} --accelerator b200 --count 8 --gbs 0"
        ));
        assert_eq!(outcome.status, 2, "{outcome:?}");
        assert!(outcome.stderr.contains("must be above 0"), "{outcome:?}");
    }
}
