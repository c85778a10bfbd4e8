//! A calibration: the fitted constants, what they were fitted on, and how far off they have been.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::constants::{Constants, DEFINITIONS, Tuning};
use super::setup::Setup;
use super::terms::{ModelKind, Month, Precision};
use crate::catalog::Source;
use crate::files::{self, Version1};
use crate::text;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    #[serde(default, serialize_with = "version_one")]
    version: Version1,
    /// The file that it was read from.
    #[serde(skip)]
    pub name: String,
    #[serde(serialize_with = "write_constants", deserialize_with = "read_constants")]
    pub constants: Constants,
    #[serde(default)]
    pub families: BTreeMap<String, FamilyFit>,
    #[serde(default)]
    pub accelerators: BTreeMap<String, AcceleratorFit>,
    pub coverage: Coverage,
    pub ranges: Ranges,
}

/// A family's factors (see [`Tuning`]), and what was measured on it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FamilyFit {
    pub matmul: Factor,
    pub attention: Factor,
    pub overhead: Factor,
    pub precisions: BTreeSet<Precision>,
    pub models: BTreeSet<ModelKind>,
}

/// An accelerator's factors (see [`Tuning`]), and the largest machine of them that was measured.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AcceleratorFit {
    pub speed: Factor,
    pub site: Factor,
    pub largest_count: u32,
}

/// A positive number within reason.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Factor(pub f64);

impl Default for Factor {
    fn default() -> Self {
        Self(1.0)
    }
}

impl TryFrom<f64> for Factor {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        if (1e-12..=1e9).contains(&value) {
            Ok(Self(value))
        } else {
            Err(format!("expected a number from 1e-12 to 1e9, not {value}"))
        }
    }
}

/// The extremes among the runs whose time was measured.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Coverage {
    pub newest_software: Month,
    pub hidden: [u32; 2],
    pub seq: [u32; 2],
}

/// The error, in percent, that nine in ten left-out measurements stayed within.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ranges {
    pub dense_step: Factor,
    pub dense_time_to_train: Factor,
    pub experts_step: Factor,
    /// With all runs of the accelerator left out.
    pub new_accelerator_step: Factor,
    /// With all runs of its family left out.
    pub new_family_step: Factor,
    pub memory: Factor,
}

impl Profile {
    pub fn load(source: &Source, path: Option<&Path>) -> Result<Self> {
        let (text, name) = match path {
            Some(path) => (files::read_text(path)?, text::path(path)),
            None => source
                .file("sim/profile.toml")
                .map(|file| (file.text.into_owned(), file.name))
                .context("no profile is built in")?,
        };
        let profile: Self = files::parse_toml(&text, &name)?;
        ensure!(
            profile.families.keys().chain(profile.accelerators.keys()).all(|key| *key == key.to_lowercase()),
            "{name}: names must be in lower case"
        );
        Ok(Self { name, ..profile })
    }

    pub fn to_toml(&self) -> Result<String> {
        Ok(format!("# Written by `rcp-check calibrate`, for use with --profile.\n{}", toml::to_string(self)?))
    }

    pub fn family_of(&self, setup: &Setup) -> Option<&FamilyFit> {
        self.families.get(setup.family_name())
    }

    pub fn tuning(&self, setup: &Setup) -> Tuning {
        let (family, accelerator) = (self.family_of(setup), self.accelerators.get(&setup.accelerator_name));
        let [matmul, attention, overhead] =
            family.map_or([1.0; 3], |fit| [fit.matmul.0, fit.attention.0, fit.overhead.0]);
        let [speed, site] = accelerator.map_or([1.0; 2], |fit| [fit.speed.0, fit.site.0]);
        Tuning { shared: self.constants, matmul, attention, overhead, speed, site }
    }
}

fn version_one<S: Serializer>(_: &Version1, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u32(1)
}

fn write_constants<S: Serializer>(constants: &Constants, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(DEFINITIONS.iter().map(|definition| (definition.name, constants[definition.constant])))
}

/// A constant that the file lacks, such as one added by a later release, keeps its prior.
fn read_constants<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Constants, D::Error> {
    let mut given = BTreeMap::<String, Factor>::deserialize(deserializer)?;
    let constants =
        Constants::from_fn(|definition| given.remove(definition.name).map_or(definition.prior.centre, |value| value.0));
    match given.keys().next() {
        Some(name) => {
            let hint = text::did_you_mean(name, DEFINITIONS.iter().map(|definition| definition.name));
            Err(de::Error::custom(format!("there is no constant `{name}`{hint}")))
        }
        None => Ok(constants),
    }
}
