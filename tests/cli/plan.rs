//! What the search of `plan` finds.

mod launch;

use serde_json::Value;

use crate::estimate::{json, number};
use crate::support::{assert_near, run};

const LLAMA: &str = "--benchmark llama31_405b --ruleset 5.1 --accelerator gb200";
const SMALL: &str = "--benchmark llama31_8b --ruleset 5.1 --accelerator b200";

fn plans(arguments: &str) -> Vec<Value> {
    json(&format!("plan {arguments}"))["plans"]
        .as_array()
        .unwrap()
        .clone()
}

fn words(list: &Value) -> Vec<&str> {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item.as_str().unwrap()).collect()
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

#[test]
fn a_stated_epoch_holds_for_every_batch_size_that_a_plan_searches() {
    let job = "plan --benchmark retinanet --accelerator h100-sxm --count 8";
    let minutes = [job.to_owned(), format!("{job} --epoch-samples 2340602")]
        .map(|command| number(&json(&command)["plans"][0]["time_to_train_minutes"]));
    assert!(
        (1.9..2.1).contains(&(minutes[1] / minutes[0])),
        "{minutes:?}"
    );
}
