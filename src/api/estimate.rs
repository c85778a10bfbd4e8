//! Estimating a job's time and memory.

use super::error::Error;
use super::finding::{Finding, public_findings};
use super::job::Job;
use super::options::load_catalog;
use crate::forecast;
use crate::report::json;

/// The time and memory of one job.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Estimate {
    /// The time of a step, without evaluation and with its share of the start-up.
    pub step_seconds: f64,
    /// The low and high ends of that time.
    pub step_seconds_range: [f64; 2],
    /// The time of the whole run, if a benchmark or a number of tokens gives its length.
    pub time_to_train_minutes: Option<f64>,
    /// Whether the job fits the accelerator's memory, if that is known.
    pub fits: Option<bool>,
    /// What was assumed, and where the estimate is doubtful.
    pub findings: Vec<Finding>,
    /// The whole estimate with its working, as `--format json` prints it.
    pub json: String,
}

/// Estimates the step time, time to train and memory of a job.
///
/// ```
/// use rcp_check::{Error, Input, Job};
///
/// let mut job = Job::default();
/// job.set(Input::Benchmark, "llama31_8b")?
///     .set(Input::Count, 8)?
///     .set(Input::Gbs, 16)?;
/// let Err(Error::MissingInputs(inputs)) = rcp_check::estimate(&job) else {
///     panic!("no accelerator was given");
/// };
/// assert_eq!(inputs, [Input::Accelerator]);
///
/// let estimate = rcp_check::estimate(job.set(Input::Accelerator, "b200")?)?;
/// assert_eq!(estimate.fits, Some(true));
/// println!("{:.2} s a step", estimate.step_seconds);
/// # Ok::<(), Error>(())
/// ```
pub fn estimate(job: &Job) -> Result<Estimate, Error> {
    let catalog = load_catalog(job.data.as_deref())?;
    let mut simulator = job.simulator(&catalog)?;
    let forecast = forecast::estimate(&mut simulator, &job.inputs, &job.sources()?)?;
    let estimate = &forecast.result;
    Ok(Estimate {
        step_seconds: estimate.step_seconds,
        step_seconds_range: estimate.range.step_seconds,
        time_to_train_minutes: estimate.time_to_train_minutes,
        fits: estimate.fits,
        findings: public_findings(&estimate.findings),
        json: json::render(&forecast)?,
    })
}
