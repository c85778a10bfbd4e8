//! The console logs of frameworks.

use serde_json::json;

use super::logs::{assert_says, inspect_text, iteration, time_of_day};
use crate::support::{assert_near, run};

#[test]
fn every_framework_gives_its_steady_step() {
    for (file, format, seconds, steps) in [
        ("megatron", "megatron-lm", 1.8, 100),
        ("bridge", "megatron-bridge", 6.0, 30),
        ("nemo", "nemo", 3.25, 10),
        ("paxml", "paxml", 4.0, 80),
        ("maxtext", "maxtext", 3.6, 11),
        ("deepspeed", "deepspeed", 2.0, 70),
        ("primus", "primus", 1.5, 8),
        ("torchtitan", "torchtitan", 2.0, 60),
    ] {
        let outcome = run(&format!("inspect fixtures/logs/{file}.log --format json"));
        let found = outcome.json();
        assert_eq!(outcome.status, 0, "{outcome:?}");
        assert_eq!(found["format"], format);
        assert_eq!(found["steps_done"], steps);
        assert_near(&found["step_seconds"], seconds, 0.001);
        assert_eq!(found["steady_step_seconds"], found["step_seconds"]);
    }
}

#[test]
fn torchtitan_is_timed_by_its_timestamps_without_its_validation() {
    let found = run("inspect fixtures/logs/torchtitan.log --format json").json();
    assert_near(&found["eval_seconds"], 7.0, 1e-6);
    assert_near(&found["tokens_per_second_per_accelerator"], 8192.0, 0.01);
    // 940 steps of 2 s are left, and 31.3 validations of 7 s.
    let minutes = (940.0 * 2.0 + 940.0 / 30.0 * 7.0) / 60.0;
    assert_near(&found["projection"]["remaining_minutes"], minutes, 1e-3);
}

#[test]
fn a_benchmark_turns_steps_into_its_unit_and_its_rcp() {
    let command = "inspect fixtures/logs/paxml.log --benchmark gpt3 --ruleset 4.1 --format json";
    let found = run(&format!("{command} --gbs 6144")).json();
    // The entry at 6144 is 112 steps. The first ten steps took 12 s longer each, and ten later ones
    // 2.4 s.
    let minutes = (112.0 * 4.0 + 120.0 + 24.0) / 60.0;
    assert_near(
        &found["projection"]["time_to_train_minutes"],
        minutes,
        0.001,
    );
    assert_near(&found["evaluations"][0]["at"], 50.0 * 6144.0 * 2048.0, 0.0);
    let target = json!({ "metric": null, "value": 2.69, "lower_is_better": true });
    assert_eq!(found["targets"], json!([target]));
    let uncovered = run(&format!("{command} --gbs 99999"));
    assert_eq!(uncovered.status, 1);
    assert_eq!(uncovered.codes("error"), ["rcp-missing"]);
}

#[test]
fn a_run_that_has_slowed_down_is_projected_at_its_recent_speed() {
    let fast = (1..=600).map(|step| iteration(step, 1.0, ""));
    let slow = (601..=900).map(|step| iteration(step, 2.5, ""));
    let found = inspect_text(&String::from_iter(fast.chain(slow)), "").json();
    let projection = &found["projection"];
    assert_near(&projection["remaining_minutes"], 250.0 / 60.0, 1e-9);
    assert_near(&projection["time_to_train_minutes"], 1600.0 / 60.0, 1e-9);
}

#[test]
fn a_ramp_of_the_batch_size_is_warm_up() {
    let ramp = (1..=4).map(|step| iteration(step, 1.0, "global batch size: 8"));
    let full = (5..=6).map(|step| iteration(step, 4.0, "global batch size: 32"));
    let found = inspect_text(&String::from_iter(ramp.chain(full)), "").json();
    assert_eq!(found["step_seconds"], 4.0);
    assert_eq!(found["batch_size"], 32);
}

#[test]
fn the_first_iteration_is_taken_out_of_the_next_mean() {
    let log = iteration(1, 102.0, "") + &iteration(100, 3.0, "");
    assert_near(&inspect_text(&log, "").json()["step_seconds"], 2.0, 1e-9);
}

#[test]
fn a_restarted_job_is_timed_by_its_last_attempt() {
    let first = [10, 20, 30, 40].map(|step| iteration(step, 9.0, ""));
    let second = [(10, 7.0), (20, 2.0), (30, 2.0)].map(|(step, time)| iteration(step, time, ""));
    let outcome = inspect_text(&(first.concat() + &second.concat()), "");
    assert_eq!(outcome.json()["step_seconds"], 2.0);
    assert_eq!(outcome.finding("step-time-rough")["line"], 5);
}

#[test]
fn the_clock_overrules_a_figure_that_cannot_be_true() {
    for logged in [0.5, 30.0] {
        let mut log = String::new();
        for step in 1..=20 {
            let stamp = time_of_day(2.5 * step as f64);
            log += &format!("[2026-01-02 {stamp}]{}", iteration(step, logged, ""));
        }
        let outcome = inspect_text(&log, "");
        assert_near(&outcome.json()["step_seconds"], 2.5, 1e-6);
        assert_says(
            &outcome,
            "step-time-differs",
            &format!("reports {logged} s"),
        );
    }
}

#[test]
fn evaluation_is_taken_out_of_paxmls_rate() {
    // The job resumes at step 4,000. Ten steps take 40 s, and an evaluation 20 s.
    let mut log = String::new();
    for interval in 1..=8 {
        let step = 4000 + 10 * interval;
        let trained = time_of_day(f64::from(interval) * 60.0);
        let evaluated = time_of_day(f64::from(interval) * 60.0 + 20.0);
        log += &format!("I0801 {trained} steps/sec: 0.166667\n");
        log += &format!("I0801 {trained} [PAX STATUS] step_i: {step}, training loss: 3.4\n");
        log += &format!("I0801 {evaluated} step: {step}, eval test C4 loss: 2.9\n");
    }
    let found = inspect_text(&log, "").json();
    assert_eq!(found["steps_done"], 4080);
    assert_near(&found["step_seconds"], 4.0, 1e-6);
    assert_near(&found["eval_seconds"], 20.0, 1e-6);

    let lines = log.split_inclusive('\n');
    let without_status: String = lines.filter(|line| !line.contains("STATUS")).collect();
    let outcome = inspect_text(&without_status, "");
    assert_says(&outcome, "step-time-rough", "includes evaluation");
}

#[test]
fn bridges_summary_gives_its_settings() {
    let summary = "Configuration Summary (Non-Default Values vs Megatron Core)
[train]:
  micro_batch_size: 2
";
    let found = inspect_text(&(summary.to_owned() + &iteration(1, 1.0, "")), "").json();
    assert_eq!(found["format"], "megatron-bridge");
    let expected = json!({ "name": "mbs", "value": "2", "line": 3 });
    assert_eq!(found["hyperparameters"], json!([expected]));
}

#[test]
fn a_pause_between_lines_without_a_number_adds_no_steps() {
    let mut log = String::new();
    for line in 0..20 {
        let pause = if line > 10 { 2000 } else { 0 };
        let stamp = time_of_day(f64::from(40 * line + pause));
        log += &format!("I0801 {stamp} steps/sec: 0.25\n");
    }
    assert_eq!(inspect_text(&log, "").json()["steps_done"], 200);
}
