//! `rcp-check select`.

use std::path::PathBuf;

use anyhow::Result;

use super::Status;
use super::output::Format;
use crate::authoring::select::Selection;
use crate::catalog::{Catalog, Method, RoundId};
use crate::checks::Options;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// A folder with the logs of all runs, under any names
    dir: PathBuf,
    /// Copy the chosen logs to this folder, as result_0.txt onward, if they make a valid result
    #[arg(long, value_name = "DIR")]
    copy_to: Option<PathBuf>,
    /// The round, such as 5.1 [default: from the path, or from the logs' dates]
    #[arg(long, value_name = "ROUND")]
    ruleset: Option<RoundId>,
    /// Whom to follow where the official checker and the rules' text differ
    #[arg(long, value_enum, default_value_t)]
    method: Method,
    /// Accept a median window that fails the RCP test, for the review committee to decide
    #[arg(long)]
    rcp_bypass: bool,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: &Args, catalog: &Catalog) -> Result<Status> {
    let round = args.ruleset.map(|id| (id, "from --ruleset".to_owned()));
    let options = Options { round, method: args.method, rcp_bypass: args.rcp_bypass, ..Options::default() };
    let mut selection = Selection::of(&args.dir, catalog, options)?;
    if let Some(target) = args.copy_to.as_ref().filter(|_| selection.passed) {
        selection.copy_to(target)?;
    }
    args.format.print(&selection, report::select::render)?;
    Ok(Status::of(selection.passed))
}
