//! `rcp-check estimate`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::Status;
use super::estimate_advice::advise;
use super::estimate_inputs::{Data, Inputs};
use super::estimate_sources::Sources;
use super::output;
use crate::catalog::Catalog;
use crate::forecast::{self, Purpose};
use crate::job::Request;
use crate::report::batch::BatchEnd;
use crate::report::estimate::BY_RANK_HEADER;
use crate::report::{self, batch_json, json};
use crate::sim::calibration::batch::{BatchRow, RowEstimator, RowOutcome};
use crate::sim::measurements::Table;
use crate::sim::{Estimate, Simulator};

/// The lines of one estimate's ranks are held in memory.
const MAX_RANKS: u32 = 1 << 20;
/// A batch's text comes in tables of this many rows, so that no more are held in memory.
const ROWS_PER_TABLE: usize = 1000;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// Peak memory by rank, as LM-SimBench's optimization_config,rank_id,peak_memory_mb
    LmSimbench,
}

#[derive(clap::Args)]
pub struct Args {
    /// Estimate every row of a CSV file whose columns are these flags, and compare with its
    /// measured columns
    #[arg(long, value_name = "FILE.csv")]
    batch: Option<PathBuf>,
    /// List the models, accelerators and frameworks
    #[arg(long, conflicts_with = "batch")]
    list: bool,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(args: &Args, catalog: &Catalog) -> Result<Status> {
    let mut simulator = args.data.simulator(catalog)?;
    if args.list {
        return list(&simulator, args.format);
    }
    let (inputs, sources) = (&args.inputs.0, &args.sources.options()?);
    if let Some(path) = &args.batch {
        let prepared = forecast::prepare(&mut simulator, inputs, sources, Purpose::Estimate)
            .map_err(advise)?;
        return batch(&simulator, path, &prepared.request, args.format);
    }
    let forecast = forecast::estimate(&mut simulator, inputs, sources).map_err(advise)?;
    output::print(&match args.format {
        Format::Text => {
            report::estimate::obstacles(&forecast.result)
                + &report::sources::render(&forecast.account)
                + &report::estimate::render(&forecast.result)
        }
        Format::Json => json::render(&forecast)?,
        Format::LmSimbench => BY_RANK_HEADER.to_owned() + &by_rank(&forecast.result)?,
    })?;
    Ok(Status::Passed)
}

fn list(simulator: &Simulator, format: Format) -> Result<Status> {
    output::print(&match format {
        Format::Text => report::specs::render(&simulator.specs, &simulator.profile),
        Format::Json => json::render(&simulator.specs)?,
        Format::LmSimbench => bail!("--list has no lm-simbench form; use text or json"),
    })?;
    Ok(Status::Passed)
}

fn by_rank(estimate: &Estimate) -> Result<String> {
    let setup = estimate.setup.as_ref();
    let setup = setup.context("memory by rank needs a model and an accelerator")?;
    ensure!(
        setup.count <= MAX_RANKS,
        "memory by rank is limited to {MAX_RANKS} ranks; JSON has it by stage"
    );
    Ok(report::estimate::by_rank(setup, &estimate.stages))
}

fn batch(simulator: &Simulator, path: &Path, flags: &Request, format: Format) -> Result<Status> {
    let table = Table::read(path)?;
    let mut batch = RowEstimator::new(simulator, flags);
    let mut status = Status::Passed;
    let rows = table.rows().map(|row| batch.estimate(row)).inspect(|row| {
        if let RowOutcome::Refused { error } = &row.outcome {
            output::print_error(&anyhow!("{error}"));
            status = Status::CouldNotCheck;
        }
    });
    match format {
        Format::Text => print_tables(rows)?,
        Format::Json => print_json(rows)?,
        Format::LmSimbench => print_ranks(rows)?,
    }
    let end = BatchEnd {
        errors: &batch.errors(),
        findings: &table.findings,
    };
    match format {
        Format::Text => output::print(&report::batch::end(&end))?,
        Format::Json => output::print(&batch_json::end(&end)?)?,
        Format::LmSimbench => output::print_aside(&report::findings::render(end.findings))?,
    }
    Ok(status)
}

fn print_tables(mut rows: impl Iterator<Item = BatchRow>) -> Result<()> {
    loop {
        let table: Vec<BatchRow> = rows.by_ref().take(ROWS_PER_TABLE).collect();
        if table.is_empty() {
            return Ok(());
        }
        output::print(&report::batch::rows(&table))?;
    }
}

fn print_json(rows: impl Iterator<Item = BatchRow>) -> Result<()> {
    output::print(&batch_json::start()?)?;
    for (index, row) in rows.enumerate() {
        output::print(&batch_json::row(&row, index)?)?;
    }
    Ok(())
}

fn print_ranks(rows: impl Iterator<Item = BatchRow>) -> Result<()> {
    output::print(BY_RANK_HEADER)?;
    for row in rows {
        if let RowOutcome::Estimated { estimate, .. } = &row.outcome {
            output::print(&by_rank(estimate).context(row.place)?)?;
        }
    }
    Ok(())
}
