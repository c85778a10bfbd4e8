//! Makes a profile of measured runs.

use std::collections::BTreeSet;

use serde::Serialize;

use super::cases::{self, FitCase, PlacedRun};
use super::doubts;
use super::errors::{ErrorSummary, Summaries};
use super::pool::Overall;
use super::problem::{FittedConstant, Problem};
use super::unknown::Start;
use super::validation::Validation;
use crate::finding::Finding;
use crate::sim::assumptions::Assumptions;
use crate::sim::constants::{Aspect, REVISION};
use crate::sim::error::Error;
use crate::sim::measurements::{MeasuredRun, Row, Sheet};
use crate::sim::profile::Profile;
use crate::sim::simulator::Simulator;

/// The runs behind the built-in profile.
const SHIPPED_FILES: [&str; 2] = ["sim/measured/step_times.csv", "sim/measured/memory.csv"];
/// A fit takes time in proportion to its different runs.
const MAX_CASES: usize = 5000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Start from the priors, whatever the runs are.
    pub from_priors: bool,
    /// Also fit without each set-up and source, and predict it.
    pub validate: bool,
}

#[derive(Debug, Serialize)]
pub struct Calibration {
    pub runs: usize,
    /// Models on a number of accelerators of one kind.
    pub setups: usize,
    /// Whether the fit started from the priors and not from the profile in use.
    pub from_priors: bool,
    /// Each different run that is not a shipped one, with the defaults filled in.
    pub assumed: Vec<AssumedRun>,
    pub constants: Vec<FittedConstant>,
    pub errors: Vec<ErrorRow>,
    pub profile: Profile,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct AssumedRun {
    pub place: String,
    pub setup: Assumptions,
}

/// The errors of one quantity in one set.
#[derive(Debug, Serialize)]
pub struct ErrorRow {
    /// With the profile in use.
    pub before: ErrorSummary,
    /// With the new profile.
    pub fitted: ErrorSummary,
    /// With each run's set-up left out of the fit.
    pub left_out: Option<ErrorSummary>,
    /// With the set's whole source left out of a fit from the priors.
    pub source_left_out: Option<ErrorSummary>,
}

pub fn shipped_measurements() -> Result<Vec<Row>, Error> {
    let mut rows = Vec::new();
    for path in SHIPPED_FILES {
        rows.extend(Sheet::built_in(path)?.rows);
    }
    Ok(rows)
}

/// The runs of the rows that have a measurement.
fn measured_runs(rows: Vec<Row>) -> Result<Vec<PlacedRun>, Error> {
    let mut runs = Vec::new();
    for Row { place, run } in rows {
        let run = run.map_err(|error| error.at(&place))?;
        if !run.measured.is_empty() {
            runs.push(PlacedRun { place, run });
        }
    }
    Ok(runs)
}

fn includes(runs: &[PlacedRun], run: &MeasuredRun) -> bool {
    let mut runs = runs.iter().map(|placed| &placed.run);
    runs.any(|other| other.measured == run.measured && other.request == run.request)
}

/// A calibration while it is made.
struct Fit {
    profile: Profile,
    constants: Vec<FittedConstant>,
    validation: Validation,
    from_priors: bool,
    cases: Vec<FitCase>,
}

impl Fit {
    fn add(&mut self, cases: Vec<FitCase>, aspect: Aspect, start: Start, options: Options) {
        let problem = Problem::new(&cases, aspect, &self.profile, start);
        let solution = problem.solve(None, |_| true);
        let mut profile = problem.profile(&solution, |_| true);
        self.constants.extend(problem.changes(&profile));
        if options.validate {
            self.validation.add(&problem, &solution);
        }
        if start == Start::Priors {
            self.from_priors = true;
            profile.ranges.extend(self.validation.ranges());
            profile.findings.clear();
            profile.runs.retain(|run| !run.measures(aspect));
        }
        self.profile = profile;
        self.cases.extend(cases);
    }
}

impl Simulator<'_> {
    /// Adapts the profile in use to the runs. Runs that include all those behind the built-in
    /// profile are fitted from the priors instead, since they would otherwise count twice.
    pub fn calibrate(&self, rows: Vec<Row>, options: Options) -> Result<Calibration, Error> {
        let runs = measured_runs(rows)?;
        let shipped = measured_runs(shipped_measurements()?)?;
        let mut fit = self.fit(&runs, &shipped, options)?;

        let mut assumed = Vec::new();
        let mut described = BTreeSet::new();
        for case in &fit.cases {
            if fit.from_priors && includes(&shipped, &case.run) {
                continue;
            }
            if let Some(doubt) = doubts::of(case, &self.profile, &fit.profile)
                && !fit.profile.findings.contains(&doubt)
            {
                fit.profile.findings.push(doubt);
            }
            if described.insert(case.fingerprint) {
                let (place, setup) = (case.place.clone(), Assumptions::of(&case.setup));
                assumed.push(AssumedRun { place, setup });
            }
        }
        fit.profile.revision = REVISION;
        for PlacedRun { run, .. } in &runs {
            if !(fit.from_priors && includes(&shipped, run)) {
                fit.profile.runs.push(run.clone());
            }
        }
        let groups: BTreeSet<&String> = fit.cases.iter().map(|case| &case.group).collect();
        Ok(Calibration {
            runs: runs.len(),
            setups: groups.len(),
            from_priors: fit.from_priors,
            assumed,
            constants: fit.constants,
            errors: error_rows(&fit.cases, [&self.profile, &fit.profile], fit.validation),
            findings: fit.profile.findings.clone(),
            profile: fit.profile,
        })
    }

    fn fit(
        &self,
        runs: &[PlacedRun],
        shipped: &[PlacedRun],
        options: Options,
    ) -> Result<Fit, Error> {
        let mut fit = Fit {
            profile: self.profile.clone(),
            constants: Vec::new(),
            validation: Validation::default(),
            from_priors: false,
            cases: Vec::new(),
        };
        for aspect in [Aspect::Time, Aspect::Memory] {
            let cases = cases::gather(self, runs, aspect)?;
            if fit.cases.len() + cases.len() > MAX_CASES {
                return Err(Error::TooManyRuns(MAX_CASES));
            }
            if cases.is_empty() {
                continue;
            }
            let mut ours = shipped.iter().filter(|placed| placed.run.measures(aspect));
            let is_fresh = options.from_priors || ours.all(|placed| includes(runs, &placed.run));
            let start = if is_fresh {
                Start::Priors
            } else {
                Start::Profile
            };
            fit.add(cases, aspect, start, options);
        }
        if fit.cases.is_empty() {
            return Err(Error::NothingMeasured);
        }
        Ok(fit)
    }
}

fn error_rows(
    cases: &[FitCase],
    [before, after]: [&Profile; 2],
    validation: Validation,
) -> Vec<ErrorRow> {
    let mut without_setup = validation.without_setup.finish();
    without_setup.extend(validation.overall_without_setup.finish());
    let mut without_source = validation.without_source.finish();
    without_source.extend(validation.overall_without_source.finish());
    let pairs = summarise(cases, before)
        .into_iter()
        .zip(summarise(cases, after));
    let rows = pairs.map(|(before, fitted)| ErrorRow {
        left_out: counterpart(&without_setup, &fitted),
        source_left_out: counterpart(&without_source, &fitted),
        before,
        fitted,
    });
    rows.collect()
}

fn summarise(cases: &[FitCase], profile: &Profile) -> Vec<ErrorSummary> {
    let (mut summaries, mut overall) = (Summaries::default(), Overall::default());
    for case in cases {
        case.record(&profile.tuning(&case.setup), &mut summaries);
        overall.add(case, profile);
    }
    [summaries.finish(), overall.finish()].concat()
}

fn counterpart(among: &[ErrorSummary], of: &ErrorSummary) -> Option<ErrorSummary> {
    let mut among = among.iter();
    among
        .find(|other| other.set == of.set && other.quantity == of.quantity)
        .cloned()
}
