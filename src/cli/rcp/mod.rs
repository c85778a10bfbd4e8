//! `rcp-check rcp`: query and author reference points.

mod import;

use anyhow::Result;

use super::Status;
use crate::catalog::Catalog;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Rewrite a tree of RCP files, such as a release of mlperf-logging, in canonical form
    Import(import::Args),
}

pub fn run(command: Command, catalog: &Catalog) -> Result<Status> {
    match command {
        Command::Import(args) => import::run(&args, catalog),
    }
}
