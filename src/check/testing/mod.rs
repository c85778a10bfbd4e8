//! A passing package for the tests of rules: break one thing, and expect one finding.

mod review;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::gate::check;
use super::options::Options;
use super::outcome::Report;
use crate::catalog::Catalog;
use crate::finding::{Finding, Severity};
use crate::log::{MARKER, Progress};

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog::load(None).unwrap());

/// The records of one log.
#[derive(Clone)]
pub struct Records(pub Vec<Value>);

impl Records {
    fn read(path: &Path) -> Self {
        let source = fs::read_to_string(path).unwrap();
        let records = source.lines().filter_map(|line| line.split_once(MARKER));
        Self(
            records
                .map(|(_, json)| serde_json::from_str(json).unwrap())
                .collect(),
        )
    }

    pub fn text(&self) -> String {
        let lines: Vec<String> = self
            .0
            .iter()
            .map(|record| format!("{MARKER}{}\n", in_pythons_spacing(record)))
            .collect();
        lines.concat()
    }

    pub fn all(&mut self, key: &str) -> Vec<&mut Value> {
        self.0
            .iter_mut()
            .filter(|record| record["key"] == key)
            .collect()
    }

    pub fn first(&mut self, key: &str) -> &mut Value {
        self.all(key).swap_remove(0)
    }

    /// Changes the first value of a key, or logs the key at the start.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        if self.all(key).is_empty() {
            let mut record = self.0[0].clone();
            record["key"] = json!(key);
            self.0.insert(0, record);
        }
        self.first(key)["value"] = value.into();
    }

    pub fn remove(&mut self, key: &str) {
        self.0.retain(|record| record["key"] != key);
    }

    pub fn time_of(&mut self, key: &str) -> f64 {
        self.first(key)["time_ms"].as_f64().unwrap()
    }

    /// Moves the first record of a key in time.
    pub fn delay(&mut self, key: &str, seconds: f64) {
        self.first(key)["time_ms"] = json!(self.time_of(key) + seconds * 1000.0);
    }
}

/// As real logs have it, so that the tests take the reader's short cuts.
fn in_pythons_spacing(record: &Value) -> String {
    let indented = format!("{record:#}");
    let lines: Vec<&str> = indented.lines().map(str::trim_start).collect();
    lines.join("\n").replace(",\n", ", ").replace('\n', "")
}

/// A package with one result. Its files are written when it is checked.
pub struct Case {
    pub runs: Vec<Records>,
    /// What follows the records in every log.
    pub output: String,
    pub system: Value,
    pub options: Options,
    benchmark: &'static str,
    folder: TempDir,
}

impl Case {
    /// Three runs of GPT-3 in round 4.1, without any warning.
    pub fn gpt3() -> Self {
        Self::from_fixture("paxml", "gpt3")
    }

    /// Ten runs of LoRA in round 4.1, whose score is scaled.
    pub fn lora() -> Self {
        Self::from_fixture("node", "llama2_70b_lora")
    }

    fn from_fixture(system: &str, benchmark: &'static str) -> Self {
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/passing");
        let result = fixture.join("results").join(system).join(benchmark);
        let logs = (0..).map(|index| result.join(format!("result_{index}.txt")));
        let description = fs::read(fixture.join(format!("systems/{system}.json"))).unwrap();
        let mut case = Self {
            runs: logs
                .take_while(|log| log.exists())
                .map(|log| Records::read(&log))
                .collect(),
            output: String::new(),
            system: serde_json::from_slice(&description).unwrap(),
            options: Options::default(),
            benchmark,
            folder: TempDir::with_prefix("case").unwrap(),
        };
        case.set_round("4.1");
        case
    }

    pub fn set_round(&mut self, round: &str) {
        self.options.round = Some((round.parse().unwrap(), "given".to_owned()));
    }

    pub fn run(&mut self, index: usize) -> &mut Records {
        &mut self.runs[index]
    }

    /// Sets a key in every run.
    pub fn set(&mut self, key: &str, value: impl Into<Value> + Clone) {
        for run in &mut self.runs {
            run.set(key, value.clone());
        }
    }

    pub fn root(&self) -> PathBuf {
        self.folder.path().join("ExampleOrg")
    }

    pub fn result(&self) -> PathBuf {
        self.root().join("results/rack").join(self.benchmark)
    }

    /// Writes a further file, at a path from the package's root.
    pub fn write(&self, path: impl AsRef<Path>, text: &str) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Changes a further file, at a path from the result's folder.
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let path = self.result().join(path);
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(old), "no {old} in {text}");
        self.write(path, &text.replace(old, new));
    }

    /// Gives each run two nodes that draw 5,000 W, at an efficiency of 0.94.
    pub fn with_power(mut self) -> Self {
        for index in 0..self.runs.len() {
            let start = self.run(index).time_of("run_start");
            let stop = self.run(index).time_of("run_stop");
            let rows = [
                ("power_measurement_start", start, Value::Null),
                ("conversion_eff", start, json!(0.94)),
                ("power_reading", stop, json!(5000)),
                ("power_measurement_stop", stop, Value::Null),
            ];
            let records = rows.map(|(key, time_ms, value)| {
                json!({"time_ms": time_ms, "key": key, "value": value, "metadata": {}})
            });
            let log = Records(records.into()).text();
            for node in 0..2 {
                let path = format!("power/result_{index}/node_{node}.txt");
                self.write(self.result().join(path), &log);
            }
        }
        self
    }

    /// Writes the package, and gives its root.
    pub fn save(&self) -> PathBuf {
        for (index, run) in self.runs.iter().enumerate() {
            self.write(
                self.result().join(format!("result_{index}.txt")),
                &(run.text() + &self.output),
            );
        }
        self.write("systems/rack.json", &format!("{:#}", self.system));
        self.root()
    }

    pub fn report_on(&self, paths: &[PathBuf]) -> Report {
        self.save();
        check(paths, &CATALOG, &self.options, &Progress::default()).unwrap()
    }

    pub fn report(&self) -> Report {
        self.report_on(&[self.root()])
    }

    /// The names of the codes that are found, sorted and each once.
    pub fn codes(&self) -> Vec<&'static str> {
        codes_of(&self.report())
    }

    /// As [`Case::codes`], of the errors alone.
    pub fn errors(&self) -> Vec<&'static str> {
        let mut report = self.report();
        report
            .findings
            .retain(|reported| reported.finding.severity == Severity::Error);
        codes_of(&report)
    }

    /// The first finding with this code.
    pub fn finding(&self, code: &str) -> Finding {
        let mut findings = self
            .report()
            .findings
            .into_iter()
            .map(|reported| reported.finding);
        let found = findings.find(|finding| finding.code.name == code);
        found.unwrap_or_else(|| panic!("no {code} among {:?}", self.codes()))
    }
}

/// Leaves out `rcp-zero-spread`, which the reference of [`Case::gpt3`] always draws.
pub fn codes_of(report: &Report) -> Vec<&'static str> {
    let mut codes: Vec<_> = report
        .findings
        .iter()
        .map(|reported| reported.finding.code.name)
        .collect();
    codes.retain(|code| *code != "rcp-zero-spread");
    codes.sort_unstable();
    codes.dedup();
    codes
}
