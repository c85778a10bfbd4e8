//! Reads and writes profiles.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::fitted::Profile;
use super::migration::{self, Stored};
use crate::catalog::Source;
use crate::finding::{Finding, codes};
use crate::sim::constants::{DEFINITIONS, REVISION};
use crate::sim::error::Error;
use crate::{files, text};

codes! {
    OTHER_PROFILE: Warning "estimate-other-profile",
        "The profile was written for another revision of the simulator's model.",
        "It is still used. A profile that carries its runs is fitted to them again. From any \
         other, the corrections that it made to the built-in constants of its time are carried \
         over to today's, so estimates can differ from those of the release that wrote it. Run \
         `rcp-check calibrate` on your runs again.";
}

const BUILT_IN: &str = "sim/profile.toml";
/// The built-in profile of the last revision whose profiles carry no runs.
const BUILT_IN_WITHOUT_RUNS: &str = "sim/revisions/1.toml";

/// What every revision's file has.
#[derive(Deserialize)]
struct Outline {
    #[serde(default)]
    revision: u32,
    constants: BTreeMap<String, f64>,
}

impl Profile {
    /// The profile at `path`, or else that of `source`. One that carries runs keeps its
    /// `revision` until it is fitted to them again.
    pub fn load(source: &Source, path: Option<&Path>) -> Result<Self, Error> {
        if let Some(path) = path {
            return Self::read(&files::read_text(path)?, &text::path(path));
        }
        match source.file(BUILT_IN) {
            Some(file) => Self::read(&file.text, &file.name),
            None => Self::built_in(),
        }
    }

    pub fn to_toml(&self) -> Result<String, Error> {
        let body = toml::to_string(self).map_err(Error::data)?;
        Ok(format!(
            "# Written by `rcp-check calibrate`, for use with --profile.\n{body}"
        ))
    }

    pub fn built_in() -> Result<Self, Error> {
        Ok(Self::embedded(BUILT_IN)?.profile)
    }

    fn embedded(path: &'static str) -> Result<Stored, Error> {
        let file = Source::built_in(path).ok_or(Error::NotBuiltIn(path))?;
        let Outline {
            revision,
            constants,
        } = file.parse_toml()?;
        let profile = Self::parse(&file.text, &file.name, revision)?;
        Ok(Stored { profile, constants })
    }

    fn read(text: &str, name: &str) -> Result<Self, Error> {
        let outline: Outline = files::parse_toml(text, name)?;
        let stored = Self::parse(text, name, outline.revision)?;
        if outline.revision == REVISION {
            return stored.completed(outline.constants);
        }
        let mut profile = Self::built_in()?;
        name.clone_into(&mut profile.name);
        if stored.runs.is_empty() {
            let its_base = Self::embedded(BUILT_IN_WITHOUT_RUNS)?;
            let stored = Stored {
                profile: stored,
                constants: outline.constants,
            };
            migration::carry_over(&stored, &its_base, &mut profile);
        } else {
            profile.revision = stored.revision;
            profile.stock_in_16_bits = stored.stock_in_16_bits;
            profile.runs = stored.runs;
        }
        let mut warning = profile.warning(format!(
            "it was fitted to revision {} of the model, and is carried over to revision {REVISION}",
            outline.revision
        ));
        if profile.stock_in_16_bits {
            warning =
                warning.with_note("as then, a dense model in 16 bits has a stock stack by default");
        }
        profile.findings.push(warning);
        Ok(profile)
    }

    fn parse(text: &str, name: &str, revision: u32) -> Result<Self, Error> {
        let mut profile: Self = if revision == REVISION {
            files::parse_toml(text, name)?
        } else {
            // Its ranges were measured on another model, and may have another form.
            let mut table: toml::Table = files::parse_toml(text, name)?;
            table.remove("ranges");
            table
                .try_into()
                .map_err(|error: toml::de::Error| Error::data(error.message()).at(name))?
        };
        let mut owners = profile.families.keys().chain(profile.accelerators.keys());
        if let Some(owner) = owners.find(|owner| **owner != owner.to_lowercase()) {
            return Err(Error::CapitalsInProfile(text::clipped(owner).into_owned()).at(name));
        }
        name.clone_into(&mut profile.name);
        Ok(profile)
    }

    /// The built-in profile fills the gaps among the `given` constants, and unknown ones are named.
    fn completed(mut self, mut given: BTreeMap<String, f64>) -> Result<Self, Error> {
        let mut missing = DEFINITIONS.to_vec();
        missing.retain(|definition| given.remove(definition.name).is_none());
        if !missing.is_empty() || self.ranges.is_empty() {
            let built_in = Self::built_in()?;
            for definition in missing {
                self.constants[definition.constant] = built_in.constants[definition.constant];
            }
            for (class, spread) in built_in.ranges {
                self.ranges.entry(class).or_insert(spread);
            }
        }
        for name in given.keys() {
            let hint = text::did_you_mean(name, DEFINITIONS.iter().map(|known| known.name));
            let name = text::clipped(name);
            let message = format!("there is no constant `{name}`, so it is ignored{hint}");
            self.findings.push(self.warning(message));
        }
        Ok(self)
    }

    fn warning(&self, message: String) -> Finding {
        let finding = OTHER_PROFILE.finding(message).at(&self.name);
        finding.with_help("run `rcp-check calibrate` again")
    }
}
