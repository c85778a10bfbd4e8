//! The contents of a profile.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::ranges::{RangeClass, Spread};
use crate::catalog::Month;
use crate::files::Version1;
use crate::finding::Finding;
use crate::job::terms::{ModelKind, Precision};
use crate::sim::constants::{Constants, DEFINITIONS, Factor, Tuning};
use crate::sim::measurements::MeasuredRun;
use crate::sim::setup::Setup;

/// The constants of the simulator, with the record of their fit.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    #[serde(default, serialize_with = "version_one")]
    version: Version1,
    /// The revision of the model that it was fitted to.
    #[serde(default)]
    pub revision: u32,
    /// It descends from a profile whose runs were described when a dense model in 16 bits was
    /// taken to run on a stock stack, so that default still holds for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stock_in_16_bits: bool,
    /// Doubts about it, which every estimate repeats.
    #[serde(skip)]
    pub findings: Vec<Finding>,
    /// The file that it was read from.
    #[serde(skip)]
    pub name: String,
    #[serde(
        serialize_with = "write_constants",
        deserialize_with = "read_constants"
    )]
    pub constants: Constants,
    #[serde(default)]
    pub families: BTreeMap<String, FamilyFit>,
    #[serde(default)]
    pub accelerators: BTreeMap<String, AcceleratorFit>,
    pub coverage: Coverage,
    #[serde(default)]
    pub ranges: BTreeMap<RangeClass, Spread>,
    /// The user's own runs behind it, to which a later model is fitted again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<MeasuredRun>,
    /// Set while a profile that carries no runs is loaded.
    #[serde(skip)]
    pub lost_runs: Option<LostRuns>,
}

/// What can still be told of the timed runs behind a profile that does not carry them.
#[derive(Clone, Debug)]
pub struct LostRuns {
    pub accelerators: Vec<String>,
    pub has_experts: bool,
    pub is_mlperf: bool,
    pub is_quantised: bool,
    pub has_short_sequences: bool,
}

/// A family's factors, and what was timed on it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FamilyFit {
    matmul: Positive,
    quantised: Positive,
    attention: Positive,
    overhead: Positive,
    traffic: Positive,
    pub precisions: BTreeSet<Precision>,
    pub models: BTreeSet<ModelKind>,
    pub frameworks: BTreeSet<String>,
    /// The largest `tp` and `cp`.
    pub largest: BTreeMap<String, u32>,
    /// Those of them that reached beyond a server.
    pub across_servers: BTreeSet<String>,
}

/// An accelerator's factors, and the extremes among its timed machines.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AcceleratorFit {
    speed: Positive,
    site: Positive,
    pub largest_count: u32,
    pub scale_up_domain: Option<[u32; 2]>,
    pub scale_out_gbit_per_s: Option<[f64; 2]>,
}

/// What the measured runs had, on any hardware.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Coverage {
    pub newest_software: Month,
    pub hidden: [u32; 2],
    pub seq: [u32; 2],
    /// The rarer techniques of the timed runs.
    #[serde(default)]
    pub techniques: BTreeSet<String>,
    /// What changed the stored tensors in the runs whose memory was measured.
    #[serde(default)]
    pub memory: BTreeSet<String>,
}

/// A positive number within reason.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "f64")]
struct Positive(f64);

impl Default for Positive {
    fn default() -> Self {
        Self(1.0)
    }
}

impl TryFrom<f64> for Positive {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        if (1e-12..=1e9).contains(&value) {
            Ok(Self(value))
        } else {
            Err(format!("expected a number from 1e-12 to 1e9, not {value}"))
        }
    }
}

impl Profile {
    pub fn tuning(&self, setup: &Setup) -> Tuning {
        Tuning::new(self.constants, |factor| {
            self.factor(factor, Self::owner(factor, setup))
        })
    }

    /// The family or the accelerator whose `factor` applies to `setup`.
    pub fn owner(factor: Factor, setup: &Setup) -> &str {
        if factor.is_of_family() {
            setup.family_name()
        } else {
            &setup.accelerator_name
        }
    }

    /// The families or the accelerators that have a value of `factor`.
    pub fn owners(&self, factor: Factor) -> Vec<&String> {
        if factor.is_of_family() {
            self.families.keys().collect()
        } else {
            self.accelerators.keys().collect()
        }
    }

    pub fn factor(&self, factor: Factor, owner: &str) -> f64 {
        let (family, accelerator) = (&self.families, &self.accelerators);
        let stored = match factor {
            Factor::Matmul => family.get(owner).map(|fit| fit.matmul),
            Factor::Quantised => family.get(owner).map(|fit| fit.quantised),
            Factor::Attention => family.get(owner).map(|fit| fit.attention),
            Factor::Overhead => family.get(owner).map(|fit| fit.overhead),
            Factor::Traffic => family.get(owner).map(|fit| fit.traffic),
            Factor::Speed => accelerator.get(owner).map(|fit| fit.speed),
            Factor::Site => accelerator.get(owner).map(|fit| fit.site),
        };
        stored.unwrap_or_default().0
    }

    pub fn set_factor(&mut self, factor: Factor, owner: &str, value: f64) {
        let value = Positive(value);
        match factor {
            Factor::Matmul => self.family_mut(owner).matmul = value,
            Factor::Quantised => self.family_mut(owner).quantised = value,
            Factor::Attention => self.family_mut(owner).attention = value,
            Factor::Overhead => self.family_mut(owner).overhead = value,
            Factor::Traffic => self.family_mut(owner).traffic = value,
            Factor::Speed => self.accelerator_mut(owner).speed = value,
            Factor::Site => self.accelerator_mut(owner).site = value,
        }
    }

    pub(super) fn family_mut(&mut self, name: &str) -> &mut FamilyFit {
        self.families.entry(name.to_owned()).or_default()
    }

    pub(super) fn accelerator_mut(&mut self, name: &str) -> &mut AcceleratorFit {
        self.accelerators.entry(name.to_owned()).or_default()
    }
}

fn version_one<S: Serializer>(_: &Version1, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u32(1)
}

fn write_constants<S: Serializer>(constants: &Constants, serializer: S) -> Result<S::Ok, S::Error> {
    let rows = DEFINITIONS.iter();
    serializer.collect_map(rows.map(|row| (row.name, constants[row.constant])))
}

/// The loading of a profile sees to the constants that the file lacks or has to spare.
fn read_constants<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Constants, D::Error> {
    let given = BTreeMap::<String, Positive>::deserialize(deserializer)?;
    Ok(Constants::from_fn(|definition| {
        match given.get(definition.name) {
            Some(value) => value.0,
            None => definition.prior.centre,
        }
    }))
}
