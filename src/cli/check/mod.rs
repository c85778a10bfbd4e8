//! `rcp-check check`, which is also what runs without a command.

mod args;
mod format;
mod outputs;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

pub use args::Args;
use outputs::Outputs;
pub use outputs::{OUTPUT_FLAGS, discard_report};

use super::{Status, progress};
use crate::checker::{self, Presentation, Request};

pub fn run(args: &Args, data: Option<&Path>) -> Result<Status> {
    let mut request = args.request(data);
    let presentation = Presentation::of(&request);
    let outputs = Outputs::new(args, &presentation);
    request.keep_evaluations = outputs.has_plots();
    let mut inputs = request.paths.clone();
    inputs.extend(request.custom_rcps.clone());
    inputs.extend(presentation.file);
    check(&request, &outputs, &inputs).inspect_err(|_| outputs.discard(&inputs))
}

fn check(request: &Request, outputs: &Outputs, inputs: &[PathBuf]) -> Result<Status> {
    outputs.ensure_writable(inputs)?;
    let report =
        progress::reading_logs(|progress| checker::check(request, progress)).map_err(advise)?;
    outputs.write(&report)?;
    if report.complete {
        Ok(Status::of(report.passed))
    } else {
        Ok(Status::CouldNotCheck)
    }
}

/// Adds the flags that get past an error.
pub fn advise(error: checker::Error) -> anyhow::Error {
    match &error {
        checker::Error::FoundConfigLoosens { file, .. }
        | checker::Error::FoundConfigIsLink { file } => anyhow!(
            "{error}; if you stand by it, name it with --config {file}, or else use --no-config"
        ),
        checker::Error::UnknownRound(_) => {
            anyhow!("{error}; upgrade rcp-check, add the round with --data, or give --ruleset")
        }
        checker::Error::UnofficialScaling => anyhow!(
            "--write-scaling writes the official factor, so it cannot go with --method rules or \
             full_rcps"
        ),
        _ => error.into(),
    }
}
