//! The flags that `estimate`, `plan` and `calibrate` share.

use std::path::PathBuf;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Command};

use crate::catalog::Catalog;
use crate::job::{Group, Input, Kind, Request};
use crate::sim::Simulator;
use crate::text;

/// The user's own data for the simulator.
#[derive(clap::Args)]
pub struct Data {
    /// A TOML file of models, accelerators and frameworks that add to the built-in ones or override
    /// them; may be repeated
    #[arg(long, value_name = "FILE")]
    specs: Vec<PathBuf>,
    /// Constants that `calibrate` wrote, in place of the built-in ones
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,
}

impl Data {
    pub fn simulator<'a>(&self, catalog: &'a Catalog) -> Result<Simulator<'a>> {
        Ok(Simulator::load(
            catalog,
            &self.specs,
            self.profile.as_deref(),
        )?)
    }
}

/// The flag that gives `input`, such as `--kv-heads`.
pub fn flag(input: Input) -> String {
    format!("--{}", long_name(input))
}

fn long_name(input: Input) -> String {
    input.name().replace('_', "-")
}

fn heading(group: Group) -> &'static str {
    match group {
        Group::Workload => "Workload",
        Group::Machine => "Machine",
        Group::Layout => "Layout",
        Group::Techniques => "Techniques (the framework and the stack give the defaults)",
        Group::Shape => "Model shape (each overrides the named model's)",
    }
}

fn placeholder(kind: Kind) -> &'static str {
    match kind {
        Kind::Size => "N",
        Kind::Number => "NUMBER",
        Kind::Share => "SHARE",
        Kind::Modules => "NAME/NAME/...",
        Kind::Dispatcher | Kind::Routing => "KIND",
        Kind::Switch => "BOOL",
        Kind::Name => "NAME",
        Kind::Round => "ROUND",
        Kind::Month => "YYYY-MM",
        Kind::Precision => "FORMAT",
        Kind::Stack => "KIND",
        Kind::Recompute => "MODE",
        Kind::Split => "N/N/...",
    }
}

/// The flag of one input.
pub fn argument(input: Input) -> Arg {
    let argument = Arg::new(input.name())
        .long(long_name(input))
        .value_name(placeholder(input.kind()))
        .help(input.description())
        .help_heading(heading(input.group()));
    if matches!(input.kind(), Kind::Switch | Kind::Share) {
        argument.num_args(0..=1).default_missing_value("true")
    } else {
        argument
    }
}

/// One flag for each input. A command that compares `SEVERAL` machines declares `--count`,
/// `--accelerator` and `--benchmark` itself.
pub struct Inputs<const SEVERAL: bool = false>(pub Request);

impl<const SEVERAL: bool> Inputs<SEVERAL> {
    fn inputs() -> impl Iterator<Item = Input> {
        let all = Input::ALL.iter().copied();
        let listed = [Input::Count, Input::Accelerator, Input::Benchmark];
        all.filter(move |input| !SEVERAL || !listed.contains(input))
    }
}

impl<const SEVERAL: bool> clap::Args for Inputs<SEVERAL> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::inputs().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const SEVERAL: bool> clap::FromArgMatches for Inputs<SEVERAL> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut inputs = Self(Request::default());
        inputs.update_from_arg_matches(matches)?;
        Ok(inputs)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for input in Self::inputs() {
            if let Some(value) = matches.get_one::<String>(input.name())
                && let Err(error) = self.0.read(input, value)
            {
                let message = error.to_string();
                return Err(clap::Error::raw(
                    ErrorKind::ValueValidation,
                    text::printable(&message),
                ));
            }
        }
        Ok(())
    }
}
