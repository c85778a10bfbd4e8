//! `rcp-check calibrate`.

use std::path::PathBuf;

use anyhow::Result;

use super::Status;
use super::estimate_advice::advise_on_simulator;
use super::estimate_inputs::{Data, Inputs};
use super::estimate_sources::Configs;
use super::output::Format;
use crate::catalog::Catalog;
use crate::sim::calibration::{self, Options};
use crate::{files, overwrite, report};

#[derive(clap::Args)]
pub struct Args {
    /// CSV files of measured runs, with the columns of `estimate --batch` and a measured one such
    /// as step_seconds. Or logs of runs, for which --config and the flags of `estimate` say what
    /// the log does not
    #[arg(value_name = "FILE", required_unless_present = "shipped")]
    files: Vec<PathBuf>,
    /// Write the profile here, for use with --profile; without it the fit is only shown
    #[arg(long, short, value_name = "FILE.toml")]
    output: Option<PathBuf>,
    /// Add the measurements that the built-in constants were fitted on
    #[arg(long)]
    shipped: bool,
    /// Fit from the physical priors, in place of adapting the profile in use
    #[arg(long)]
    from_priors: bool,
    /// Also fit without each set-up in turn, and from the priors without each source, and report
    /// the errors on what was left out
    #[arg(long)]
    validate: bool,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    configs: Configs,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(args: &Args, catalog: &Catalog) -> Result<Status> {
    if let Some(path) = &args.output {
        let inputs = args.files.iter().chain(&args.data.profile);
        overwrite::guard(path, overwrite::PROFILE, inputs)?;
    }
    let simulator = args.data.simulator(catalog)?;
    let mut rows = if args.shipped {
        calibration::shipped_measurements()?
    } else {
        Vec::new()
    };
    let mut findings = Vec::new();
    for path in &args.files {
        let sheet = args
            .configs
            .measured_runs(&simulator, path, &args.inputs.0)
            .map_err(advise_on_simulator)?;
        rows.extend(sheet.rows);
        findings.extend(sheet.findings);
    }
    let mut calibration = simulator
        .calibrate(
            rows,
            Options {
                from_priors: args.from_priors,
                validate: args.validate,
            },
        )
        .map_err(advise_on_simulator)?;
    calibration.findings.extend(findings);
    if let Some(path) = &args.output {
        files::write_atomically(path, calibration.profile.to_toml()?.as_bytes())?;
    }
    args.format.print(&calibration, |calibration| {
        report::calibration::render(calibration, args.output.as_deref())
    })?;
    Ok(Status::Passed)
}
