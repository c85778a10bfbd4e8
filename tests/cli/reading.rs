//! Logs as they are really saved, damaged logs, and files that cannot be read.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::package::{GPT3, LORA, Package, log};
use crate::support::{command, finish, tree};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn saved_forms_give_the_same_result() {
    let (first, clean) = (log(GPT3, 0), Package::passing());
    let text = clean.read(&first);
    let utf16: Vec<u8> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let forms = [
        (text.replace('\n', "\r\n").into_bytes(), false),
        (text.replace('\n', "\r").into_bytes(), false),
        ([b"\xef\xbb\xbf\xff\n", text.as_bytes()].concat(), false),
        (text.replace('\n', "\x1b[0m\n").into_bytes(), true),
        (text.replace('\n', " ").into_bytes(), true),
        (utf16, true),
        (gzip(&text), true),
    ];
    let expected = clean.check(GPT3).json()["results"].clone();
    for (bytes, official_differs) in forms {
        let outcome = Package::passing().write(&first, bytes).check(GPT3);
        for figures in ["runs", "rcp", "score"] {
            assert_eq!(outcome.json()["results"][0][figures], expected[0][figures]);
        }
        let errors = outcome.codes("error");
        if official_differs {
            assert_eq!(errors, ["official-checker-differs"]);
        } else {
            assert!(errors.is_empty(), "{errors:?}");
        }
    }
    let renamed = clean
        .remove(&first)
        .write(&format!("{first}.gz"), gzip(&text))
        .check(GPT3);
    assert_eq!(
        (renamed.status, &renamed.json()["results"][0]["score"]),
        (1, &expected[0]["score"])
    );
}

/// The errors once a packed copy of this run lies beside the first run's log.
fn errors_with_archive_of(run: usize) -> Vec<String> {
    let package = Package::passing();
    let archive = gzip(&package.read(&log(GPT3, run)));
    let package = package.write(&format!("{}.gz", log(GPT3, 0)), archive);
    package.check(GPT3).codes("error")
}

#[test]
fn an_archive_beside_a_log_is_a_run_unless_it_says_the_same() {
    assert!(errors_with_archive_of(0).is_empty());
    assert!(errors_with_archive_of(1).contains(&"run-count".to_owned()));
}

#[test]
fn a_spliced_record_has_its_real_line_and_the_run_keeps_its_point() {
    let package = Package::passing();
    let (number, line) = package.line_of(&log(GPT3, 0), "eval_start");
    let package = package.replace(
        &log(GPT3, 0),
        &line,
        &format!("{}rank 7 says hello\n", &line[..50]),
    );
    // The official seed checker fails the whole result over the line.
    for (only, status) in [("", 1), ("--only rcp", 0)] {
        let outcome = package.check(&format!("{GPT3} {only}"));
        assert_eq!(
            (outcome.status, &outcome.finding("corrupt-record")["line"]),
            (status, &json!(number))
        );
        let run = &outcome.json()["results"][0]["runs"][0];
        assert_eq!(
            (&run["compliant"], &run["converged_at"]),
            (&json!(false), &json!(1_409_286_144))
        );
    }
}

#[test]
fn of_two_runs_in_a_file_the_first_counts() {
    let passing = Package::passing().read(&log(GPT3, 0));
    let outcome = Package::too_fast()
        .edit(GPT3, |text| text + &passing)
        .check(GPT3);
    assert_eq!(outcome.json()["results"][0]["rcp"]["status"], "fail");
    assert!(outcome.finding("second-run")["line"].as_u64().unwrap() > 130);
}

#[test]
fn an_empty_log_is_a_failed_run() {
    let outcome = Package::passing().write(&log(LORA, 4), "").check(LORA);
    assert_eq!(
        (
            outcome.codes("error"),
            &outcome.finding("no-records")["path"]
        ),
        (
            vec![
                "official-checker-differs".to_owned(),
                "seed-missing".to_owned()
            ],
            &json!(log(LORA, 4))
        )
    );
}

#[test]
fn nothing_to_check_is_status_2() {
    let package = Package::passing().write("empty/results/system/gpt3/result0.txt", "");
    for arguments in [
        "empty",
        "systems",
        "nowhere",
        "results empty",
        "--only rcp results/megatron/gpt3/result_0.txt",
    ] {
        let outcome = package.run(arguments);
        assert_eq!(
            (outcome.status, outcome.stdout.as_str()),
            (2, ""),
            "{arguments}"
        );
    }
}

#[test]
fn a_pipe_a_link_loop_and_a_cut_archive_hide_nothing() {
    let package = Package::passing();
    let archive = gzip(&package.read(&log(LORA, 0)));
    let package = package
        .write(&log(LORA, 0), &archive[..archive.len() / 2])
        .remove(&log(GPT3, 0));
    assert!(
        Command::new("mkfifo")
            .arg(package.path(&log(GPT3, 0)))
            .status()
            .unwrap()
            .success()
    );
    std::os::unix::fs::symlink("..", package.path("results/paxml/again")).unwrap();
    std::os::unix::fs::symlink("self", package.path("results/paxml/self")).unwrap();
    let outcome = package.check(". --allow unreadable");
    let json = outcome.json();
    assert_eq!(
        (
            outcome.status,
            &json["complete"],
            json["results"].as_array().unwrap().len()
        ),
        (2, &json!(false), 4)
    );
    assert_eq!(
        json["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| finding["code"] == "unreadable")
            .count(),
        2
    );
    assert_eq!(outcome.finding("broken-link")["path"], "results/paxml/self");
    assert_eq!(
        outcome.codes("error"),
        ["broken-link", "official-checker-differs", "unreadable"]
    );

    assert!(
        Command::new("mkfifo")
            .arg(package.path("out.json"))
            .status()
            .unwrap()
            .success()
    );
    assert!(
        package
            .run("results/paxml --output out.json")
            .stderr
            .contains("not a regular file")
    );
}

#[test]
fn a_closed_pipe_keeps_the_verdict_and_a_full_disk_is_an_error() {
    let package = Package::too_fast();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let closed = finish(command(package.root()).arg(".").stdout(Stdio::from(writer)));
    assert_eq!((closed.status, closed.stderr.as_str()), (1, ""));
    if let Ok(full) = std::fs::File::options().write(true).open("/dev/full") {
        let outcome = finish(command(package.root()).arg(".").stdout(full));
        assert!(outcome.status == 2 && outcome.stderr.contains("cannot write"));
    }
}

#[test]
fn ctrl_c_leaves_no_half_written_file() {
    let package = Package::passing();
    // Large enough that the copy is usually still under way when the signal comes.
    std::fs::File::options()
        .append(true)
        .open(package.path(&log(GPT3, 2)))
        .unwrap()
        .set_len(40 << 20)
        .unwrap();
    let mut job = command(package.root())
        .args(["select", GPT3, "--copy-to", "chosen"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while std::fs::read_dir(package.path("chosen")).map_or(0, Iterator::count) == 0 {
        assert!(job.try_wait().unwrap().is_none() || package.path("chosen/result_0.txt").exists());
    }
    Command::new("sh")
        .args(["-c", &format!("kill -INT {}", job.id())])
        .status()
        .unwrap();
    job.wait().unwrap();
    assert!(tree(package.path("chosen")) == tree(package.path(GPT3)));
}

#[test]
fn checking_leaves_the_tree_unchanged() {
    let package = Package::passing().write(
        &format!("{GPT3}/scaling.json"),
        r#"{"scaling_factor": 1.25}"#,
    );
    let before = tree(package.root());
    for arguments in [
        ".",
        "results --strict --verbose",
        "results --format sarif",
        LORA,
    ] {
        assert!(package.run(arguments).status < 2);
    }
    assert_eq!(tree(package.root()), before);
}

fn report_on_threads(package: &Package, threads: &str) -> String {
    let mut check = command(package.root());
    check.args([".", "--format", "json"]);
    let outcome = finish(check.env("RAYON_NUM_THREADS", threads));
    assert_eq!(outcome.status, 1);
    outcome.stdout
}

#[test]
fn the_report_is_the_same_on_any_number_of_threads() {
    let package = Package::passing()
        .set(LORA, "seed", 1)
        .set(GPT3, "opt_name", "sgd");
    assert_eq!(
        report_on_threads(&package, "1"),
        report_on_threads(&package, "7")
    );
}
