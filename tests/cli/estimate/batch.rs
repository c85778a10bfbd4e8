//! `estimate --batch` on tables as people save them.

use super::number;
use crate::support::{assert_near, run_in, write};

#[test]
fn a_bad_row_hides_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let rows = "My runs\r\n\r\nModel;Accelerator;Count;Seq;Owner;Step seconds\r\n\
                llama31-8b;b200;8;8192;;0,5\r\n\r\nllama31-8b;b200;eight;8192;;1\r\n";
    write(folder.path().join("runs.csv"), format!("\u{feff}{rows}"));
    let outcome = run_in(folder.path(), "estimate --batch runs.csv --format json");
    let rows = &outcome.json()["rows"];
    assert_eq!(outcome.status, 2);
    assert_near(
        &rows[0]["error_percent"]["step_seconds"],
        (number(&rows[0]["step_seconds"]) / 0.5 - 1.0) * 100.0,
        1e-9,
    );
    assert!(
        rows[1]["error"]
            .as_str()
            .unwrap()
            .starts_with("runs.csv:6: count is `eight`"),
        "{rows}"
    );
    assert_eq!(outcome.finding("estimate-ignored-column")["line"], 3);
}

#[test]
fn a_misspelt_column_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let rows =
        "model,accelerator,count,seq,precison,step_seconds\nllama31-8b,b200,8,8192,fp8,0.3\n";
    write(folder.path().join("runs.csv"), rows);
    for command in ["estimate --batch runs.csv", "calibrate runs.csv"] {
        let outcome = run_in(folder.path(), command);
        assert_eq!((outcome.status, outcome.stdout.as_str()), (2, ""));
        assert!(
            outcome.stderr.contains("did you mean `precision`?"),
            "{outcome:?}"
        );
    }
}
