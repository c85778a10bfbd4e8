//! `rcp-check plan`.

use anyhow::{Result, bail};
use serde::Serialize;

use super::Status;
use super::estimate_advice::advise;
use super::estimate_inputs::{Data, Inputs};
use super::estimate_sources::Sources;
use super::output::PageFormat;
use super::progress;
use crate::catalog::Catalog;
use crate::forecast::{self, Forecast};
use crate::job::Request;
use crate::job::values::MAX_SIZE;
use crate::report;
use crate::sim::plan::{Contenders, Options};

const AFTER_HELP: &str = "Batch size, layout and precision flags that are given are held fixed; \
                          the others are searched, whatever default they name.";
const PROGRESS_BAR: &str = "Searching {wide_bar} {pos}/{len} searches done after {elapsed}";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// An MLPerf benchmark; several, such as llama31_8b,flux1, give one table
    #[arg(long, value_name = "NAME", value_delimiter = ',', num_args = 1..)]
    benchmark: Vec<String>,
    /// An accelerator that `estimate --list` shows; several, such as b200,mi355x, give one table
    #[arg(long, value_name = "NAME", value_delimiter = ',', num_args = 1..)]
    accelerator: Vec<String>,
    /// Accelerators in all; several, such as 512,1024,2048, give a scaling curve
    #[arg(long, value_name = "N", value_delimiter = ',', num_args = 1..)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_SIZE)))]
    count: Vec<u32>,
    /// Find the smallest machine that trains in this time: among the counts, or without them
    /// among usual sizes
    #[arg(long, value_name = "MINUTES", value_parser = positive)]
    target_minutes: Option<f64>,
    /// The price of an accelerator-hour: one for all, or one for each, such as b200=5.5,mi355x=4
    #[arg(long, value_name = "[NAME=]PRICE", value_delimiter = ',', num_args = 1..)]
    #[arg(value_parser = price)]
    price: Vec<Price>,
    /// Also try the layouts that cannot be among the best, which only takes longer
    #[arg(long)]
    exhaustive: bool,
    /// How many plans to show
    #[arg(long, value_name = "N", default_value_t = 5)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    top: u16,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: PageFormat,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    inputs: Inputs<true>,
}

#[derive(Clone)]
struct Price {
    accelerator: Option<String>,
    per_hour: f64,
}

fn price(text: &str) -> Result<Price, &'static str> {
    let (accelerator, number) = match text.split_once('=') {
        Some((name, number)) => (Some(name.trim().to_lowercase()), number),
        None => (None, text),
    };
    let per_hour = positive(number.trim())?;
    Ok(Price {
        accelerator,
        per_hour,
    })
}

fn positive(text: &str) -> Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() && number > 0.0 => Ok(number),
        _ => Err("expected a number above 0"),
    }
}

impl Args {
    /// The flags, with the first benchmark and the first accelerator.
    fn request(&self) -> Request {
        Request {
            benchmark: trimmed(&self.benchmark).into_iter().next(),
            accelerator: trimmed(&self.accelerator).into_iter().next(),
            ..self.inputs.0.clone()
        }
    }

    fn options(&self) -> Result<Options> {
        let mut options = Options {
            counts: self.count.clone(),
            target_minutes: self.target_minutes,
            top: self.top.into(),
            exhaustive: self.exhaustive,
            ..Options::default()
        };
        for price in &self.price {
            let earlier = match &price.accelerator {
                Some(name) => options.prices.insert(name.clone(), price.per_hour),
                None => options.price.replace(price.per_hour),
            };
            if earlier.is_some() {
                bail!(
                    "--price has several numbers for one accelerator; write decimals with a \
                     point, and several prices as b200=5.5,mi355x=4"
                );
            }
        }
        Ok(options)
    }

    /// `None` unless there is something to compare.
    fn contenders(&self) -> Option<Contenders> {
        let benchmarks = trimmed(&self.benchmark);
        let accelerators = trimmed(&self.accelerator);
        if benchmarks.len() < 2 && accelerators.len() < 2 {
            return None;
        }
        Some(Contenders {
            benchmarks,
            accelerators,
        })
    }
}

/// A list may have a space after each comma.
fn trimmed(names: &[String]) -> Vec<String> {
    let names = names.iter().map(|name| name.trim().to_owned());
    names.filter(|name| !name.is_empty()).collect()
}

pub fn run(args: &Args, catalog: &Catalog) -> Result<Status> {
    let options = args.options()?;
    let simulator = &mut args.data.simulator(catalog)?;
    let (inputs, sources) = (&args.request(), &args.sources.options()?);
    if let Some(contenders) = args.contenders() {
        let table = progress::with_bar(PROGRESS_BAR, |progress| {
            forecast::compare_plans(simulator, inputs, sources, &contenders, &options, progress)
                .map_err(advise)
        })?;
        let as_text = report::plan::render_comparison;
        print(args.format, &table, as_text, report::html::plan_comparison)?;
        return Ok(Status::of(table.result.succeeded()));
    }
    let plans = progress::with_bar(PROGRESS_BAR, |progress| {
        forecast::plan(simulator, inputs, sources, &options, progress).map_err(advise)
    })?;
    print(
        args.format,
        &plans,
        report::plan::render,
        report::html::plan,
    )?;
    Ok(Status::of(plans.result.succeeded))
}

fn print<T: Serialize>(
    format: PageFormat,
    forecast: &Forecast<T>,
    as_text: fn(&T) -> String,
    as_page: fn(&T) -> String,
) -> Result<()> {
    format.print(
        forecast,
        || report::sources::render(&forecast.account) + &as_text(&forecast.result),
        || as_page(&forecast.result),
    )
}
