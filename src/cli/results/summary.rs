//! `rcp-check summary`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueEnum;

use super::checking::{self, Checked};
use crate::checker::destination;
use crate::cli::{Status, output, words};
use crate::report::results::summary as render;
use crate::results::summary::{Summary, TableDetail};
use crate::{files, overwrite};

#[derive(Clone, Copy, Default, ValueEnum)]
enum SummaryFormat {
    #[default]
    Text,
    Csv,
    Json,
}

#[derive(clap::Args)]
pub struct Args {
    /// Packages, their archives or a whole round; a path may end in {A,B} or {*}. The suite and the
    /// round may follow, as in `PACKAGE training 5.1.0`
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    check: checking::Flags,
    /// Also write X.csv, X_detailed.csv, X.json and X_detailed.json, like the official summarizer
    #[arg(long, value_name = "X.csv")]
    csv: Option<PathBuf>,
    /// The form of standard output
    #[arg(long, value_enum, default_value_t)]
    format: SummaryFormat,
    /// Also print energy, batch size, convergence, RCP verdict and scaling factor
    #[arg(long)]
    detailed: bool,
    /// Fail on warnings too, and take a repeated key for non-compliance
    #[arg(long)]
    werror: bool,
    /// Do not mention warnings
    #[arg(long, short)]
    quiet: bool,
}

pub fn run(args: &Args, data: Option<&Path>) -> Result<Status> {
    let outcome = summarise(args, data);
    if let (Err(_), Some(csv)) = (&outcome, &args.csv) {
        discard_tables(csv, &args.paths);
    }
    outcome
}

/// The scores and verdicts of earlier tables must not outlive a check that gave none.
pub fn discard_tables(csv: &Path, inputs: &[PathBuf]) {
    for pair in TableFiles::named_after(csv).unwrap_or_default() {
        overwrite::discard(&pair.csv, render::CSV_FILE, inputs);
        overwrite::discard(&pair.json, render::JSON_FILE, inputs);
    }
}

fn summarise(args: &Args, data: Option<&Path>) -> Result<Status> {
    let (paths, round) = words::split_round(&args.paths);
    let paths = paths.iter().flat_map(|path| expand_braces(path)).collect();
    let mut request = args.check.request(paths, data);
    request.ruleset = request.ruleset.or(round.map(String::from));
    request.werror = args.werror;
    let files = match &args.csv {
        Some(csv) => TableFiles::named_after(csv)?,
        None => Vec::new(),
    };
    for pair in &files {
        pair.ensure_writable(&request.paths)?;
    }
    let Checked { report, catalog } = checking::check(&request)?;
    output::print_aside(&render::failures(&report))?;
    let summary = Summary::of(&report, &catalog)?;
    for pair in &files {
        pair.write(&summary)?;
    }
    let detail = if args.detailed {
        TableDetail::Full
    } else {
        TableDetail::Scores
    };
    output::print(&match args.format {
        SummaryFormat::Text => render::text(&summary, detail),
        SummaryFormat::Csv => render::csv(&summary.tables(detail)),
        SummaryFormat::Json => render::json(&summary.tables(detail))?,
    })?;
    output::print_aside(&render::omissions(&summary))?;
    if !args.quiet {
        output::print_aside(&render::warning_count(&report))?;
    }
    Ok(Status::of(report.passed))
}

/// One table's two files.
struct TableFiles {
    detail: TableDetail,
    csv: PathBuf,
    json: PathBuf,
}

impl TableFiles {
    fn named_after(csv: &Path) -> Result<Vec<Self>> {
        ensure!(
            csv.extension().is_some_and(|ending| ending == "csv"),
            "the name after --csv must end in .csv, and {} does not",
            csv.display()
        );
        let mut all = Vec::new();
        for (detail, suffix) in [
            (TableDetail::Scores, ".csv"),
            (TableDetail::Full, "_detailed.csv"),
        ] {
            let mut name = csv.file_stem().unwrap_or_default().to_owned();
            name.push(suffix);
            let csv = csv.with_file_name(name);
            let json = csv.with_extension("json");
            all.push(Self { detail, csv, json });
        }
        Ok(all)
    }

    fn ensure_writable(&self, inputs: &[PathBuf]) -> Result<()> {
        overwrite::guard(&self.csv, render::CSV_FILE, inputs)?;
        overwrite::guard(&self.json, render::JSON_FILE, inputs)?;
        destination::ensure_unchecked(&self.csv)?;
        destination::ensure_unchecked(&self.json)?;
        Ok(())
    }

    /// Without rows both files are left empty, so that no earlier table passes for this one.
    fn write(&self, summary: &Summary<'_>) -> Result<()> {
        let tables = summary.tables(self.detail);
        let json = if tables.is_empty() {
            String::new()
        } else {
            render::json(&tables)?
        };
        files::write_atomically(&self.csv, render::csv(&tables).as_bytes())?;
        files::write_atomically(&self.json, json.as_bytes())?;
        Ok(())
    }
}

/// `round/{A,B}` is two packages. `round/{*}` is all of them, as `round/` itself is.
fn expand_braces(path: &Path) -> Vec<PathBuf> {
    let braced = path.to_str().and_then(|text| {
        text.trim_end_matches('/')
            .strip_suffix('}')?
            .rsplit_once('{')
    });
    match braced {
        Some(("", "*")) => vec![".".into()],
        Some((prefix, "*")) => vec![prefix.into()],
        Some((prefix, names)) if !path.exists() => names
            .split(',')
            .map(|name| format!("{prefix}{name}").into())
            .collect(),
        _ => vec![path.to_owned()],
    }
}
