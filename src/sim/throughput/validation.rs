//! Refits `rcp/sim/costs.toml`, and measures its errors on scores that each fit has not seen.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::fit::{self, ScoredCase};
use super::forecast::Forecaster;
use crate::catalog::{Catalog, Source};
use crate::job::Request;
use crate::job::costs::{Costs, Evidence};
use crate::sim::Simulator;

const COSTS_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/rcp/sim/costs.toml");
const HEADER: &str = "\
# The costs of the benchmarks that are no decoders, fitted on measured/scores.csv.
# docs/planning.md describes the fields. To write this file again, run:
#   UPDATE_COSTS=1 cargo test --lib throughput
";

/// One row of `scores.csv`.
#[derive(Deserialize)]
struct ScoreRow {
    benchmark: String,
    ruleset: String,
    accelerator: String,
    count: u32,
    gbs: u32,
    time_to_train_minutes: f64,
}

/// One model's priors and scores.
struct Study {
    counted: Costs,
    cases: Vec<ScoredCase>,
}

/// What a fit is kept from seeing, together with the case that it must predict.
#[derive(Clone, Copy, Debug)]
enum Withheld {
    Nothing,
    Count,
    Accelerator,
    Family,
}

/// The prediction of one score. The scores of a case share one vote.
struct Miss {
    /// The prediction over the score.
    ratio: f64,
    weight: f64,
}

impl Miss {
    fn percent(&self) -> f64 {
        (self.ratio - 1.0).abs() * 100.0
    }

    /// The larger of the prediction and the score, over the smaller.
    fn factor(&self) -> f64 {
        self.ratio.max(1.0 / self.ratio)
    }
}

#[derive(Serialize)]
struct CostsFile {
    version: u32,
    costs: BTreeMap<String, Costs>,
}

static STUDIES: LazyLock<BTreeMap<String, Study>> = LazyLock::new(studies);

fn studies() -> BTreeMap<String, Study> {
    let priors = Source::built_in("sim/measured/cost_priors.toml").unwrap();
    let priors: BTreeMap<String, Costs> = priors.parse_toml().unwrap();
    let mut studies = BTreeMap::new();
    for (name, counted) in priors {
        let cases = Vec::new();
        studies.insert(name, Study { counted, cases });
    }
    let catalog = Catalog::load(None).unwrap();
    let simulator = Simulator::load(&catalog, &[], None).unwrap();
    let scores = Source::built_in("sim/measured/scores.csv").unwrap();
    for score in csv::Reader::from_reader(scores.text.as_bytes()).deserialize() {
        let (name, case) = case_of(&simulator, score.unwrap());
        studies.get_mut(&name).unwrap().add(case);
    }
    studies
}

/// The name of a score's costs, and its case.
fn case_of(simulator: &Simulator, score: ScoreRow) -> (String, ScoredCase) {
    let request = Request {
        benchmark: Some(score.benchmark),
        ruleset: Some(score.ruleset.parse().unwrap()),
        accelerator: Some(score.accelerator),
        count: Some(score.count),
        ..Request::default()
    };
    let target = simulator.target(&request).unwrap().unwrap();
    let forecaster = Forecaster::new(&simulator.specs, &request, &target).unwrap();
    let name = target.workload.costs_in(target.round().id.version).unwrap();
    let case = ScoredCase {
        machine: forecaster.machine,
        schedule: target.schedule(score.gbs, None),
        minutes: vec![score.time_to_train_minutes],
    };
    (name.to_owned(), case)
}

impl Withheld {
    /// Whether a fit that must predict `asked` may not see `other`.
    fn hides(self, asked: &ScoredCase, other: &ScoredCase) -> bool {
        let (asked, other) = (&asked.machine, &other.machine);
        match self {
            Self::Nothing => false,
            Self::Count => asked.name == other.name && asked.count == other.count,
            Self::Accelerator => asked.name == other.name,
            Self::Family => asked.family() == other.family(),
        }
    }
}

impl Study {
    fn add(&mut self, case: ScoredCase) {
        let same = self.cases.iter_mut().find(|known| {
            Withheld::Count.hides(known, &case)
                && known.machine.software == case.machine.software
                && known.schedule.gbs == case.schedule.gbs
        });
        match same {
            Some(known) => known.minutes.extend(case.minutes),
            None => self.cases.push(case),
        }
    }

    fn misses(&self, left_out: Withheld) -> Vec<Miss> {
        let mut fits: BTreeMap<Vec<bool>, Costs> = BTreeMap::new();
        let mut misses = Vec::new();
        for case in &self.cases {
            let cases = self.cases.iter();
            let hidden: Vec<bool> = cases.map(|other| left_out.hides(case, other)).collect();
            let cases = self.cases.iter();
            let seen: Vec<&ScoredCase> =
                cases.filter(|other| !left_out.hides(case, other)).collect();
            // A model without any score is never estimated.
            if seen.is_empty() {
                continue;
            }
            let costs = fits
                .entry(hidden)
                .or_insert_with(|| fit::fit(&self.counted, &seen));
            let predicted = case.predicted(costs);
            misses.extend(case.minutes.iter().map(|minutes| Miss {
                ratio: predicted / minutes,
                weight: 1.0 / case.minutes.len() as f64,
            }));
        }
        misses
    }

    /// The fit on all scores. `errors` has those of the validation.
    fn costs(&self, errors: &Evidence) -> Costs {
        let all: Vec<&ScoredCase> = self.cases.iter().collect();
        let mut costs = fit::fit(&self.counted, &all);
        for (value, _) in fit::unknowns(&mut costs) {
            *value = three_digits(*value);
        }
        let months: BTreeSet<_> = all.iter().map(|case| case.machine.software).collect();
        let densest = all
            .iter()
            .map(|case| samples_per_gib(case))
            .fold(0.0, f64::max);
        costs.evidence = Evidence {
            accelerators: all.iter().map(|case| case.machine.name.clone()).collect(),
            software: Some([*months.first().unwrap(), *months.last().unwrap()]),
            // Rounding must not leave the densest run outside.
            samples_per_gib: three_digits(densest * 1.01),
            ..errors.clone()
        };
        costs
    }
}

fn samples_per_gib(case: &ScoredCase) -> f64 {
    let gib = case.machine.accelerator.memory_mib / 1024.0;
    f64::from(case.schedule.gbs) / f64::from(case.machine.count) / gib
}

fn three_digits(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap()
}

/// The median and the 90th percentile.
fn percentiles(left_out: Withheld, measure: fn(&Miss) -> f64) -> [f64; 2] {
    let studies = STUDIES.values();
    let mut misses: Vec<Miss> = studies.flat_map(|study| study.misses(left_out)).collect();
    misses.sort_by(|one, other| measure(one).total_cmp(&measure(other)));
    let total: f64 = misses.iter().map(|miss| miss.weight).sum();
    [0.5, 0.9].map(|share| {
        let mut below = 0.0;
        let reached = misses.iter().find(|miss| {
            below += miss.weight;
            below >= share * total
        });
        three_digits(measure(reached.unwrap()))
    })
}

fn range_factor(left_out: Withheld) -> f64 {
    let [_, p90] = percentiles(left_out, Miss::factor);
    p90
}

#[test]
fn the_errors_stay_within_the_recorded_figures() {
    for (left_out, recorded) in [
        (Withheld::Nothing, [3.3, 14.8]),
        (Withheld::Count, [6.6, 20.9]),
        (Withheld::Accelerator, [9.7, 31.0]),
        (Withheld::Family, [14.2, 84.3]),
    ] {
        let [median, p90] = percentiles(left_out, Miss::percent);
        assert!(
            median <= recorded[0] && p90 <= recorded[1],
            "{left_out:?}: median {median}, p90 {p90}"
        );
    }
}

#[test]
fn the_shipped_costs_are_the_fit_of_the_shipped_scores() {
    let validation = Evidence {
        new_count_factor: range_factor(Withheld::Count),
        new_accelerator_factor: range_factor(Withheld::Accelerator),
        new_family_factor: range_factor(Withheld::Family),
        ..Evidence::default()
    };
    let studies = STUDIES.iter();
    let costs = studies.map(|(name, study)| (name.clone(), study.costs(&validation)));
    let file = CostsFile {
        version: 1,
        costs: costs.collect(),
    };
    let fitted = HEADER.to_owned() + &toml::to_string(&file).unwrap();
    if std::env::var_os("UPDATE_COSTS").is_some() {
        std::fs::write(COSTS_FILE, &fitted).unwrap();
    }
    let shipped = std::fs::read_to_string(COSTS_FILE).unwrap();
    assert_eq!(shipped, fitted, "refresh the file with UPDATE_COSTS=1");
}
