//! Where reports go: what they may replace, and that no stale one stays.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::formats::{FORMATS, failing};
use crate::package::{GPT3, Package, log};
use crate::support::{command, copy_of, finish, run_in, tree};

#[test]
fn one_run_writes_several_reports() {
    let package = failing();
    let outcome = package.run(". -o a.json -o a.xml -o a.sarif -o a.md -o a.csv -o github=notes");
    assert!(outcome.status == 1 && outcome.stdout.contains("Verdict"));
    for (file, format) in [
        ("a.json", "json"),
        ("a.xml", "junit"),
        ("a.sarif", "sarif"),
        ("a.md", "markdown"),
        ("a.csv", "csv"),
        ("notes", "github"),
    ] {
        let printed = package.run(&format!(". --format {format}")).stdout;
        assert_eq!(package.read(file), printed);
    }
}

#[test]
fn a_report_replaces_an_earlier_one_of_its_format() {
    let outputs = FORMATS.map(|name| format!("{name}={name}"));
    for package in [failing(), Package::passing()] {
        let package = package.write("rcp-check.toml", format!("output = {outputs:?}"));
        let status = package.run(".").status;
        assert!(status < 2);
        assert_eq!(package.run(".").status, status);
        assert_eq!(package.run(". --no-config -o csv=json").status, 2);
    }
}

#[test]
fn a_report_replaces_nothing_else() {
    let package = failing();
    let first_log = package.read(&log(GPT3, 0));
    let package = package
        .write("README.md", "# Ours")
        .write("job.log", first_log);
    symlink(log(GPT3, 0), package.path("latest.log")).unwrap();
    let before = tree(package.root());
    for arguments in [
        ". -o README.md",
        ". -o latest.log",
        "job.log -o ./job.log",
        ". -o nowhere/a.json",
        ". -o a.unknown",
        ". -o txt=a.txt",
        ". -o csv=a -o json=a",
        ". -o systems/new.json",
        &format!(". -o {}", log(GPT3, 7)),
    ] {
        let refused = package.run(arguments);
        assert_eq!((refused.status, refused.stdout.as_str()), (2, ""));
        assert!(tree(package.root()) == before, "{arguments}");
    }
}

#[test]
fn a_config_writes_nothing_into_a_hidden_folder() {
    let package = failing()
        .write(".git/HEAD", "")
        .write("rcp-check.toml", "output = ['text=.git/config']");
    assert_eq!(package.run(".").status, 2);
    assert!(!package.path(".git/config").exists());
}

#[test]
fn a_check_that_stops_leaves_no_earlier_report() {
    let package = Package::passing();
    for arguments in [
        "missing",
        ". --ruleset 99",
        ". --only typo",
        ". -o a.unknown",
    ] {
        assert_eq!(package.run(". -o a.json -o a.xml").status, 0);
        assert_eq!(
            package
                .run(&format!("{arguments} -o a.json --output=a.xml"))
                .status,
            2
        );
        assert!(!package.path("a.json").exists() && !package.path("a.xml").exists());
    }
}

#[test]
fn a_wrong_flag_deletes_only_the_reports_of_a_check() {
    let package = Package::passing();
    for (arguments, is_kept) in [("compare . -o a.json", true), (". --typo -oa.json", false)] {
        assert_eq!(package.run(". -o a.json").status, 0);
        assert_eq!(package.run(arguments).status, 2);
        assert_eq!(package.path("a.json").exists(), is_kept, "{arguments}");
    }
}

#[test]
fn a_fault_in_the_config_leaves_none_of_its_earlier_reports() {
    let package = Package::passing().write("rcp-check.toml", "output = ['a.json']");
    for fault in ["strcit = true", "rcp-bypass = true", "ruleset = 99"] {
        assert_eq!(package.run(". --no-config -o a.json").status, 0);
        let config = format!("output = ['a.json']\n{fault}");
        std::fs::write(package.path("rcp-check.toml"), config).unwrap();
        assert_eq!(package.run(".").status, 2);
        assert!(!package.path("a.json").exists(), "{fault}");
    }
}

#[test]
fn a_report_that_cannot_be_written_leaves_no_verdict_and_no_temporary_file() {
    let package = Package::passing();
    let before = tree(package.root());
    let mut shell = Command::new("sh");
    shell
        .args(["-c", "ulimit -f 4; \"$0\" . -o results/a.html; echo $?"])
        .arg(command(".").get_program());
    let outcome = finish(shell.current_dir(package.root()));
    let status: u8 = outcome.stdout.trim().parse().unwrap();
    assert!(status >= 2);
    assert!(tree(package.root()) == before);
}

#[test]
fn no_other_command_replaces_a_file_that_it_reads() {
    let folder = copy_of("fixtures/sim");
    std::fs::write(folder.path().join("logo.svg"), "<svg></svg>").unwrap();
    let before = tree(folder.path());
    for arguments in [
        "calibrate runs.csv --output runs.csv",
        "calibrate runs.csv --specs specs.toml --output specs.toml",
        "calibrate runs.csv --profile profile-revision-0.toml --output profile-revision-0.toml",
        "rcp show gpt3 --plot logo.svg",
    ] {
        let outcome = run_in(folder.path(), arguments);
        assert!(outcome.stderr.contains("will not"), "{arguments}");
        assert!(outcome.status == 2 && tree(folder.path()) == before);
    }
}
