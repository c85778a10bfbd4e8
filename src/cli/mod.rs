//! The command line: one file per command.

mod output;
mod rcp;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::catalog::Catalog;

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Exit status 0.
    Passed,
    /// Exit status 1: a check failed.
    Failed,
    /// Exit status 2: bad usage, nothing found or unusable data.
    CouldNotCheck,
}

impl Status {
    fn of(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Passed => 0,
            Status::Failed => 1,
            Status::CouldNotCheck => 2,
        })
    }
}

/// Checks MLPerf Training submissions, maintains reference convergence points (RCPs) and estimates time to train
#[derive(Parser)]
#[command(name = "rcp-check", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Lay this folder's rounds, rules, RCP, model and hardware files over the built-in ones
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Query and author reference convergence points
    #[command(subcommand)]
    Rcp(rcp::Command),
}

/// Runs a command line, whose first item is the program's name, and prints as the program does.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Status {
    match Cli::try_parse_from(arguments.into_iter().map(Into::into)) {
        Ok(cli) => dispatch(cli).unwrap_or_else(|error| {
            output::print_error(&error);
            Status::CouldNotCheck
        }),
        Err(usage) => {
            // A closed pipe must not change the status.
            let _ = usage.print();
            if usage.use_stderr() { Status::CouldNotCheck } else { Status::Passed }
        }
    }
}

fn dispatch(cli: Cli) -> Result<Status> {
    let catalog = || Catalog::load(cli.data.as_deref());
    match cli.command {
        Command::Rcp(command) => rcp::run(command, &catalog()?),
    }
}
