//! Searching for the best batch size and layout.

use std::collections::BTreeMap;

use super::error::Error;
use super::finding::{Finding, public_findings};
use super::job::Job;
use super::options::{ensure_not_zero, load_catalog};
use crate::forecast;
use crate::job::Input;
use crate::log::Progress;
use crate::report::json;
use crate::sim;

/// What to search. Each field does what the flag of its name does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PlanOptions {
    /// The sizes of machine to compare, in place of the job's one count.
    pub count: Vec<u32>,
    /// Find the smallest machine that trains in this time.
    pub target_minutes: Option<f64>,
    /// How many plans to give; five by default.
    pub top: Option<usize>,
    /// The price of an accelerator-hour, in any currency.
    pub price: Option<f64>,
    /// Also try the layouts that cannot be among the best.
    pub exhaustive: bool,
}

/// The best ways to run a job.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlanReport {
    /// A plan fits, and reaches the target if there is one.
    pub succeeded: bool,
    /// The accelerators of the machine that the plans are for.
    pub count: Option<u32>,
    /// The best plan comes first.
    pub plans: Vec<Plan>,
    /// What the search and the best plan's estimate have to say.
    pub findings: Vec<Finding>,
    /// The whole report, as `--format json` prints it.
    pub json: String,
}

/// One way to run a job.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The global batch size.
    pub gbs: u32,
    /// The micro-batch size.
    pub mbs: u32,
    /// The tensor-parallel size.
    pub tp: u32,
    /// The pipeline-parallel size.
    pub pp: u32,
    /// The context-parallel size.
    pub cp: u32,
    /// The expert-parallel size.
    pub ep: u32,
    /// The time of a step.
    pub step_seconds: f64,
    /// The time of the whole run, if a benchmark or a number of tokens gives its length.
    pub time_to_train_minutes: Option<f64>,
    /// The flags that launch it with Megatron-LM, each with its value and quoted for a shell.
    pub megatron_flags: Vec<String>,
    /// On a TPU, the settings that launch it with MaxText.
    pub maxtext_settings: Vec<String>,
    /// The variables that the launch needs.
    pub environment: BTreeMap<String, String>,
    /// What the plan takes for granted and its arguments do not state, in words.
    pub left_to_add: Vec<String>,
    /// The count times the time to train.
    pub accelerator_hours: Option<f64>,
    /// Those hours at the price that was given.
    pub cost: Option<f64>,
}

/// Searches the batch sizes and layouts that the job leaves open for the shortest time to train.
///
/// ```
/// use rcp_check::{Input, Job, PlanOptions};
///
/// let mut job = Job::default();
/// job.set(Input::Benchmark, "llama31_8b")?
///     .set(Input::Accelerator, "b200")?
///     .set(Input::Count, 8)?;
/// let report = rcp_check::plan(&job, &PlanOptions::default())?;
///
/// let best = &report.plans[0];
/// assert_eq!(8 % (best.tp * best.pp * best.cp), 0);
/// println!("{}", best.megatron_flags.join(" "));
/// # Ok::<(), rcp_check::Error>(())
/// ```
pub fn plan(job: &Job, options: &PlanOptions) -> Result<PlanReport, Error> {
    ensure_valid(options)?;
    let mut inputs = job.inputs.clone();
    let mut search = sim::plan::Options {
        counts: options.count.clone(),
        target_minutes: options.target_minutes,
        price: options.price,
        exhaustive: options.exhaustive,
        ..Default::default()
    };
    if let Some(count) = inputs.count.take()
        && search.counts.is_empty()
    {
        search.counts.push(count);
    }
    if let Some(top) = options.top {
        search.top = top;
    }
    let catalog = load_catalog(job.data.as_deref())?;
    let mut simulator = job.simulator(&catalog)?;
    let (sources, progress) = (job.sources()?, Progress::default());
    let forecast = forecast::plan(&mut simulator, &inputs, &sources, &search, &progress)?;
    let plans = &forecast.result;
    Ok(PlanReport {
        succeeded: plans.succeeded,
        count: plans.count,
        plans: plans.plans.iter().map(public_plan).collect(),
        findings: public_findings(&plans.findings),
        json: json::render(&forecast)?,
    })
}

fn ensure_valid(options: &PlanOptions) -> Result<(), Error> {
    for count in &options.count {
        Input::Count.parse(&count.to_string())?;
    }
    ensure_positive("target_minutes", options.target_minutes)?;
    ensure_positive("price", options.price)?;
    ensure_not_zero("top", options.top.map(|top| top as u64))
}

fn ensure_positive(name: &'static str, value: Option<f64>) -> Result<(), Error> {
    match value {
        Some(value) if value <= 0.0 || !value.is_finite() => {
            let reason = format!("`{name}` is {value}, expected a number above 0");
            Err(Error::invalid(name, reason))
        }
        _ => Ok(()),
    }
}

fn public_plan(plan: &sim::plan::Plan) -> Plan {
    Plan {
        gbs: plan.layout.gbs,
        mbs: plan.layout.mbs,
        tp: plan.layout.tp,
        pp: plan.layout.pp,
        cp: plan.layout.cp,
        ep: plan.layout.ep,
        step_seconds: plan.estimate.step_seconds,
        time_to_train_minutes: plan.estimate.time_to_train_minutes,
        megatron_flags: plan.launch.megatron_flags.clone(),
        maxtext_settings: plan.launch.maxtext_settings.clone(),
        environment: plan.launch.environment.clone(),
        left_to_add: plan.launch.left_to_add.clone(),
        accelerator_hours: plan.accelerator_hours,
        cost: plan.cost,
    }
}
