//! The flags that give `estimate`, `plan` and `calibrate` the user's own configs and logs.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};

use super::estimate_advice::advise;
use super::estimate_inputs::flag;
use crate::forecast::{self, Error};
use crate::job::Request;
use crate::sim::Simulator;
use crate::sim::measurements::Sheet;

#[derive(clap::Args)]
pub struct Configs {
    /// A training config or a log that prints one: Megatron-LM, Megatron-Bridge, NeMo, DeepSpeed,
    /// torchtitan, Primus, MaxText, Hugging Face or MLPerf's config_*.sh. May be repeated; a later
    /// file overrides an earlier one, and a flag overrides them all
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Sources {
    #[command(flatten)]
    configs: Configs,
    /// An MLPerf system description, which gives the accelerator and the count
    #[arg(long, value_name = "FILE.json")]
    system: Option<PathBuf>,
    /// The log of a short or small run, to which the simulator is fitted first; may be repeated
    #[arg(long, value_name = "LOG")]
    measured: Vec<PathBuf>,
    /// What the measured run's log does not say and differs from the inputs here, such as
    /// count=64,gbs=256
    #[arg(
        long,
        value_name = "INPUT=VALUE",
        value_delimiter = ',',
        requires = "measured"
    )]
    measured_with: Vec<String>,
}

impl Configs {
    /// The rows of a table, or the one run of a log, which `inputs` and the configs describe.
    pub fn measured_runs(
        &self,
        simulator: &Simulator<'_>,
        path: &Path,
        inputs: &Request,
    ) -> Result<Sheet> {
        forecast::measured_runs(simulator, path, inputs, &self.config).map_err(
            |error| match error {
                Error::UnsizedRun { input, .. } => anyhow!("{error}; give {} N", flag(input)),
                other => advise(other),
            },
        )
    }
}

impl Sources {
    pub fn options(&self) -> Result<forecast::Sources> {
        let mut measured_with = Request::default();
        for item in &self.measured_with {
            let (name, value) = item
                .split_once('=')
                .with_context(|| format!("--measured-with takes INPUT=VALUE, not `{item}`"))?;
            measured_with
                .set(&name.trim().replace('-', "_"), value)
                .context("--measured-with")?;
        }
        Ok(forecast::Sources {
            configs: self.configs.config.clone(),
            system: self.system.clone(),
            measured: self.measured.clone(),
            measured_with,
        })
    }
}
