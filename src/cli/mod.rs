//! The command line: one file per command.

mod assemble;
mod calibrate;
mod check;
mod choice_flags;
mod choices;
mod estimate;
mod estimate_advice;
mod estimate_inputs;
mod estimate_sources;
mod explain;
mod inspect;
mod interrupts;
mod manual;
mod output;
mod plan;
mod progress;
mod rcp;
mod results;
mod rules;
mod select;
mod status;
mod system;
mod words;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use self::choices::batch_size;
pub use self::status::Status;
use self::words::NamedFiles;
use crate::catalog::Catalog;

const AFTER_HELP: &str = "\
Examples:
  rcp-check results/ --ruleset 6.1 --output report.html
  rcp-check PACKAGE training 5.1.0    (as the official package checker is called)

Settings also come from rcp-check.toml and package_checker_params.
Exit status: 0 passed, 1 a check failed, 2 could not check.";

/// Checks MLPerf Training submissions, maintains reference convergence points (RCPs) and estimates
/// time to train
#[derive(Parser)]
#[command(name = "rcp-check", version, after_help = AFTER_HELP)]
#[command(
    arg_required_else_help = true,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Lay this folder's rounds, rules, RCP, model and hardware files over the built-in ones
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
    #[command(flatten)]
    check: check::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Check submissions and give their scores; also what runs without a command
    Check(Box<check::Args>),
    /// Print the official results table of a package or a round
    Summary(results::summary::Args),
    /// List the published results of earlier rounds, or add a round
    Published(results::published::Args),
    /// Show each result beside the published ones on the same hardware
    Compare(results::compare::Args),
    /// Show what changed between two packages, or why one run is slower than another
    Diff(results::diff::Args),
    /// Query and author reference convergence points
    #[command(subcommand)]
    Rcp(rcp::Command),
    /// Estimate step time, time to train and memory on given hardware
    Estimate(Box<estimate::Args>),
    /// Search batch size and layout for the best score
    Plan(Box<plan::Args>),
    /// Fit the simulator to measured runs
    Calibrate(Box<calibrate::Args>),
    /// Sort a heap of logs by set-up, and lay out a package
    Assemble(Box<assemble::Args>),
    /// Write system descriptions
    #[command(subcommand)]
    System(system::Command),
    /// Choose the N runs to submit from M, by the rules' sliding window
    Select(select::Args),
    /// Look at one run, finished or live: speed, progress and violations
    Inspect(inspect::Args),
    /// Print the compliance rules of a benchmark in a round
    Rules(rules::Args),
    /// Explain a finding's code, or list all codes
    Explain(explain::Args),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page, in roff
    Man,
}

/// Runs a command line, whose first item is the program's name, and prints as the program does.
///
/// A command that writes a file installs handlers, which stay, for the signals that would end the
/// process. They wait for the write and then end it. A signal that is already ignored or handled
/// is left alone.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Status {
    crate::files::guard_writes_with(interrupts::defer);
    let arguments = command_first(arguments.into_iter().map(Into::into).collect());
    match Cli::try_parse_from(&arguments) {
        Ok(cli) => dispatch(cli).unwrap_or_else(|error| {
            output::print_error(&error);
            Status::CouldNotCheck
        }),
        Err(usage) => {
            // A closed pipe must not change the status.
            let _ = usage.print();
            if usage.use_stderr() {
                discard_earlier_outputs(&arguments);
                Status::CouldNotCheck
            } else {
                Status::Passed
            }
        }
    }
}

/// An earlier report or table must not pass for that of a command line which could not be parsed.
fn discard_earlier_outputs(arguments: &[OsString]) {
    let first = arguments.get(1).and_then(|first| first.to_str());
    let command = first.filter(|first| Command::has_subcommand(first));
    match command.unwrap_or("check") {
        "check" => {
            let files = NamedFiles::find(arguments, &check::OUTPUT_FLAGS);
            for report in files.outputs {
                check::discard_report(report, &files.inputs);
            }
        }
        "summary" => {
            let files = NamedFiles::find(arguments, &["--csv"]);
            for csv in files.outputs {
                results::summary::discard_tables(csv.as_ref(), &files.inputs);
            }
        }
        _ => {}
    }
}

/// Moves `--data DIR` behind a command that follows it, which would otherwise be taken for a path.
fn command_first(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let position = match arguments.get(1).and_then(|first| first.to_str()) {
        Some("--data") => 3,
        Some(first) if first.starts_with("--data=") => 2,
        _ => return arguments,
    };
    if arguments
        .get(position)
        .and_then(|name| name.to_str())
        .is_some_and(Command::has_subcommand)
    {
        arguments[1..=position].rotate_right(1);
    }
    arguments
}

fn dispatch(cli: Cli) -> Result<Status> {
    crate::threads::start();
    let data = cli.data.as_deref();
    match cli.command.unwrap_or(Command::Check(Box::new(cli.check))) {
        Command::Check(args) => check::run(&args, data),
        Command::Estimate(args) => estimate::run(&args, &Catalog::load(data)?),
        Command::Plan(args) => plan::run(&args, &Catalog::load(data)?),
        Command::Calibrate(args) => calibrate::run(&args, &Catalog::load(data)?),
        Command::Assemble(args) => assemble::run(&args, data),
        Command::System(command) => system::run(command, &Catalog::load(data)?),
        Command::Select(args) => select::run(&args, data),
        Command::Inspect(args) => inspect::run(&args, &Catalog::load(data)?),
        Command::Rules(args) => rules::run(&args, &Catalog::load(data)?),
        Command::Published(args) => results::published::run(args, &Catalog::load(data)?, data),
        Command::Summary(args) => results::summary::run(&args, data),
        Command::Compare(args) => results::compare::run(&args, data),
        Command::Diff(args) => results::diff::run(&args, data),
        Command::Explain(args) => explain::run(&args),
        Command::Completions { shell } => manual::completions(Cli::command(), shell),
        Command::Man => manual::man(Cli::command()),
        Command::Rcp(command) => rcp::run(command, &Catalog::load(data)?),
    }
}
